"""The bodies that users train in their own loops."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.fields.networks.splines import SplineGrid

BODIES = ("sines", "mlp", "grid")
_FEATURES = 8


class OpenBody(Body):
    """An MLP on so many `inputs` and `conditions`. With a `frequency` it has sines, and else SiLUs.

    With `cells`, it also reads a grid of features, which spans from −1 to 1 along the first `dim` inputs.
    """

    kind = "open"

    def __init__(
        self, *, dim: int, inputs: int, conditions: int, hidden: list[int], outputs: int, frequency: float, cells: int
    ) -> None:
        super().__init__()
        self.settings = {"dim": dim, "inputs": inputs, "conditions": conditions, "hidden": hidden, "outputs": outputs}
        self.settings |= {"frequency": frequency, "cells": cells}
        self.grid = SplineGrid([cells] * dim, _FEATURES, [2] * dim, [False] * dim) if cells else None
        widths = [inputs + conditions + _FEATURES * bool(cells), *hidden]
        self.layers = nn.ModuleList(layers := [nn.Linear(a, b) for a, b in pairwise(widths)])
        self.head = nn.Linear(hidden[-1], outputs)
        for layer in layers:  # So that each keeps the spread of what it gets.
            nn.init.uniform_(layer.weight, -(bound := ((3 if frequency else 6) / layer.in_features) ** 0.5), bound)
        if frequency:
            nn.init.uniform_(layers[0].weight[:, :inputs], -frequency, frequency)
            nn.init.uniform_(layers[0].bias, -torch.pi, torch.pi)

    def forward(self, x: Tensor) -> Tensor:
        features = x.to(self.head.weight.dtype).T
        if self.grid is not None:
            features = torch.cat([features, self.grid(x[: self.settings["dim"]] / 2 + 0.5)], dim=1)
        for layer in self.layers:
            features = layer(features).sin() if self.settings["frequency"] else functional.silu(layer(features))
        return features
