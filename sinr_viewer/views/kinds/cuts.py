"""A shape with one side cut away, and its occupancy on the cut."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sinr_viewer.extract import has_surface
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.views.colours import ColourScale
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import DrawnMesh, Raster
from sinr_viewer.views.kinds.images import pixel_points
from sinr_viewer.views.settings import setting
from sinr_viewer.views.view import Sight, View


def beyond_cut(points: Array, field: FieldLike, share: float) -> Array:
    """How far the points lie past the plane at this share of the box's third side, in that side's lengths."""
    return (field.box.inverse() @ points)[:, 2] - share


def cut_off(mesh: DrawnMesh, field: FieldLike, share: float) -> DrawnMesh:
    """Triangles that cross the plane end on it."""
    beyond = beyond_cut(mesh.vertices, field, share)
    vertices = mesh.vertices - np.outer(beyond.clip(min=0), field.box.matrix[:, 2])
    return replace(mesh, vertices=vertices, faces=mesh.faces[(beyond[mesh.faces] < 0).any(axis=1)])


@dataclass(frozen=True, kw_only=True)
class CutView(View):
    name = "cut-away"
    tip = "The occupancy on a cut through the shape. It is 1 on the surface, and 0 inside and outside."
    depth: float = setting(0.22, "The share that is cut away.", span=(0.0, 1.0))

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls(shown=False) if has_surface(field) and "distance" in field.channels else None

    @property
    def follows(self) -> bool:
        return True

    def resembles(self, other: View) -> bool:
        return other == self

    def visible_in(self, sight: Sight) -> bool:
        return not sight.flat

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Raster:
        box, sides = field.box @ Transform.translate([0, 0, 1.001 - self.depth]), field.box.sides[:2]
        finest = 64 if sight.draft else 640 if isinstance(field, Field) else 200
        width, height = np.ceil(sides / sides.max() * finest).astype(int).tolist()
        points = pixel_points(box, width, height)
        occupancy, distance = (sight.values(field, points, name) for name in ("occupancy", "distance"))
        values = np.where((distance < 0) | (occupancy > 0.5), occupancy, np.nan)
        return Raster(values.reshape(height, width), box, ColourScale("occupancy", (0, 1), "viridis"))
