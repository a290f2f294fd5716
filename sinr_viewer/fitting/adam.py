"""The optimiser."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    """Torch's fused Adam. `torch.optim.Adam` loads the compiler at first, which takes longer than a fit."""

    def __init__(self, body: nn.Module, *, rate: float, longest: float | None = None) -> None:
        """A gradient is cut to any `longest` length, and then one that is not finite is skipped."""
        self._body, self._rate, self._longest = body, rate, longest
        weights: list[Tensor] = [weight for weight in body.parameters() if weight.requires_grad]
        means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
        self._lists = weights, means, squares, [weight.new_zeros(()) for weight in weights]

    def step(self, loss: Tensor, pace: float) -> None:
        """One step down the loss, at `pace` times the rate."""
        self._body.zero_grad()
        loss.backward()
        if self._longest and not nn.utils.clip_grad_norm_(self._lists[0], self._longest).isfinite():
            return
        # A weight that the loss does not reach keeps its place and its running means.
        reached = [k for k, weight in enumerate(self._lists[0]) if weight.grad is not None]
        weights, means, squares, steps = ([each[k] for k in reached] for each in self._lists)
        gradients: list[Any] = [weight.grad for weight in weights]
        options: dict[str, Any] = {"beta1": 0.9, "beta2": 0.99, "eps": 1e-12, "weight_decay": 0.0}
        options |= {"amsgrad": False, "maximize": False, "fused": True}
        with torch.no_grad():
            adam(weights, gradients, means, squares, [], steps, lr=self._rate * pace, **options)
