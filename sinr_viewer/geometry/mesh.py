"""The one triangle mesh: of data, of a field's surface, and of what is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sinr_viewer.geometry.field_type import FieldType
from sinr_viewer.geometry.transform import Array, Transform

_CHUNK = 1 << 14  # Faces that stay in the cache.


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    """(V, d) `vertices`, and (F, 3) `faces` that wind counter-clockwise from outside.

    It may have a unit normal for each vertex, and RGBA `colours` from 0 to 1: one for all, or one for each.
    """

    vertices: Array
    faces: Array
    normals: Array | None = None
    colours: Array | None = None

    def __rmatmul__(self, g: Transform) -> Self:
        return replace(
            self,
            vertices=g @ self.vertices,
            faces=self.faces[:, ::-1] if g.mirrors else self.faces,
            normals=None if self.normals is None else FieldType.normal(3).apply(g.matrix, self.normals),
        )

    @classmethod
    def joined(cls, parts: Sequence[TriangleMesh]) -> Self:
        """It has normals or colours if all of the parts do."""
        firsts = np.cumsum([0, *(len(part.vertices) for part in parts)])
        normals = [part.normals for part in parts if part.normals is not None]
        colours = [np.broadcast_to(part.colours, (len(part.vertices), 4)) for part in parts if part.colours is not None]
        return cls(
            np.concatenate([part.vertices for part in parts]),
            np.concatenate([part.faces + first for part, first in zip(parts, firsts, strict=False)]),
            *(np.concatenate(rows) if len(rows) == len(parts) else None for rows in (normals, colours)),
        )

    def crosses(self, faces: Array | slice = slice(None)) -> Array:
        """(F, 3): each face's normal, times twice its area."""
        a, b, c = (self.vertices.take(corner, axis=0) for corner in self.faces[faces].T)
        return np.cross(b - a, c - a)

    @cached_property
    def areas(self) -> Array:
        parts = (self.crosses(slice(start, start + _CHUNK)) for start in range(0, len(self.faces) + 1, _CHUNK))
        return np.concatenate([np.sqrt(np.einsum("ij,ij->i", part, part)) / 2 for part in parts])

    @property
    def area(self) -> float:
        return float(self.areas.sum())

    @cached_property
    def is_closed(self) -> bool:
        """Whether it has no rim: each edge is run along as often in one direction as in the other."""
        marks, balance = np.random.default_rng(0).integers(2**63, size=(2, len(self.vertices))), 0
        for start in range(0, len(self.faces), _CHUNK):
            # Each edge counts as an area in a random plane, and the two directions cancel.
            (a, b, c), (x, y, z) = marks.take(self.faces[start : start + _CHUNK].T, axis=1)
            balance += int(((b - a) * (z - x) - (c - a) * (y - x)).sum())
        return not balance % 2**64

    def vertex_normals(self) -> Array:
        """Its own, or else the mean of the faces' around each vertex."""
        if self.normals is not None:
            return self.normals
        sums = np.stack([np.bincount(self.faces.ravel(), c.repeat(3), len(self.vertices)) for c in self.crosses().T], 1)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-300)

    def clustered(self, cell: float) -> Self:
        """A lighter mesh, with a vertex for each cell and each way that the surface faces in it.

        So a thin wall keeps both of its sides, if the mesh has normals.
        """
        cells = ((self.vertices - self.vertices.min(axis=0)) / cell).astype(np.int64)
        keys = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1) * 6
        if self.normals is not None:
            axis = np.abs(self.normals).argmax(axis=1)
            keys += 2 * axis + (np.take_along_axis(self.normals, axis[:, None], 1)[:, 0] > 0)
        _, firsts, cluster, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)

        def means(rows: Array) -> Array:
            return np.stack([np.bincount(cluster, column) / counts for column in rows.T], axis=1)

        faces, normals = cluster[self.faces], None if self.normals is None else means(self.normals)
        return replace(
            self,
            vertices=means(self.vertices),
            faces=faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)],
            normals=None if normals is None else normals / np.linalg.norm(normals, axis=1, keepdims=True),
            colours=self.colours[firsts] if self.colours is not None and self.colours.ndim == 2 else self.colours,
        )
