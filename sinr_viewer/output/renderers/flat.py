"""Drawables on Matplotlib axes that stand for the screen. In 2D, arrows and lines stay vectors."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.transforms import Affine2D

from sinr_viewer.output.renderers.style import Look, text_style
from sinr_viewer.views import Arrows, Drawable, DrawnMesh, Labels, Lines, Raster, Sight
from sinr_viewer.views.glyphs import outlines


def draw_flat(axes: Axes, drawables: Iterable[Drawable], sight: Sight, y_down: bool) -> None:
    points_per_unit = axes.bbox.height / sight.height * 72 / axes.figure.dpi
    matrix = np.eye(3)
    matrix[:2] = np.c_[sight.screen(y_down), -sight.screen(y_down) @ sight.centre]
    placing: dict[str, Any] = {"transform": (to_screen := Affine2D(matrix) + axes.transData)}
    for order, drawable in enumerate(drawables):
        if isinstance(drawable, Lines):
            starts, points = drawable.starts, drawable.points
            segments, widths = np.stack([points[starts], points[starts + 1]], axis=1), drawable.widths[starts]
            style = {"colors": drawable.colours[starts], "linewidths": widths * points_per_unit, "capstyle": "round"}
            axes.add_collection(LineCollection(list(segments), zorder=order, **style, **placing))
            drawable = drawable.heads or drawable
        if isinstance(drawable, Raster):
            placed = Affine2D(drawable.box.homogeneous()) + to_screen
            axes.imshow(drawable.pixels, extent=(0, 1, 1, 0), transform=placed, aspect="auto", zorder=order)
        elif isinstance(drawable, Arrows):
            polygons, colours = outlines(drawable)
            axes.add_collection(
                PolyCollection(list(polygons), facecolors=colours, linewidths=0, zorder=order, **placing)
            )
        elif isinstance(drawable, DrawnMesh):
            polygons, colours = drawable.vertices[drawable.faces], drawable.rgba()[drawable.faces[:, 0]]
            axes.add_collection(PolyCollection(list(polygons), color=colours, linewidths=0.2, zorder=order, **placing))
    across, up = np.array(sight.pixels) * sight.pixel / 2
    axes.set(xlim=(-across, across), ylim=(-up, up))


def draw_labels(axes: Axes, drawables: Iterable[Drawable], sight: Sight, y_down: bool, look: Look) -> None:
    plate = {"boxstyle": "round,pad=0.2", "facecolor": look.plate, "linewidth": 0, "alpha": 0.9}
    for labels in (drawable for drawable in drawables if isinstance(drawable, Labels)):
        offsets = (
            (labels.places - sight.centre) @ sight.screen(y_down).T if sight.flat else sight.on_screen(labels.places)
        )
        for (x, y), text in zip(offsets / sight.pixel / sight.pixels + 0.5, labels.texts, strict=True):
            style = text_style(look.ink, 13)
            style.update(ha="center", va="center", transform=axes.transAxes)
            axes.text(x, y, text, zorder=1e6, bbox=plate, clip_on=True, **style)
