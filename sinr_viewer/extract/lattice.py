"""Regular grids of points, in any pose."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, Transform

_ALWAYS_FITS = 3e8  # Bytes. Ordinary sizes then need no psutil, which a bare GPU server may lack.


@dataclass(frozen=True)
class Lattice:
    """`shape` points along x, y(, z); `placement` takes a point's index to the world."""

    shape: tuple[int, ...]
    placement: Transform

    @classmethod
    def over(cls, box: Transform, resolution: int) -> Lattice:
        """The corners of cubic cells that cover the box, `resolution` cells along its longest side."""
        steps = box.sides.max() / resolution / box.sides
        cells = np.ceil(1 / steps - 1e-6).clip(min=1)
        return cls(tuple(int(n) + 1 for n in cells), box @ Transform(np.diag(steps), (1 - cells * steps) / 2))

    @classmethod
    def centres(cls, box: Transform, shape: tuple[int, ...]) -> Lattice:
        """The centres of the cells of a box that is cut into `shape` of them, as pixels lie in an image."""
        steps = 1 / np.array(shape)
        return cls(shape, box @ Transform(np.diag(steps), steps / 2))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def points(self, start: int = 0, stop: int | None = None) -> Array:
        """The (N, d) points from `start` to `stop`, in the order of a flattened array of this shape."""
        flat = np.arange(start, self.size if stop is None else min(stop, self.size))
        return self.placement @ np.stack(np.unravel_index(flat, self.shape), axis=1)


def require_resolution(resolution: int) -> None:
    if not isinstance(resolution, numbers.Integral) or not 2 <= resolution < 2**53:
        raise InputError(f"The resolution must be a whole number of at least 2, not {resolution}.")


def require_room(resolution: int, needs: Callable[[int], float]) -> None:
    """Refuse a resolution that is no count, or for which `needs` gives more bytes than are free."""
    require_resolution(resolution)
    if resolution <= 2**20 and needs(int(resolution)) < _ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    low, high = 2, min(int(resolution), 1 << 20)
    if high == resolution and needs(high) <= free:
        return
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if needs(middle) <= free else (low, middle)
    raise InputError(
        f"A resolution of {resolution} does not fit in memory ({free / 1e9:.1f} GB are free). "
        f"The largest that would is {low}."
    )
