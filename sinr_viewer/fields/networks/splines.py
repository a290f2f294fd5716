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


class Splines(nn.Module):
    """B-splines on a grid with `cells` over the unit box, and a little beyond it.

    Each axis has its own order. On a `periodic` one, the last node is the first.
    """

    def __init__(self, cells: Sequence[int], orders: Sequence[int], periodic: Sequence[bool]) -> None:
        super().__init__()
        self.axes = list(zip(cells, orders, periodic, strict=True))
        self.shape = tuple(count if wraps else count + 2 * order - 1 for count, order, wraps in self.axes)
        for order in set(orders):
            slopes = (_BASES[order] * np.arange(order + 1))[:, 1:]
            for name, basis in (("values", _BASES[order]), ("slopes", slopes)):
                self.register_buffer(f"{name}{order}", torch.from_numpy(basis).float(), persistent=False)

    def taps(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """For (k, N) coordinates: (N, taps) rows of a table, and their weights."""
        rows, places = self._cells_of(x)
        return rows, self._weights(places, None)

    def slope_taps(self, x: Tensor, dim: int) -> tuple[Tensor, list[Tensor]]:
        """The same for the derivative along each of the first `dim` axes."""
        rows, places = self._cells_of(x)
        return rows, [self._weights(places, axis) * self.axes[axis][0] for axis in range(dim)]

    def _cells_of(self, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        """(N, taps) rows of the table, and the place in the cell along each axis."""
        rows, places = torch.zeros(1, 1, dtype=torch.int32, device=x.device), []
        for along, (count, order, wraps), size in zip(x, self.axes, self.shape, strict=True):
            scaled = along * count + (order - 1) / 2
            scaled = scaled % count if wraps else scaled.clamp(0, count + order - 1)
            cell = scaled.detach().floor().clamp(max=count - 1 if wraps else count + order - 2)
            nodes = cell.int() + torch.arange(order + 1, dtype=torch.int32, device=x.device)[:, None]
            rows = (rows[:, None] * size + (nodes % count if wraps else nodes)).flatten(0, 1)
            places.append((scaled - cell).to(self.get_buffer(f"values{order}").dtype))
        return rows.T, places

    def _weights(self, places: list[Tensor], slope_axis: int | None) -> Tensor:
        weights = None
        for axis, (place, (_, order, _)) in enumerate(zip(places, self.axes, strict=True)):
            basis = getattr(self, f"{'slopes' if axis == slope_axis else 'values'}{order}")
            powers = [torch.ones_like(place)]
            while len(powers) < basis.shape[1]:
                powers.append(powers[-1] * place)
            own = basis @ torch.stack(powers)
            weights = own if weights is None else (weights[:, None] * own).flatten(0, 1)
        assert weights is not None
        return weights.T


class SplineGrid(Splines):
    """With `features` coefficients at each node."""

    row_of_node = None

    def __init__(self, cells: Sequence[int], features: int, orders: Sequence[int], periodic: Sequence[bool]) -> None:
        super().__init__(cells, orders, periodic)
        self.table = nn.Parameter(torch.zeros(math.prod(self.shape), features))

    def forward(self, x: Tensor) -> Tensor:
        """(k, N) coordinates -> (N, features)."""
        return blend(self.table, *self.taps(x))

    def slopes(self, x: Tensor, dim: int) -> list[Tensor]:
        """The (N, features) derivatives along each of the first `dim` axes."""
        rows, weights = self.slope_taps(x, dim)
        return [blend(self.table, rows, each) for each in weights]
