"""Where a scene lies on a page, and how closely it is framed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from sinr_viewer.errors import InputError
from sinr_viewer.extract.curved.maps import map_box
from sinr_viewer.fields.surface_quantities import surface_of
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.output.drawing import Drawer
from sinr_viewer.output.pages import Page
from sinr_viewer.output.renderers.flat import aim, draw_labels
from sinr_viewer.output.renderers.margins import draw_margins
from sinr_viewer.output.renderers.style import SETTINGS, Look
from sinr_viewer.scene import Comparison, FieldItem, Item, Scene, SceneItem
from sinr_viewer.scene.style import Style
from sinr_viewer.views import Arrows, Drawable, DrawnMesh, Labels, Lines, Raster, Sight

_WIDTH = 4.6  # Inches that a figure in pixels counts as, so that its type is readable at one column's width.
_EDGE = 3  # Points that stay clear.


def with_style(scene: Scene, **changes: Any) -> Scene:
    """The scene as a figure shows it, with nothing in its style left automatic."""
    style, item = (
        replace(scene.style, **{key: value for key, value in changes.items() if value is not None}),
        scene.item,
    )
    tight = scene.camera is None and isinstance(item, FieldItem) if style.tight is None else style.tight
    is_flat = len(scene.sight((1, 1)).centre) == 2 and isinstance(item, FieldItem)
    is_flat = is_flat and not (isinstance(item, Comparison) and len(item.panels) > 1)  # Panels are not where they lie.
    axes = is_flat and (tight if style.axes is None else style.axes)
    stamp = bool(item.about.time_range) and (tight if style.time_stamp is None else style.time_stamp)
    items = [each.for_figure() for each in scene.items]
    return replace(scene, items=items, style=replace(style, axes=axes, time_stamp=stamp, tight=tight))


@dataclass(frozen=True)
class Layout:
    """On a page of so many `pixels`, the `sight` has its lower left at the `corner`. With none it fills the page."""

    pixels: tuple[int, int]
    dpi: float
    sight: Sight
    corner: tuple[int, int] | None = None

    @classmethod
    def of(cls, moments: Sequence[Scene], page: Page, look: Look, drawer: Drawer) -> Layout:
        """One that holds all of these scenes, which have been through `with_style`."""
        scene, base = moments[0], moments[0].sight(page.pixels)
        if scene.style == Style(axes=False, time_stamp=False, tight=False):
            return cls(page.pixels, page.dpi or loose_dpi(page.pixels), base)
        drawables, whole = drawer(scene, base, roughly=True), np.array(page.pixels)
        centre, sides = framing(moments, base, drawables)
        panels = len(scene.item.panels) if isinstance(scene.item, Comparison) else 1
        dpi = page.dpi or max(whole[0] / _WIDTH / min(panels, 4) ** 0.5, 12)
        margins = np.full((2, 2), np.ceil(_EDGE * dpi / 72))
        for _ in range(5):  # Ticks depend on the room, and the room on the ticks.
            if ((room := whole - margins.sum(axis=0)) < 8).any():
                raise InputError("The figure is too small for its axes, its keys and its title.")
            inner = np.maximum(sides * (room / sides).min(), 2).round()
            pixels = np.where(page.free, inner + margins.sum(axis=0), whole)
            corner = margins[0] + (pixels - margins.sum(axis=0) - inner) // 2
            sight = replace(base, centre=centre, height=float(sides[1]), pixels=_pair(inner))
            layout = cls(_pair(pixels), dpi, sight, _pair(corner))
            if ((needed := layout._margins(moments[-1], drawables, look)) <= margins + dpi / 72).all():
                break
            margins = np.maximum(margins, needed)
        return layout

    def axes(self, ground: str) -> Axes:
        """On a new figure."""
        figure, (left, bottom) = blank_figure(self.pixels, ground, self.dpi), self.corner or (0, 0)
        return whole_axes(figure, tuple(np.array([left, bottom, *self.sight.pixels]) / np.tile(figure.bbox.size, 2)))

    def _margins(self, scene: Scene, drawables: Sequence[Drawable], look: Look) -> Array:
        """(2, 2): the pixels that are needed to the left and below, and to the right and above."""
        with matplotlib.rc_context(SETTINGS):
            aim(axes := self.axes("none"), self.sight, scene.item.y_down)
            draw_labels(axes, drawables, self.sight, scene.item.y_down, look, clipped=not scene.style.tight)
            draw_margins(axes, scene, drawables, self.sight, look)
            outer = axes.get_tightbbox(FigureCanvasAgg(axes.figure.figure).get_renderer()) or axes.bbox
        inner = axes.bbox
        return np.ceil(
            (np.subtract(outer.get_points(), inner.get_points()) * [[-1], [1]]).clip(min=0) + _EDGE * self.dpi / 72
        )


def framing(moments: Sequence[Scene], base: Sight, drawables: Sequence[Drawable]) -> tuple[Array, Array]:
    """The centre, in the world, and the width and height of what is to be seen."""
    scene, half = moments[0], np.array(base.pixels) * base.pixel / 2
    if not scene.style.tight:
        return base.centre, 2 * np.array((scene.camera or base).pixels) * (scene.camera or base).pixel / 2
    screen = base.screen(scene.item.y_down) if base.flat else np.stack([base.right, base.up])
    # Arrows on a flat field's rim end there, as on any plot.
    parts = [(points - base.centre) @ screen.T for points in _outlines(drawables, base.flat and bool(scene.style.axes))]
    if scene.item.about.surface and not base.flat:  # The rest of the globe does not count.
        fields = [part.pose @ part.field for part in scene.visible_parts(base) if part.view.name == "surface"]
        nodes = [field.latent.to_world @ surface_of(field).mesh.nodes for field in fields if field.about.surface]
        parts = [
            base.on_screen(each) for each in [*nodes, *(d.places for d in drawables if isinstance(d, Labels))]
        ] or parts
    moves = any(m.item.pose != scene.item.pose or not m.sight(base.pixels).same_camera(base) for m in moments)
    for moment in moments if base.flat or moves or not parts else ():
        sight = moment.sight(base.pixels)
        for part in (part for part in moment.visible_parts(sight) if not (part.view.stays or part.view.annotates)):
            field = part.pose @ part.field
            corners = _corners(map_box(field) if moment.is_map else field.box)
            parts.append((corners[:, :2] - base.centre) @ screen.T if base.flat else sight.on_screen(corners))
    if parts and not scene.camera and len(scene.items) == 1 and _is_displaced(scene.item) and not scene.is_map:
        parts += _at_rest(scene, drawables, base, screen)
    points = np.concatenate(parts) if parts else np.array([-half, half])
    low, high = points.min(axis=0), points.max(axis=0)
    room = 0 if scene.style.axes else 0.02 * (high - low).max()
    low, high = low - room, high + room
    if scene.camera and not moves:  # What the user has zoomed in on stays so.
        own = np.array(scene.camera.pixels) * scene.camera.pixel / 2
        low, high = np.maximum(low, -own), np.minimum(high, own)
    low, high = (low, high) if (high > low).all() else (-half, half)
    return base.centre + (low + high) / 2 @ screen, np.maximum(high - low, (high - low).max() / 60)


def _is_displaced(item: SceneItem) -> bool:
    shift = np.linalg.norm(item.pose @ item.display.origin - item.display.origin) / item.display.radius
    return bool(shift + abs(item.pose.mean_scale - 1) > 1e-6) and isinstance(item, Item)


def _at_rest(scene: Scene, drawables: Sequence[Drawable], base: Sight, screen: Array) -> list[Array]:
    """Where the field would be if it were not moved or scaled. That stays in the picture, so that the pose shows."""
    item, dim = scene.field_item, len(base.centre)
    origin, now = item.display.origin[:dim], (item.pose @ item.display.origin)[:dim]
    outlines = [_corners(item.steered.box)[:, :2]] if base.flat else _outlines(drawables, False)
    return [((points - now) / item.pose.mean_scale + origin - base.centre) @ screen.T for points in outlines]


def _outlines(drawables: Sequence[Drawable], within: bool) -> Iterator[Array]:
    """Points that reach as far as each does, unless it stays `within` its field."""
    for each in drawables:
        if isinstance(each, Labels):
            yield each.places
        elif isinstance(each, Arrows) and not (within and each.reference):
            yield np.r_[each.tails, each.tails + each.vectors]
        elif not within and not isinstance(each, Arrows):
            is_flat = isinstance(each, Raster)
            yield (
                each.vertices
                if isinstance(each, DrawnMesh)
                else each.points
                if isinstance(each, Lines)
                else _corners(each.box, is_flat)
            )


def _corners(box: Transform, flat: bool = False) -> Array:
    return box @ np.indices((2, 2, 1 if flat else 2)[: box.dim]).reshape(box.dim, -1).T.astype(float)


def _pair(numbers: Array) -> tuple[int, int]:
    return int(numbers[0]), int(numbers[1])


def loose_dpi(size: tuple[int, int]) -> float:
    """Its shorter side is 7 inches, so that text keeps its share of a picture of any size."""
    return max(min(size) / 7, max(size) / 12, 12)


def blank_figure(size: tuple[int, int], ground: str, dpi: float | None = None) -> Figure:
    dpi = dpi or loose_dpi(size)
    return Figure(figsize=((size[0] + 0.01) / dpi, (size[1] + 0.01) / dpi), dpi=dpi, facecolor=ground)


def whole_axes(figure: Figure, box: tuple[float, ...] = (0, 0, 1, 1)) -> Axes:
    axes = figure.add_axes((box[0], box[1], box[2], box[3]), zorder=-1, facecolor="none")
    axes.set_axis_off()
    return axes
