"""The CDF 9/7 wavelet transform, by lifting, of tables of any size. It is nearly orthonormal.

A smooth table has few coefficients that are not small, so rounding them costs few bytes. Files depend on every
number here, and on the order of the bands.
"""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

_LIFTS = (-1.586134342, -0.05298011854, 0.8829110762, 0.4435068522)
_GAIN = 1.149604398
_SHORTEST = 5  # An axis that is shorter is left as it is.


def analysed(table: Tensor) -> Tensor:
    """(F, *shape) -> (F, size): the finest bands first, and what is left of the table last."""
    bands = []
    for axis, _ in _splits(table.shape[1:]):
        halves = [table.movedim(axis, 0)[start::2].clone(memory_format=torch.contiguous_format) for start in (0, 1)]
        for index, share in enumerate(_LIFTS):
            _lift(halves, 1 - index % 2, share)
        table = (halves[0] * _GAIN).movedim(0, axis)
        bands.append((halves[1] / _GAIN).movedim(0, axis).flatten(1))
    return torch.cat([*bands, table.flatten(1)], dim=1)


def synthesised(bands: Tensor, shape: Sequence[int]) -> Tensor:
    """The inverse: (F, size) -> (F, *shape)."""
    splits, end = list(_splits(shape)), bands.shape[1]

    def taken(sizes: Sequence[int]) -> Tensor:
        nonlocal end
        end -= math.prod(sizes)
        return bands[:, end : end + math.prod(sizes)].reshape(-1, *sizes)

    table = taken(_halved(*splits[-1], up=True) if splits else shape)
    for axis, sizes in reversed(splits):
        parts = table / _GAIN, taken(_halved(axis, sizes, up=False)) * _GAIN
        halves = [part.movedim(axis, 0).contiguous() for part in parts]
        for index, share in reversed(list(enumerate(_LIFTS))):
            _lift(halves, 1 - index % 2, -share)
        table = bands.new_empty(sizes[axis - 1], *halves[0].shape[1:])
        table[::2], table[1::2] = halves
        table = table.movedim(0, axis)
    return table


def _splits(shape: Sequence[int]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each axis that is halved in turn, counted from 1, and the shape before that."""
    sizes = tuple(shape)
    while max(sizes) >= _SHORTEST:
        for axis in range(1, len(sizes) + 1):
            if sizes[axis - 1] >= _SHORTEST:
                yield axis, sizes
                sizes = _halved(axis, sizes, up=True)


def _halved(axis: int, sizes: Sequence[int], *, up: bool) -> tuple[int, ...]:
    return (*sizes[: axis - 1], (sizes[axis - 1] + up) // 2, *sizes[axis:])


def _lift(halves: list[Tensor], target: int, share: float) -> None:
    """Adds a share of its two neighbours to each of the even or of the odd entries. The ends are mirrored."""
    own, other = halves[target], halves[1 - target]
    inner = min(len(own) - (1 - target), len(other) - 1)
    own[1 - target : 1 - target + inner].add_(other[:inner] + other[1 : inner + 1], alpha=share)
    if not target:
        own[0].add_(other[0], alpha=2 * share)
    if 1 - target + inner < len(own):
        own[-1].add_(other[-1], alpha=2 * share)
