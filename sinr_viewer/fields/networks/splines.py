"""Learnt features as B-splines. From the second order on, their derivatives show no pattern of the grid."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sinr_viewer.fields.networks.grids import blend

# For each order, the weights of a cell's coefficients, as polynomials of the place in the cell.
_BASES = {
    1: np.array([[1, -1], [0, 1]]),
    2: np.array([[1, -2, 1], [1, 2, -2], [0, 0, 1]]) / 2,
    3: np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6,
}


class SplineGrid(nn.Module):
    """`features` coefficients at each node of a grid with `cells` over the unit box, and a little beyond it.

    Each axis has its own order. On a `periodic` one, the last node is the first.
    """

    row_of_node = None

    def __init__(self, cells: Sequence[int], features: int, orders: Sequence[int], periodic: Sequence[bool]) -> None:
        super().__init__()
        self.axes = list(zip(cells, orders, periodic, strict=True))
        self.shape = tuple(count if wraps else count + 2 * order - 1 for count, order, wraps in self.axes)
        self.table = nn.Parameter(torch.zeros(math.prod(self.shape), features))
        for order in set(orders):
            slopes = (_BASES[order] * np.arange(order + 1))[:, 1:]
            for name, basis in (("values", _BASES[order]), ("slopes", slopes)):
                self.register_buffer(f"{name}{order}", torch.from_numpy(basis).float(), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """(k, N) coordinates -> (N, features)."""
        rows, places = self._cells_of(x)
        return self._blended(rows, places, None)

    def slopes(self, x: Tensor, dim: int) -> list[Tensor]:
        """The (N, features) derivatives along each of the first `dim` axes."""
        rows, places = self._cells_of(x)
        return [self._blended(rows, places, axis) * self.axes[axis][0] for axis in range(dim)]

    def made_quadratic(self, dim: int) -> "SplineGrid":
        """Of a linear grid that does not wrap: one with the same features at the nodes, smooth along `dim` axes."""
        cells, values = [count for count, _, _ in self.axes], self.table.detach().view(*self.shape, -1)
        for axis, count in enumerate(cells[:dim]):
            rows = (np.eye(count + 3) + 6 * np.eye(count + 3, k=1) + np.eye(count + 3, k=2)) / 8
            rows[-2:] = np.diff(np.eye(count + 3), 2 + (count > 1), axis=0)[[0, -1]]  # No bend of its own at the ends.
            values = (values.movedim(axis, -1) @ values.new_tensor(np.linalg.inv(rows)[:, :-2].T)).movedim(-1, axis)
        smooth = SplineGrid(
            cells, values.shape[-1], [1 + (axis < dim) for axis in range(len(cells))], [False] * len(cells)
        )
        smooth.table = nn.Parameter(values.reshape(smooth.table.shape))
        return smooth

    def _cells_of(self, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        """(N, taps) rows of the table, and the place in the cell along each axis."""
        rows, places = torch.zeros(1, 1, dtype=torch.int32, device=x.device), []
        for along, (count, order, wraps), size in zip(x, self.axes, self.shape, strict=True):
            scaled = along * count + (order - 1) / 2
            scaled = scaled % count if wraps else scaled.clamp(0, count + order - 1)
            cell = scaled.detach().floor().clamp(max=count - 1 if wraps else count + order - 2)
            nodes = cell.int() + torch.arange(order + 1, dtype=torch.int32, device=x.device)[:, None]
            rows = (rows[:, None] * size + (nodes % count if wraps else nodes)).flatten(0, 1)
            places.append((scaled - cell).float())
        return rows.T, places

    def _blended(self, rows: Tensor, places: list[Tensor], slope_axis: int | None) -> Tensor:
        weights = None
        for axis, (place, (_, order, _)) in enumerate(zip(places, self.axes, strict=True)):
            basis = getattr(self, f"{'slopes' if axis == slope_axis else 'values'}{order}")
            powers = [torch.ones_like(place)]
            while len(powers) < basis.shape[1]:
                powers.append(powers[-1] * place)
            own = basis @ torch.stack(powers)
            weights = own if weights is None else (weights[:, None] * own).flatten(0, 1)
        assert weights is not None
        return blend(self.table, rows, weights.T)
