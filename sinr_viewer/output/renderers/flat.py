"""Drawables as Matplotlib artists, in the data's coordinates. In 2D, arrows and lines stay vectors."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.transforms import Affine2D

from sinr_viewer.geometry import Array, Transform
from sinr_viewer.output.renderers.style import Look, mapping_of
from sinr_viewer.views import Arrows, Drawable, DrawnMesh, Labels, Lines, Raster, Sight
from sinr_viewer.views.glyphs import outlines

# The artist that each colour bar is for, by its label.
Mappables = dict[str, ScalarMappable]


def aim(axes: Axes, sight: Sight, y_down: bool) -> None:
    """After an odd number of turns, y runs across. A 3D sight has its centre at 0."""
    half = np.array(sight.pixels) * sight.pixel / 2
    centre = sight.centre[:: -1 if sight.turns % 2 else 1] if sight.flat else np.zeros(2)
    half = half * sight.screen(y_down).sum(axis=1) if sight.flat else half
    axes.set(xlim=(centre[0] - half[0], centre[0] + half[0]), ylim=(centre[1] - half[1], centre[1] + half[1]))


def draw_flat(axes: Axes, drawables: Iterable[Drawable], sight: Sight) -> Mappables:
    points_per_unit = (axes.bbox.size / np.array(sight.pixels) / sight.pixel).min() * 72 / axes.figure.dpi
    swap, mappables = Transform(np.eye(2)[:: -1 if sight.turns % 2 else 1]), Mappables()
    for order, drawable in enumerate(drawables):
        # Between Matplotlib's own images and its lines, so that what the user adds comes on top.
        style: dict[str, Any] = {"zorder": 0.5 + order / 1000}
        artist: ScalarMappable
        if isinstance(drawable, Lines):
            artist = _lines(swap @ drawable, points_per_unit, style)
            axes.add_collection(artist)
            if drawable.heads:
                axes.add_collection(_arrows(swap @ drawable.heads, style))
        elif isinstance(drawable, Raster):
            artist = _image(axes, drawable, swap @ drawable.box, style)
        elif isinstance(drawable, Arrows):
            axes.add_collection(artist := _arrows(swap @ drawable, style))
        elif isinstance(drawable, DrawnMesh):
            polygons, colours = (swap @ drawable.vertices)[drawable.faces], drawable.rgba()[drawable.faces[:, 0]]
            axes.add_collection(artist := PolyCollection(polygons, color=colours, linewidths=0.2, **style))  # type: ignore[arg-type]
        if drawable.legend and artist.get_array() is not None and drawable.values is not None:
            mappables.setdefault(drawable.legend.label, artist)
    return mappables


def _image(axes: Axes, raster: Raster, box: Transform, style: dict[str, Any]) -> ScalarMappable:
    pixels, style = raster.pixels, style | {"aspect": axes.get_aspect(), "origin": "upper"}
    if raster.legend and raster.values is not None:
        style |= mapping_of(raster.legend) | {
            "alpha": raster.opacity,
            "interpolation": "bilinear",
            "interpolation_stage": "rgba",
        }
        pixels = np.maximum(pixels, raster.legend.limits[0] / 10) if raster.legend.log else pixels
    else:
        pixels = raster.rgba()
    if box.matrix[0, 1] or box.matrix[1, 0]:
        return axes.imshow(pixels, extent=(0, 1, 1, 0), transform=Affine2D(box.homogeneous()) + axes.transData, **style)
    (left, top), (right, bottom) = box @ np.array([[0.0, 0], [1, 1]])
    return axes.imshow(pixels, extent=(left, right, bottom, top), **style)


def _arrows(arrows: Arrows, style: dict[str, Any]) -> PolyCollection:
    polygons, colours = outlines(arrows)
    colouring = {} if arrows.rim else _mapped(arrows, slice(None))
    return PolyCollection(polygons, linewidths=0, **(colouring or {"facecolors": colours}), **style)  # type: ignore[arg-type]


def _lines(lines: Lines, points_per_unit: float, style: dict[str, Any]) -> LineCollection:
    """Whole curves if they are of one colour and width, and else their segments."""
    starts, points, widths = lines.starts, lines.points, lines.widths * points_per_unit
    style = style | {"capstyle": "round", "joinstyle": "round"}
    if not (np.ptp(lines.colours, axis=0).any() or np.ptp(widths) or lines.legend):
        curves = np.split(points, np.flatnonzero(np.diff(lines.curve)) + 1)
        return LineCollection(curves, colors=lines.colours[:1], linewidths=widths[0], **style)
    segments: Any = np.stack([points[starts], points[starts + 1]], axis=1)
    colouring = _mapped(lines, starts) or {"colors": lines.colours[starts]}
    return LineCollection(segments, linewidths=widths[starts], **colouring, **style)


def _mapped(drawable: Arrows | Lines, rows: Array | slice) -> dict[str, Any]:
    """An artist's values and colormap, if its colours come from those."""
    if not drawable.legend or drawable.values is None:
        return {}
    values = np.maximum(drawable.values, drawable.legend.limits[0] / 10) if drawable.legend.log else drawable.values
    return mapping_of(drawable.legend) | {"array": values[rows], "alpha": float(drawable.colours[0, 3])}


def draw_labels(
    axes: Axes, drawables: Iterable[Drawable], sight: Sight, y_down: bool, look: Look, *, clipped: bool = True
) -> None:
    """Unless they are `clipped`, those on the rim reach into the margins."""
    plate = {"boxstyle": "round,pad=0.2", "facecolor": look.plate, "linewidth": 0, "alpha": 0.9}
    for labels in (drawable for drawable in drawables if isinstance(drawable, Labels)):
        offsets = (
            (labels.places - sight.centre) @ sight.screen(y_down).T if sight.flat else sight.on_screen(labels.places)
        )
        size = (13 if clipped else look.size + 1) - (3 if clipped else 2) * labels.small
        if labels.room:
            letters = max(len(line) for text in labels.texts for line in text.splitlines() or [""]) or 1
            points = labels.room / sight.pixel / sight.pixels[0] * axes.bbox.width * 72 / axes.figure.dpi
            size = min(size, points / (0.58 * letters), 0.075 * points)
        style = look.text(max(size, 72 / axes.figure.dpi))
        style.update(ha="center", va="center", transform=axes.transAxes, bbox=None if labels.small else plate)
        for (x, y), text in zip(offsets / sight.pixel / sight.pixels + 0.5, labels.texts, strict=True):
            if clipped or max(abs(x - 0.5), abs(y - 0.5)) <= 0.5:
                axes.text(x, y, text, zorder=1e6, clip_on=clipped, **style)
