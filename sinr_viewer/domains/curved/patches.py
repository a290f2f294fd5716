"""A mesh cut into small connected patches, each with smooth frames and polynomials. Files depend on all of this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sinr_viewer.domains.curved.tangents import OPPOSED, facing, transported, unit
from sinr_viewer.geometry import Array

TERMS = 10  # Of a cubic.
_VERTICES = 40  # In a usual patch.
_ROUNDS = 7  # The most edges from a patch's seed to its rim.


@dataclass(frozen=True, eq=False)
class Patches:
    """For each vertex: its patch's `number`, its (2,) `coordinates` there, and its (3, 2) frame."""

    number: Array
    coordinates: Array
    frames: Array

    @classmethod
    def of(cls, vertices: Array, faces: Array, normals: Array, *, two_sided: bool) -> Self:
        """They grow along edges, so sheets that are near in space share none. Frames are transported from the seed."""
        seeds, number = np.unique(seed := _seed_of(faces, len(vertices)), return_inverse=True)
        ahead = np.tile([0.6, 0.8, 0.0], (len(vertices), 1))
        ahead[faces.ravel()[::-1]] = unit(np.diff(vertices[faces[:, [0, 1, 2, 0]]], axis=1).reshape(-1, 3)[::-1])
        ahead, up = ahead[seeds] + 1e-6 * np.array([0.6, 0.48, 0.64]), normals[seeds]
        first = unit(ahead - np.vecdot(ahead, up)[:, None] * up)
        offsets, own = vertices - vertices[seed], facing(normals, up[number], OPPOSED)
        coordinates = np.c_[np.vecdot(offsets, first[number]), np.vecdot(offsets, np.cross(up, first)[number])]
        first = transported(first[number], 1, up[number], own)
        return cls(number, coordinates, np.stack([first, np.cross(normals if two_sided else own, first)], axis=-1))

    @property
    def count(self) -> int:
        return int(self.number.max()) + 1

    def sums(self, rows: Array) -> Array:
        """(k, patches), of (k, V)."""
        return np.array([np.bincount(self.number, row, self.count) for row in rows])

    @cached_property
    def basis(self) -> Array:
        """(TERMS, V): polynomials that are orthonormal over each patch's vertices, as far as it has enough of them."""
        sizes = self.sums(np.ones((1, len(self.number))))
        centred = self.coordinates.T - (self.sums(self.coordinates.T) / sizes)[:, self.number]
        x, y = centred / np.sqrt(self.sums(centred**2).sum(axis=0) / sizes[0]).clip(min=1e-300)[self.number]
        basis = [np.ones_like(x), x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y]
        for index, term in enumerate(basis):
            for earlier in basis[:index]:
                term = term - np.bincount(self.number, term * earlier)[self.number] * earlier
            squares = np.bincount(self.number, term * term)
            basis[index] = term * (squares**1.5 / (squares**2 + 1e-8))[self.number]
        return np.array(basis)


def _seed_of(faces: Array, count: int) -> Array:
    """The vertex that each one's patch has grown from."""
    mixed = np.arange(count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    draws = ((mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(11)).astype(np.int64)
    starts, ends = np.r_[faces.ravel(), faces[:, [1, 2, 0]].ravel()], np.r_[faces[:, [1, 2, 0]].ravel(), faces.ravel()]
    seed = np.where(draws % _VERTICES == 0, np.arange(count), count)
    while True:
        for _ in range(_ROUNDS):
            starts, ends = starts[(open_ := seed[ends] == count)], ends[open_]
            np.minimum.at(seed, ends, seed[starts])
        if not (is_free := seed == count).any():
            return seed
        is_free[ends[is_free[starts] & (draws[starts] < draws[ends])]] = False
        seed[is_free] = np.flatnonzero(is_free)
