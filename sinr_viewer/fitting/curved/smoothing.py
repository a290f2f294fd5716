"""What decides values on a mesh where its data does not: a penalty on their connection Laplacian."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import bsr_array, diags_array

from sinr_viewer.domains.curved.mesh import MeshSurface
from sinr_viewer.domains.curved.potentials import on_the_rim, stiffness
from sinr_viewer.domains.curved.tangents import coefficients_of, embedded, facing, transported
from sinr_viewer.fields import Channel
from sinr_viewer.fitting.solving.gradients import solved
from sinr_viewer.geometry import Array

_RIM = 0.03  # The weight of a rim vertex's Laplacian, which is not 0 even for a plane.
_STEPS = 30


class MeshPenalty:
    """Of one channel's (V × size, sets) coefficients. Neighbours are transported before they are compared."""

    def __init__(self, mesh: MeshSurface, plain: Any, channel: Channel) -> None:
        self.size, matrix = (channel.along or channel.type).size, plain
        starts, frames = np.arange(len(mesh.nodes)).repeat(np.diff(matrix.indptr)), mesh.patches.frames
        blocks = np.broadcast_to(np.eye(self.size), (matrix.nnz, self.size, self.size))
        if channel.along and channel.type.rank:
            here, there = mesh.normals[starts], mesh.normals[matrix.indices]
            brought = transported(frames[matrix.indices].mT, 1, facing(there, here)[:, None], here[:, None]).mT
            blocks = _rho(channel, frames[starts].mT @ brought)
        self._matrix = bsr_array((blocks * matrix.data[:, None, None], matrix.indices, matrix.indptr)).tocsr()

    @staticmethod
    def plain(mesh: MeshSurface) -> Any:
        """The scalar one, with rows of about equal size."""
        matrix = stiffness(mesh)
        sizes = np.sqrt((matrix * matrix).sum(axis=1)).clip(min=1e-300) / 20**0.5
        return (diags_array(np.where(on_the_rim(mesh.faces, len(sizes)), _RIM, 1) / sizes) @ matrix).tocsr()

    def filled(self, values: Array, known: Array, start: Array) -> Array:
        """The smoothest that has the `known` values. It is sought from a `start`, as far as a few cells into a gap."""
        values = np.where(known.repeat(self.size)[:, None], values, start)
        if len(free := np.flatnonzero(~known.repeat(self.size))):
            part = self._matrix[:, free]
            values[free] += _solution((part.T @ part).tocsr(), -(part.T @ (self._matrix @ values)))
        return values

    def smoothed(self, filled: Array, known: Array, width: float) -> Array:
        """Waves that are 2π times so many spacings long lose half of their height."""
        matrix, trust = self._matrix * width**2, known.repeat(self.size)[:, None] * 1.0
        back, diagonal = matrix.T.tocsr(), trust + (matrix * matrix).sum(axis=0)[:, None]
        change = _minimum(lambda x: trust * x + back @ (matrix @ x), -(back @ (matrix @ filled)), diagonal, width)
        return filled + change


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
