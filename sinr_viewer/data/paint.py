"""A mesh's colours where they are not its vertices': textures, materials and the colours of faces."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sinr_viewer.domains.surface import mixed
from sinr_viewer.geometry import Array, TriangleMesh

_LARGEST = 2048  # Pixels along a texture's side. A fit resolves far fewer.
_MOST_CUTS = 12


@dataclass(frozen=True, eq=False)
class Texture:
    """An image file's `content`, which is decoded when it is first needed. It repeats, and v runs downwards."""

    content: bytes

    @classmethod
    def of(cls, content: bytes) -> Texture | None:
        """None if it is no image that can be read."""
        from PIL import Image

        try:
            Image.open(io.BytesIO(content)).verify()
        except (OSError, SyntaxError, Image.DecompressionBombError):
            return None
        return cls(content)

    @cached_property
    def _pixels(self) -> Array:
        from PIL import Image

        from sinr_viewer.data.guards import decoding

        with decoding("A texture", "an image"):
            (image := Image.open(io.BytesIO(self.content))).thumbnail((_LARGEST, _LARGEST))
            return np.asarray(image.convert("RGB"))

    def __call__(self, places: Array) -> Array:
        """Red, green and blue from 0 to 1, at (N, 2) u and v."""
        size = np.array(self._pixels.shape[1::-1])
        columns, rows = (np.floor(np.nan_to_num(places).clip(-1e6, 1e6) * size * (1 - 1e-9)).astype(int) % size).T
        return self._pixels[rows, columns] / 255


@dataclass(frozen=True, eq=False)
class Coat:
    """What covers some `faces`: a `tint` for all or for each corner, times any texture at the corners' `places`."""

    faces: Array
    tint: Array
    texture: Texture | None = None
    places: Array | None = None


@dataclass(frozen=True, eq=False)
class Paint:
    """Of the faces of a `mesh`. Those with no coat are white."""

    mesh: TriangleMesh
    coats: Sequence[Coat]

    @classmethod
    def of(cls, mesh: TriangleMesh, coats: Sequence[Coat]) -> Paint | None:
        """None if all is of one colour, which says nothing about the shape."""
        tints = np.concatenate([np.empty((0, 3)), *(coat.tint.reshape(-1, 3) for coat in coats if len(coat.faces))])
        varies = len(tints) and np.ptp(tints, axis=0).any()
        return cls(mesh, coats) if varies or any(coat.texture for coat in coats) else None

    def __call__(self, faces: Array, shares: Array) -> Array:
        """(N, 3) colours, on these faces at these shares of their corners."""
        colours, (which, rows) = np.ones((len(faces), 3)), self._coats_of_faces[:, faces]
        order = np.argsort(which, kind="stable")
        parts = np.split(order, np.searchsorted(which[order], np.arange(len(self.coats))))[1:]
        for coat, own in zip(self.coats, parts, strict=True):
            colours[own] = coat.tint if coat.tint.ndim == 1 else mixed(coat.tint[rows[own]], shares[own])
            if coat.texture and coat.places is not None:
                colours[own] *= coat.texture(mixed(coat.places[rows[own]], shares[own]))
        return colours

    def on_vertices(self) -> Array:
        """RGBA: for each vertex, the colour of one corner that lies there."""
        corners = np.zeros(len(self.mesh.vertices), dtype=int)
        corners[self.mesh.faces.ravel()] = np.arange(self.mesh.faces.size)
        return _opaque(self(corners // 3, np.eye(3)[corners % 3] * 0.97 + 0.01))

    def drawn(self, normals: Array, most_faces: int) -> TriangleMesh:
        """With (F, 3, 3) normals at the corners. Faces are cut up, larger ones more, until vertices show the paint."""
        areas, parts = np.nan_to_num(self.mesh.areas, posinf=0), []
        cuts = np.sqrt(areas / areas.sum() * most_faces * any(coat.texture for coat in self.coats))
        cuts = (2 ** np.floor(np.log2(cuts.clip(1, 2**_MOST_CUTS)))).astype(int) * (areas > 0)
        for count in np.unique(cuts[cuts > 0]).tolist():
            (shares, small), large = _cut(count), np.flatnonzero(cuts == count)
            faces, at = large.repeat(len(shares)), np.tile(shares, (len(large), 1))
            vertices, colours = mixed(self.mesh.vertices[self.mesh.faces[faces]], at), self(faces, at * 0.997 + 0.001)
            small = (small + len(shares) * np.arange(len(large))[:, None, None]).reshape(-1, 3)
            parts.append(TriangleMesh(vertices, small, mixed(normals[faces], at), _opaque(colours)))
        return TriangleMesh.joined(parts)

    @cached_property
    def _coats_of_faces(self) -> Array:
        """(2, F): each one's coat, and its row there."""
        found = np.full((2, len(self.mesh.faces)), -1)
        for index, coat in enumerate(self.coats):
            found[0, coat.faces], found[1, coat.faces] = index, np.arange(len(coat.faces))
        return found


def coat_of_faces(colours: Array) -> Coat:
    """From a colour for each face."""
    return Coat(np.arange(len(colours)), colours[:, None, :3].repeat(3, axis=1))


def _opaque(colours: Array) -> Array:
    return np.c_[colours.clip(0, 1), np.ones(len(colours))]


def _cut(count: int) -> tuple[Array, Array]:
    """A triangle with each side in so many pieces: the corners' shares in each vertex, and the faces."""
    sums = np.add.outer(steps := np.arange(count + 1), steps)
    number = np.cumsum(sums <= count).reshape(sums.shape) - 1
    (i, j), (k, m), places = np.nonzero(sums < count), np.nonzero(sums < count - 1), np.argwhere(sums <= count) / count
    upright, between = (
        (number[i, j], number[i + 1, j], number[i, j + 1]),
        (number[k + 1, m], number[k + 1, m + 1], number[k, m + 1]),
    )
    return np.c_[1 - places.sum(axis=1), places], np.c_[upright, between].T
