"""What decides values on a mesh where its data does not: a penalty on their connection Laplacian."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import bsr_array, diags_array

from sinr_viewer.domains.curved.mesh import MeshSurface
from sinr_viewer.domains.curved.potentials import stiffness
from sinr_viewer.domains.curved.tangents import coefficients_of, embedded, facing, transported
from sinr_viewer.fields import Channel
from sinr_viewer.fitting.solving.gradients import solved
from sinr_viewer.geometry import Array

_RIM = 0.03  # The weight of a rim vertex's Laplacian, which is not 0 even for a plane.
_STEPS, _CHUNK = 30, 1 << 14


class MeshPenalty:
    """Of one channel's (V × size, sets) coefficients. Neighbours are transported before they are compared."""

    def __init__(self, mesh: MeshSurface, rim: Array, channel: Channel) -> None:
        self._mesh, self._rim, self._channel, self.size = mesh, rim, channel, (channel.along or channel.type).size

    @cached_property
    def _matrix(self) -> Any:
        return self._rows(np.ones(len(self._rim), dtype=bool))

    def _rows(self, wanted: Array) -> Any:
        """The Laplacian at these vertices, in rows of about equal size. The others' rows are empty."""
        mesh, channel = self._mesh, self._channel
        plain = stiffness(mesh, _touching(mesh, wanted))
        sizes = np.sqrt((plain * plain).sum(axis=1)).clip(min=1e-300) / 20**0.5
        plain = (diags_array(wanted * np.where(self._rim, _RIM, 1) / sizes) @ plain).tocsr()
        starts, frames = np.arange(len(wanted)).repeat(np.diff(plain.indptr)), mesh.patches.frames
        blocks = np.tile(np.eye(self.size), (plain.nnz, 1, 1))
        for first in range(0, plain.nnz if channel.transported else 0, _CHUNK):
            start, end = starts[first : first + _CHUNK], plain.indices[first : first + _CHUNK]
            here, there = mesh.normals[start], mesh.normals[end]
            brought = transported(frames[end].mT, 1, facing(there, here)[:, None], here[:, None]).mT
            blocks[first : first + _CHUNK] = _rho(channel, frames[start].mT @ brought)
        blocks *= plain.data[:, None, None]
        return bsr_array((blocks, plain.indices, plain.indptr), shape=(len(wanted) * self.size,) * 2).tocsr()

    def filled(self, values: Array, known: Array, start: Array) -> Array:
        """The smoothest that has the `known` values. It is sought from a `start`, as far as a few cells into a gap."""
        values = np.where(known.repeat(self.size)[:, None], values, start)
        if len(free := np.flatnonzero(~known.repeat(self.size))):
            near = np.bincount(self._mesh.faces[_touching(self._mesh, ~known)].ravel(), minlength=len(known)) > 0
            part = (matrix := self._rows(near))[:, free]
            values[free] += _solution((part.T @ part).tocsr(), -(part.T @ (matrix @ values)))
        return values

    def smoothed(self, filled: Array, known: Array, width: float) -> Array:
        """Waves that are 2π times so many spacings long lose half of their height."""
        matrix, trust = self._matrix * width**2, known.repeat(self.size)[:, None] * 1.0
        back, diagonal = matrix.T.tocsr(), trust + (matrix * matrix).sum(axis=0)[:, None]
        change = _minimum(lambda x: trust * x + back @ (matrix @ x), -(back @ (matrix @ filled)), diagonal, width)
        return filled + change


def _touching(mesh: MeshSurface, vertices: Array) -> Array:
    return vertices[mesh.faces[:, 0]] | vertices[mesh.faces[:, 1]] | vertices[mesh.faces[:, 2]]


def _rho(channel: Channel, matrices: Array) -> Array:
    """(N, size, size), for (N, 2, 2) turns and mirrors."""
    kind, count = channel.along, len(matrices)
    assert kind
    plane, moved = np.broadcast_to(np.eye(3, 2), (count, 3, 2)), np.pad(matrices, ((0, 0), (0, 1), (0, 0)))
    columns = (
        embedded(kind, channel.type, moved, np.broadcast_to(one, (count, kind.size))) for one in np.eye(kind.size)
    )
    return np.stack([coefficients_of(kind, channel.type, plane, column) for column in columns], axis=-1)


def _solution(matrix: Any, right: Array) -> Array:
    return _minimum(matrix.__matmul__, right, matrix.diagonal()[:, None].clip(min=1e-12), 1)


def _minimum(apply: Any, right: Array, diagonal: Array, width: float) -> Array:
    residual, scale = torch.from_numpy(right.T), torch.from_numpy(diagonal.T)
    steps = round(_STEPS * max(width, 1) ** 1.5)
    found = solved(
        lambda x: torch.from_numpy(apply(x.numpy().T).T), residual, 0 * residual, lambda r: r / scale, steps, 1
    )
    return found.numpy().T
