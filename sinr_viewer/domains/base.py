"""What every domain of values can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sinr_viewer.domains.support import Mask
from sinr_viewer.geometry import Array, Transform

# From (M, d) points to their (M, k) values, which are finite everywhere.
Interpolator = Callable[[Array], Array]


@dataclass(frozen=True, eq=False, kw_only=True)
class Domain(ABC):
    """The nodes at which values lie. Only the `valid` ones have values, or all if that is None."""

    valid: Array | None = None

    @property
    @abstractmethod
    def count(self) -> int: ...

    @property
    @abstractmethod
    def box(self) -> Transform:
        """From the unit box to its region."""

    @property
    @abstractmethod
    def cells(self) -> tuple[int, ...]:
        """The finest even grid over the box that its nodes can fill."""

    @abstractmethod
    def nodes(self, rows: Array | slice = slice(None)) -> Array:
        """(N, d) positions."""

    @abstractmethod
    def covers(self, points: Array) -> Array:
        """(M,) booleans: where it has data."""

    @abstractmethod
    def interpolator(self, values: Array) -> Interpolator:
        """Of (count, k) values. It gives them back exactly at the valid nodes."""

    @abstractmethod
    def steps(self, points: Array) -> Array:
        """(M, d): the nodes' spacing near each point, along the axes of the box."""

    @abstractmethod
    def mask(self, box: Transform) -> Mask:
        """What it covers, over a box that holds it."""

    @property
    def dim(self) -> int:
        return self.box.dim

    @property
    def times(self) -> Array | None:
        """Each node's own time, if they are scattered in time too. An interpolator then takes the time last."""
        return None

    @property
    def rows(self) -> Array | slice:
        """Of the valid nodes."""
        return slice(None) if self.valid is None else np.flatnonzero(self.valid)

    @property
    def valid_count(self) -> int:
        return self.count if self.valid is None else int(np.count_nonzero(self.valid))

    def between(self) -> Array | None:
        """Points between the nodes, where the nodes alone would not hold a fit."""
        return None

    def without(self, bad: Array) -> Self:
        return replace(self, valid=~bad if self.valid is None else self.valid & ~bad) if bad.any() else self

    def lies_as(self, other: Domain) -> bool:
        """Whether their nodes are the same, valid or not."""
        return type(other) is type(self) and self.count == other.count and np.array_equal(self.nodes(), other.nodes())


def box_around(low: Array, high: Array) -> Transform:
    """A side that would have no length gets a small one."""
    lacking = (high <= low) * ((high - low).max() or 1) * 1e-3
    return Transform.box(low - lacking, high + lacking)
