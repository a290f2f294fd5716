"""The convolution on a surface. It is the planar kernel, laid into each vertex's frame by the log map."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.domains.curved.neighbours import Framed, Neighbours
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array
from sinr_viewer.steerable.basis import KernelBasis, fine_points
from sinr_viewer.steerable.convolution import OnBasis
from sinr_viewer.steerable.fields import Fields, Kind
from sinr_viewer.steerable.gathering import Gathering, by_vertex, kept_for, neighbours_on, transport_taps

SIZES = (1, 3, 5, 7)
_RIDGE = 1e-3
_CHUNK = 1 << 13  # Vertices.


class GaugeConv(OnBasis):
    """Call it on (B, C, V) features, in a Manifold's frames, and on that Manifold.

    Its `size` counts mean edges, as a planar kernel's counts pixels: 3 reaches a vertex's neighbours, and 5 theirs.
    Changing the frames by elements of the group changes its output's coefficients, and not what they stand for.
    """

    def __init__(
        self,
        takes: Fields,
        gives: Fields,
        size: int = 3,
        *,
        band: int | None = None,
        bias: bool = True,
        generator: torch.Generator | None = None,
    ) -> None:
        if size not in SIZES:
            raise InputError(f"A kernel on a surface has one of the sizes {', '.join(map(str, SIZES))}, not {size}.")
        super().__init__(takes, gives, size, band, _on_waves, bias=bias, generator=generator)
        self.band = band

    def map(self, maps: Tensor) -> Tensor:
        raise InputError(f"GaugeConv takes (B, {self.takes.size}, V) features and their Manifold, not planar maps.")

    def on_surface(self, features: Tensor, surface: Framed | None) -> Tensor:
        surface, (kernel, bias) = self.checked(features, surface), self.expanded()
        batch, count, total = len(features), features.shape[2], None
        blocks = kernel.split([kind.size * fields for kind, fields in self.takes.runs], dim=1)
        for run, block, (kind, fields) in zip(self.takes.split(features), blocks, self.takes.runs, strict=True):
            sums = self._gathering(surface, kind, self.bias)(by_vertex(run)).view(count, -1, batch, fields)
            weights = block.unflatten(1, (fields, -1)).permute(3, 2, 1, 0).flatten(0, 2)
            total = torch.addmm(
                bias if total is None else total, sums.transpose(1, 2).reshape(count * batch, -1), weights
            )
        assert total is not None
        return total.view(count, batch, -1).permute(1, 2, 0)

    def _gathering(self, surface: Framed, kind: Kind, like: Tensor) -> Gathering:
        def make() -> Gathering:
            near, basis = neighbours_on(surface, self.size // 2), _plain(self.size, self.band)
            weights = kept_for(surface, basis, lambda: wave_weights(near, basis))
            taps = transport_taps(kind, self.takes.group, near.transports)
            return Gathering(near.centres, near.others, weights, taps, len(surface.vertices), like)

        return kept_for(surface, (self.size, self.band, kind, self.takes.group, like.device, like.dtype), make)


def _plain(size: int, band: int | None) -> KernelBasis:
    """Its elements are the waves themselves."""
    return KernelBasis(Fields.of("C_1", "trivial"), Fields.of("C_1", "trivial"), size, band)


@lru_cache(maxsize=64)
def _on_waves(takes: Fields, gives: Fields, size: int, band: int | None) -> Array:
    return (KernelBasis(takes, gives, size, band).on_waves() * np.sqrt(gives.size)).astype(np.float32)


def spacing_of(near: Neighbours, rings: int) -> Array:
    """(V,): the mean edge, or where the mesh is much finer or coarser than usual, one that is nearer to its own."""
    lengths = np.sqrt(np.vecdot(near.logs, near.logs))
    # On a regular mesh, the mean distance within so many rings is 0.42 + 0.58 × rings edges.
    own = near.sums(lengths) / near.sums(1.0 * (lengths > 0)).clip(min=1) / (0.42 + 0.58 * rings)
    return np.clip(own.mean(), own / 1.5, own * 1.5).clip(min=1e-300)


def wave_weights(near: Neighbours, basis: KernelBasis) -> Array:
    """(E, J): the neighbours' weights in the integral of the features against each wave.

    The features are taken to be the polynomial that fits them best. A plain sum would show the mesh's own pattern, and
    would not follow turns better on a finer mesh.
    """
    if basis.size == 1:
        return np.ones((len(near.centres), 1))
    bell, fine = basis.waves(np.zeros(2))[0], basis.waves(fine_points(basis.size))
    moments = (fine / (fine[0] / bell).clip(min=1e-30)) @ fine.T / 9
    places, weights = near.logs / spacing_of(near, basis.size // 2)[near.centres, None], []
    firsts = np.searchsorted(near.centres, np.arange(0, near.centres[-1] + 1 + _CHUNK, _CHUNK))
    for part in map(slice, firsts, firsts[1:]):
        waves, own = basis.waves(places[part]).T, near.centres[part] - near.centres[part][0]
        starts, is_centre = np.flatnonzero(np.diff(own, prepend=-1)), near.centres[part] == near.others[part]
        gram = np.add.reduceat(waves[:, :, None] * (waves / (waves[:, :1] / bell).clip(min=1e-30))[:, None], starts)
        solution = moments @ np.linalg.inv(gram + _RIDGE * np.eye(len(moments)))
        found = np.einsum("eij,ej->ei", solution[own], waves)
        found[is_centre] += fine.sum(axis=1) / 9 - np.add.reduceat(found, starts)  # A constant is met exactly.
        weights.append(found)
    return np.concatenate(weights)
