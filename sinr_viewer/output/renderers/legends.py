"""Colour bars, colour wheels and arrow legends."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Polygon
from matplotlib.ticker import FuncFormatter
from matplotlib.transforms import Affine2D

from sinr_viewer.geometry import Array
from sinr_viewer.output.renderers.style import Look, mapping_of
from sinr_viewer.views import Arrows, ColourScale, Drawable, legends_of
from sinr_viewer.views.colours import FLOW
from sinr_viewer.views.glyphs import outlines
from sinr_viewer.views.kinds.frame import FRAME_COLOURS

# A legend's place in a strip, in points.
LEGEND_WIDTH, LEGEND_HEIGHT = 180, 46


def draw_bar(
    axes: Axes,
    scale: ColourScale,
    look: Look,
    along: Literal["vertical", "horizontal"],
    of: ScalarMappable | None = None,
) -> Colorbar:
    """An end is pointed if there are values beyond it."""
    ends: Any = (("neither", "max"), ("min", "both"))[scale.clipped[0]][scale.clipped[1]]
    bar = Colorbar(axes, of or ScalarMappable(**mapping_of(scale)), orientation=along, extend=ends, extendfrac=0.04)
    look.dress(axes)
    if (
        not scale.log and not 1e-3 < max(map(abs, scale.limits)) < 1e5 and scale.limits[0] <= 0
    ):  # A common factor above it would meet the key.
        bar.formatter = FuncFormatter(lambda value, _: re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.4g}").replace("-", "−"))
    return bar


def draw_wheel(axes: Axes, scale: ColourScale, screen: Array | None) -> None:
    """It follows the `screen`."""
    down, right = np.mgrid[-1:1:200j, -1:1:200j]
    screen = np.diag([1, -1 if scale.wheel == "down" else 1]) if screen is None else screen
    vectors = np.stack([right, -down], axis=2) @ screen * scale.limits[1]
    pixels = scale.colours(vectors.reshape(-1, 2)).reshape(200, 200, 4)
    pixels[..., 3] = ((1 - np.hypot(down, right)) * 100).clip(0, 1)
    axes.imshow(pixels, origin="upper")
    axes.set_axis_off()


def draw_swatches(axes: Axes, look: Look) -> None:
    for index, (axis, colour) in enumerate(zip("xyz", FRAME_COLOURS, strict=True)):
        axes.text(0.5, (2.5 - index) / 3, f"■ {axis}", ha="center", va="center", **replace(look, ink=colour).text())
    axes.set_axis_off()


def wheel_text(scale: ColourScale) -> str:
    return f"{scale.label}\n{scale.limits[1]:.3g} at the rim" if scale.colormap == FLOW else scale.label


def key_arrows(drawables: Sequence[Drawable]) -> list[Arrows]:
    """One set for each key."""
    return list({each.reference[1]: each for each in drawables if isinstance(each, Arrows) and each.reference}.values())


def key_colour(arrows: Arrows, look: Look) -> Any:
    """Their own, if they all have one and no rim."""
    return tuple(arrows.colours) if arrows.colours.ndim == 1 and not arrows.rim else look.ink


def key_shape(arrows: Arrows) -> Array:
    """The outline of their key, from the origin to the right."""
    assert arrows.reference
    return np.asarray(
        outlines(Arrows(np.zeros((1, 2)), np.array([[arrows.reference[0], 0]]), np.ones(4), arrows.width))[0][0]
    )


def _draw_card(
    figure: Figure, scale: ColourScale, left: float, bottom: float, look: Look, screen: Array | None
) -> None:
    """With its lower left corner at this many points from the figure's."""
    size, style = np.tile(figure.get_size_inches() * 72, 2), look.text(10)
    if not scale.is_bar:
        axes = figure.add_axes(tuple(np.array([left + 12, bottom + 3, 40, 40]) / size))
        draw_wheel(axes, scale, screen) if scale.wheel else draw_swatches(axes, look)
        axes.text(1.15, 0.5, wheel_text(scale), transform=axes.transAxes, va="center", **style)
        return
    axes = figure.add_axes(tuple(np.array([left + 22, bottom + 19, LEGEND_WIDTH - 44, 8]) / size))
    bar, (low, high) = draw_bar(axes, scale, replace(look, size=10), "horizontal"), scale.limits
    digits = int(np.clip(3 + np.log10(max(abs(low), abs(high)) / (high - low)), 3, 10))
    ticks = [low, (low * high) ** 0.5 if scale.log else (low + high) / 2, high]
    bar.set_ticks(ticks, labels=[re.sub(r"e\+?(-?)0?", r"e\1", f"{tick:.{digits}g}") for tick in ticks])
    bar.minorticks_off()
    axes.spines[:].set_visible(False)
    axes.set_title(scale.label if len(scale.label) < 32 else scale.label[:29] + "…", y=1, pad=3, **style)


def cards_of(drawables: Sequence[Drawable], points_per_unit: float) -> list[tuple[float, ColourScale | Arrows]]:
    """Each legend's width in points, and what it is of."""
    cards: list[tuple[float, ColourScale | Arrows]] = [(LEGEND_WIDTH, scale) for scale in legends_of(drawables)[::-1]]
    return cards + [(max(90, a.reference[0] * points_per_unit + 20), a) for a in key_arrows(drawables) if a.reference]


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
    cards = cards_of(drawables, points_per_unit)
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
        if isinstance(card, ColourScale):
            _draw_card(figure, card, left, bottom, look, screen)
        elif card.reference:
            length, text = card.reference[0] * points_per_unit, card.reference[1]
            shape = key_shape(card) * points_per_unit + [left + (width - length) / 2, bottom + 18]
            figure.add_artist(Polygon(shape, facecolor=key_colour(card, look), linewidth=0, transform=points))
            figure.text(left + width / 2, bottom + 30, text, ha="center", transform=points, **look.text(10))


def legend_strip(
    drawables: Sequence[Drawable], points_per_unit: float, look: Look, dpi: float, screen: Array, most: float
) -> Array:
    """As (H, W, 4) uint8 on a transparent ground, in rows of at `most` so many points."""
    rows = [0.0]
    for width, _ in cards_of(drawables, points_per_unit):
        rows = [*rows[:-1], rows[-1] + width] if rows[-1] + width + 2 <= most or not rows[-1] else [*rows, width]
    figure = Figure(figsize=((max(rows) + 3) / 72, (LEGEND_HEIGHT * len(rows) + 4) / 72), dpi=dpi, facecolor="none")
    draw_legends(figure, drawables, points_per_unit, look, screen=screen)
    return pixels_of(figure)


def pixels_of(figure: Figure) -> Array:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())
