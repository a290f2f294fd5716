"""What may be done to a field at one pixel, short of a linear map."""

from collections.abc import Callable
from itertools import compress

import torch
from torch import Tensor, nn
from torch.nn import functional

from sinr_viewer.errors import InputError
from sinr_viewer.steerable.fields import TRIVIAL, Fields, permutes
from sinr_viewer.steerable.layer import AtEachPoint


def norms(run: Tensor) -> Tensor:
    """Of (B, fields, channels, H, W), with a gradient at 0 too."""
    return run.square().sum(2, keepdim=True).clamp(min=1e-24).sqrt()


class Pointwise(AtEachPoint):
    """A function of each channel alone. It is steerable only where the group does no more than swap channels."""

    def __init__(self, fields: Fields, function: Callable[[Tensor], Tensor] = functional.silu) -> None:
        for kind, _ in fields.runs:
            if not permutes(kind, fields.group):
                name = Fields(fields.group, (kind,))
                raise InputError(f"A pointwise nonlinearity is not steerable for {name}. Use NormReLU or Gated.")
        super().__init__(fields, fields)
        self.function = function

    def map(self, maps: Tensor) -> Tensor:
        return self.function(maps)


class NormReLU(AtEachPoint):
    """Each field keeps its direction, and its length becomes relu(length − b), with a learnt b for each field."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields, fields)
        self.log_thresholds = nn.Parameter(torch.full((len(fields.kinds), 1, 1, 1), -1.0))

    def map(self, maps: Tensor) -> Tensor:
        thresholds = self.log_thresholds.exp().split([count for _, count in self.takes.runs])
        runs = zip(self.takes.split(maps), thresholds, strict=True)
        return torch.cat([(run * (1 - least / norms(run)).relu()).flatten(1, 2) for run, least in runs], dim=1)


class Gated(AtEachPoint):
    """Each field is multiplied by the sigmoid of a scalar: its gate. `takes` is the fields, and then their gates.

    Trivial and regular fields need none: each of their channels is its own gate, which is the SiLU.
    """

    gates: Tensor

    def __init__(self, fields: Fields) -> None:
        gates, count = list[int](), 0
        for kind, size in zip(fields.kinds, fields.sizes, strict=True):
            own = permutes(kind, fields.group)
            gates += range(len(gates), len(gates) + size) if own else [fields.size + count] * size
            count += not own
        super().__init__(Fields(fields.group, fields.kinds + (TRIVIAL,) * count), fields)
        self.keep("gates", gates)

    def map(self, maps: Tensor) -> Tensor:
        if self.takes.size == self.gives.size:
            return functional.silu(maps)
        return maps[:, : self.gives.size] * maps.sigmoid().index_select(1, self.gates)


class BatchNorm(AtEachPoint):
    """All channels of a field share one scale. Only trivial and regular fields are centred, or have a bias."""

    mean: Tensor
    variance: Tensor

    def __init__(self, fields: Fields, *, momentum: float = 0.1) -> None:
        super().__init__(fields, fields)
        self.momentum = momentum
        self._centred = [permutes(kind, fields.group) for kind, _ in fields.runs]
        self._counts = [count for _, count in fields.runs]
        self.register_buffer("mean", torch.zeros(len(fields.kinds)))
        self.register_buffer("variance", torch.ones(len(fields.kinds)))
        self.scale = nn.Parameter(torch.ones(len(fields.kinds)))
        self.bias = nn.Parameter(torch.zeros(sum(compress(self._counts, self._centred))))

    def map(self, maps: Tensor) -> Tensor:
        biases = self.bias.split([count * centred for count, centred in zip(self._counts, self._centred, strict=True)])
        states = (state.split(self._counts) for state in (self.mean, self.variance, self.scale))
        parts = []
        for run, mean, variance, scale, bias in zip(self.takes.split(maps), *states, biases, strict=True):
            if len(bias):
                run = functional.batch_norm(run, mean, variance, scale, bias, self.training, self.momentum)
            else:
                squares = (run * run).sum((0, 2, 3, 4)) / run[:, 0].numel() if self.training else variance
                if self.training:
                    variance.data.lerp_(squares.detach().to(variance.dtype), self.momentum)
                run = run * (scale * (squares + 1e-5).rsqrt())[:, None, None, None]
            parts.append(run.flatten(1, 2))
        return torch.cat(parts, dim=1) if parts[1:] else parts[0]
