"""The optimiser."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    """Torch's fused Adam, with one rate for feature grids and one for the other weights.

    `torch.optim.Adam` itself loads the compiler when it is first made, which takes longer than a short fit.
    """

    def __init__(self, body: nn.Module, *, grids: float, layers: float) -> None:
        self._body, self._groups = body, []
        for rate, is_grid in ((grids, True), (layers, False)):
            weights: list[Tensor] = [
                p for name, p in body.named_parameters() if p.requires_grad and name.endswith("table") == is_grid
            ]
            means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
            self._groups.append((rate, weights, means, squares, [weight.new_zeros(()) for weight in weights]))

    def step(self, loss: Tensor, pace: float) -> None:
        """One step down the loss, at `pace` times the rates."""
        self._body.zero_grad()
        loss.backward()
        for rate, *lists in self._groups:
            # A weight that the loss does not reach keeps its place and its running means.
            reached = [k for k, weight in enumerate(lists[0]) if weight.grad is not None]
            weights, means, squares, steps = ([each[k] for k in reached] for each in lists)
            gradients: list[Any] = [weight.grad for weight in weights]
            with torch.no_grad():
                adam(
                    weights,
                    gradients,
                    means,
                    squares,
                    [],
                    steps,
                    fused=True,
                    lr=rate * pace,
                    beta1=0.9,
                    beta2=0.99,
                    eps=1e-12,
                    weight_decay=0.0,
                    amsgrad=False,
                    maximize=False,
                )
