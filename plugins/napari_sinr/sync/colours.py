"""Our colour scales as a layer's colormap and contrast limits, and back."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from napari.utils.colormaps import AVAILABLE_COLORMAPS, Colormap, ensure_colormap

from sinr_viewer.geometry import Array
from sinr_viewer.views import ColourScale, Volume
from sinr_viewer.views.colours import table
from sinr_viewer.views.glyphs import RIM_COLOUR

_OURS: dict[str, str] = {}  # By napari's names for them.
_THEIRS: dict[str, Colormap] = {}  # By ours.


@lru_cache(64)
def colormap_of(name: str, darkest: float | None = None, rim: bool = False) -> Colormap:
    """A volume's fades to black at its `darkest` share, so that it adds no light there. A `rim` has no value."""
    is_plain = darkest is None and not rim
    if is_plain and name in AVAILABLE_COLORMAPS and name in colormaps:
        return AVAILABLE_COLORMAPS[name]
    if is_plain and name in _THEIRS:
        return _THEIRS[name]
    fading = np.ones(256) if darkest is None else (6 * np.abs(np.linspace(0, 1, 256) - darkest)).clip(max=1)
    colours = np.c_[table(name)[:, :3] * fading[:, None], np.ones(256)]
    title = ("own" if name[0] == "#" else name) + " glow" * (darkest is not None) + " with rims" * rim
    colormap = ensure_colormap(Colormap(colours, name=title, nan_color=RIM_COLOUR if rim else "transparent"))
    _OURS[colormap.name] = name
    return colormap


def name_of(colormap: Colormap) -> str:
    """One that only napari has becomes a list of colours."""
    if colormap.name in _OURS or colormap.name in colormaps:
        return _OURS.get(colormap.name, str(colormap.name))
    name = ",".join(map(to_hex, colormap.map(np.linspace(0, 1, 2 if len(colormap.colors) == 2 else 33))))
    _THEIRS[name] = colormap
    return name


def shift_of(scale: ColourScale) -> float:
    """What is taken off the values, where OpenGL's float32 would lose their variation."""
    low, high = scale.limits
    return 0.0 if scale.log or abs(low) < 1e3 * (high - low) else low


def in_layer(values: Array, scale: ColourScale) -> Array:
    return np.asarray(scale.warped(values) - shift_of(scale), dtype=np.float32)


def from_layer(limits: Any, scale: ColourScale) -> tuple[float, float]:
    low, high = (10 ** float(end) if scale.log else float(end) + shift_of(scale) for end in limits)
    return low, high


def controls_of(scale: ColourScale, *, rim: bool = False) -> tuple[Colormap, tuple[float, float]]:
    low, high = scale.warped(np.array(scale.limits)) - shift_of(scale)
    return colormap_of(scale.colormap, None, rim), (float(low), float(high))


def glow_of(volume: Volume) -> tuple[Colormap, tuple[float, float]]:
    """The layer holds shares of the colormap, and shows their mean along a ray, amplified."""
    darkest, gain = round(volume.darkest, 2), volume.brightest
    return colormap_of(volume.legend.colormap, darkest), (darkest * (1 - gain), darkest + (1 - darkest) * gain)
