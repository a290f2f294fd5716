"""How a mesh's triangles meet around each vertex. Nothing here needs them to be wound alike."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sinr_viewer.geometry import Array


@dataclass(frozen=True)
class Joins:
    """The edges that have exactly two triangles. Side 3f + i of the face f runs from its corner i to the next one.

    `sides` is (E, 2), and `alike` says whether the two triangles are wound alike. `crowded` counts the edges that have
    more than two, which join nothing.
    """

    sides: Array
    alike: Array
    crowded: int
    face_count: int

    @classmethod
    def of(cls, faces: Array) -> "Joins":
        starts, ends = faces.ravel(), faces[:, [1, 2, 0]].ravel()
        keys = np.minimum(starts, ends) * (faces.max(initial=0) + 1) + np.maximum(starts, ends)
        order = np.argsort(keys, kind="stable")
        _, first, counts = np.unique(keys[order], return_index=True, return_counts=True)
        sides = order[np.add.outer(first[counts == 2], np.arange(2))]
        return cls(sides, starts[sides[:, 0]] != starts[sides[:, 1]], int((counts > 2).sum()), len(faces))

    def neighbours(self) -> Array:
        """(F, 3): the face across each side, or -1."""
        across = np.full(3 * self.face_count, -1)
        across[self.sides] = self.sides[:, ::-1] // 3
        return across.reshape(-1, 3)

    def fans(self) -> tuple[Array, Array]:
        """For each corner, the first corner of its fan, and +1 or -1: whether their triangles are wound alike."""
        (one, other), after = self.sides.T, self.sides - self.sides % 3 + (self.sides + 1) % 3
        pairs = np.r_[
            np.c_[one, np.where(self.alike, after[:, 1], other)],
            np.c_[after[:, 0], np.where(self.alike, other, after[:, 1])],
        ]
        alike, count = np.tile(self.alike, 2), 3 * self.face_count
        front, back = (_parts(pairs, count),) * 2 if alike.all() else both_sides(pairs, alike, count)
        fan, first = np.minimum(front, back), np.zeros(2 * count, dtype=np.intp)
        first[fan[::-1]] = np.arange(count)[::-1]
        return first[fan], np.where(front == front[first[fan]], 1, -1)

    def reversed_faces(self) -> Array | None:
        """(F,) booleans: those that are wound against most of their part. None if a part has only one side."""
        if self.alike.all():
            return np.zeros(self.face_count, dtype=bool)
        front, back = both_sides(self.sides // 3, self.alike, self.face_count)
        votes = np.bincount(front, minlength=back.max() + 1)
        return None if (front == back).any() else (votes[front] - votes[back] + 0.5 * np.sign(back - front)) < 0


def both_sides(pairs: Array, alike: Array, count: int) -> Array:
    """(2, count): which connected sheet each thing's front and its back belong to."""
    rows, columns = np.r_[pairs[:, 0], pairs[:, 0] + count], np.tile(pairs[:, 1], 2) + count * np.r_[~alike, alike]
    return _parts(np.c_[rows, columns], 2 * count).reshape(2, count)


def _parts(pairs: Array, count: int) -> Array:
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T.astype(np.int32))), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])
