"""A shape's lit surface, and its normals."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sinr_viewer.extract import has_surface, surface
from sinr_viewer.geometry import Array
from sinr_viewer.model import FieldLike
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.drawables import Arrows, Shell
from sinr_viewer.views.gauge import Gauge
from sinr_viewer.views.view import Sight, View, setting

_DRAFT_RESOLUTION = 40


@dataclass(frozen=True, kw_only=True)
class _SolidView(View):
    @classmethod
    def suiting(cls, field: FieldLike) -> Self | None:
        return cls() if has_surface(field) else None

    @property
    def follows(self) -> bool:
        return True

    def sees(self, sight: Sight) -> bool:
        return not sight.flat


@dataclass(frozen=True, kw_only=True)
class SurfaceView(_SolidView):
    name = "surface"
    tip = "The zero level of the distance, where the occupancy is high."
    colour: str = setting(
        "plain",
        "One colour, or the normal's x, y, z as red, green, blue.",
        among=lambda _: ("plain", "normal"),
    )
    resolution: int = setting(128, "Cells along the longest side.", span=(16, 512))
    tint: str = "#f4e3c1"

    def draw(self, field: FieldLike, gauge: Gauge, sight: Sight) -> Shell | None:
        if sight.draft:
            return self._shell(field, min(self.resolution, _DRAFT_RESOLUTION), sight)
        whole = self._shell(field, self.resolution, sight)
        return whole

    def _shell(self, field: FieldLike, resolution: int, sight: Sight) -> Shell | None:
        mesh = surface(field, resolution, on_batch=sight.on_batch)
        colours = rgba(self.tint) if self.colour == "plain" else None
        return Shell(mesh.vertices, mesh.faces, mesh.normals, colours) if len(mesh.faces) else None


@dataclass(frozen=True, kw_only=True)
class NormalView(_SolidView):
    name = "normals"
    tip = "The network's normal channel, at points spread over the surface."
    count: int = setting(220, "How many arrows.", span=(20, 2000))
    length: float = setting(1.0, "The arrows' length, relative to the usual one.", span=(0.2, 4.0))

    def draw(self, field: FieldLike, gauge: Gauge, sight: Sight) -> Arrows | None:
        mesh = surface(field, _DRAFT_RESOLUTION, on_batch=sight.on_batch)
        if not len(mesh.faces):
            return None
        # Spread in local coordinates, so that the same points are picked in every pose.
        picks = _spread(field.latent.to_world.inverse() @ mesh.vertices, self.count)
        length = 0.05 * self.length * float(np.linalg.norm(field.box.sides))
        return Arrows(mesh.vertices[picks], mesh.normals[picks] * length, rgba("#2fb8e6"), length / 11)


def _spread(points: Array, count: int) -> list[int]:
    """Farthest-point sampling."""
    columns, gaps, picks = np.ascontiguousarray(points.T), np.full(len(points), np.inf), [0]
    for _ in range(min(count, len(points)) - 1):
        gaps = np.minimum(gaps, np.square(columns - columns[:, picks[-1], None]).sum(axis=0))
        picks.append(int(gaps.argmax()))
    return picks
