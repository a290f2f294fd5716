"""Where data has gaps: masks that are as fine as the data is, also where it crowds around a small body."""

import itertools
from collections.abc import Callable

import numpy as np

from sinr_viewer.domains.lattices import at_most
from sinr_viewer.domains.support import SPLIT, Mask, cell_of
from sinr_viewer.geometry import Array

# Which of (N, d) points of the unit box have data.
Inside = Callable[[Array], Array]

_MASK_CELLS = 250_000
_LEVELS = 7
_MOST_REFINED = 1_000_000  # New cells on one level.


def full_mask(dim: int) -> Mask:
    return Mask(np.ones((1,) * dim, dtype=bool))


def mask_shape(spans: Array, most: int = _MASK_CELLS, fewer: int = 1) -> tuple[int, ...]:
    """Nearly cubic cells, enough to follow an outline. Where each is costly, there are `fewer`."""
    return at_most(np.maximum(spans / spans.max() * 512, 16), min(most, _MASK_CELLS // fewer))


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
