"""A dataset that is a surface: a mesh or a cloud. It is cleaned when that is first needed, so it is seen at once."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.values import finite_rows
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About, Channel
from sinr_viewer.fields.channels import shape_channels
from sinr_viewer.fields.sampled import SampledShape
from sinr_viewer.geometry import Array, Latent, Transform, TriangleMesh

if TYPE_CHECKING:
    from scipy.spatial import KDTree

    from sinr_viewer.data.paint import Paint
    from sinr_viewer.domains.surface import Discs, NearestSurface

NO_FACES = np.empty((0, 3), dtype=np.int64)
_FEWEST = 8
_DOTS = 500_000  # Of colour. A point has the colour of the nearest.
_PADDING, _THICKNESS = 0.025, 0.004  # Of the longest side: around the box, and of the band that is occupied.
_TETRAHEDRON = TriangleMesh(
    np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]), np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]])
)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Shape(Dataset):
    """`raw` is as the file has it. With no faces it is a cloud, whose normals may be among its (N, k) `extras`.

    If it has `paint`, its vertices' colours are only a rough copy of that.
    """

    is_shape = True

    raw: TriangleMesh
    extras: Array | None = None
    paint: Paint | None = None
    _cleaning: threading.Lock = field(default_factory=threading.Lock, init=False)

    @classmethod
    def of(cls, raw: TriangleMesh, about: About, kind: str = "", **more: Any) -> Shape:
        """Checked as far as that is quick."""
        raw = replace(raw, vertices=np.asarray(raw.vertices, dtype=np.float64))
        (_require_triangles if len(raw.faces) else _require_points)(raw, about.name)
        raw = replace(raw, colours=paint.on_vertices()) if (paint := more.get("paint")) else raw
        return cls(kind=kind or ("mesh" if len(raw.faces) else "point cloud"), about=about, raw=raw, **more)

    @property
    def is_cloud(self) -> bool:
        return not len(self.raw.faces)

    @property
    def surface(self) -> TriangleMesh | Discs:
        """Cleaned: a mesh is joined up and faces outward, and a cloud has normals."""
        return self._cleaned[0]

    @property
    def points(self) -> Array:
        return self.surface.vertices

    @property
    def faces(self) -> Array:
        return self.surface.faces if isinstance(self.surface, TriangleMesh) else NO_FACES

    @property
    def left_out(self) -> Mapping[str, int]:
        return {**self.dropped, **self._cleaned[1]}

    @property
    def channels(self) -> Mapping[str, Channel]:
        return shape_channels(self.about.position_unit, self.has_colours)

    @property
    def has_colours(self) -> bool:
        return self.raw.colours is not None

    @property
    def is_closed(self) -> bool:
        return isinstance(self.surface, TriangleMesh) and self.surface.is_closed

    @cached_property
    def box(self) -> Transform:
        used = finite_rows(self.raw.vertices)
        if not self.is_cloud:
            used &= np.bincount(self.raw.faces.ravel(), minlength=len(used)) > 0
        low, high = np.array([(axis.min(), axis.max()) for axis in self.raw.vertices[used].T]).T
        return Transform.box(low - _PADDING * (high - low).max(), high + _PADDING * (high - low).max())

    def without_strays(self) -> Shape:
        from sinr_viewer.data.cleaning.strays import strays_in

        if not self.is_cloud or not len(strays := strays_in(self.raw.vertices)):
            return self
        vertices, normals, colours, extras = (
            None if rows is None else np.delete(rows, strays, axis=0)
            for rows in (self.raw.vertices, self.raw.normals, self.raw.colours, self.extras)
        )
        raw, dropped = TriangleMesh(np.asarray(vertices), NO_FACES, normals, colours), {"stray points": len(strays)}
        return replace(self, raw=raw, extras=extras, dropped={**self.dropped, **dropped})

    def contents(self) -> str:
        """Until it has been cleaned, it counts what the file has."""
        mesh = self.exact() if "_cleaned_once" in self.__dict__ else self.raw
        what = f"{len(mesh.vertices):,} points" if self.is_cloud else f"{len(mesh.faces):,} triangles"
        return what + ", with colours" * self.has_colours

    def remarks(self) -> tuple[str, ...]:
        return (*self.notes, *self._cleaned[2])

    def as_field(self) -> SampledShape:
        return SampledShape(
            source=self, latent=Latent(np.eye(3), self.box @ np.full(3, 0.5)), pose=Transform.identity(3)
        )

    def exact(self) -> TriangleMesh:
        return TriangleMesh(self.points, self.faces, self.surface.normals, self.surface.colours)

    def drawn(self, most_faces: int, *, draft: bool) -> TriangleMesh:
        """A `draft` does not wait for the cleaning."""
        if (draft := draft and "_cleaned_once" not in self.__dict__) and self.is_cloud:
            return self._specks(most_faces // 4)
        if (mesh := self._drawn.get((most_faces, draft))) is None:
            whole = self.raw if draft else self.surface
            if not isinstance(whole, TriangleMesh):
                mesh = whole.triangles(most_faces)
            elif len(whole.faces) > most_faces:
                mesh = _lighter(whole, most_faces, draft=draft)
            elif self.paint and not draft and len(self.raw.faces) <= most_faces:
                creased = _creased(replace(self.raw, vertices=np.nan_to_num(self.raw.vertices, posinf=0, neginf=0)))
                mesh = self.paint.drawn(creased.vertex_normals()[creased.faces], most_faces)
            elif not draft:
                mesh = _creased(whole)
            else:
                mesh = replace(whole, faces=whole.faces[finite_rows(whole.vertices)[whole.faces].all(axis=1)])
            self._drawn[most_faces, draft] = mesh = replace(
                mesh, vertices=np.nan_to_num(mesh.vertices, posinf=0, neginf=0)
            )
        return mesh

    def covers(self, points: Array, times: Array | None, channel: str) -> Array:
        return self._nearest.within(points, _PADDING * self.box.sides.max())

    def values_at(self, points: Array, times: Array | None, names: list[str]) -> dict[str, Array]:
        distances, normals = self._nearest(points)
        occupancy = 1.0 * (np.abs(distances) < _THICKNESS * self.box.sides.max())
        values = {"occupancy": occupancy, "distance": distances, "normal": normals}
        if "colour" in names:
            tree, colours = self._dots
            values["colour"] = colours[tree.query(points, workers=-1)[1]]
        return values

    def random_points(self, count: int, seed: int = 0) -> Array:
        """On the surface."""
        from sinr_viewer.domains.surface import points_on

        if isinstance(self.surface, TriangleMesh):
            return points_on(self.surface, count, seed)[0]
        return self.points[np.random.default_rng(seed).integers(len(self.points), size=count)]

    def coloured_points(self, count: int) -> tuple[Array, Array]:
        """So many points all over the surface, in no order, and their red, green and blue."""
        from sinr_viewer.domains.surface import coloured_points_on, mixed, places_on

        if self.paint:
            faces, shares = places_on(self.raw, count)
            return mixed(self.raw.vertices[self.raw.faces[faces]], shares), self.paint(faces, shares)
        return coloured_points_on(self.surface, count)

    @property
    def _cleaned(self) -> tuple[TriangleMesh | Discs, dict[str, int], tuple[str, ...]]:
        with self._cleaning:  # The picture, the summary and the fit all ask at once.
            return self._cleaned_once

    @cached_property
    def _cleaned_once(self) -> tuple[TriangleMesh | Discs, dict[str, int], tuple[str, ...]]:
        from sinr_viewer.data.cleaning.clouds import cleaned_cloud
        from sinr_viewer.data.cleaning.meshes import cleaned_mesh

        return cleaned_cloud(self.raw, self.extras) if self.is_cloud else (*cleaned_mesh(self.raw), ())

    @cached_property
    def _nearest(self) -> NearestSurface:
        from sinr_viewer.domains.surface import NearestSurface

        return NearestSurface(self.surface)

    @cached_property
    def _dots(self) -> tuple[KDTree, Array]:
        from scipy.spatial import KDTree

        points, colours = self.coloured_points(_DOTS)
        return KDTree(points, balanced_tree=False), colours

    @cached_property
    def _drawn(self) -> dict[tuple[int, bool], TriangleMesh]:
        return {}

    def _specks(self, most: int) -> TriangleMesh:
        rows = np.flatnonzero(finite_rows(self.raw.vertices))
        rows = rows[:: -(-len(rows) // most)]
        corners = self.raw.vertices[rows, None] + 0.4 * self.box.sides.max() / len(rows) ** 0.5 * _TETRAHEDRON.vertices
        faces = (_TETRAHEDRON.faces + 4 * np.arange(len(rows))[:, None, None]).reshape(-1, 3)
        colours = None if self.raw.colours is None else self.raw.colours[rows].repeat(4, axis=0)
        return TriangleMesh(corners.reshape(-1, 3), faces, None, colours)


def rgba_of(colours: Array) -> Array:
    """Of (N, 3) or (N, 4) colours that run to 1, 255 or 65,535. They become opaque."""
    colours = np.nan_to_num(colours[:, :3].astype(np.float32))
    top = colours.max(initial=0)
    return np.c_[
        (colours / (65535 if top > 255 else 255 if top > 1 else 1)).clip(0, 1), np.ones(len(colours), np.float32)
    ]


def _lighter(mesh: TriangleMesh, most_faces: int, *, draft: bool) -> TriangleMesh:
    """A draft is some of the faces, grown to cover the others' place."""
    if not draft:
        smooth = replace(mesh, normals=mesh.vertex_normals())
        return smooth.clustered((3 * mesh.area / most_faces) ** 0.5)
    faces = mesh.faces[np.random.default_rng(0).integers(len(mesh.faces), size=most_faces)]
    corners = mesh.vertices[faces]
    centres, growth = corners.mean(axis=1, keepdims=True), (2 * len(mesh.faces) / most_faces) ** 0.5
    reach = np.abs(corners - centres).max(axis=(1, 2), keepdims=True).clip(min=1e-300)
    corners = centres + (corners - centres) * np.clip(2 * growth * np.nanmedian(reach) / reach, 1, growth)
    colours = None if mesh.colours is None else mesh.colours[faces.ravel()]
    return TriangleMesh(corners.reshape(-1, 3), np.arange(3 * most_faces).reshape(-1, 3), None, colours)


def _creased(mesh: TriangleMesh) -> TriangleMesh:
    """With normals, and with its vertices apart along sharp edges, so that those are not shaded as round."""
    import pyvista

    surface = pyvista.PolyData.from_regular_faces(mesh.vertices, np.ascontiguousarray(mesh.faces))
    split = surface.compute_normals(cell_normals=False, split_vertices=True, consistent_normals=False, feature_angle=40)
    colours = None if mesh.colours is None else mesh.colours[split["pyvistaOriginalPointIds"]]
    return TriangleMesh(
        np.asarray(split.points), np.asarray(split.regular_faces), np.asarray(split["Normals"]), colours
    )


def _require_triangles(mesh: TriangleMesh, name: str) -> None:
    require_at_most(name, len(mesh.faces), "triangles")
    if not 0 <= mesh.faces.min() <= mesh.faces.max() < len(mesh.vertices):
        raise InputError(f"{name}: its faces name vertices that it does not have.")
    some = (replace(mesh, faces=faces).crosses() for faces in (mesh.faces[:100], mesh.faces))
    with np.errstate(invalid="ignore"):
        if not any(crosses[finite_rows(crosses)].any() for crosses in some):
            raise InputError(f"{name}: holds no triangle that has an area.")


def _require_points(cloud: TriangleMesh, name: str) -> None:
    require_at_most(name, len(cloud.vertices), "points")
    points = cloud.vertices[finite_rows(cloud.vertices)]
    if (count := len(some := np.unique(points[:: len(points) // 2000 + 1], axis=0))) < _FEWEST:
        raise InputError(f"{name}: has {count} distinct valid points, and a cloud needs {_FEWEST}.")
    spreads = np.linalg.eigvalsh(np.cov(((some - some[0]) / np.ptp(some, axis=0).max()).T))
    if spreads[1] < 1e-14 * spreads[2]:
        raise InputError(f"{name}: its points lie on one line, so they describe no surface.")
