"""Colour bars, colour wheels and arrow legends."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Polygon
from matplotlib.transforms import Affine2D

from sinr_viewer.geometry import Array
from sinr_viewer.output.renderers.style import Look, text_style
from sinr_viewer.views import Arrows, Drawable, Legend, legends_of
from sinr_viewer.views.colours import AXES, FLOW, colours_of, table
from sinr_viewer.views.glyphs import outlines
from sinr_viewer.views.kinds.frame import FRAME_COLOURS

# A legend's place in a strip, in points.
LEGEND_WIDTH, LEGEND_HEIGHT = 180, 46


def draw_legend(
    figure: Figure, legend: Legend, left: float, bottom: float, ink: str, screen: Array | None = None
) -> None:
    """Draw a legend with its lower left corner at this many points from the figure's. A wheel follows the `screen`."""
    size = np.tile(figure.get_size_inches() * 72, 2)
    style = text_style(ink, 10)
    if legend.colours == AXES:
        figure.text((left + LEGEND_WIDTH / 2) / size[0], (bottom + 30) / size[1], legend.label, ha="center", **style)
        for index, (axis, colour) in enumerate(zip("xyz", FRAME_COLOURS, strict=True)):
            x, y = (left + LEGEND_WIDTH / 2 + 40 * (index - 1)) / size[0], (bottom + 12) / size[1]
            figure.text(x, y, f"■ {axis}", ha="center", **text_style(colour, 11))
        return
    if legend.wheel:
        axes = figure.add_axes(tuple(np.array([left + 22, bottom + 3, 40, 40]) / size))
        down, right = np.mgrid[-1:1:200j, -1:1:200j]
        screen = np.diag([1, -1 if legend.wheel == "down" else 1]) if screen is None else screen
        vectors = np.stack([right, -down], axis=2) @ screen * legend.limits[1]
        pixels = colours_of(vectors.reshape(-1, 2), legend).reshape(200, 200, 4)
        pixels[..., 3] = ((1 - np.hypot(down, right)) * 100).clip(0, 1)
        axes.imshow(pixels)
        axes.set_axis_off()
        text = f"{legend.label}\n{legend.limits[1]:.3g} at the rim" if legend.colours == FLOW else legend.label
        axes.text(1.15, 0.5, text, transform=axes.transAxes, va="center", **style)
        return
    axes = figure.add_axes(tuple(np.array([left + 22, bottom + 19, LEGEND_WIDTH - 44, 8]) / size))
    axes.imshow(table(legend.colours)[None], aspect="auto", extent=(0, 1, 0, 1))
    low, high = legend.limits
    digits = int(np.clip(3 + np.log10(max(abs(low), abs(high)) / (high - low)), 3, 10))
    axes.set_xticks(
        [0, 0.5, 1], [re.sub(r"e\+?(-?)0?", r"e\1", f"{value:.{digits}g}") for value in (low, (low + high) / 2, high)]
    )
    axes.set_yticks([])
    axes.tick_params(colors=ink, labelsize=9, length=2, pad=2)
    axes.spines[:].set_visible(False)
    axes.set_title(legend.label if len(legend.label) < 32 else legend.label[:29] + "…", pad=3, **style)


def draw_legends(
    figure: Figure,
    drawables: Sequence[Drawable],
    points_per_unit: float,
    look: Look,
    *,
    centred: bool = False,
    screen: Array | None = None,
) -> None:
    """The legends to all that is drawn, in rows from the figure's lower right corner, or from its lower middle."""
    arrows = {d.reference[1]: d for d in drawables if isinstance(d, Arrows) and d.reference}
    cards: list[tuple[float, Legend | Arrows]] = [(LEGEND_WIDTH, legend) for legend in legends_of(drawables)[::-1]]
    cards += [(max(90, each.reference[0] * points_per_unit + 20), each) for each in arrows.values() if each.reference]
    whole, points = figure.get_figwidth() * 72, Affine2D().scale(1 / 72) + figure.dpi_scale_trans
    left, bottom = min(whole, (whole + sum(width for width, _ in cards)) / 2) if centred else whole - 2, 2.0
    for width, card in cards:
        left, bottom = (left - width, bottom) if left >= width else (whole - 2 - width, bottom + LEGEND_HEIGHT)
        if look.ground.endswith("ff"):
            plate = FancyBboxPatch(
                (left + 4, bottom + 3), width - 8, LEGEND_HEIGHT - 6, "round,pad=3", transform=points
            )
            plate.set(facecolor=look.plate, alpha=0.85, linewidth=0, zorder=-0.5)
            figure.add_artist(plate)
        if isinstance(card, Legend):
            draw_legend(figure, card, left, bottom, look.ink, screen)
        elif card.reference:
            length, text = card.reference[0] * points_per_unit, card.reference[1]
            tail, vector = np.array([[left + (width - length) / 2, bottom + 18]]), np.array([[length, 0]])
            shape = outlines(Arrows(tail, vector, np.ones(4), card.width * points_per_unit))[0][0]
            figure.add_artist(Polygon(shape, facecolor=look.ink, linewidth=0, transform=points))
            figure.text(left + width / 2, bottom + 30, text, ha="center", transform=points, **text_style(look.ink, 10))


def legend_strip(legends: Sequence[Legend], ink: str, dpi: float, screen: Array | None = None) -> Array:
    """The legends one above the other, as (H, W, 4) uint8 on a transparent ground."""
    figure = Figure(figsize=(LEGEND_WIDTH / 72, LEGEND_HEIGHT * len(legends) / 72), dpi=dpi, facecolor="none")
    for row, legend in enumerate(reversed(legends)):
        draw_legend(figure, legend, 0, LEGEND_HEIGHT * row, ink, screen)
    return pixels_of(figure)


def pixels_of(figure: Figure) -> Array:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())
