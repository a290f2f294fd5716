"""The steerable convolution: learnt weights on a fixed basis, and then an ordinary conv2d."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array
from sinr_viewer.steerable.basis import KernelBasis, invariants
from sinr_viewer.steerable.fields import Fields, Kind
from sinr_viewer.steerable.layer import Layer
from sinr_viewer.steerable.padding import MOEBIUS, ZEROS, mirror_for, padded


@lru_cache(maxsize=64)
def _sampled(takes: Fields, gives: Fields, size: int, band: int | None) -> Array:
    return (KernelBasis(takes, gives, size, band).on_grid() * np.sqrt(gives.size)).astype(np.float32)


class OnBasis(Layer):
    """Weights on the bases that `sampled` gives, and a bias in the invariant values, so that a vector has none.

    In `eval()` mode, where no gradient of the weights is wanted, the kernel is put together once.
    """

    invariants: Tensor

    def __init__(
        self,
        takes: Fields,
        gives: Fields,
        size: int,
        band: int | None,
        sampled: Callable[[Fields, Fields, int, int | None], Array],
        *,
        bias: bool,
        generator: torch.Generator | None,
    ) -> None:
        super().__init__(takes, gives)
        self.size, self.weights = size, nn.ParameterList()
        for kind, count in gives.runs:
            bases = [sampled(_one(takes, other), _one(gives, kind), size, band) for other, _ in takes.runs]
            fan_in = sum(len(basis) * inputs for basis, (_, inputs) in zip(bases, takes.runs, strict=True))
            for basis, (_, inputs) in zip(bases, takes.runs, strict=True):
                self.keep(f"basis{len(self.weights)}", basis)
                self.weights.append(torch.randn(count, inputs, len(basis), generator=generator) / max(fan_in, 1) ** 0.5)
        if not any(weight.numel() for weight in self.weights):
            raise InputError(f"No kernel of size {size} within this band takes {takes.names} to {gives}.")
        self.keep("invariants", invariants(gives)[: None if bias else 0])
        self.bias = nn.Parameter(torch.zeros(len(self.invariants)))
        self._kept: tuple[object, Tensor, Tensor] | None = None

    def kernel(self) -> Tensor:
        """(out, in, …): in the plane, as conv2d takes it."""
        blocks = [
            torch.tensordot(weight, self.get_buffer(f"basis{index}"), 1).transpose(1, 2).flatten(2, 3).flatten(0, 1)
            for index, weight in enumerate(self.weights)
        ]
        across = len(self.takes.runs)
        return torch.cat([torch.cat(blocks[start : start + across], 1) for start in range(0, len(blocks), across)])

    def expanded(self) -> tuple[Tensor, Tensor]:
        """The kernel and the bias."""
        # `parameters()` alone would add a tenth to a small layer's time.
        weights: list[Any] = [*self._parameters.values(), *self.weights._parameters.values()]
        if self.training or (torch.is_grad_enabled() and any(weight.requires_grad for weight in weights)):
            self._kept = None
            return self.kernel(), self.bias @ self.invariants
        state = [(weight.data_ptr(), weight.is_inference() or weight._version) for weight in weights]
        if (kept := self._kept) is None or kept[0] != state:
            with torch.inference_mode(self.bias.is_inference()), torch.no_grad():
                kept = self._kept = state, self.kernel(), self.bias @ self.invariants
        return kept[1], kept[2]

    def train(self, mode: bool = True) -> Self:
        self._kept = None
        return super().train(mode)


class Conv(OnBasis):
    """By default it pads to keep the size: with zeros, or in the `padding_mode` "circular" or "moebius"."""

    mirror: Tensor

    def __init__(
        self,
        takes: Fields,
        gives: Fields,
        size: int = 5,
        *,
        band: int | None = None,
        stride: int = 1,
        padding: int | None = None,
        padding_mode: str = ZEROS,
        bias: bool = True,
        generator: torch.Generator | None = None,
    ) -> None:
        if not (isinstance(stride, int) and stride > 0):
            raise InputError(f"A stride is a positive whole number, not {stride!r}.")
        super().__init__(takes, gives, size, band, _sampled, bias=bias, generator=generator)
        self.stride, self.padding, self.padding_mode = stride, size // 2 if padding is None else padding, padding_mode
        self.keep("mirror", mirror_for(takes, padding_mode))

    def as_conv2d(self) -> nn.Conv2d:
        """The layer as it is now, for use without this package."""
        if self.padding_mode == MOEBIUS:
            raise InputError("Torch's own convolution cannot pad across a Möbius strip's cut.")
        mode: Any = self.padding_mode
        sizes = self.takes.size, self.gives.size, self.size, self.stride, self.padding
        plain = nn.Conv2d(*sizes, padding_mode=mode, device="meta")
        plain.weight, plain.bias = (nn.Parameter(part.detach().clone()) for part in self.expanded())
        return plain

    def map(self, maps: Tensor) -> Tensor:
        maps, zeros = padded(maps, self.padding, self.padding, self.padding_mode, self.mirror)
        return functional.conv2d(maps, *self.expanded(), self.stride, zeros)


def _one(fields: Fields, kind: Kind) -> Fields:
    return Fields(fields.group, (kind,))
