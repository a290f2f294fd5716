"""From values to colours."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Literal

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

SPEED = "speed"  # Plasma without its darkest and palest ends: it can be read on black and on white.
BRIGHT = "bright"  # The upper part of viridis, which stands out on a photograph.
DIRECTION = "direction"  # The flow wheel's hues, whatever the length.
AXES = "axes"  # The values are red, green and blue themselves.
FLOW = "flow"  # The Middlebury wheel: the hue is the direction, and slow is white.

_OWN = {SPEED: ("plasma", 0.2, 0.9), BRIGHT: ("viridis", 0.4, 1.0)}
_LISTED = re.compile(r"#[0-9a-f]{6}(,#[0-9a-f]{6}){1,255}", re.IGNORECASE)
# The Middlebury wheel's primaries, and how many of its 55 steps lie between each and the next.
_PRIMARIES = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1], [1, 0, 0]])
_STEPS = np.cumsum([0, 15, 6, 4, 11, 13, 6])
_HUES = np.stack([np.interp(np.arange(256) / 256 * 55, _STEPS, part) for part in _PRIMARIES.T], axis=1)


@dataclass(frozen=True)
class ColourScale:
    """What colours mean: a `colormap` between two `limits`, or a `wheel` of hues, which says where y points.

    `clipped` tells whether there are values below the limits, and above them.
    """

    label: str
    limits: tuple[float, float]
    colormap: str
    wheel: Literal["", "up", "down"] = ""
    log: bool = False
    clipped: tuple[bool, bool] = (False, False)

    @property
    def is_bar(self) -> bool:
        return not self.wheel and self.colormap != AXES

    def warped(self, values: Array) -> Array:
        """Such that the colours run evenly."""
        return np.log10(np.maximum(values, 1e-37)) if self.log else values

    def shares(self, sizes: Array) -> Array:
        """From 0 at the lower limit to 1 at the upper one."""
        low, high = self.warped(np.array(self.limits))
        return np.asarray(((self.warped(sizes) - low) / (high - low)).clip(0, 1))

    def marking(self, sizes: Array) -> ColourScale:
        """With the clipping of these too."""
        (low, high), (below, above) = self.limits, self.clipped
        slack = 0 if self.log else (high - low) / 256
        return replace(
            self, clipped=(below or bool((sizes < low - slack).any()), above or bool((sizes > high + slack).any()))
        )

    def colours(self, values: Array) -> Array:
        """(N, 4), of (N,) scalars, or of the sizes or directions of other values."""
        if self.colormap == AXES:
            padding = np.zeros((len(values), 3 - values.shape[1]))
            return np.c_[(np.abs(values) * 1.3).clip(0, 1), padding, np.ones(len(values))]
        values = values.reshape(len(values), math.prod(values.shape[1:])) if values.ndim > 2 else values
        shares = self.shares(values if values.ndim == 1 else np.sqrt(np.einsum("ij,ij->i", values, values)))
        if not self.wheel:
            return table(self.colormap).take(_rows(shares), axis=0)
        # The wheel is fixed on the screen, with red to the right and yellow downward.
        angles = np.arctan2(values[:, 1] if self.wheel == "down" else -values[:, 1], values[:, 0])
        hues = _HUES.take((angles * (128 / np.pi)).round().astype(np.intp) % 256, axis=0)
        colours = np.ones((len(values), 4))
        colours[:, :3] = 1 - (shares[:, None] if self.colormap == FLOW else 0.8) * (1 - hues)
        return colours

    def picture(self, sizes: Array) -> Array:
        """(…, 4) uint8, with nothing where they are NaN."""
        packed = (table(self.colormap) * 255 + 0.5).astype(np.uint8).view(np.uint32)[:, 0]
        shares = self.shares(sizes)
        pixels = packed.take(_rows(np.nan_to_num(shares))) * (shares == shares)
        return np.ascontiguousarray(pixels).view(np.uint8).reshape(*sizes.shape, 4)


def _rows(shares: Array) -> Array:
    return (shares * 255.999).astype(np.intp)


def rgba(colour: str) -> Array:
    """The colour "#rrggbb"."""
    return np.array([*bytes.fromhex(colour.removeprefix("#")), 255]) / 255


def colormap_named(name: object) -> str:
    """One of Matplotlib's, by any letter case, or colours such as "#000000,#00ff00". Empty is automatic."""
    if not (text := str(getattr(name, "name", name) or "").strip()) or text.lower() == "auto":
        return ""
    if text in _OWN or _LISTED.fullmatch(text):
        return text
    from matplotlib import colormaps

    known = {each.lower(): each for each in colormaps}
    if text in colormaps or text.lower() in known:
        return text if text in colormaps else known[text.lower()]
    close = [known[each] for each in get_close_matches(text.lower(), known)] or ["viridis", "coolwarm", "PiYG"]
    raise InputError(f"Matplotlib has no colormap '{text}'. It has {', '.join(close)} and others.")


@lru_cache(64)
def table(name: str) -> Array:
    """A colormap as (256, 4) floats."""
    from matplotlib import colormaps
    from matplotlib.colors import LinearSegmentedColormap

    source, low, high = _OWN.get(name, (name, 0.0, 1.0))
    colormap = LinearSegmentedColormap.from_list("", name.split(",")) if name[0] == "#" else colormaps[source]
    return np.asarray(colormap(np.linspace(low, high, 256)))


def painted(values: Array, where: Array, shape: tuple[int, ...], scale: ColourScale) -> Array:
    """An (H, W, 4) uint8 picture with `values` in the flattened pixels `where`, and nothing in the others."""
    pixels = np.zeros((len(where), 4), dtype=np.uint8)
    colours = (scale.colours(values) * 255 + 0.5).astype(np.uint8)
    pixels.view(np.uint32)[where, 0] = colours.view(np.uint32)[:, 0]
    return pixels.reshape(*shape, 4)
