"""The trained part of a solved network."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTH = 24
_MOST = 8  # Steps of rounding. So it can do little harm where it was not trained.


class Decoder(nn.Module):
    """A small, smooth MLP, which reads what lies around a point and corrects the features there."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.last = nn.Linear(_WIDTH, outputs)

    def forward(self, context: Tensor) -> Tensor:
        hidden = functional.silu(self.first(context), inplace=not torch.is_grad_enabled())
        return self.last(functional.silu(self.second(hidden), inplace=not torch.is_grad_enabled())).clamp(-_MOST, _MOST)
