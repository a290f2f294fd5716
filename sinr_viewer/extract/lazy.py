"""A field as a Dask array of any size. Nothing is evaluated until a chunk is asked for."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract.grids import Grid
from sinr_viewer.extract.lattice import Lattice
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform

CHUNK_SIDE = {2: 256, 3: 64}
_MOST_CHUNKS = 1_000_000  # Dask lists them all, so a huge array gets larger ones.
_COARSEST = {2: 512, 3: 96}


def lazy_array(
    field: FieldLike, resolution: int | None = None, *, channels: Iterable[str] | None = None, time: float | None = None
) -> Any:
    """Returns the `field` on a grid with the world's axes, as a Dask array of the shape [(z,) y, x, component].

    The `resolution` counts cells along the longest side. `channels` picks some, and `time` a moment.
    """
    return lazy(Grid.of(field, resolution, channels=channels, time=time))


def lazy(grid: Grid, *, for_viewing: bool = False) -> Any:
    """`for_viewing` gives each point one number, its components' length, and makes each chunk one plane."""
    source, dim = _Source(grid, for_viewing and grid.width > 1), len(grid.lattice.shape)
    sides = (1, CHUNK_SIDE[2], CHUNK_SIDE[2])[-dim:] if for_viewing else (CHUNK_SIDE[dim],) * dim
    while not for_viewing and np.prod(np.ceil(np.divide(source.shape[:dim], sides))) > _MOST_CHUNKS:
        sides = tuple(2 * side for side in sides)
    meta = np.empty((0,) * source.ndim, source.dtype)
    return _dask().from_array(source, sides + source.shape[dim:], name=False, fancy=False, meta=meta)


def pyramid(grid: Grid) -> list[Grid]:
    """The grid, and grids of the same region that are each half as fine as the last."""
    levels = [grid]
    while max((lattice := levels[-1].lattice).shape) > _COARSEST[len(lattice.shape)]:
        dim = len(lattice.shape)
        halved = lattice.placement @ Transform(2 * np.eye(dim), np.full(dim, 0.5))
        levels.append(dataclasses.replace(grid, lattice=Lattice(tuple(-(-n // 2) for n in lattice.shape), halved)))
    return levels


class _Source:
    """What Dask slices."""

    def __init__(self, grid: Grid, lengths: bool) -> None:
        self.grid, self.lengths, self.shape = grid, lengths, grid.shape[:-1] if lengths else grid.shape
        self.ndim, self.dtype = len(self.shape), grid.dtype

    def __getitem__(self, index: tuple[slice | int, ...]) -> Array:
        dim, spans, rest = len(self.grid.lattice.shape), [], []
        for part, count in zip(index + (slice(None),) * self.ndim, self.shape[:dim], strict=False):
            picked = range(count)[part]
            ends = [picked] if isinstance(picked, int) else [*picked[:1], *picked[-1:]]
            spans.append(slice(min(ends), max(ends) + 1) if ends else slice(0, 0))
            rest.append(0 if isinstance(picked, int) else slice(None, None, picked.step))
        block = self.grid.block(tuple(spans))
        return (np.linalg.norm(block, axis=-1) if self.lengths else block)[*rest, *index[dim:]]


def _dask() -> Any:
    try:
        import dask.array
    except ImportError as error:
        raise InputError('Lazy arrays need Dask: install this package with its "cluster" extra.') from error
    return dask.array
