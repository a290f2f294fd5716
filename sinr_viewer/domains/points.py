"""Values at scattered points."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from sinr_viewer.domains.base import Domain, Interpolator, box_around
from sinr_viewer.domains.lattices import MOST_CELLS, at_most
from sinr_viewer.domains.masks import mask_of, mask_shape
from sinr_viewer.domains.support import Mask
from sinr_viewer.geometry import Array, Transform

_CHUNK = 1 << 15


@dataclass(frozen=True, eq=False, kw_only=True)
class Points(Domain):
    """(N, d) `points`, perhaps each at one of the `moments`.

    A place is in a gap if it lies in a ball with no point, whose radius is about three of the spacings there.
    """

    points: Array
    moments: Array | None = None

    @property
    def count(self) -> int:
        return len(self.points)

    @property
    def times(self) -> Array | None:
        return self.moments

    @cached_property
    def box(self) -> Transform:
        return box_around(*np.array([(axis.min(), axis.max()) for axis in self.points[self.rows].T]).T)

    @cached_property
    def cells(self) -> tuple[int, ...]:
        local = self._tree.data
        gaps = self._tree.query(local[:: len(local) // 20_000 + 1], [min(2 * self.dim, len(local))])[0]
        spacing = 0.7 * np.quantile(gaps[gaps > 0], 0.25) if gaps.any() else local.max() / 2
        return at_most(self.box.sides / spacing, min(MOST_CELLS, 64 * len(local)))

    def nodes(self, rows: Array | slice = slice(None)) -> Array:
        return self.points[rows]

    def covers(self, points: Array) -> Array:
        places, sides = points - self.box.translation, self.box.sides
        inside = np.asarray((np.abs(places / sides - 0.5) <= 0.5 + 1e-6).all(axis=1))
        inside[inside] = self._near_points(places[inside])
        return inside

    def interpolator(self, values: Array) -> Interpolator:
        """A plane through the nearest points, weighted so that it passes through each, and kept within their range."""
        table, start, scale, tree = values[self.rows], self.box.translation, np.ones(self.dim), self._tree
        if self.moments is not None:  # The range of times counts as much as the longest side.
            times = self.moments[self.rows]
            start, scale = np.r_[start, times.min()], np.r_[scale, self.box.sides.max() / np.ptp(times)]
            tree = _tree_of((np.c_[self.points[self.rows], times] - start) * scale)
        ranks = list(range(1, min(4 * tree.m + 2, tree.n) + 1))

        def some(places: Array) -> Array:
            distances, near = tree.query(places, ranks, workers=-1)
            reach = distances[:, -1:] * 1.05 + 1e-300
            weights = (1 - distances / reach) ** 2 / ((distances / reach) ** 2 + 1e-24)
            weights /= weights.sum(axis=1, keepdims=True)
            offsets, known = (tree.data[near] - places[:, None]) / reach[..., None], table[near].astype(np.float64)
            centre, mean = weights[:, None] @ offsets, weights[:, None] @ known
            arms = (offsets - centre).mT * weights[:, None]
            spread = arms @ (offsets - centre)
            ridge = (1e-9 * np.trace(spread, axis1=1, axis2=2) + 1e-300)[:, None, None] * np.eye(tree.m)
            found = mean - centre @ np.linalg.solve(spread + ridge, arms @ (known - mean))
            return found[:, 0].clip(known.min(axis=1), known.max(axis=1))

        def at(points: Array) -> Array:
            parts = (some((points[k : k + _CHUNK] - start) * scale) for k in range(0, len(points), _CHUNK))
            return np.concatenate([np.empty((0, table.shape[1])), *parts])

        return at

    def steps(self, points: Array) -> Array:
        distances = self._tree.query(points - self.box.translation, [min(2 * self.dim, self._tree.n)], workers=-1)[0]
        return np.repeat(distances.clip(min=1e-9 * self.box.sides.max()), self.dim, axis=1)

    def mask(self, box: Transform) -> Mask:
        shape = mask_shape(box.sides, 3**self.dim * self.valid_count, self.dim - 1)
        return mask_of(lambda unit: self.covers(box @ unit), shape, (box.inverse() @ self.points[self.rows]).clip(0, 1))

    @cached_property
    def _tree(self) -> KDTree:
        return _tree_of(self.points[self.rows] - self.box.translation)

    @cached_property
    def _known_radii(self) -> Array:
        return np.full(self._tree.n, np.nan)

    def _near_points(self, places: Array) -> Array:
        tree = self._tree
        gaps, nearest = tree.query(places, workers=-1)
        radii, start = self._radii(nearest), tree.data[nearest]
        away, inside = (places - start) / gaps.clip(min=1e-300)[:, None], gaps <= radii
        doubtful = np.flatnonzero(inside & (gaps > radii / 8))
        centres = start[doubtful] + away[doubtful] * radii[doubtful, None]
        is_empty = tree.query(centres, workers=-1)[0] > 0.85 * radii[doubtful]
        inside[doubtful] = ~(is_empty & ((centres > 0) & (centres < self.box.sides)).all(axis=1))
        # Where fine points end and coarse ones begin, the nearest is fine, and it is a coarse one that reaches here.
        for factor in (2, 4, 8, 16):
            rest = np.flatnonzero(~inside & (gaps < factor * radii))
            other = tree.query(start[rest] + away[rest] * factor * radii[rest, None], workers=-1)[1]
            reach, distances = self._radii(other), np.linalg.norm(tree.data[other] - places[rest], axis=1)
            inside[rest] = (reach > 2 * radii[rest]) & (distances < 0.7 * reach)
        return np.asarray(inside)

    def _radii(self, which: Array) -> Array:
        """Points that crowd along one direction need more neighbours to show their spacing across it."""
        points, radii = self._tree.data, self._known_radii
        new = np.unique(which[np.isnan(radii[which])])
        for count in 12 * (self.dim - 1) * np.array([1, 6, 36]):
            ranks = np.unique(np.linspace(1, min(count, len(points)), 12).round().astype(int)).tolist()
            distances, near = self._tree.query(points[new], ranks, workers=-1)
            radii[new], offsets = 1.5 * distances[:, -1], points[near] - points[new, None]
            spreads = np.linalg.eigvalsh(offsets.mT @ offsets)
            new = new[spreads[:, 0] <= 0.04 * spreads[:, -1]]
        return radii[which]


def _tree_of(points: Array) -> KDTree:
    return KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)
