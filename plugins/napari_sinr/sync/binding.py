"""One part of the scene, and the layer that shows it."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from typing import Any

from napari_sinr.sync import vispy_fast_path
from napari_sinr.sync.axes import Axes
from napari_sinr.sync.colours import from_layer, name_of, shift_of
from napari_sinr.sync.content import Content, blank, colours_of, content_of, fill, image_of, paint_of
from sinr_viewer.geometry import Transform
from sinr_viewer.scene import Part
from sinr_viewer.views import (
    Arrows,
    BoxView,
    ColouredView,
    Drawable,
    DrawnMesh,
    FrameView,
    Labels,
    Raster,
    Sight,
    Volume,
)
from sinr_viewer.views.glyphs import mesh_of

_LIVE = 1 / 30  # Seconds. On a GPU that draws a part this quickly, every tick evaluates the network in full.
_LAG = 0.4  # Seconds.
_SPARE_ARROWS = 1.25  # Room in a layer for more arrows than it has now, so that drafts fit without a new upload.


@dataclass(frozen=True, eq=False)
class Drawing:
    """What a part looked like in a sight, ready for a layer. `stand_ins` are lighter, the lightest last."""

    part: Part
    sight: Sight
    drawable: Drawable | None
    content: Content | None
    stand_ins: tuple[Drawing, ...] = ()
    seconds: float = 0.0
    outdated: bool = False  # Its content and its stand-ins lack its newest colours.

    @classmethod
    def of(cls, part: Part, sight: Sight, axes: Axes) -> Drawing:
        began = time.perf_counter()
        return replace(cls.ready(part, sight, part.draw(sight), axes), seconds=time.perf_counter() - began)

    @classmethod
    def ready(cls, part: Part, sight: Sight, drawable: Drawable | None, axes: Axes) -> Drawing:
        lighter = drawable.lighter if isinstance(drawable, DrawnMesh | Raster) else ()
        stand_ins = tuple(cls.ready(part, sight, other, axes) for other in lighter)
        redrawn = not part.follows(sight)
        roomy = drawable.padded(_SPARE_ARROWS) if redrawn and isinstance(drawable, Arrows | DrawnMesh) else drawable
        content = None if roomy is None else content_of(roomy, axes, redrawn=redrawn)
        return cls(part, sight, drawable, content, stand_ins)

    @property
    def faces(self) -> int:
        return len(self.content.data[1]) if self.content and self.content.kind == "surface" else 0


class LayerBinding:
    """`drawing` is the newest drawing. The layer holds it or one of its stand-ins, moved to `pose`."""

    def __init__(self, viewer: Any, axes: Axes) -> None:
        self._viewer, self._axes = viewer, axes
        self.layer: Any = None
        self.spent: Any = None
        self.drawing: Drawing | None = None
        self.content: Content | None = None
        self.held: Drawing | None = None
        self._pose: Transform | None = None
        self._controls: tuple[Any, tuple[float, float]] | None = None  # As the layer last had them.
        self._node_differs, self._next_draft = False, 0.0

    @property
    def hidden(self) -> bool:
        return self.layer is not None and not self.layer.visible

    @property
    def has_moved(self) -> bool:
        held = self.held
        return bool(held and self._pose != held.part.pose and not isinstance(held.part.view, FrameView | BoxView))

    def is_settled(self, part: Part, sight: Sight) -> bool:
        drawing = self.drawing
        if drawing is None or drawing.sight.draft or self.held is not drawing or self._pose != part.pose:
            return False
        return drawing.part.looks_like(part) and part.view.cache_valid(drawing.sight, sight, part.pose @ part.field)

    def put(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self._hold(drawing)

    def keep_up(self, part: Part, sight: Sight, most_faces: float) -> None:
        """Show the part's newest pose at once: by moving what is there if that is exact, or else by a draft."""
        drawing = self.drawing
        if drawing and self._pose == part.pose and drawing.part.looks_like(replace(part, pose=drawing.part.pose)):
            return
        is_later = part.waits or (part.view.lags and time.perf_counter() < self._next_draft)
        if drawing and (self._recolour(drawing, part) or is_later):
            return
        self._next_draft = time.perf_counter() + _LAG
        if drawing and drawing.outdated:
            drawing = self.drawing = Drawing.ready(drawing.part, drawing.sight, drawing.drawable, self._axes)
        if drawing and part.field.device.type != "cpu" and not drawing.sight.draft and drawing.seconds < _LIVE:
            began = time.perf_counter()
            self.put(fresh := Drawing.of(part, sight, self._axes))
            self.drawing = self.held = replace(fresh, seconds=time.perf_counter() - began)
        elif drawing and drawing.content and _movable(drawing, part, sight):
            self._move(part, sight, most_faces)
        else:
            self._draft(part, replace(sight, draft=True))

    def show_colours(self) -> None:
        """Bring napari's colormap and contrast controls up to date."""
        layer, colours = self.layer, self.content and self.content.colours
        if layer is None or not colours:
            return
        (colormap, (low, high)), is_stale = colours, self._node_differs
        if is_stale or layer.colormap is not colormap:
            layer.colormap = colormap
        if is_stale or tuple(layer.contrast_limits) != (low, high):
            start, end = layer.contrast_limits_range
            if not (start <= low and high <= end and 1.001 < (end - start) / (high - low) < 20):
                layer.contrast_limits = low, high
                layer.contrast_limits_range = 2 * low - high, 2 * high - low
            layer.contrast_limits = low, high
        self._controls, self._node_differs = colours, False

    def users_colours(self) -> dict[str, Any]:
        """The view's settings for what the user has changed in napari's controls."""
        drawable = self.drawing and self.drawing.drawable
        if not (self._controls and drawable and drawable.legend and self.content and self.content.colours):
            return {}
        (colormap, limits), layer = self._controls, self.layer
        self._controls, changes = (layer.colormap, tuple(layer.contrast_limits)), dict[str, Any]()
        if layer.colormap.name != colormap.name:
            changes["colormap"] = name_of(layer.colormap)
        if tuple(layer.contrast_limits) != limits and not isinstance(drawable, Volume):
            changes["limits"] = from_layer(layer.contrast_limits, drawable.legend)
            changes["scale"] = "log" if drawable.legend.log else "auto"
        return changes

    def _recolour(self, drawing: Drawing, part: Part) -> bool:
        """If only its colour scale has changed, the values that are there get new colours."""
        old, view = drawing.drawable, part.view
        is_same = drawing.part.looks_like(replace(part, view=drawing.part.view)) and self._pose == part.pose
        if not (
            is_same and self.held is drawing and isinstance(view, ColouredView) and view.recolours(drawing.part.view)
        ):
            return False
        scale, content = view.colour_scale(part.field, part.display), self.content
        if (
            not (old and old.legend and scale and content and self.layer is not None)
            or isinstance(old, Labels)
            or old.values is None
        ):
            return False
        new = old.in_scale(scale)
        is_textured, colours = "texture" in content.attributes, colours_of(new)
        is_rescaled = (scale.log, shift_of(scale)) != (old.legend.log, shift_of(old.legend))
        if isinstance(new, Volume) or not colours or (is_rescaled and not is_textured):
            self.put(Drawing.ready(part, drawing.sight, new, self._axes))
            return True
        if isinstance(new, Raster) and is_textured:
            vispy_fast_path.retexture(self.layer, new.rgba()[::-1])
        else:
            vispy_fast_path.rescale(self.layer, *colours)
            self._node_differs = True
        self.content = replace(content, colours=colours)
        self.drawing = self.held = Drawing(
            part, drawing.sight, new, self.content, seconds=drawing.seconds, outdated=True
        )
        return True

    def _hold(self, drawing: Drawing) -> None:
        self.content = drawing.content or (self.content and blank(self.content))
        if (
            self.layer is not None
            and self.content
            and self.content.style.get("rgb", False) != getattr(self.layer, "rgb", False)
        ):
            self.spent, self.layer = self.layer, None  # An Image layer holds either colours or values, for good.
        if self.layer is not None and self.content is not None:
            fill(self.layer, self.content)
            self.show_colours()
        self.held, self._pose = drawing, drawing.part.pose

    def _move(self, part: Part, sight: Sight, most_faces: float) -> None:
        whole = self.drawing
        assert whole is not None
        assert whole.drawable is not None
        if (step := part.pose @ whole.part.pose.inverse()).mirrors:
            # A mirroring affine lights a surface inside out, so the mirror goes into the vertices.
            moved = replace(whole.part, pose=part.pose)
            whole = self.drawing = Drawing.ready(
                moved, replace(whole.sight, draft=True), step @ whole.drawable, self._axes
            )
        movable = _movable(whole, part, sight)
        drawing = next((other for other in movable if other.faces <= most_faces), movable[-1])
        drawable, step = drawing.drawable, part.pose @ drawing.part.pose.inverse()
        if drawing is not self.held:
            self._hold(drawing)
        assert self._pose is not None
        there, displayed = self._axes.to_napari, self._viewer.dims.displayed
        vispy_fast_path.shift(self.layer, there @ part.pose @ (there @ self._pose).inverse(), displayed)
        self._pose = part.pose
        if isinstance(drawable, DrawnMesh) and drawable.colours is None:
            vispy_fast_path.reshape(self.layer, None, drawable.rgba(step), displayed)
        elif isinstance(drawable, Raster) and drawable.paint is not None:
            vispy_fast_path.repaint(self.layer, image_of(replace(drawable, pixels=drawable.paint(step))))

    def _draft(self, part: Part, sight: Sight) -> None:
        drawable, before = part.draw(sight), self.held
        if before and self.layer is not None and not part.follows(sight) and self._write_over(before, drawable):
            self.content = self.content and replace(self.content, colours=colours_of(drawable))
            self.drawing = self.held = Drawing(part, sight, drawable, self.content)
            self._pose = part.pose
        else:
            self.put(Drawing.ready(part, sight, drawable, self._axes))

    def _write_over(self, before: Drawing, drawable: Drawable | None) -> bool:
        """Into the layer's own buffers, if it fits there and the layer has not been moved."""
        if not (isinstance(drawable, Arrows | DrawnMesh | Raster) and drawable.alike(before.drawable)):
            return False
        if isinstance(drawable, Raster) and drawable.box.dim == 3:
            if fits := self._pose == before.part.pose:
                sheet = content_of(drawable, self._axes, redrawn=True)
                vispy_fast_path.retexture(self.layer, sheet.attributes["texture"])
                vispy_fast_path.reshape(
                    self.layer, sheet.data[0], sheet.attributes["vertex_colors"], self._viewer.dims.displayed
                )
        elif isinstance(drawable, Raster):
            if fits := self._pose == before.part.pose:
                vispy_fast_path.repaint(self.layer, image_of(drawable))
        elif fits := len((shell := mesh_of(drawable)).vertices) <= len(self.layer.vertices):
            vispy_fast_path.reshape(
                self.layer,
                self._axes.to_napari @ shell.vertices,
                paint_of(shell, drawable.legend),
                self._viewer.dims.displayed,
            )
        return fits


def _movable(drawing: Drawing, part: Part, sight: Sight) -> list[Drawing]:
    """Those of a drawing and its stand-ins that can be moved to the part's pose, the heaviest first."""
    old = drawing.part
    same_field = (old.field.about.name, old.field.latent.to_world) == (
        part.field.about.name,
        part.field.latent.to_world,
    )
    same_field = same_field and old.field.latent.scalars.tolist() == part.field.latent.scalars.tolist()
    if old.time != part.time or not (part.field.steerable and same_field and part.view.resembles(old.view)):
        return []
    if not part.view.shears(part.field) and not (part.pose.keeps_angles and old.pose.keeps_angles):
        return []
    if not part.view.carried(part.field, (part.pose @ old.pose.inverse()).matrix):
        return []
    whole = part.follows(sight) and old.follows(sight)
    # While it follows, other settings of the view, or newer weights, may wait for the settled drawing.
    if not whole and (old.view != part.view or old.field is not part.field):
        return []
    return [*([drawing] if whole else []), *drawing.stand_ins]
