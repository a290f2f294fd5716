"""Values at the crossings of grid lines, which may be uneven, and turned or sheared as a whole."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import ndimage

from sinr_viewer.domains.base import Domain, Interpolator
from sinr_viewer.domains.lattices import MOST_CELLS, at_most, is_even
from sinr_viewer.domains.masks import full_mask, mask_of, mask_shape
from sinr_viewer.domains.support import Mask
from sinr_viewer.geometry import Array, Transform

_SLACK = 1e-6  # Of a side, for points on the box's faces.
_MOST_BETWEEN = 600_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Grid(Domain):
    """Rising `lines` along each axis, which `placement` takes to the world. Along the nodes, x runs fastest.

    Pixels, voxels and cells reach beyond their centres, to the two `ends` of each axis. Holes up to twice `bridged`
    nodes wide are filled, and are no gaps.
    """

    lines: tuple[Array, ...]
    placement: Transform
    ends: Array | None = None
    bridged: int = 0

    @classmethod
    def of_pixels(cls, shape: Sequence[int], placement: Transform | None = None, bridged: int = 0) -> Grid:
        """Of so many along x, y(, z). `placement` takes an index to the world."""
        lines, ends = tuple(np.arange(float(count)) for count in shape), np.array([np.zeros(len(shape)), shape]) - 0.5
        return cls(lines=lines, placement=placement or Transform.identity(len(shape)), ends=ends, bridged=bridged)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(line) for line in self.lines)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def is_even(self) -> bool:
        return all(map(is_even, self.lines))

    @cached_property
    def box(self) -> Transform:
        return self.placement @ Transform.box(*self._limits)

    @property
    def cells(self) -> tuple[int, ...]:
        if self.is_even:
            return tuple(count - (self.ends is None) for count in self.shape)
        cells = [len(x) - 1 if is_even(x) else min(np.ptp(x) / np.diff(x).min(), 4 * len(x)) for x in self.lines]
        return at_most(np.array(cells, dtype=float), MOST_CELLS)

    def nodes(self, rows: Array | slice = slice(None)) -> Array:
        if isinstance(rows, slice):
            local = np.stack(np.meshgrid(*self.lines[::-1], indexing="ij", copy=False)[::-1], -1).reshape(-1, self.dim)[
                rows
            ]
        else:
            indices = np.unravel_index(rows, self.shape, order="F")
            local = np.stack([line[index] for line, index in zip(self.lines, indices, strict=True)], axis=1)
        return local if self.placement == Transform.identity(self.dim) else self.placement @ local

    def covers(self, points: Array) -> Array:
        local, (low, high) = self._local(points), self._limits[..., None]
        inside = (np.abs(local - (low + high) / 2) <= (high - low) * (0.5 + _SLACK)).all(axis=0)
        if self._covered is None:
            return np.asarray(inside)
        return np.asarray(inside & self._covered[tuple(self._nearest(axis, along) for axis, along in enumerate(local))])

    def interpolator(self, values: Array) -> Interpolator:
        table, strides = self._filled(values), np.cumprod([1, *self.shape[:-1]])

        def at(points: Array) -> Array:
            cells, shares = zip(
                *(self._place(axis, along) for axis, along in enumerate(self._local(points))), strict=True
            )
            first = sum(cell * stride for cell, stride in zip(cells, strides, strict=True))

            def along(axis: int, rows: Array) -> Array:
                if axis < 0:
                    return table.take(rows, axis=0).astype(np.float64, copy=False)
                near = along(axis - 1, rows)
                far = along(axis - 1, rows + strides[axis]) if self.shape[axis] > 1 else near
                return near + (far - near) * shares[axis][:, None]

            return along(self.dim - 1, np.asarray(first))

        return at

    def steps(self, points: Array) -> Array:
        widths = [np.diff(x) if len(x) > 1 else np.ones(1) for x in self.lines]
        steps = [widths[axis][self._place(axis, along)[0]] for axis, along in enumerate(self._local(points))]
        return np.stack(steps, axis=1) * self.placement.sides

    def mask(self, box: Transform) -> Mask:
        local = self.placement.inverse() @ box
        if self._covered is None and box == self.box:
            return full_mask(self.dim)
        if not self.is_even or np.abs(local.matrix - np.diag(local.matrix.diagonal())).max() > 1e-9 * local.sides.min():
            nodes = box.inverse() @ self.nodes(self.rows)
            return mask_of(lambda unit: self.covers(box @ unit), mask_shape(box.sides), nodes.clip(0, 1))
        # Cells of half a spacing follow the nodes' own exactly, and pixels need no halving.
        each = 1 if self.ends is not None and box == self.box else 2
        counts = (local.sides / np.ptp(self._limits, axis=0) * self.cells * each).round().astype(int)
        centres = [
            a + (np.arange(n) + 0.5) / n * b for a, b, n in zip(local.translation, local.sides, counts, strict=True)
        ]
        covered = np.ones(self.shape, dtype=bool) if self._covered is None else self._covered
        cells = covered[np.ix_(*(self._nearest(axis, along) for axis, along in enumerate(centres)))]
        for axis, along in enumerate(centres):
            np.moveaxis(cells, axis, 0)[(along < self._limits[0, axis]) | (along > self._limits[1, axis])] = False
        return Mask(np.ascontiguousarray(cells))

    def between(self) -> Array | None:
        """For voxels and for uneven lines: as many in each cell."""
        if self.is_even and (self.ends is None or self.dim == 2):
            return None
        rng = np.random.default_rng(0)
        rows = rng.choice(np.arange(self.count)[self.rows], min(_MOST_BETWEEN, 12 * self.valid_count))
        indices = np.unravel_index(rows, self.shape, order="F") + rng.uniform(-0.5, 0.5, (self.dim, len(rows)))
        local = [np.interp(index, np.arange(len(line)), line) for index, line in zip(indices, self.lines, strict=True)]
        return self.placement @ np.stack(local, axis=1)

    def lies_as(self, other: Domain) -> bool:
        is_like = isinstance(other, Grid) and (self.shape, self.placement) == (other.shape, other.placement)
        return isinstance(other, Grid) and is_like and all(map(np.array_equal, self.lines, other.lines))

    @cached_property
    def _limits(self) -> Array:
        return np.array([[x[0] for x in self.lines], [x[-1] for x in self.lines]]) if self.ends is None else self.ends

    @cached_property
    def _covered(self) -> Array | None:
        """By node, as [x, y(, z)]. None if all are."""
        if self.valid is None:
            return None
        covered, reach = self.valid.reshape(self.shape[::-1]), self.bridged
        if reach:
            grown = ndimage.maximum_filter(np.pad(covered, reach), 2 * reach + 1)
            covered = ndimage.minimum_filter(grown, 2 * reach + 1)[(slice(reach, -reach),) * self.dim]
        return None if covered.all() else covered.T

    @cached_property
    def _to_local(self) -> Transform:
        return self.placement.inverse()

    def _local(self, points: Array) -> Array:
        """(d, M)."""
        return self._to_local.matrix @ (points - self.placement.translation).T

    def _place(self, axis: int, along: Array) -> tuple[Array, Array]:
        """The cell, and the share of the way through it. Beyond the last line, its value holds."""
        index = np.interp(along, self.lines[axis], np.arange(self.shape[axis]))
        cell = np.minimum(index.astype(np.intp), max(self.shape[axis] - 2, 0))
        return cell, index - cell

    def _nearest(self, axis: int, along: Array) -> Array:
        return (np.interp(along, self.lines[axis], np.arange(self.shape[axis])) + 0.5).astype(np.intp)

    def _filled(self, values: Array) -> Array:
        """A node beside valid ones takes their mean, ring by ring, as far as an interpolation reaches. Others are 0."""
        if self.valid is None:
            return values
        known, shape = self.valid.copy(), self.shape[::-1]
        table = np.where(known[:, None], values, 0).astype(np.result_type(values, np.float32), copy=False)
        for _ in range(self.bridged + 1):
            ring = np.flatnonzero(ndimage.maximum_filter(known.reshape(shape), 3).ravel() & ~known)
            index, sums, counts = np.array(np.unravel_index(ring, shape)), 0.0, 0
            for step in product((-1, 0, 1), repeat=self.dim):
                rows = np.ravel_multi_index(tuple(index + np.array(step)[:, None]), shape, mode="clip")
                sums, counts = sums + table[rows].astype(np.float64), counts + known[rows]
            table[ring], known[ring] = sums / np.reshape(counts, (-1, 1)), True
        return table
