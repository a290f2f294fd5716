"""The architectures: each maps (k, N) normalised coordinates to (N, width) features, which `head` reads.

A body is rebuilt from its `settings`, which a `.sinr` file stores, and from its sparse grids' masks.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn


class Body(nn.Module):
    kind: str
    settings: dict[str, Any]
    head: nn.Linear

    def prepare(self) -> None:
        """Unpack what is stored, once the weights are set."""

    def thaw(self) -> None:
        """Let it be trained. A table that was unpacked from codes becomes a weight of its own.

        A head that a law depends on stays as it is.
        """
        if isinstance(table := self._buffers.pop("table", None), Tensor):
            self._non_persistent_buffers_set.discard("table")
            self.table: Tensor = nn.Parameter(table)
        self.requires_grad_()
        self.head.requires_grad_(not (self.settings.get("curl") or self.settings.get("walls") or self.kind == "curl"))

    def masks(self) -> dict[int, Tensor]:
        """The active nodes of each sparse level."""
        return {}


def perceptron(widths: Sequence[int], smooth: bool = False) -> nn.Sequential:
    layers = [(nn.Linear(a, b), nn.SiLU() if smooth else nn.ReLU(inplace=True)) for a, b in pairwise(widths)]
    return nn.Sequential(*(module for layer in layers for module in layer))


class PaperBody(Body):
    """The paper's equations 8 and 9: a plain MLP on the local coordinates and their norm."""

    kind = "paper"

    def __init__(self, *, inputs: int, dim: int, hidden: Sequence[int], outputs: int) -> None:
        super().__init__()
        self.settings = {"inputs": inputs, "dim": dim, "hidden": list(hidden), "outputs": outputs}
        self.mlp = perceptron([inputs + 1, *hidden])
        self.head = nn.Linear(hidden[-1], outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = x.clamp(-1e3, 1e3).to(self.head.weight.dtype).T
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
        phases = self.waves(x.clamp(-1e3, 1e3).to(self.head.weight.dtype).T)
        return phases.sin() if phases.requires_grad else phases.sin_()
