"""The bodies in files of the versions 1 and 2. No fit makes them any more."""

import math
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from sinr_viewer.fields.networks.bodies import Body, perceptron
from sinr_viewer.fields.networks.grids import FeatureGrid, Warp
from sinr_viewer.fields.networks.splines import SplineGrid


class GridBody(Body):
    """Feature grids of several sizes over the unit box, read by a small MLP.

    An axis that has `knots` is stretched first, so that the grids' cells crowd where the knots do. The
    `order` of interpolation is one for all axes, or one for each. Above 1, the MLP is smooth too.
    """

    kind = "grids"

    def __init__(
        self,
        *,
        levels: Sequence[Sequence[int]],
        features: int,
        hidden: Sequence[int],
        outputs: int,
        order: int | Sequence[int] = 1,
        periodic: Sequence[bool] = (),
        knots: Sequence[Sequence[float]] = (),
        masks: Mapping[int, Tensor] | None = None,
    ) -> None:
        super().__init__()
        orders = [order] * len(levels[0]) if isinstance(order, int) else list(order)
        smooth, self.splined = max(orders) > 1, max(orders) > 1 or any(periodic)
        self.settings = {
            "levels": [[int(count) for count in cells] for cells in levels],
            "features": features,
            "hidden": list(hidden),
            "outputs": outputs,
            "order": orders,
            "periodic": list(periodic),
            "knots": [list(along) for along in knots],
        }
        self.warps = (
            nn.ModuleList(Warp(along, smooth) if along else nn.Identity() for along in knots) if any(knots) else None
        )
        self.grids = [
            SplineGrid(cells, features, orders, periodic or [False] * len(orders))
            if self.splined
            else FeatureGrid(cells, features, (masks or {}).get(index))
            for index, cells in enumerate(self.settings["levels"])
        ]
        self.levels = nn.ModuleList(self.grids)
        self.mlp = perceptron([features * len(levels), *hidden], smooth)
        self.head = nn.Linear(hidden[-1], outputs)

    def masks(self) -> dict[int, Tensor]:
        return {
            index: (grid.row_of_node > 0).view(grid.shape)
            for index, grid in enumerate(self.grids)
            if grid.row_of_node is not None
        }

    def forward(self, x: Tensor) -> Tensor:
        if self.warps is not None:
            x = torch.stack([warp(along) for warp, along in zip(self.warps, x, strict=True)])
        x = x if self.splined else x.clamp(0, 1 - 2 * torch.finfo(x.dtype).eps)
        return self.mlp(torch.cat([grid(x) for grid in self.grids], dim=1))


class CurlBody(Body):
    """The curl of a potential of cubic splines, plus a constant: its divergence is 0 whatever the weights.

    The curl is taken in the unit box, and the head, which is not trained, must be the box's own matrix.
    """

    kind = "curl"

    def __init__(self, *, levels: Sequence[Sequence[int]], dim: int, periodic: Sequence[bool]) -> None:
        super().__init__()
        self.settings = {
            "levels": [[int(n) for n in cells] for cells in levels],
            "dim": dim,
            "periodic": list(periodic),
        }
        orders = [3 if axis < dim else 1 for axis in range(len(periodic))]
        self.grids = [SplineGrid(cells, 2 * dim - 3, orders, periodic) for cells in self.settings["levels"]]
        self.levels = nn.ModuleList(self.grids)
        self.head = nn.Linear(dim, dim)

    def forward(self, x: Tensor) -> Tensor:
        dim, total = self.settings["dim"], x.new_zeros((), dtype=torch.float32)
        for grid, cells in zip(self.grids, self.settings["levels"], strict=True):
            d = grid.slopes(x, dim)
            if dim == 2:
                curl = torch.cat([d[1], -d[0]], dim=1)
            else:
                # Each component is counted in its own cells, so that a step of one moves the flow alike on all axes.
                share = [count / math.prod(cells[:3]) ** (1 / 3) for count in cells[:3]]
                turns = ((1, 2), (2, 0), (0, 1))
                curl = torch.stack([d[j][:, k] * share[k] - d[k][:, j] * share[j] for j, k in turns], dim=1)
            # A coarse level carries more of the flow than a fine one, so its weights count for more.
            total = total + curl * (24 / math.prod(cells[:dim]) ** (2 / dim))
        return total
