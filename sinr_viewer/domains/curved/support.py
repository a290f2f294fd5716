"""Where on its surface a field has something to say."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sinr_viewer.domains.curved.base import CurvedSurface
from sinr_viewer.domains.support import Mask, Support, frames_around, in_range
from sinr_viewer.geometry import Array, Latent


@dataclass(frozen=True, eq=False, kw_only=True)
class SurfaceSupport(Support):
    """Its masks have one cell for each of the `surface`'s nodes."""

    surface: CurvedSurface

    @classmethod
    def of(cls, plain: Support, surface: CurvedSurface) -> Self:
        if any(mask.cells.shape != (len(surface.nodes),) for mask in (plain.whole, *plain.masks)):
            raise ValueError("a mask does not have a cell for each node")
        narrower = {name: cls.of(each, surface) for name, each in plain.narrower.items()}
        return cls(plain.whole, surface.box, plain.times, plain.masks, narrower, surface=surface)

    def random_points(self, latent: Latent, count: int, seed: int = 0) -> Array:
        return latent.to_world @ self.surface.random_points(count, seed, lambda x: self._held(x, self.whole))

    def covers(self, points: Array, latent: Latent, times: Any = None) -> Array:
        local, covered = latent.to_world.inverse() @ points, np.ones(len(points), dtype=bool)
        if self.times:
            times = np.broadcast_to(self.times[0] if times is None else times, len(points))
            covered &= in_range(times, self.times)
        if not self.masks:
            return covered & self._held(local, self.whole)
        for index, rows, _ in frames_around(times, self.times):
            covered[rows] &= self._held(local[rows], self.masks[index])
        return covered

    def _held(self, local: Array, mask: Mask) -> Array:
        return self.surface.covers(local, mask.cells)
