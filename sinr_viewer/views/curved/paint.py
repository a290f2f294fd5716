"""The surface itself, in the colours of a quantity or with streaks."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from sinr_viewer.domains.curved.globe import on_sphere, quad_faces
from sinr_viewer.domains.curved.mesh import MeshSurface
from sinr_viewer.extract.streamlines import flow_channel
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.surface_quantities import along, surface_of
from sinr_viewer.geometry import Array
from sinr_viewer.views.coloured import PLAIN, ColouredView, numbers_of
from sinr_viewer.views.colours import ColourScale, rgba
from sinr_viewer.views.curved.base import OnSurfaceView, on_map
from sinr_viewer.views.curved.streaks import streaked
from sinr_viewer.views.display import DisplayScale, telling_quantity
from sinr_viewer.views.drawables import DrawnMesh, Raster
from sinr_viewer.views.kinds.images import STREAKS, BackgroundView
from sinr_viewer.views.settings import setting
from sinr_viewer.views.view import Sight, View

_STAND_INS = (40_000, 9000)  # Faces.
_GROUND = "#5b6068"


def _paints(field: FieldLike) -> tuple[str, ...]:
    return (*numbers_of(field), *[STREAKS] * bool(flow_channel(field)), PLAIN)


@dataclass(frozen=True, kw_only=True)
class PaintView(OnSurfaceView, ColouredView):
    name = "surface"
    tip = "The surface, in the field's colours."
    shows = "show"
    show: str = setting(PLAIN, "What to show. A vector or a tensor shows its size.", among=_paints)
    tint: str = "#c9cdd3"

    @classmethod
    def default_for(cls, field: FieldLike) -> Self:
        name, channel = next(iter(field.channels.items()))
        return cls(show=PLAIN if channel.along and channel.along.frequency else telling_quantity(field) or name)

    @property
    def companions(self) -> tuple[View, ...]:
        return (GroundView(channel=self.show),)

    def colouring(self, field: FieldLike) -> tuple[str, str] | None:
        return (str(flow_channel(field)), "") if self.show == STREAKS else super().colouring(field)

    def colour_scale(self, field: FieldLike, display: DisplayScale) -> ColourScale | None:
        scale = super().colour_scale(field, display)
        if not (scale and self._has_two_signs(field)) or self.limits or scale.log:
            return scale
        limits = -scale.limits[1], scale.limits[1]
        return ColourScale(scale.label.replace("|", ""), limits, self.colormap or "coolwarm")

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | Raster | None:
        if sight.flat:
            flat = BackgroundView(show=self.show, colormap=self.colormap, limits=self.limits, scale=self.scale)
            raster = None if self.show == PLAIN else flat.draw(*on_map(field, display), sight)
            return raster and replace(raster, lighter=())
        mesh, scale = surface_of(field).mesh, self.colour_scale(field, display)
        sizes = [size for size in _STAND_INS if 1.5 * size < len(mesh.faces)]
        sizes = [*sizes[-1:], len(mesh.faces)][:1] if sight.draft else [len(mesh.faces), *sizes]
        drawn = [self._painted(field, sight, scale, *_thinned(mesh, size)) for size in sizes]
        if self.show == STREAKS and scale and not sight.draft:  # Stand-ins of one layer are painted alike.
            drawn = [self._streaked(field, sight, scale), *(each and replace(each, values=None) for each in drawn[-2:])]
        return drawn[0] and replace(drawn[0], lighter=tuple(each for each in drawn[1:] if each))

    def _has_two_signs(self, field: FieldLike) -> bool:
        """A sign-flip on a surface with one side has opposite signs as seen from opposite directions."""
        scalar = self.coloured_by(field)
        return bool(scalar and scalar.is_size and scalar.channel.along and not scalar.channel.along.shape)

    def _painted(
        self, field: FieldLike, sight: Sight, scale: ColourScale | None, rows: Array, faces: Array
    ) -> DrawnMesh | None:
        mesh, g, scalar = surface_of(field).mesh, field.latent.to_world, self.coloured_by(field)
        vertices = g @ mesh.nodes[rows]
        faces = faces[field.covers(vertices, sight.time, channel=scalar.source if scalar else None)[faces].all(axis=1)]
        if not len(faces):
            return None
        whole = g @ DrawnMesh(mesh.nodes[rows], faces, mesh.normals[rows], rgba(self.tint))
        if not (scalar and scale):
            return whole if mesh.two_sided else _both_sides(whole, mesh.size * g.mean_scale)
        values = sight.values(field, vertices, scalar.source)
        whole = replace(
            whole, values=np.vecdot(values, whole.vertex_normals()) if self._has_two_signs(field) else scalar.of(values)
        )
        if not mesh.two_sided:
            whole = _both_sides(whole, mesh.size * g.mean_scale, -1 if self._has_two_signs(field) else 1)
        return whole.in_scale(scale)

    def _streaked(self, field: FieldLike, sight: Sight, scale: ColourScale) -> DrawnMesh | None:
        mesh, g, name = surface_of(field).mesh, field.latent.to_world, str(flow_channel(field))
        vectors, covered = sight.values(field, g @ mesh.nodes, name), field.covers(g @ mesh.nodes, sight.time)
        if not len(faces := mesh.faces[covered[mesh.faces].all(axis=1)]):
            return None
        ahead = along(vectors @ np.linalg.inv(g.matrix).T, mesh.normals)
        fine, sizes, greys = streaked(mesh, faces, ahead, np.linalg.norm(vectors, axis=1))
        colours = scale.colours(sizes)
        colours[:, :3] = (colours[:, :3] * (0.3 + greys[:, None]) + 0.24 * greys[:, None] ** 2).clip(0, 1)
        return g @ DrawnMesh(fine.vertices, fine.faces, fine.normals, colours, scale.marking(sizes))


@dataclass(frozen=True, kw_only=True)
class GroundView(OnSurfaceView):
    """What the field does not cover: the rest of the globe, or the gaps of a mesh."""

    name = "gaps"
    tip = "Where there are no values."
    belongs_to = "surface"
    channel: str = ""

    @classmethod
    def default_for(cls, field: FieldLike) -> None:
        return None

    def quantities(self, field: FieldLike) -> list[str]:
        return []

    def visible_in(self, sight: Sight) -> bool:
        return not sight.flat

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        mesh, g = surface_of(field).mesh, field.latent.to_world
        covered = field.covers(
            g @ mesh.nodes, sight.time, channel=self.channel if self.channel in field.quantities else None
        )
        if not mesh.is_globe:
            faces = mesh.faces[~covered[mesh.faces].all(axis=1)]
            return g @ DrawnMesh(mesh.nodes, faces, mesh.normals, rgba(_GROUND)) if len(faces) else None
        if covered.all() and mesh.triangles.area > 3.99 * np.pi:
            return None
        points = on_sphere(np.stack(np.meshgrid(np.linspace(-180, 180, 91), np.linspace(-90, 90, 46)), axis=-1))
        depth = 1e-3 + mesh.triangles.areas.max() / 2  # Under the flattest of the field's triangles.
        faces, points = quad_faces(np.arange(46 * 91).reshape(46, 91)), points.reshape(-1, 3)
        return g @ DrawnMesh(points * (1 - min(depth, 0.1)), faces, points, rgba(_GROUND))


@lru_cache(maxsize=6)
def _thinned(mesh: MeshSurface, most: int) -> tuple[Array, Array]:
    """Some of the vertices, and about so many faces of them. Each stands for a cell, and a way to face in it."""
    if most >= len(mesh.faces):
        return np.arange(len(mesh.nodes)), mesh.faces
    cells = ((mesh.nodes - mesh.box.translation) / np.sqrt(2.8 * mesh.triangles.area / most)).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1) * 2
    keys += mesh.two_sided * (mesh.normals @ [0.5, 0.6, 0.62] > 0)
    _, rows, cluster = np.unique(keys, return_index=True, return_inverse=True)
    faces = cluster[mesh.faces]
    return rows, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _both_sides(mesh: DrawnMesh, size: float, sign: int = 1) -> DrawnMesh:
    """A surface with one side, as the skin of a thin sheet. Values get the `sign` against their normals."""
    assert mesh.normals is not None
    count = len(mesh.vertices)
    is_behind = np.vecdot(mesh.normals[mesh.faces], mesh.crosses()[:, None]) < 0
    faces = np.r_[mesh.faces + count * is_behind, (mesh.faces + count * ~is_behind)[:, ::-1]]
    normals = np.r_[mesh.normals, -mesh.normals]
    values = None if mesh.values is None else np.r_[mesh.values, sign * mesh.values]
    return replace(
        mesh,
        vertices=np.tile(mesh.vertices, (2, 1)) + size / 1500 * normals,
        faces=faces,
        normals=normals,
        values=values,
    )
