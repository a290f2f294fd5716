"""Values at the nodes of a curved surface, as a domain. They are in space, not in frames."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sinr_viewer.domains.base import Domain, Interpolator
from sinr_viewer.domains.curved.base import CurvedSurface
from sinr_viewer.domains.support import Mask
from sinr_viewer.geometry import Array, Transform


@dataclass(frozen=True, eq=False, kw_only=True)
class OnSurface(Domain):
    """The surface's local coordinates count from the `origin`."""

    surface: CurvedSurface
    origin: Array

    @property
    def count(self) -> int:
        return len(self.surface.nodes)

    @cached_property
    def box(self) -> Transform:
        return Transform.translate(self.origin) @ self.surface.box

    @property
    def cells(self) -> tuple[int, ...]:
        return tuple(np.ceil(self.box.sides / self.surface.mesh.spacing).clip(2, 256).astype(int).tolist())

    def nodes(self, rows: Array | slice = slice(None)) -> Array:
        return self.surface.nodes[rows] + self.origin

    def covers(self, points: Array) -> Array:
        return self.surface.covers(points - self.origin, self._known)

    def interpolator(self, values: Array, transported: int = 0) -> Interpolator:
        """So many of their indices are `transported`. In a gap, it has the values of the valid nodes near by."""
        table = np.where(self._known[:, None], values, 0).astype(np.float64)

        def at(points: Array) -> Array:
            found = np.empty((len(points), table.shape[1]))
            for taps in self.surface.node_taps(points - self.origin):
                weights = (taps.weights + 1e-12) * self._known[taps.places]
                weights /= weights.sum(axis=1, keepdims=True) + 1e-300
                found[taps.rows] = replace(taps, weights=weights).mixed(table[taps.places], transported)
            return found

        return at

    def steps(self, points: Array) -> Array:
        return np.full(points.shape, self.surface.mesh.spacing)

    def mask(self, box: Transform) -> Mask:
        """It has a cell for each node."""
        return Mask(self._known)

    def lies_as(self, other: Domain) -> bool:
        return (isinstance(other, OnSurface) and other.surface is self.surface) or super().lies_as(other)

    @cached_property
    def _known(self) -> Array:
        return np.ones(self.count, dtype=bool) if self.valid is None else self.valid
