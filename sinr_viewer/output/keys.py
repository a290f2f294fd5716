"""Colour bars, colour wheels and arrow keys."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Polygon
from matplotlib.transforms import Affine2D

from sinr_viewer.geometry import Array
from sinr_viewer.output.style import Look, text_style
from sinr_viewer.views import Arrows, Drawable, Key, keys_of
from sinr_viewer.views.colours import AXES, FLOW, colours_of, table
from sinr_viewer.views.frame import FRAME_COLOURS
from sinr_viewer.views.glyphs import outlines

# A key's place in a strip, in points.
KEY_WIDTH, KEY_HEIGHT = 180, 46


def draw_key(figure: Figure, key: Key, left: float, bottom: float, ink: str, screen: Array | None = None) -> None:
    """Draw a key with its lower left corner at this many points from the figure's. A wheel follows the `screen`."""
    size = np.tile(figure.get_size_inches() * 72, 2)
    style = text_style(ink, 10)
    if key.colours == AXES:
        figure.text((left + KEY_WIDTH / 2) / size[0], (bottom + 30) / size[1], key.label, ha="center", **style)
        for index, (axis, colour) in enumerate(zip("xyz", FRAME_COLOURS, strict=True)):
            x, y = (left + KEY_WIDTH / 2 + 40 * (index - 1)) / size[0], (bottom + 12) / size[1]
            figure.text(x, y, f"■ {axis}", ha="center", **text_style(colour, 11))
        return
    if key.wheel:
        axes = figure.add_axes(tuple(np.array([left + 22, bottom + 3, 40, 40]) / size))
        down, right = np.mgrid[-1:1:200j, -1:1:200j]
        screen = np.diag([1, -1 if key.wheel == "down" else 1]) if screen is None else screen
        vectors = np.stack([right, -down], axis=2) @ screen * key.limits[1]
        pixels = colours_of(vectors.reshape(-1, 2), key).reshape(200, 200, 4)
        pixels[..., 3] = ((1 - np.hypot(down, right)) * 100).clip(0, 1)
        axes.imshow(pixels)
        axes.set_axis_off()
        text = f"{key.label}\n{key.limits[1]:.3g} at the rim" if key.colours == FLOW else key.label
        axes.text(1.15, 0.5, text, transform=axes.transAxes, va="center", **style)
        return
    axes = figure.add_axes(tuple(np.array([left + 22, bottom + 19, KEY_WIDTH - 44, 8]) / size))
    axes.imshow(table(key.colours)[None], aspect="auto", extent=(0, 1, 0, 1))
    low, high = key.limits
    digits = int(np.clip(3 + np.log10(max(abs(low), abs(high)) / (high - low)), 3, 10))
    axes.set_xticks(
        [0, 0.5, 1], [re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.{digits}g}") for value in (low, (low + high) / 2, high)]
    )
    axes.set_yticks([])
    axes.tick_params(colors=ink, labelsize=9, length=2, pad=2)
    axes.spines[:].set_visible(False)
    axes.set_title(key.label if len(key.label) < 32 else key.label[:29] + "…", pad=3, **style)


def draw_keys(
    figure: Figure,
    drawables: Sequence[Drawable],
    points_per_unit: float,
    look: Look,
    *,
    centred: bool = False,
    screen: Array | None = None,
) -> None:
    """The keys to all that is drawn, in rows from the figure's lower right corner, or from its lower middle."""
    arrows = {d.reference[1]: d for d in drawables if isinstance(d, Arrows) and d.reference}
    cards: list[tuple[float, Key | Arrows]] = [(KEY_WIDTH, key) for key in keys_of(drawables)[::-1]]
    cards += [(max(90, each.reference[0] * points_per_unit + 20), each) for each in arrows.values() if each.reference]
    whole, points = figure.get_figwidth() * 72, Affine2D().scale(1 / 72) + figure.dpi_scale_trans
    left, bottom = min(whole, (whole + sum(width for width, _ in cards)) / 2) if centred else whole - 2, 2.0
    for width, card in cards:
        left, bottom = (left - width, bottom) if left >= width else (whole - 2 - width, bottom + KEY_HEIGHT)
        if look.ground.endswith("ff"):
            plate = FancyBboxPatch((left + 4, bottom + 3), width - 8, KEY_HEIGHT - 6, "round,pad=3", transform=points)
            plate.set(facecolor=look.plate, alpha=0.85, linewidth=0, zorder=-0.5)
            figure.add_artist(plate)
        if isinstance(card, Key):
            draw_key(figure, card, left, bottom, look.ink, screen)
        elif card.reference:
            length, text = card.reference[0] * points_per_unit, card.reference[1]
            tail, vector = np.array([[left + (width - length) / 2, bottom + 18]]), np.array([[length, 0]])
            shape = outlines(Arrows(tail, vector, np.ones(4), card.width * points_per_unit))[0][0]
            figure.add_artist(Polygon(shape, facecolor=look.ink, linewidth=0, transform=points))
            figure.text(left + width / 2, bottom + 30, text, ha="center", transform=points, **text_style(look.ink, 10))


def key_strip(keys: Sequence[Key], ink: str, dpi: float, screen: Array | None = None) -> Array:
    """The keys one above the other, as (H, W, 4) uint8 on a transparent ground."""
    figure = Figure(figsize=(KEY_WIDTH / 72, KEY_HEIGHT * len(keys) / 72), dpi=dpi, facecolor="none")
    for row, key in enumerate(reversed(keys)):
        draw_key(figure, key, 0, KEY_HEIGHT * row, ink, screen)
    return pixels_of(figure)


def pixels_of(figure: Figure) -> Array:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())
