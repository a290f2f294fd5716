"""Values that are neither numbers nor arrows, as small shapes on a grid that is fixed in the world."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.derived import DIRECTION_COLOURS
from sinr_viewer.geometry import Array, FieldType
from sinr_viewer.views import glyphs
from sinr_viewer.views.colours import SPEED, colours_of, legend_of, rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import DrawnMesh, Legend
from sinr_viewer.views.kinds.arrows import grid_spacing, world_grid
from sinr_viewer.views.kinds.slices import PlaneView
from sinr_viewer.views.view import Sight, setting

_THINNEST = 0.12  # Of an ellipsoid's longest axis.


def _with_glyphs(field: FieldLike) -> list[str]:
    return [name for name, channel in field.quantities.items() if channel.type.rank > 1 or channel.type.frequency]


@dataclass(frozen=True, kw_only=True)
class GlyphView(PlaneView):
    name = "glyphs"
    tip = "A symmetric tensor as an ellipsoid along its eigenvectors, and any other value as lobes. In 3D, on a plane."
    channel: str = setting("", "Which values.", among=_with_glyphs)
    density: int = setting(26, "About how many glyphs fit across the shorter side of the picture.", span=(8, 100))
    colour: str = setting("value", "What the colours show.", among=lambda _: ("value", "plain"))
    tint: str = "#59a8f0"

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        names = _with_glyphs(field)
        if not names:
            return None
        is_own = names[0] in field.channels
        return cls(
            channel=names[0], shown=is_own and (field.latent.dim == 2 or not field.channels[names[0]].type.symmetric)
        )

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        spacing, channel, shown = (
            grid_spacing(display, sight, self.density),
            field.quantities[self.channel],
            len(sight.centre),
        )
        if not len(points := self._points(field, display, sight, spacing)):
            return None
        values, top = sight.values(field, points, self.channel), display.ranges[self.channel][1]
        legend: Legend | None
        normals = None
        if channel.type.symmetric:
            sizes, axes = np.linalg.eigh(values)
            longest = np.take_along_axis(sizes, np.abs(sizes).argmax(axis=1)[:, None], axis=1)
            radii = np.abs(sizes / np.where(longest, longest, 1)).clip(min=_THINNEST)
            radii *= 1 if channel.positive else np.sqrt((np.abs(longest) / top * 1.3).clip(max=1))
            offsets, normals = _ellipsoids(axes * radii[:, None] @ axes.mT, shown)
            colours, legend = self._tensor_colours(field, display, sight, points, longest[:, 0])
        else:
            offsets, legend = (
                _lobes(channel.type, values / top, shown),
                legend_of(field, display, self.channel, SPEED),
            )
            colours = colours_of(values, legend)
        if self.colour == "plain":
            colours, legend = np.tile(rgba(self.tint), (len(points), 1)), None
        faces = glyphs.copies(_ball(shown)[1], offsets.shape[1], len(points))
        vertices = (points[:, None, :shown] + 0.48 * spacing * offsets).reshape(-1, shown)
        lit = normals.reshape(-1, 3) if shown == 3 and normals is not None else None
        return DrawnMesh(vertices, faces, lit, colours.repeat(offsets.shape[1], axis=0), legend, each=offsets.shape[1])

    def _points(self, field: FieldLike, display: DisplayScale, sight: Sight, spacing: float) -> Array:
        if field.latent.dim == 2:
            points = world_grid(field.box.bounds(), display.origin, sight, spacing)
        else:
            plane = self.plane(display, sight)
            middle = sight.centre - plane.translation[:2] if sight.flat else (plane.inverse() @ sight.centre)[:2]
            points = plane @ world_grid(
                (plane.inverse() @ field.box).bounds(), np.zeros(3), replace(sight, centre=middle), spacing
            )
        return points[field.covers(points, sight.time, channel=self.channel)]

    def _tensor_colours(
        self, field: FieldLike, display: DisplayScale, sight: Sight, points: Array, longest: Array
    ) -> tuple[Array, Legend]:
        if field.quantities[self.channel].positive and DIRECTION_COLOURS in field.quantities:
            legend = legend_of(field, display, DIRECTION_COLOURS)
            return 0.35 + 0.65 * colours_of(1.3 * sight.values(field, points, DIRECTION_COLOURS), legend), legend
        top, unit = display.ranges[self.channel][1], field.quantities[self.channel].unit
        legend = Legend("main eigenvalue" + f" ({unit})" * bool(unit), (-top, top), "coolwarm")
        return colours_of(longest, legend), legend


def _ellipsoids(matrices: Array, shown: int) -> tuple[Array, Array]:
    """The images of a ball, or their outlines as seen along z, and their normals."""
    if matrices.shape[1] > shown:
        sizes, axes = np.linalg.eigh((matrices @ matrices)[:, :2, :2])
        matrices = axes * np.sqrt(sizes.clip(min=0))[:, None] @ axes.mT
    normals = _ball(shown)[0] @ np.linalg.pinv(matrices, hermitian=True)
    return _ball(shown)[0] @ matrices, glyphs.unit(normals)


def _lobes(kind: FieldType, values: Array, shown: int) -> Array:
    """In each direction, as far as the value is positive along it."""
    directions = _ball(shown)[0]
    profile = kind.profile(values, np.pad(directions, ((0, 0), (0, kind.dim - shown))))
    gain = 1 if kind.frequency else 2 ** ((kind.rank - 1) / 2) / 1.3
    return (profile * gain).clip(0.06, 1.3)[..., None] * directions


@cache
def _ball(dim: int) -> tuple[Array, Array]:
    """The vertices and faces of a unit disc, which has its centre last, or of a unit sphere."""
    if dim == 2:
        angles, rim = np.arange(36) * np.pi / 18, np.arange(36)
        return np.r_[np.c_[np.cos(angles), np.sin(angles)], [[0, 0]]], np.c_[rim, np.roll(rim, -1), 0 * rim + 36]
    import trimesh

    sphere = trimesh.creation.icosphere(1)
    return np.asarray(sphere.vertices), np.asarray(sphere.faces)
