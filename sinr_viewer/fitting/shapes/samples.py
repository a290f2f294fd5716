"""Points that cover a surface evenly, so that no cell which it crosses is missed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.domains.surface import Discs
from sinr_viewer.geometry import Transform, TriangleMesh

_SPACING = 0.6  # Cells.
_CHUNK = 1 << 19


@dataclass(frozen=True, eq=False)
class Samples:
    """(3, N) `points` and unit `normals`, the (N,) `areas` that they stand for, and the `pieces` that they lie on."""

    points: Tensor
    normals: Tensor
    areas: Tensor
    pieces: Tensor

    def __len__(self) -> int:
        return len(self.areas)

    def __getitem__(self, rows: Tensor) -> Samples:
        return Samples(*(each.index_select(-1, rows) for each in (self.points, self.normals, self.areas, self.pieces)))

    def scaled(self, factor: float) -> Samples:
        return Samples(self.points * factor, self.normals, self.areas * factor**2, self.pieces)


class Sampler:
    """Of a mesh's triangles or a cloud's discs, in the coordinates that `into` (a similarity) gives."""

    def __init__(self, surface: TriangleMesh | Discs, into: Transform, device: torch.device) -> None:
        self.surface, self.device = surface, device
        self._vertices = torch.tensor((into @ surface.vertices).T, dtype=torch.float32).contiguous().to(device)
        if isinstance(surface, Discs):
            self._radii = self._vertices.new_tensor(surface.radii * into.mean_scale)
            self._normals = self._vertices.new_tensor(surface.normals.T).contiguous()
            self.centres, self.areas = self._vertices, 2.2 * self._radii**2  # Discs overlap.
        else:
            self._faces = torch.as_tensor(np.ascontiguousarray(surface.faces.T, dtype=np.int32), device=device)
            corners = (self._corners(faces) for faces in self._faces.split(_CHUNK, 1))
            parts = [((a + b + c) / 3, _length(_cross(b - a, c - a)) / 2) for a, b, c in corners]
            self.centres, self.areas = (torch.cat(each, -1) for each in zip(*parts, strict=True))
        self.area = float(self.areas.sum())
        # The smallest cells that the data can fill.
        self.spacing = float(np.median(surface.radii)) * into.mean_scale if isinstance(surface, Discs) else 0.0

    def __call__(
        self, cell: float, pieces: Tensor | None = None, where: Callable[[Tensor], Tensor] | None = None
    ) -> Samples:
        """Counted in cells of this size: of all pieces or of some, and perhaps only `where` that is true."""
        pieces = torch.arange(len(self.areas), device=self.device) if pieces is None else pieces
        areas, least = self.areas[pieces] / cell**2, _SPACING**2 / 3
        # Of pieces that are much smaller than the spacing, some stand for the others.
        running = ((areas / least).clamp(max=1) * 2**20).long().cumsum(0) >> 20
        kept = (running.diff(prepend=running.new_zeros(1)) > 0) | (areas >= least)
        if kept.sum() < 0.7 * len(kept):
            pieces, areas = pieces[kept], areas[kept].clamp(min=least)
        cover = self._of_discs if isinstance(self.surface, Discs) else self._of_triangles
        ends = ((areas / _SPACING**2 + 2).long().cumsum(0) // _CHUNK).unique_consecutive(return_counts=True)[1].tolist()
        parts = [cover(*each, cell) for each in zip(pieces.split(ends), areas.split(ends), strict=True)]
        parts = [part[where(part.points).nonzero()[:, 0]] for part in parts] if where else parts
        return Samples(*(torch.cat([vars(part)[name] for part in parts], -1) for name in vars(parts[0])))

    def _corners(self, faces: Tensor) -> list[Tensor]:
        return [self._vertices.index_select(1, corner) for corner in faces]

    def _of_triangles(self, pieces: Tensor, areas: Tensor, cell: float) -> Samples:
        """In columns that stand on the longest edge, so that a sliver gets one row along all of its length."""
        faces = self._faces[:, pieces]
        a, b, c = self._corners(faces)
        longest = torch.stack([_length(b - a), _length(c - b), _length(a - c)], 1).argmax(1)
        a, b, c = (each / cell for each in self._corners(faces.gather(0, (longest + _counting(3, faces)[:, None]) % 3)))
        edge, normals = b - a, _cross(b - a, c - a)
        foot = (((c - a) * edge).sum(0) / _length(edge).square()).clamp(1e-4, 1 - 1e-4)
        up = c - a - foot * edge
        face, along = _spaced((_length(edge) / _SPACING).ceil())
        heights = torch.minimum(along / foot[face], (1 - along) / (1 - foot[face]))
        shares = heights * (areas / torch.zeros_like(areas).index_add_(0, face, heights))[face]
        column, across = _spaced(counts := (heights * _length(up)[face] / _SPACING).ceil())
        face = face[column]
        points = _at(a, face).addcmul_(_at(edge, face), along[column]).addcmul_(_at(up, face), across * heights[column])
        return Samples(
            points, _at(normals / _length(normals), face), (shares / counts.clamp(min=1))[column], pieces[face]
        )

    def _of_discs(self, pieces: Tensor, areas: Tensor, cell: float) -> Samples:
        """As a sunflower has its seeds."""
        disc, outward = _spaced(counts := (areas / _SPACING**2).round())
        normals, angles = _at(self._normals, pieces), _counting(len(disc), disc).remainder(1000) * 2.399963
        first = _cross(normals, torch.eye(3, device=self.device)[:, normals.abs().T.argmin(1)])
        first = first * (0.9 * self._radii[pieces] / cell / _length(first))
        reach = outward.sqrt() * (counts[disc] > 1)
        spokes = _at(first, disc) * (reach * angles.cos()) + _at(_cross(normals, first), disc) * (reach * angles.sin())
        points = _at(self._vertices, pieces[disc]) / cell + spokes
        return Samples(points, _at(normals, disc), (areas / counts.clamp(min=1))[disc], pieces[disc])


def _spaced(counts: Tensor) -> tuple[Tensor, Tensor]:
    """So many places from 0 to 1 for each, and at least one: whose each is, and the place."""
    counts = counts.long().clamp(min=1)
    owners = torch.repeat_interleave(counts)
    return owners, (_counting(len(owners), owners) - (counts.cumsum(0) - counts)[owners] + 0.5) / counts[owners]


def _counting(count: int, like: Tensor) -> Tensor:
    return torch.arange(count, device=like.device)


def _at(vectors: Tensor, rows: Tensor) -> Tensor:
    return vectors.gather(1, rows.expand(len(vectors), -1))


def _cross(a: Tensor, b: Tensor) -> Tensor:
    return a.roll(-1, 0) * b.roll(1, 0) - a.roll(1, 0) * b.roll(-1, 0)


def _length(vectors: Tensor) -> Tensor:
    return vectors.square().sum(0).sqrt().clamp(min=1e-18)
