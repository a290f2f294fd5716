"""One part of the scene, and the layer that shows it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from napari_sinr.axes import Axes
from napari_sinr.layers import Content, blank, content_of, fill, place
from sinr_viewer.scene import Part
from sinr_viewer.views import Drawable, Shell, Sight


@dataclass(frozen=True, eq=False)
class Drawing:
    """What a part looked like in a sight, ready for a layer."""

    part: Part
    sight: Sight
    drawable: Drawable | None
    content: Content | None

    @classmethod
    def of(cls, part: Part, sight: Sight, axes: Axes) -> Drawing:
        drawable = part.draw(sight)
        return cls(part, sight, drawable, drawable and content_of(drawable, axes))

    def shows(self, part: Part, sight: Sight) -> bool:
        """Whether drawing the part in this sight would give the same."""
        old = self.part
        same = old.field is part.field and (old.view, old.pose, old.time) == (part.view, part.pose, part.time)
        return same and (part.follows(sight) or self.sight.same_camera(sight))


@dataclass(eq=False)
class Slot:
    axes: Axes
    layer: Any = None
    drawing: Drawing | None = None
    content: Content | None = None
    moved: bool = False

    @property
    def hidden(self) -> bool:
        return self.layer is not None and not self.layer.visible

    def is_settled(self, part: Part, sight: Sight) -> bool:
        drawing = self.drawing
        return (
            drawing is not None and not drawing.sight.draft and not self.moved and drawing.shows(part, sight)
        )

    def put(self, drawing: Drawing) -> None:
        self.drawing, self.moved = drawing, False
        self._fill(drawing.content or (self.content and blank(self.content)))

    def keep_up(self, part: Part, sight: Sight) -> None:
        """Show the part's newest pose at once: by moving what is there if that is exact, or else by a draft."""
        drawing = self.drawing
        if drawing and not self.moved and drawing.shows(part, drawing.sight):
            return
        if drawing and drawing.content and _can_move(drawing, part, sight):
            self._move(drawing, part)
        else:
            self.put(Drawing.of(part, replace(sight, draft=True), self.axes))

    def _move(self, drawing: Drawing, part: Part) -> None:
        assert drawing.drawable is not None
        assert drawing.content is not None
        step, there = part.pose @ drawing.part.pose.inverse(), self.axes.to_napari
        by_normal = isinstance(drawing.drawable, Shell) and drawing.drawable.colours is None
        # A mirroring affine lights a surface inside out, and colours that show normals turn with them.
        if by_normal or (step.mirrors and drawing.content.kind == "surface"):
            drawable = step @ drawing.drawable
            moved = replace(drawing.part, pose=part.pose)
            self.put(Drawing(moved, drawing.sight, drawable, content_of(drawable, self.axes)))
        else:
            place(self.layer, there @ step @ there.inverse() @ drawing.content.affine)
        self.moved = True

    def _fill(self, content: Content | None) -> None:
        if self.layer is not None and content is not None:
            fill(self.layer, content)
        self.content = content


def _can_move(drawing: Drawing, part: Part, sight: Sight) -> bool:
    """Other settings of the view, or newer weights, may wait for the settled drawing."""
    return part.follows(sight) and drawing.part.follows(sight) and drawing.part.time == part.time
