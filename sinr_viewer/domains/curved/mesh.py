"""A triangle mesh as a field's surface. Values are transported from a triangle's corners, and then interpolated."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sinr_viewer.domains.curved.base import CurvedSurface, Sampler, Spots, Taps
from sinr_viewer.domains.curved.nearest import NearestFaces
from sinr_viewer.domains.curved.patches import Patches
from sinr_viewer.domains.curved.tangents import facing, unit
from sinr_viewer.geometry import Array, TriangleMesh

_SORTING = unit(np.array([0.5377, 0.7183, 0.4414]))  # A direction along which hardly two vertices are level.
_AT_A_VERTEX = 1e-7  # Of the size.
_CHUNK = 1 << 15


@dataclass(frozen=True, eq=False, repr=False)
class MeshSurface(CurvedSurface):
    """The data's own (V, 3) `vertices`, of which z's origin is at `origin`. Two-sided `faces` are wound alike."""

    kind = "mesh"
    vertices: Array
    faces: Array
    origin: Array

    @cached_property
    def nodes(self) -> Array:
        return self.vertices - self.origin

    @cached_property
    def triangles(self) -> TriangleMesh:
        return TriangleMesh(self.nodes, self.faces)

    @cached_property
    def face_normals(self) -> Array:
        return unit(self.triangles.crosses())

    @cached_property
    def normals(self) -> Array:
        return unit(self.nodes) if self._radius else mean_normals(self.nodes, self.faces, alike=self.two_sided)

    @cached_property
    def _radius(self) -> float:
        """If it stands for a sphere about z's origin, which is then the surface. Else 0."""
        radii = np.sqrt(np.vecdot(self.nodes, self.nodes))
        if self.is_globe or np.ptp(radii) > 1e-6 * radii[0]:
            return float(self.is_globe)
        return float(radii.mean()) * bool(
            np.vecdot(self.face_normals, self.nodes[self.faces[:, 0]]).min() > 0.95 * radii[0]
        )

    @property
    def node_places(self) -> Array:
        return np.arange(len(self.vertices))[:, None]

    @property
    def mesh(self) -> Self:
        return self

    @cached_property
    def patches(self) -> Patches:
        return Patches.of(self.nodes, self.faces, self.normals, two_sided=self.two_sided)

    @cached_property
    def spacing(self) -> float:
        return float(np.sqrt(2 * np.median(self.triangles.areas)))

    def frames_of(self, places: Array) -> Array:
        return self.patches.frames[places[:, 0]]

    def nearest(self, points: Array) -> Spots:
        spots = Spots(np.empty_like(points), np.empty_like(points), np.empty(len(points), dtype=bool))
        for taps, on in self._located(points, np.inf):
            spots.points[taps.rows], spots.on[taps.rows] = taps.mixed(self.nodes[taps.places], 0), on
            spots.normals[taps.rows] = self.normals[taps.places[:, 0]] if taps.normals is None else taps.normals
        return Spots(self._radius * spots.normals, spots.normals, spots.on) if self._radius else spots

    def taps(self, points: Array) -> Iterator[Taps]:
        for taps in self.node_taps(points):
            yield Taps(taps.rows, taps.places[..., None], taps.weights, taps.normals, taps.from_)

    def node_taps(self, points: Array, *, only_on: bool = False) -> Iterator[Taps]:
        for taps, on in self._located(points, float(self._reaches.max()) if only_on else np.inf):
            yield Taps(taps.rows[on], taps.places[on], taps.weights[on]) if only_on else taps

    def slopes(self, sample: Sampler, points: Array, times: Array | None, step: float) -> Array:
        """Interpolated between the vertices', which are the means of their triangles' by area."""
        moments, when = np.unique(np.zeros(len(points)) if times is None else times, return_inverse=True)
        (starts, others, weights), count, found = self._gradients, len(self.nodes), []
        for taps in self.node_taps(points):
            keys, back = np.unique(when[taps.rows, None] * count + taps.places, return_inverse=True)
            sizes = np.diff(starts)[keys % count]
            firsts = sizes.cumsum() - sizes
            entries = np.arange(sizes.sum()) + (starts[keys % count] - firsts).repeat(sizes)
            asked, of = np.unique((keys - keys % count).repeat(sizes) + others[entries], return_inverse=True)
            values = sample(self.nodes[asked % count], None if times is None else moments[asked // count])
            own = np.add.reduceat(values[of][..., None] * weights[entries, None], firsts)
            found.append((taps.rows, np.einsum("nk,nksd->nsd", taps.weights, own[back.reshape(taps.places.shape)])))
        rows, slopes = map(np.concatenate, zip(*found, strict=True))
        return slopes[np.argsort(rows)]

    def vertex_slopes(self, values: Array) -> Array:
        """The same at all vertices, of their (V, size) values."""
        starts, others, weights = self._gradients
        return np.add.reduceat(values[others][..., None] * weights[:, None], starts[:-1])

    def interpolated(self, table: Array, points: Array) -> Array:
        """(N, k), from (V, k) numbers that need no transport."""
        found = np.empty((len(points), table.shape[1]))
        for taps in self.node_taps(points):
            found[taps.rows] = taps.mixed(table[taps.places], 0)
        return found

    def scattered(self, count: int, seed: int) -> Array:
        """Random points, even by area."""
        rng, running = np.random.default_rng(seed), self.triangles.areas.cumsum()
        corners = self.faces[np.searchsorted(running, rng.random(count) * running[-1])]
        points = np.einsum("nk,nkd->nd", rng.dirichlet(np.ones(3), count), self.nodes[corners])
        return self._radius * unit(points) if self._radius else points

    def arrays(self) -> dict[str, Array]:
        return {"vertices": self.vertices, "faces": self.faces, "origin": self.origin}

    def corner_gradients(self, which: Array | slice = slice(None)) -> Array:
        """(F, 3, 3): for each corner, the gradient of the linear function that is 1 there and 0 at the other two."""
        faces, crosses = self.faces[which], self.triangles.crosses(which)
        opposite = self.nodes[faces[:, [2, 0, 1]]] - self.nodes[faces[:, [1, 2, 0]]]
        return np.cross((crosses / np.vecdot(crosses, crosses)[:, None])[:, None], opposite)

    @cached_property
    def _gradients(self) -> tuple[Array, Array, Array]:
        """Where each vertex's entries start; and for each entry, a vertex and its (3,) weight."""
        count, areas = len(self.nodes), self.triangles.areas
        keys = np.r_[(self.faces[:, :, None] * count + self.faces[:, None]).ravel(), np.arange(count) * (count + 1)]
        pairs, of = np.unique(keys, return_inverse=True)
        parts = (self.corner_gradients() * areas[:, None, None]).transpose(2, 0, 1)[:, :, None].repeat(3, axis=2)
        sums = np.stack([np.bincount(of[:-count], part.ravel(), len(pairs)) for part in parts], axis=1)
        totals = np.bincount(self.faces.ravel(), areas.repeat(3), count).clip(min=1e-300)
        return np.searchsorted(pairs, np.arange(count + 1) * count), pairs % count, sums / totals[pairs // count, None]

    @cached_property
    def _reaches(self) -> Array:
        """How far from each triangle a point counts as on it. A sphere bulges over its triangles."""
        longest = np.sqrt(np.square(np.diff(self.nodes[self.faces[:, [0, 1, 2, 0]]], axis=1)).sum(axis=2).max(axis=1))
        return np.minimum(longest / 4, self.size / 50) + (longest**2 / 5 / self._radius if self._radius else 0)

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        order = np.argsort(levels := self.nodes @ _SORTING)
        return order, (levels[order][1:] + levels[order][:-1]) / 2

    @cached_property
    def _finder(self) -> NearestFaces:
        return NearestFaces(self.nodes[self.faces])

    def _located(self, points: Array, reach: float) -> Iterator[tuple[Taps, Array]]:
        """With whether each point is on the surface. Those at vertices need no search."""
        order, between = self._sorted
        vertices = order[np.searchsorted(between, points @ _SORTING)]
        is_vertex = np.vecdot(gaps := points - self.nodes[vertices], gaps) <= (_AT_A_VERTEX * self.size) ** 2
        if len(rows := np.flatnonzero(is_vertex)):
            yield Taps(rows, vertices[rows, None], np.ones((len(rows), 1))), np.ones(len(rows), dtype=bool)
        for start in range(0, len(rest := np.flatnonzero(~is_vertex)), _CHUNK):
            rows = rest[start : start + _CHUNK]
            # Most points are on the surface, and a short reach finds those sooner.
            faces, shares, distances = self._finder(points[rows], min(self.spacing / 8, reach))
            if len(far := np.flatnonzero(faces < 0)):
                faces[far], shares[far], distances[far] = self._finder(points[rows[far]], reach)
            corners, flat = self.faces[faces], self.face_normals[faces]
            normals = self.normals[corners] if self.two_sided else facing(self.normals[corners], flat[:, None])
            mean = np.einsum("nk,nkd->nd", shares, normals) + 1e-9 * flat
            taps = Taps(rows, corners, shares, unit(points[rows] + 1e-9 * flat if self._radius else mean), normals)
            yield taps, (faces >= 0) & (distances <= self._reaches[faces])


def compacted(faces: Array) -> tuple[Array, Array]:
    """The vertices that have a face, and the faces by their places among those."""
    is_used = np.bincount(faces.ravel()) > 0
    return np.flatnonzero(is_used), (is_used.cumsum() - 1)[faces]


def corner_angles(vertices: Array, faces: Array) -> Array:
    """(F, 3)."""
    edges = np.diff(vertices[faces[:, [0, 1, 2, 0]]], axis=1)
    twice = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1, keepdims=True)
    return np.arctan2(twice, -np.vecdot(edges, edges[:, [2, 0, 1]]))


def mean_normals(vertices: Array, faces: Array, *, alike: bool) -> Array:
    """The mean of the triangles' at each vertex, weighted by angle. Unless they are wound `alike`, it has any sign."""
    parts = [faces[start : start + _CHUNK] for start in range(0, len(faces), _CHUNK)]
    flat = np.concatenate([unit(TriangleMesh(vertices, part).crosses()) for part in parts])
    angles, first = np.concatenate([corner_angles(vertices, part) for part in parts]), np.zeros(len(vertices), int)
    first[faces.ravel()[::-1]] = np.arange(faces.size)[::-1] // 3
    angles = angles if alike else np.where(np.vecdot(flat[first[faces]], flat[:, None]) < 0, -angles, angles)
    sums = [np.bincount(faces.ravel(), (angles * axis[:, None]).ravel(), len(vertices)) for axis in flat.T]
    return unit(np.stack(sums, axis=1) + 1e-9 * flat[first])  # Two sheets that lie on each other have no mean.
