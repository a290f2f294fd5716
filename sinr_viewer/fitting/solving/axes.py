"""The axes of a table of coefficients, and what can be done along one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import splu
from torch import Tensor

from sinr_viewer.fields.networks.splines import Splines
from sinr_viewer.geometry import Array


@dataclass(frozen=True)
class Axis:
    """So many `cells` from 0 to 1. Of the first `order`, its coefficients are the values at its nodes."""

    cells: int
    order: int = 1
    wraps: bool = False

    @property
    def size(self) -> int:
        return self.cells if self.wraps else self.cells + 2 * self.order - 1

    def scaled(self, factor: float) -> "Axis":
        return replace(self, cells=max(int(np.ceil(self.cells * factor - 1e-9)), min(self.cells, 3)))

    def places(self, each: int = 1) -> Array:
        """Its nodes, and with more than one in `each` cell, places between them."""
        return np.arange(each * self.cells + (not self.wraps)) / (each * self.cells)

    def basis(self, places: Array) -> sparse.csr_array:
        """From its coefficients to the values at these places."""
        rows, weights = splines_of([self]).taps(torch.from_numpy(places)[None])
        starts = np.arange(0, rows.numel() + 1, rows.shape[1])
        entries = weights.double().flatten().numpy(), rows.flatten().numpy(), starts
        return sparse.csr_array(entries, (len(places), self.size))

    def differences(self, order: int) -> sparse.csr_array:
        matrix = sparse.eye_array(self.size, format="csr")
        for _ in range(min(order, self.size)):
            matrix = matrix[np.roll(np.arange(self.size), -1)] - matrix if self.wraps else matrix[1:] - matrix[:-1]
        return matrix


def splines_of(axes: Sequence[Axis]) -> Splines:
    return Splines([a.cells for a in axes], [a.order for a in axes], [a.wraps for a in axes])


def along(table: Tensor, matrices: Sequence[Tensor | None]) -> Tensor:
    """Each matrix applied to one of the last axes."""
    for axis, matrix in zip(range(-len(matrices), 0), matrices, strict=True):
        if matrix is not None and axis == -1:
            table = table @ matrix.to(table.device).T
        elif matrix is not None:
            flat = matrix.to(table.device) @ table.reshape(*table.shape[: axis + 1], -1)
            table = flat.view(*flat.shape[:-1], *table.shape[axis + 1 :])
    return table


def resampled(table: Tensor, old: Sequence[Axis], new: Sequence[Axis]) -> Tensor:
    """The coefficients on the new axes that come closest. Values at nodes are met at those nodes."""
    return along(table, [None if a == b else _resampling(a, b) for a, b in zip(old, new, strict=True)])


@lru_cache(32)
def _resampling(old: Axis, new: Axis) -> Tensor:
    if new.order == 1 and new.cells >= old.cells:
        return _dense(old.basis(new.places()).toarray())
    places = (
        old.places() if old.order == 1 and old.cells >= new.cells else max(old, new, key=lambda a: a.size).places(2)
    )
    basis, bends = new.basis(places), new.differences(min(3, len(places)))
    # The small penalty decides the coefficients beyond the ends.
    gram = basis.T @ basis + 1e-8 * bends.T @ bends
    return _dense(splu(gram.tocsc()).solve((basis.T @ old.basis(places)).toarray()))


@lru_cache(32)
def spectrum(axis: Axis, order: int) -> tuple[Tensor, Tensor]:
    """The eigenvalues of the penalty on differences of this order, and its eigenvectors, as columns."""
    steps = axis.differences(order)
    values, vectors = torch.linalg.eigh(torch.from_numpy((steps.T @ steps).toarray()))
    return values.clamp(min=0).float(), _dense(vectors.numpy())


def _dense(matrix: Array) -> Tensor:
    """Without the tiny entries that would slow a product down."""
    return torch.from_numpy(np.where(np.abs(matrix) < 1e-10, 0, matrix).astype(np.float32, order="C"))
