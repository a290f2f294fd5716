"""A curved surface with a frame at each vertex. It may be open, in several parts, or not orientable."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from sinr_viewer.domains.curved.fans import Joins, both_sides
from sinr_viewer.domains.curved.geodesics import Geodesics, Leg, Place
from sinr_viewer.domains.curved.mesh import compacted, corner_angles, mean_normals
from sinr_viewer.domains.curved.neighbours import thinned
from sinr_viewer.domains.curved.tangents import facing, unit
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, TriangleMesh

_CHUNK = 1 << 15  # Faces that stay in the cache.
_INSET = 1e-7  # A point on an edge or a vertex is moved this share of the way to its triangle's centre.


@dataclass(frozen=True, eq=False, repr=False)
class Manifold:
    """(V, 3) `vertices`, (F, 3) `faces`, and (V, 3, 2) `frames`, whose columns are orthonormal and tangent.

    `source` has the given vertex that each one came from: those come first, and copies from cutting follow.
    `notes` says what was cut or left out.
    """

    vertices: Array
    faces: Array
    frames: Array
    source: Array
    notes: tuple[str, ...] = ()

    @classmethod
    def of_mesh(cls, vertices: ArrayLike, faces: ArrayLike) -> Self:
        """Returns the surface of any triangle mesh. It is cut where it is no manifold, and need not be wound alike."""
        bare, signs = cls.cut(vertices, faces)
        return replace(bare, frames=_frames(bare.vertices, bare.faces, signs))

    @classmethod
    def cut(cls, vertices: ArrayLike, faces: ArrayLike) -> tuple[Self, Array]:
        """Returns the same without any frames, and for each corner whether it is wound like the first at its vertex."""
        points, given = _points(vertices, "The vertices"), np.asarray(faces)
        if given.ndim != 2 or given.shape[1] != 3 or given.dtype.kind not in "iu" or not given.size:
            raise InputError(f"The faces must be (F, 3) whole numbers, not {given.dtype} of the shape {given.shape}.")
        if given.min() < 0 or given.max() >= len(points):
            raise InputError(f"A face names a vertex that is not one of the {len(points):,}.")
        first = _first_of_each(given)
        parts = np.array_split(given[first].astype(np.int64), len(first) // _CHUNK + 1)
        kept = np.concatenate([part[_face_normals(points, part).any(axis=1)] for part in parts])
        if not len(kept):
            raise InputError("No triangle of the mesh has any area.")
        joins, corners = Joins.of(kept), kept.ravel()
        fans, signs = joins.fans()
        roots, fan = compacted(fans)
        is_copy = np.ones(len(roots), bool)
        is_copy[np.unique(corners[roots], return_index=True)[1]] = False
        numbers = np.where(is_copy, len(points) + is_copy.cumsum() - 1, corners[roots])
        source, cut = np.r_[np.arange(len(points)), corners[roots[is_copy]]], numbers[fan].reshape(-1, 3)
        counts = {
            "Triangles that are left out, because they are repeated or have no area": len(given) - len(kept),
            "Edges that are cut, because they have more than two triangles": joins.crowded,
            "Vertices that are added, where sheets are cut apart": int(is_copy.sum()),
            "Vertices that belong to no triangle": len(points) - int((~is_copy).sum()),
        }
        notes = tuple(f"{what}: {count:,}." for what, count in counts.items() if count)
        return cls(points[source], cut, np.empty((0, 3, 2)), source, notes), signs

    @staticmethod
    def sphere(subdivisions: int = 4) -> Manifold:
        """Returns the unit sphere, on 10 × 4ⁿ + 2 vertices. Its geodesics are great circles, and not the mesh's."""
        if not 0 <= subdivisions <= 9:
            raise InputError(f"A sphere has from 0 to 9 subdivisions, not {subdivisions}.")
        import trimesh

        ball = trimesh.creation.icosphere(subdivisions)
        rough = _Sphere.of_mesh(ball.vertices, ball.faces)
        return replace(rough, frames=_tilt(rough.normals, rough.vertices) @ rough.frames)

    @staticmethod
    def moebius(around: int = 120, across: int = 13, width: float = 0.7) -> Manifold:
        """Returns a Möbius strip of this `width`, with so many vertices. Its centre line is the unit circle about z."""
        if around < 5 or across < 2 or not 0 < width < 2:
            raise InputError("A Möbius strip needs 5 vertices around, 2 across, and a width between 0 and 2.")
        angle, side = np.arange(around)[:, None] * 2 * np.pi / around, np.linspace(-width, width, across) / 2
        radius = 1 + side * np.cos(angle / 2)
        points = np.stack([radius * np.cos(angle), radius * np.sin(angle), side * np.sin(angle / 2)], axis=-1)
        grid = np.arange(around * across).reshape(around, across)
        grid = np.vstack([grid, grid[0, ::-1]])
        quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=-1)
        return Manifold.of_mesh(points.reshape(-1, 3), quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3))

    @property
    def normals(self) -> Array:
        """(V, 3): the first vector of each frame, crossed with the second. So a mirrored frame flips it."""
        return np.cross(self.frames[..., 0], self.frames[..., 1])

    @cached_property
    def outward(self) -> Array:
        """The same with a sign that no choice of frames changes: toward the outer side, if there is one."""
        return facing(self.normals, mean_normals(self.vertices, self.wound_faces, alike=self.orientable))

    def coarser(self) -> Self:
        """Returns what pooling leaves: about a quarter of the vertices, with their frames. `source` says which."""
        return self._coarser

    @cached_property
    def _coarser(self) -> Self:
        kept, faces = thinned(self.wound_faces, len(self.vertices))
        coarse = replace(
            self, vertices=self.vertices[kept], faces=faces, frames=self.frames[kept], source=kept, notes=()
        )
        vars(coarse).update(outward=self.outward[kept])  # Its triangles may be too few to tell.
        return coarse

    @cached_property
    def orientable(self) -> bool:
        """Whether every part has two sides."""
        return self._reversed is not None

    @property
    def wound_faces(self) -> Array:
        """The faces, with those of each part wound alike if it is orientable."""
        return (
            self.faces if self._reversed is None else np.where(self._reversed[:, None], self.faces[:, ::-1], self.faces)
        )

    @property
    def curvature(self) -> Array:
        """(V,): in radians, what each vertex's angles lack of a whole turn. It is 0 on the boundary."""
        return np.nan_to_num(2 * np.pi - self._geodesics.turns, neginf=0)

    def summary(self) -> str:
        """Returns what the surface is, and what was cut or left out."""
        kind = "closed" if 2 * len(self._joins.sides) == self.faces.size else "open"
        size = f"{len(self.vertices):,} vertices and {len(self.faces):,} triangles"
        return "\n".join([f"A surface of {size}: {kind}, and {'not ' * (not self.orientable)}orientable.", *self.notes])

    def __repr__(self) -> str:
        return f"<Manifold: {self.summary()}>"

    def regauged(self, matrices: ArrayLike) -> Self:
        """Returns the same surface, with each frame F replaced by F·M, for (V, 2, 2) rotations or mirrors M."""
        change = np.asarray(matrices, dtype=float)
        if change.shape != (len(self.frames), 2, 2) or not np.allclose(
            change @ change.swapaxes(1, 2), np.eye(2), atol=1e-5
        ):
            raise InputError(f"A change of frames is ({len(self.frames)}, 2, 2) rotations or mirrors.")
        return replace(self, frames=self.frames @ change)

    def frames_at(self, points: ArrayLike) -> Array:
        """Returns (N, 3, 2) frames at the places nearest to (N, 3) points: a vertex's, tilted to lie there."""
        return np.array([self._frame_at(self._place(point)) for point in _points(points, "The points")])

    def geodesic(self, path: ArrayLike) -> Array:
        """Returns the (N, 3) points of geodesics through the surface's nearest places to these (K, 3) points."""
        legs = self._legs(path)[0]
        return np.vstack([legs[0].points[:1], *(leg.points[1:] for leg in legs)])

    def transport(self, path: ArrayLike, vector: ArrayLike) -> Array:
        """Returns a vector in space, or (N, 3) of them, after parallel transport along `geodesic(path)`.

        A part along the normal stays along the normal.
        """
        vectors = np.asarray(vector, dtype=float)
        if vectors.shape[-1:] != (3,):
            raise InputError(f"A vector in space has three components, and this has the shape {vectors.shape}.")
        return vectors @ self._transported(path)[0].T

    def transition(self, path: ArrayLike) -> Array:
        """Returns the 2 × 2 rotation or mirror M that takes coefficients from the path's first frame to its last.

        For any 2D field type, `type.apply(M, values)` transports its values.
        """
        rotation, first, last = self._transported(path)
        return last.T @ rotation @ first

    def enclosed(self, path: ArrayLike) -> float:
        """Returns the curvature inside a closed path, in radians: on its side that has no rim, or else the smaller.

        It is NaN if the path cuts no such piece off the surface.
        """
        count, points = len(self.vertices), _points(path, "A path")
        sides = np.sort(np.c_[self.faces.ravel(), self.faces[:, [1, 2, 0]].ravel()], axis=1) @ [count, 1]
        crossed = np.sort(np.concatenate([leg.crossed for leg in self._legs(np.r_[points, points[:1]])[0]]), axis=1)
        keys, times = np.unique(crossed @ [count, 1], return_counts=True)
        edges = np.unique(sides)
        inner, outer = both_sides(np.c_[edges // count, edges % count], ~np.isin(edges, keys[times % 2 > 0]), count)
        if not len(keys) or inner[start := keys[0] // count] == outer[start]:
            return np.nan if len(keys) else 0.0
        pieces = [
            each
            for each in (inner == inner[start], inner == outer[start])
            if np.isfinite(self._geodesics.turns[each]).all()
        ]
        return float(self.curvature[min(pieces, key=np.count_nonzero)].sum()) if pieces else np.nan

    def carried(self, path: ArrayLike, count: int) -> tuple[Array, Array, Array]:
        """Returns the geodesic, about so many points along it, and the (3, 3) rotation that transports to each."""
        legs, places = self._legs(path)
        lengths = [np.r_[0, np.linalg.norm(np.diff(leg.points, axis=0), axis=1).cumsum()] for leg in legs]
        whole, points, rotations = np.eye(3), [places[0][1]], [np.eye(3)]
        for leg, far, start in zip(legs, lengths, places, strict=False):
            steps = max(round(count * far[-1] / (sum(each[-1] for each in lengths) or 1)), 1)
            for along in np.linspace(0, far[-1], steps + 1)[1:]:
                place = self._place(np.array([np.interp(along, far, axis) for axis in leg.points.T]))
                points.append(place[1])
                rotations.append(self._leg(start, place).rotation @ whole)
            whole = leg.rotation @ whole
        return np.vstack([legs[0].points[:1], *(leg.points[1:] for leg in legs)]), np.array(points), np.array(rotations)

    def _transported(self, path: ArrayLike) -> tuple[Array, Array, Array]:
        """The rotation of space, and the frames at the two ends."""
        legs, places = self._legs(path)
        first, last = self._frame_at(places[0]), self._frame_at(places[-1])
        onto, off = (
            _tilt(np.cross(*frame.T), self._normal_at(place))
            for frame, place in ((first, places[0]), (last, places[-1]))
        )
        return off.T @ reduce(lambda whole, leg: leg.rotation @ whole, legs, onto), first, last

    def _legs(self, path: ArrayLike) -> tuple[list[Leg], list[Place]]:
        if len(points := _points(path, "A path")) < 2:
            raise InputError("A path needs two points or more.")
        places = [self._place(point) for point in points]
        return [self._leg(*ends) for ends in pairwise(places)], places

    def _leg(self, start: Place, end: Place) -> Leg:
        return self._geodesics.between(start, end)

    def _place(self, point: Array) -> Place:
        import trimesh

        tree, reach = self._centres
        near = np.sort(tree.query_ball_point(point, 1.000001 * (tree.query(point)[0] + reach)))
        # trimesh has absolute tolerances, so it gets triangles of about unit size.
        triangles = (self.vertices[self.faces[near]] - point) / reach
        gaps = trimesh.triangles.closest_point(triangles, np.zeros((len(near), 3)))
        best = int(np.linalg.norm(gaps, axis=1).round(9).argmin())
        found = point + reach * gaps[best]
        return int(near[best]), found + _INSET * (tree.data[near[best]] - found)

    def _normal_at(self, place: Place) -> Array:
        return _face_normals(self.vertices, self.faces[place[0], None])[0]

    def _frame_at(self, place: Place) -> Array:
        corners = self.faces[place[0]]
        gaps = np.linalg.norm(self.vertices[corners] - place[1], axis=1)
        frame = self.frames[corners[gaps.argmin()]]
        return (
            frame
            if gaps.min() < 10 * _INSET * gaps.max()
            else _tilt(np.cross(*frame.T), self._normal_at(place)) @ frame
        )

    @cached_property
    def _centres(self) -> tuple[KDTree, float]:
        """Of the faces, and how far any face reaches from its own."""
        triangles = self.vertices[self.faces]
        centres = triangles.mean(axis=1)
        return KDTree(centres), float(np.linalg.norm(triangles - centres[:, None], axis=2).max())

    @cached_property
    def _joins(self) -> Joins:
        return Joins.of(self.faces)

    @cached_property
    def _reversed(self) -> Array | None:
        return self._joins.reversed_faces()

    @cached_property
    def _geodesics(self) -> Geodesics:
        neighbours = self._joins.neighbours()
        turns = np.bincount(self.faces.ravel(), corner_angles(self.vertices, self.faces).ravel(), len(self.vertices))
        turns[turns == 0] = np.inf
        for ends in (self.faces, self.faces[:, [1, 2, 0]]):
            turns[ends[neighbours < 0]] = np.inf
        return Geodesics(self.vertices, self.faces, neighbours, turns)


class _Sphere(Manifold):
    def enclosed(self, path: ArrayLike) -> float:
        first, *rest = unit(_points(path, "A path"))
        fans = (np.arctan2(first @ np.cross(b, c), 1 + first @ b + b @ c + c @ first) for b, c in pairwise(rest))
        return float(min(area := 2 * sum(fans) % (4 * np.pi), 4 * np.pi - area))

    def _place(self, point: Array) -> Place:
        if not point.any():
            raise InputError("The sphere's centre has no nearest place on it.")
        return super()._place(unit(point))[0], unit(point)

    def _normal_at(self, place: Place) -> Array:
        return place[1]

    def _leg(self, start: Place, end: Place) -> Leg:
        (_, one), (_, other) = start, end
        if one @ other < 1e-12 - 1:
            raise InputError("Opposite points of the sphere have no one geodesic. Put a point between them.")
        angle = np.arctan2(np.linalg.norm(np.cross(one, other)), one @ other)
        shares = np.linspace(0, 1, 2 + int(np.degrees(angle)))[:, None]
        near, far = (each * np.sinc(each * angle / np.pi) / np.sinc(angle / np.pi) for each in (1 - shares, shares))
        return Leg(near * one + far * other, _rotation(one, other))


def _points(given: ArrayLike, what: str) -> Array:
    points = np.array(given, dtype=float)
    if points.ndim != 2 or points.shape[1] != 3 or not np.isfinite(points).all():
        raise InputError(f"{what} must be (N, 3) finite numbers. These have the shape {points.shape}.")
    return points


def _face_normals(vertices: Array, faces: Array) -> Array:
    """Of unit length, or 0 for a triangle with no area."""
    crosses, sides = TriangleMesh(vertices, faces).crosses(), vertices[faces[:, 1]] - vertices[faces[:, 2]]
    return unit(crosses) * (np.vecdot(crosses, crosses) > 1e-24 * np.vecdot(sides, sides) ** 2)[:, None]


def _first_of_each(faces: Array) -> Array:
    """The rows that are not repeats, in any order of their corners."""
    a, b, c = np.sort(faces, axis=1).astype(np.int64).T
    edges = np.unique(a * (c.max() + 1) + b, return_inverse=True)[1]
    return np.sort(np.unique(edges * (c.max() + 1) + c, return_index=True)[1])


def _frames(vertices: Array, faces: Array, signs: Array) -> Array:
    """Each is a frame of one of the vertex's triangles, tilted to the mean of their normals, weighted by angle."""
    of_corners = _face_normals(vertices, faces).repeat(3, axis=0) * signs[:, None]
    used, corner = np.unique(faces, return_index=True)
    means = np.zeros_like(vertices)
    np.add.at(means, faces.ravel(), of_corners * corner_angles(vertices, faces).reshape(-1, 1))
    normals = means[used] + 1e-9 * of_corners[corner]  # Two sheets that lie on each other have no mean.
    edges = vertices[faces[:, [1, 2, 0]].ravel()[corner]] - vertices[used]
    normals, edges = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (normals, edges))
    first = (_tilt(of_corners[corner], normals) @ edges[..., None])[..., 0]
    frames = np.tile(np.eye(3)[:, :2], (len(vertices), 1, 1))
    frames[used] = np.stack([first, np.cross(normals, first)], axis=-1)
    return frames


def _tilt(one: Array, other: Array) -> Array:
    """The least rotation from the plane with one unit normal to that with the other, whichever way they point."""
    return _rotation(one, np.where((one * other).sum(axis=-1, keepdims=True) < 0, -other, other))


def _rotation(one: Array, other: Array) -> Array:
    """The least rotation from one unit vector to the other."""
    middle, cosine = one + other, (one * other).sum(axis=-1)[..., None, None]
    return (
        np.eye(3) + 2 * other[..., None] * one[..., None, :] - middle[..., None] * middle[..., None, :] / (1 + cosine)
    )
