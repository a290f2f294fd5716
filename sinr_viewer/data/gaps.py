"""Where data has gaps: masks that are as fine as the data is, also where it crowds around a small body."""

import itertools
from collections.abc import Callable

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sinr_viewer.data.regions import MOST_CELLS, at_most, is_even
from sinr_viewer.geometry import Array
from sinr_viewer.model.support import SPLIT, Mask, cell_of

# Which of (N, d) points of the unit box have data.
Inside = Callable[[Array], Array]

_MASK_CELLS = 250_000
_LEVELS = 7
_MOST_REFINED = 1_000_000  # New cells on one level.


def full_mask(dim: int) -> Mask:
    return Mask(np.ones((1,) * dim, dtype=bool))


def mask_shape(spans: Array, most: int = _MASK_CELLS) -> tuple[int, ...]:
    """Nearly cubic cells, enough to follow an outline."""
    return at_most(np.maximum(spans / spans.max() * 512, 16), min(most, _MASK_CELLS))


def mask_for(points: Array, lines: list[Array] | None, bounds: Array, cells_each: int = 4) -> Mask:
    """Over the box between `bounds`, for points on these grid `lines` or scattered. A few missing make no gap."""
    low, spans, dim = bounds[0], bounds[1] - bounds[0], points.shape[1]
    unit = (points - low) / spans
    if not lines:
        shape = mask_shape(spans, min(cells_each**dim * len(points), _MASK_CELLS // (dim - 1)))
        return mask_of(_Scattered(points - low, spans), shape, unit)
    nodes = np.zeros([len(line) for line in lines], dtype=bool)
    nodes[tuple(map(_nearest, lines, points.T))] = True
    if (nodes := closed(nodes)).all():
        return full_mask(dim)
    shape = at_most(np.array([(len(x) - 1) * (2.0 if is_even(x) else 6.0) for x in lines]), 4 * MOST_CELLS)
    if all(map(is_even, lines)):
        centres = [x[0] + (np.arange(n) + 0.5) / n * np.ptp(x) for x, n in zip(lines, shape, strict=True)]
        return Mask(_touching(nodes[np.ix_(*map(_nearest, lines, centres))], unit))
    return mask_of(lambda at: nodes[tuple(map(_nearest, lines, (low + at * spans).T))], shape, unit)


def mask_of(inside: Inside, shape: tuple[int, ...], nodes: Array) -> Mask:
    """Cells that are `inside` or hold one of the (N, d) `nodes`. Where those crowd or border a gap, cells are split."""
    dim, parts = len(shape), SPLIT ** len(shape)
    index, within = cell_of(nodes.T, shape)
    corners, side = np.indices(shape).reshape(dim, -1).T / shape, 1 / np.array(shape)
    counts = np.bincount(index, minlength=len(corners))
    held = inside(corners + side / 2)
    mask, dense = Mask(_touching(held.reshape(shape).copy(), nodes)), np.zeros(len(held), dtype=bool)
    steps = np.indices((SPLIT,) * dim).reshape(dim, -1).T
    for _ in range(_LEVELS):
        keys = np.flatnonzero((counts > 1) | ((counts > 0) & dense))
        keys = keys[(counts[keys] >= parts) | ~held[keys] | _beside_a_gap(mask, corners[keys] + side / 2, side)]
        keys = np.sort(keys[np.argsort(-counts[keys], kind="stable")[: _MOST_REFINED // parts]])
        if not len(keys):
            break
        block = np.searchsorted(keys, index).clip(max=len(keys) - 1)
        kept = keys[block] == index
        part, within = cell_of(within[:, kept], (SPLIT,) * dim)
        index, side, dense = block[kept] * parts + part, side / SPLIT, (counts[keys] >= 4).repeat(parts)
        corners = (corners[keys, None] + steps * side).reshape(-1, dim)
        counts = np.bincount(index, minlength=len(corners))
        held, nodes = inside(corners + side / 2), nodes[kept]
        blocks = (held | (counts > 0)).reshape(-1, parts)
        mask = _with_nodes(Mask(mask.cells, (*mask.finer, (keys, blocks))), nodes, side)
    return _pruned(mask)


def closed(mask: Array, size: int = 3) -> Array:
    """`mask` with its holes filled that are narrower than `size` cells."""
    return np.asarray(ndimage.minimum_filter(ndimage.maximum_filter(mask, size), size))


def _touching(cells: Array, unit: Array) -> Array:
    """`cells`, with every one marked that a point lies in or touches."""
    shape = np.array(cells.shape)
    sides = [(unit * shape + nudge).astype(np.int32).clip(0, shape - 1) for nudge in (-0.01, 0.01)]
    for corner in itertools.product(sides, repeat=cells.ndim) if not cells.all() else ():
        cells[tuple(side[:, axis] for axis, side in enumerate(corner))] = True
    return cells


def _with_nodes(mask: Mask, nodes: Array, side: Array) -> Mask:
    """A node on the face of one of the finest cells belongs to both sides, whichever way rounding takes it later."""
    finest = mask.finer[-1][1].ravel()
    for nudge in itertools.product((-0.01, 0.01), repeat=len(side)) if not finest.all() else ():
        *_, (_, index) = mask.descent((nodes + nudge * side).clip(0, 1).T)
        finest[index] = True
    return mask


def _beside_a_gap(mask: Mask, centres: Array, side: Array) -> Array:
    steps = np.r_[np.eye(len(side)), -np.eye(len(side))] * side
    return ~np.asarray(np.all([mask.holds((centres + step).clip(0, 1).T) for step in steps], axis=0))


def _pruned(mask: Mask) -> Mask:
    """Without the blocks that are full, unless a finer level has a gap in them."""
    finer: list[tuple[Array, Array]] = []
    for keys, blocks in reversed(mask.finer):
        wanted, parts = ~np.asarray(blocks.all(axis=1)), blocks.shape[1]
        if finer:
            block, part = np.divmod(finer[0][0], parts)
            wanted[block] = True
            finer[0] = (np.cumsum(wanted)[block] - 1) * parts + part, finer[0][1]
        if wanted.any():
            finer.insert(0, (keys[wanted], blocks[wanted]))
    return Mask(mask.cells, tuple(finer)) if finer or not mask.cells.all() else full_mask(mask.cells.ndim)


def _nearest(line: Array, values: Array) -> Array:
    return np.searchsorted((line[1:] + line[:-1]) / 2, values)


class _Scattered:
    """A place is in a gap if it lies in a ball with no point, whose radius is about three of the spacings there."""

    def __init__(self, points: Array, spans: Array) -> None:
        self._tree, self._spans = KDTree(points, balanced_tree=False), spans
        self._radii = np.full(len(points), np.nan)

    def __call__(self, unit: Array) -> Array:
        places = unit * self._spans
        gaps, nearest = self._tree.query(places, workers=-1)
        radii, start = self._radii_of(nearest), self._tree.data[nearest]
        away, inside = (places - start) / gaps.clip(min=1e-300)[:, None], gaps < radii
        doubtful = np.flatnonzero(inside & (gaps > radii / 8))
        centres = start[doubtful] + away[doubtful] * radii[doubtful, None]
        is_empty = self._tree.query(centres, workers=-1)[0] > 0.85 * radii[doubtful]
        inside[doubtful] = ~(is_empty & ((centres > 0) & (centres < self._spans)).all(axis=1))
        # Where fine points end and coarse ones begin, the nearest is fine, and it is a coarse one that reaches here.
        for factor in (2, 4, 8, 16):
            rest = np.flatnonzero(~inside & (gaps < factor * radii))
            other = self._tree.query(start[rest] + away[rest] * factor * radii[rest, None], workers=-1)[1]
            reach, distances = self._radii_of(other), np.linalg.norm(self._tree.data[other] - places[rest], axis=1)
            inside[rest] = (reach > 2 * radii[rest]) & (distances < 0.7 * reach)
        return inside

    def _radii_of(self, which: Array) -> Array:
        """Points that crowd along one direction need more neighbours to show their spacing across it."""
        points, new = self._tree.data, np.unique(which[np.isnan(self._radii[which])])
        for count in 12 * (points.shape[1] - 1) * np.array([1, 6, 36]):
            ranks = np.unique(np.linspace(1, min(count, len(points)), 12).round().astype(int)).tolist()
            distances, near = self._tree.query(points[new], ranks, workers=-1)
            self._radii[new], offsets = 1.5 * distances[:, -1], points[near] - points[new, None]
            spreads = np.linalg.eigvalsh(offsets.mT @ offsets)
            new = new[spreads[:, 0] < 0.04 * spreads[:, -1]]
        return self._radii[which]
