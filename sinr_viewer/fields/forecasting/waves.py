"""Flows on a periodic grid, as Fourier coefficients. Lengths are in cells, and maps are (…, rows, columns)."""

from collections.abc import Sequence

import torch
from torch import Tensor


class Waves:
    """`k` is (2, rows, columns // 2 + 1): x, then y. A wave of two cells has no mirror image, and is not `kept`."""

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape = rows, columns = tuple(shape)
        down, across = torch.fft.fftfreq(rows, device="cpu"), torch.fft.rfftfreq(columns, device="cpu")
        self.k = 2 * torch.pi * torch.stack(torch.meshgrid(across, down, indexing="xy"))
        self.squares = self.k.square().sum(0)
        self.kept = (self.k.abs().amax(0) < 3.1415) & (self.squares > 0)
        self.inverse_squares = self.kept / self.squares.clamp(min=1e-12)
        self.turned = 1j * torch.stack([self.k[1], -self.k[0]]) * self.kept  # The curl of a stream function.
        self.to_velocity = self.turned * self.inverse_squares
        self.counts = 2.0 - 1.0 * (self.k[0] == 0)  # The other half of the plane is not stored.

    def of(self, maps: Tensor) -> Tensor:
        spectrum: Tensor = torch.fft.rfft2(maps, norm="forward")
        return spectrum

    def maps(self, spectrum: Tensor) -> Tensor:
        maps: Tensor = torch.fft.irfft2(spectrum, self.shape, norm="forward")
        return maps

    def vorticity(self, velocity: Tensor) -> Tensor:
        """The (…, 1, ·, ·) spectrum, of (…, 2, rows, columns) maps."""
        return (self.of(velocity) * self.turned.conj()).sum(-3, keepdim=True)

    def velocity(self, vorticity: Tensor) -> Tensor:
        """Maps with no mean and no divergence."""
        return self.maps(vorticity * self.to_velocity)

    def energy(self, vorticity: Tensor) -> Tensor:
        """(…, 1, 1, 1): the mean square of that velocity."""
        power = vorticity.real.square() + vorticity.imag.square()
        return (power * (self.counts * self.inverse_squares)).sum((-2, -1), keepdim=True)

    def taken(self, spectrum: Tensor) -> Tensor:
        """Those waves of another grid's spectrum that this one has too."""
        rows, columns = (min(spectrum.shape[-2], self.shape[0]) - 1) // 2, min(spectrum.shape[-1], self.k.shape[-1])
        own, both = spectrum.new_zeros(*spectrum.shape[:-2], *self.squares.shape), torch.arange(-rows, rows + 1)
        own[..., both, :columns] = spectrum[..., both, :columns]
        return own * self.kept
