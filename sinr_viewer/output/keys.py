"""Colour bars and colour wheels."""

from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from sinr_viewer.geometry import Array
from sinr_viewer.views import Key
from sinr_viewer.views.colours import FLOW, colours_of, table

# A key's place in a strip, in points.
KEY_WIDTH, KEY_HEIGHT = 180, 46


def draw_key(figure: Figure, key: Key, left: float, bottom: float, ink: str) -> None:
    """Draw a key with its lower left corner at this many points from the figure's."""
    size = np.tile(figure.get_size_inches() * 72, 2)
    style = {"color": ink, "fontsize": 9, "parse_math": False}
    if key.wheel:
        axes = figure.add_axes(tuple(np.array([left + 22, bottom + 3, 40, 40]) / size))
        down, right = np.mgrid[-1:1:200j, -1:1:200j]
        vectors = np.stack([right, down if key.wheel == "down" else -down], axis=2) * key.limits[1]
        pixels = colours_of(vectors.reshape(-1, 2), key).reshape(200, 200, 4)
        pixels[..., 3] = ((1 - np.hypot(down, right)) * 100).clip(0, 1)
        axes.imshow(pixels)
        axes.set_axis_off()
        text = f"{key.label}\n{key.limits[1]:.3g} at the rim" if key.colours == FLOW else key.label
        axes.text(1.15, 0.5, text, transform=axes.transAxes, va="center", **style)  # type: ignore[arg-type]
        return
    axes = figure.add_axes(tuple(np.array([left + 15, bottom + 19, KEY_WIDTH - 30, 8]) / size))
    axes.imshow(table(key.colours)[None], aspect="auto", extent=(0, 1, 0, 1))
    low, high = key.limits
    digits = int(np.clip(3 + np.log10(max(abs(low), abs(high)) / (high - low)), 3, 10))
    axes.set_xticks([0, 0.5, 1], [f"{value:.{digits}g}" for value in (low, (low + high) / 2, high)])
    axes.set_yticks([])
    axes.tick_params(colors=ink, labelsize=8, length=2, pad=2)
    axes.spines[:].set_visible(False)
    axes.set_title(key.label if len(key.label) < 36 else key.label[:33] + "…", pad=3, **style)  # type: ignore[arg-type]


def key_strip(keys: Sequence[Key], ink: str, dpi: float) -> Array:
    """The keys one above the other, as (H, W, 4) uint8 on a transparent ground."""
    figure = Figure(figsize=(KEY_WIDTH / 72, KEY_HEIGHT * len(keys) / 72), dpi=dpi, facecolor="none")
    for row, key in enumerate(reversed(keys)):
        draw_key(figure, key, 0, KEY_HEIGHT * row, ink)
    return pixels_of(figure)


def pixels_of(figure: Figure) -> Array:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())
