"""Where and when a field has something to say."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sinr_viewer.geometry import Array, Latent, Transform

SPLIT = 4  # A refined cell is cut into this many along each axis.
# Points on the box's faces count as inside, whatever rounding did to them. It is a share of the box.
_SLACK = 1e-6
_TIME_SLACK = 1e-3  # Of the range, or of the step between two frames: 6.283 will do for 2π.


def in_range(times: Any, span: Sequence[float]) -> Any:
    slack = _TIME_SLACK * (span[-1] - span[0])
    return (span[0] - slack <= times) & (times <= span[-1] + slack)


def frames_around(times: Array, moments: Sequence[float]) -> Iterator[tuple[int, Array, Array]]:
    """Each frame that is at or next to one of the times: its index, which of the times, and its share in each."""
    place = np.interp(times, moments, np.arange(len(moments)))
    place = np.where(np.abs(place - place.round()) < _TIME_SLACK, place.round(), place)
    for index in np.flatnonzero(np.bincount(np.r_[np.floor(place), np.ceil(place)].astype(int))).tolist():
        rows = np.flatnonzero(np.abs(place - index) < 1)
        yield index, rows, 1 - np.abs(place[rows] - index)


@dataclass(frozen=True, eq=False)
class Mask:
    """Equal boolean `cells` over the unit box, indexed [x, y(, z)]. Where they are too coarse, there are `finer` ones.

    Each finer level has the rising flat indices of the cells that it refines, among those of the level before, and
    a row of SPLIT^d cells for each.
    """

    cells: Array
    finer: tuple[tuple[Array, Array], ...] = ()

    @classmethod
    def union(cls, masks: Sequence[Mask]) -> Mask:
        """Of their coarsest cells."""
        shape = np.max([mask.cells.shape for mask in masks], axis=0)
        cells = np.zeros(shape, dtype=bool)
        for mask in set(masks):
            cells |= mask.cells[
                np.ix_(*(np.arange(n) * own // n for n, own in zip(shape, mask.cells.shape, strict=True)))
            ]
        return cls(cells)

    def holds(self, unit: Array) -> Array:
        """For (d, N) points of the unit box."""
        held = np.empty(unit.shape[1], dtype=bool)
        for cells, (rows, index) in zip((self.cells, *(b for _, b in self.finer)), self.descent(unit), strict=True):
            held[rows] = cells.ravel()[index]
        return held

    def descent(self, unit: Array) -> Iterator[tuple[Array, Array]]:
        """For each level: which of the points it has, and their cells."""
        index, within = cell_of(unit, self.cells.shape)
        yield (rows := np.arange(len(index))), index
        for keys, blocks in self.finer:
            block = np.searchsorted(keys, index).clip(max=len(keys) - 1)
            refined = keys[block] == index
            part, within = cell_of(within[:, refined], (SPLIT,) * len(unit))
            rows, index = rows[refined], block[refined] * blocks.shape[1] + part
            yield rows, index


def cell_of(unit: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The flat index of each (d, N) point's cell, and its place within that cell."""
    counts = np.array(shape)[:, None]
    cells = np.minimum((scaled := unit * counts).astype(np.intp), counts - 1).clip(min=0)
    return np.ravel_multi_index(tuple(cells), shape), scaled - cells


@dataclass(frozen=True, eq=False)
class Support:
    """The `whole` mask over a `box`: the unit box in local coordinates.

    A field that changes has `times`, at least its first and its last. If its gaps change too, each time has one of the
    `masks`, and between two times only what both cover is covered. A channel with gaps of its own is `narrower`.
    """

    whole: Mask
    box: Transform
    times: tuple[float, ...] = ()
    masks: tuple[Mask, ...] = ()
    narrower: Mapping[str, Support] = field(default_factory=dict)

    @property
    def mask(self) -> Array:
        """The coarsest cells that are covered at some time."""
        return self.whole.cells

    def placed(self, latent: Latent) -> Transform:
        """From the unit box to the world."""
        return latent.to_world @ self.box

    def random_points(self, latent: Latent, count: int, seed: int = 0) -> Array:
        """(count, d) points of those cells, in the world."""
        rng = np.random.default_rng(seed)
        cells = np.stack(np.unravel_index(rng.choice(np.flatnonzero(self.mask), count), self.mask.shape), axis=1)
        return self.placed(latent) @ ((cells + rng.random(cells.shape)) / self.mask.shape)

    def covers(self, points: Array, latent: Latent, times: Any = None) -> Array:
        """At one time or at (N,) times, by default the first."""
        unit = self._to_box.matrix @ np.linalg.inv(latent.frame) @ (points - latent.origin).T
        unit += self._to_box.translation[:, None]
        inside = np.abs(unit - 0.5).max(axis=0) <= 0.5 + _SLACK
        unit = np.where(inside, unit, 0)
        if self.times:
            times = np.broadcast_to(self.times[0] if times is None else times, len(points))
            inside &= in_range(times, self.times)
        if not self.masks:
            return inside & self.whole.holds(unit)
        for index, rows, _ in frames_around(times, self.times):
            inside[rows] &= self.masks[index].holds(unit[:, rows])
        return inside

    @cached_property
    def _to_box(self) -> Transform:
        return self.box.inverse()
