"""What stands around a figure's picture: axes, colour bars, the key arrow, the time and a title."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from matplotlib.transforms import AffineDeltaTransform, Bbox, ScaledTranslation, offset_copy

from sinr_viewer.extract.titles import axis_names, axis_unit
from sinr_viewer.fields.units import titled
from sinr_viewer.output.renderers.flat import Mappables
from sinr_viewer.output.renderers.legends import (
    draw_bar,
    draw_swatches,
    draw_wheel,
    key_arrows,
    key_colour,
    key_shape,
    wheel_text,
)
from sinr_viewer.output.renderers.style import Look
from sinr_viewer.scene import Scene, SceneItem
from sinr_viewer.views import Arrows, ColourScale, Drawable, Sight, legends_of

_WIDE = 2.6  # Of a picture's height. A wider one has its colour bars below it.


def draw_margins(
    axes: Axes,
    scene: Scene,
    drawables: Sequence[Drawable],
    sight: Sight,
    look: Look,
    mappables: Mappables | None = None,
) -> None:
    """On axes that have been aimed."""
    style, item, arrows = scene.style, scene.item, key_arrows(drawables)
    if style.axes:
        names = axis_names(item.subject)[:2][:: -1 if sight.turns % 2 else 1]
        axes.set_axis_on()
        axes.set_xlabel(titled(names[0], axis_unit(item.subject)), labelpad=2, **look.text())
        axes.set_ylabel(titled(names[1], axis_unit(item.subject)), labelpad=2, **look.text())
        look.dress(axes)
    if style.time_stamp:
        stamp = _stamp(item)
        axes.annotate(stamp, (0, 1), (0, 4), xycoords="axes fraction", textcoords="offset points", **look.text())
    for row, each in enumerate(arrows):
        _draw_key(axes, each, 4 + 1.3 * look.size * row, look)
    if style.title:
        rows = max(len(arrows), bool(style.time_stamp))
        letters = max(int(axes.bbox.width * 72 / axes.figure.dpi / (0.5 * look.size)), 24)
        title = "\n".join(fill(line, letters) for line in style.title.splitlines())
        axes.set_title(title, y=1, pad=5 + 1.4 * look.size * rows, **look.text(look.size + 1))
    is_wide, scales = sight.pixels[0] > _WIDE * sight.pixels[1], legends_of(drawables)
    for index, scale in enumerate(scales):
        own = _room_for(
            axes, scale, index, len(scales), is_wide, look.size * (0.7 + 3 * (is_wide and bool(style.axes))), look
        )
        if scale.is_bar:
            bar = draw_bar(
                own, scale, look, "horizontal" if is_wide else "vertical", (mappables or {}).get(scale.label)
            )
            is_long = len(scales) > 1 and len(scale.label) * len(scales) > 30 and not is_wide
            bar.set_label(scale.label.replace(" (", "\n(") if is_long else scale.label, labelpad=3, **look.text())
        else:
            draw_wheel(own, scale, sight.screen(item.y_down)) if scale.wheel else draw_swatches(own, look)
            text = wheel_text(scale).replace(" × ", " ×\n").replace(" at the ", " at\nthe ")
            own.text(0.5, -0.08, text, transform=own.transAxes, ha="center", va="top", **look.text(look.size - 1))


def _stamp(item: SceneItem) -> str:
    """With as many decimals at every time, so that it holds still in a film."""
    first, last = item.about.time_range or (0, 1)
    decimals, time = max(2 - int(np.floor(np.log10(last - first))), 0), first if item.time is None else item.time
    return f"time {time:.{decimals}f} {item.about.time_unit}".strip()


def _draw_key(axes: Axes, arrows: Arrows, height: float, look: Look) -> None:
    """Its length is in the data's units, so it stays true if the axes are resized."""
    assert arrows.reference
    signs = [-1 if axis.get_inverted() else 1 for axis in (axes.xaxis, axes.yaxis)]
    data, shares = cast(Any, axes.transData), cast(Any, axes.transAxes)
    corner = AffineDeltaTransform(data) + ScaledTranslation(1, 1, shares)
    placed = offset_copy(corner, axes.figure.figure, y=height + 0.35 * look.size, units="points")
    shape = (key_shape(arrows) - [arrows.reference[0], 0]) * signs
    axes.add_artist(
        Polygon(
            shape, facecolor=key_colour(arrows, look), linewidth=0, transform=placed, clip_on=False, in_layout=False
        )
    )
    tail, text = (-arrows.reference[0] * signs[0], 0), arrows.reference[1]
    style: dict[str, Any] = look.text() | {"ha": "right", "va": "center_baseline", "annotation_clip": False}
    axes.annotate(text, tail, (-3, 0), xycoords=placed, textcoords="offset points", **style)


def _room_for(axes: Axes, scale: ColourScale, index: int, count: int, is_wide: bool, gap: float, look: Look) -> Axes:
    """One of so many that share a side of the picture, a `gap` of points away from it."""

    def place(_: object, __: object) -> Any:
        axes.apply_aspect()
        box, point = axes.bbox, axes.figure.dpi / 72
        side, thickness = box.width if is_wide else box.height, look.size * point * (0.85 if scale.is_bar else 4)
        between = look.size * point * (3 if is_wide else 1.2)
        each = max((side - (count - 1) * between) / count, 1)
        length = min(each, 0.6 * side if is_wide else side) if scale.is_bar else thickness
        start = index * (each + between) + (each - length) / 2
        if is_wide:
            bounds = box.x0 + start, box.y0 - gap * point - thickness, length, thickness
        else:
            bounds = box.x1 + gap * point, box.y1 - start - length, thickness, length
        return Bbox.from_bounds(*bounds).transformed(axes.figure.transSubfigure.inverted())

    own = axes.inset_axes((1, 0, 0.05, 1))
    own.set_axes_locator(place)
    return own
