"""The architectures: each maps (k, N) normalised coordinates to (N, width) features, which `head` reads.

A body is rebuilt from its `settings`, which a `.sinr` file stores, and from its sparse grids' masks.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from sinr_viewer.model.grids import FeatureGrid, Warp


class Body(nn.Module):
    kind: str
    settings: dict[str, Any]
    head: nn.Linear

    def masks(self) -> dict[int, Tensor]:
        """The active nodes of each sparse level."""
        return {}


def _perceptron(widths: Sequence[int]) -> nn.Sequential:
    layers = [(nn.Linear(a, b), nn.ReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*(module for layer in layers for module in layer))


class PaperBody(Body):
    """The paper's equations 8 and 9: a plain MLP on the local coordinates and their norm."""

    kind = "paper"

    def __init__(self, *, inputs: int, dim: int, hidden: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.settings = {"inputs": inputs, "dim": dim, "hidden": list(hidden), "outputs": outputs}
        self.mlp = _perceptron([inputs + 1, *hidden])
        self.head = nn.Linear(hidden[-1], outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = x.clamp(-1e3, 1e3).float().T
        return self.mlp(torch.cat([x, x[:, : self.settings["dim"]].norm(dim=1, keepdim=True)], dim=1))


class SineBody(Body):
    """One layer of sines. It is smooth, and its head can be solved for exactly."""

    kind = "sines"

    def __init__(self, *, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.settings = {"inputs": inputs, "width": width, "outputs": outputs}
        self.waves = nn.Linear(inputs, width)
        self.head = nn.Linear(width, outputs)

    def forward(self, x: Tensor) -> Tensor:
        phases = self.waves(x.clamp(-1e3, 1e3).float().T)
        return phases.sin() if phases.requires_grad else phases.sin_()


class GridBody(Body):
    """Feature grids of several sizes over the unit box, read by a small MLP.

    An axis that has `knots` is stretched first, so that the grids' cells crowd where the knots do.
    """

    kind = "grids"

    def __init__(
        self,
        *,
        levels: Sequence[Sequence[int]],
        features: int,
        hidden: Sequence[int],
        outputs: int,
        order: int = 1,
        knots: Sequence[Sequence[float]] = (),
        masks: Mapping[int, Tensor] | None = None,
    ) -> None:
        super().__init__()
        if order != 1:
            raise ValueError(f"interpolation of order {order} is unknown")
        self.settings = {
            "levels": [[int(count) for count in cells] for cells in levels],
            "features": features,
            "hidden": list(hidden),
            "outputs": outputs,
            "order": order,
            "knots": [list(along) for along in knots],
        }
        self.warps = nn.ModuleList(Warp(along) if along else nn.Identity() for along in knots) if any(knots) else None
        self.grids = [
            FeatureGrid(cells, features, (masks or {}).get(index))
            for index, cells in enumerate(self.settings["levels"])
        ]
        self.levels = nn.ModuleList(self.grids)
        self.mlp = _perceptron([features * len(levels), *hidden])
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
        x = x.clamp(0, 1 - 2 * torch.finfo(x.dtype).eps)
        return self.mlp(torch.cat([grid(x) for grid in self.grids], dim=1))


BODIES: dict[str, type[Body]] = {body.kind: body for body in (PaperBody, SineBody, GridBody)}
