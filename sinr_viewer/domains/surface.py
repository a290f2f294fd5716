"""A surface as data gives it: a triangle mesh, or discs around the points of a cloud."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from sinr_viewer.geometry import Array, TriangleMesh

_SAMPLES = 150_000
_CHUNK = 1 << 16


@dataclass(frozen=True, eq=False)
class Discs:
    """Points on a surface, with (N, 3) unit `normals`. Each stands for a disc of one of the (N,) `radii`."""

    vertices: Array
    normals: Array
    radii: Array
    colours: Array | None = None

    def __getitem__(self, rows: Array) -> "Discs":
        return Discs(self.vertices[rows], self.normals[rows], self.radii[rows])

    def triangles(self, most: int) -> TriangleMesh:
        """A small triangle for each, or for so many of them."""
        step = -(-len(self.vertices) // most)
        points, normals, radii = self.vertices[::step], self.normals[::step], self.radii[::step, None, None] * step**0.5
        across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
        spokes = np.array([[1, 0], [-0.5, 0.87], [-0.5, -0.87]]) @ np.stack([across, np.cross(normals, across)], 1)
        corners = (points[:, None] + 1.1 * radii * spokes).reshape(-1, 3)
        colours = None if self.colours is None else self.colours[::step].repeat(3, axis=0)
        return TriangleMesh(corners, np.arange(len(corners)).reshape(-1, 3), normals.repeat(3, axis=0), colours)


def places_on(mesh: TriangleMesh, count: int, seed: int = 0) -> tuple[Array, Array]:
    """`count` random places of a mesh, even by area: the face of each, and the shares of its corners."""
    rng, running = np.random.default_rng(seed), np.nan_to_num(mesh.areas, posinf=0).cumsum()
    return np.searchsorted(running, rng.random(count) * running[-1]), rng.dirichlet(np.ones(3), count)


def mixed(corners: Array, shares: Array) -> Array:
    """(N, k), from (N, 3, k) values at the corners."""
    return np.einsum("nk,nkd->nd", shares, corners)


def points_on(mesh: TriangleMesh, count: int, seed: int = 0) -> tuple[Array, Array]:
    """`count` random points of a mesh, even by area, and the face that each lies on."""
    faces, shares = places_on(mesh, count, seed)
    return mixed(mesh.vertices[mesh.faces[faces]], shares), faces


def coloured_points_on(surface: TriangleMesh | Discs, count: int) -> tuple[Array, Array]:
    assert surface.colours is not None
    if isinstance(surface, Discs):
        rows = (rng := np.random.default_rng(0)).integers(len(surface.vertices), size=count)
        spokes = np.cross(surface.normals[rows], rng.normal(size=(count, 3))) * (0.4 * surface.radii[rows, None])
        return surface.vertices[rows] + spokes, surface.colours[rows, :3]
    faces, shares = places_on(surface, count)
    return mixed(surface.vertices[surface.faces[faces]], shares), mixed(
        surface.colours[:, :3][surface.faces[faces]], shares
    )


class NearestSurface:
    """Signed distances to a surface, and its normal at the nearest point."""

    def __init__(self, surface: TriangleMesh | Discs) -> None:
        self._surface, self._origin = surface, surface.vertices[0]
        samples = surface.vertices
        if isinstance(surface, TriangleMesh):
            samples, faces = points_on(surface, _SAMPLES)
            samples = np.r_[samples, surface.vertices[surface.faces].mean(axis=1)]
            self._faces, crosses = np.r_[faces, np.arange(len(surface.faces))], surface.crosses()
            self._normals = crosses / np.linalg.norm(crosses, axis=1, keepdims=True)
        self._tree = KDTree(samples - self._origin, balanced_tree=False, compact_nodes=False)

    def within(self, points: Array, reach: float) -> Array:
        return np.isfinite(self._tree.query(points - self._origin, distance_upper_bound=reach, workers=-1)[0])

    def __call__(self, points: Array) -> tuple[Array, Array]:
        find = self._to_triangles if isinstance(self._surface, TriangleMesh) else self._to_discs
        parts = [find(points[k : k + _CHUNK] - self._origin) for k in range(0, len(points), _CHUNK)]
        distances, normals = zip((np.empty(0), np.empty((0, 3))), *parts, strict=True)
        return np.concatenate(distances), np.concatenate(normals)

    def _to_discs(self, points: Array) -> tuple[Array, Array]:
        assert isinstance(self._surface, Discs)
        gaps, nearest = self._tree.query(points, workers=-1)
        normals = self._surface.normals[nearest]
        above = np.vecdot(points - self._tree.data[nearest], normals)
        aside = (np.sqrt((gaps**2 - above**2).clip(min=0)) - self._surface.radii[nearest]).clip(min=0)
        return np.copysign(np.hypot(above, aside), above), normals

    def _to_triangles(self, points: Array) -> tuple[Array, Array]:
        """Exactly, to the triangles of the few nearest samples."""
        from trimesh.triangles import closest_point

        assert isinstance(self._surface, TriangleMesh)
        faces, size = (
            self._faces[self._tree.query(points, 4, workers=-1)[1]],
            np.ptp([self._tree.mins, self._tree.maxes]),
        )
        # trimesh's tolerances are absolute.
        corners = (self._surface.vertices[self._surface.faces[faces.ravel()]] - self._origin) * (1e3 / size)
        offsets = points[:, None] - closest_point(corners, points.repeat(4, axis=0) * (1e3 / size)).reshape(
            -1, 4, 3
        ) * (size / 1e3)
        gaps, above = np.linalg.norm(offsets, axis=2), np.vecdot(offsets, self._normals[faces])
        # At an edge two triangles are as near, and the one that faces the point tells the side.
        rows, best = np.arange(len(points)), (gaps - 1e-6 * np.abs(above)).argmin(axis=1)
        return np.copysign(gaps[rows, best], above[rows, best]), self._normals[faces[rows, best]]
