"""A cautious form of the normalised median test (Westerweel and Scarano, 2005). Only isolated vectors are wild."""

from functools import reduce

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sinr_viewer.domains.base import Domain
from sinr_viewer.domains.grid import Grid
from sinr_viewer.geometry import Array

_FEWEST = 25
_LARGEST_CLUMP = 4  # More like vectors in a row are a jet or a shear layer.
_PER_BIN = 12
_CHUNK = 1 << 14  # Rows that fit in the processor's cache.


def wild_vectors(domain: Domain, vectors: Array) -> Array:
    """The rows of the vectors that are far from their neighbours' median, and not like any long run of them."""
    wild = np.empty(0, dtype=np.intp)
    if (count := domain.valid_count) < _FEWEST:
        return wild
    some = vectors[domain.rows][np.random.default_rng(0).integers(count, size=4000) if count > 4000 else slice(None)]
    middle = np.median(some, axis=0)
    overall = max(
        np.quantile(np.linalg.norm(some - middle, axis=1), 0.9), 0.2 * np.median(np.linalg.norm(some, axis=1))
    )
    if isinstance(domain, Grid) and (sieved := _beside_jumps(domain, vectors, 0.4 * overall)):
        suspects, around = sieved
    else:
        marks = _suspects(domain.nodes(domain.rows), vectors[domain.rows], middle, overall)
        suspects, around = (
            np.flatnonzero(m) if domain.valid is None else np.flatnonzero(domain.valid)[m] for m in marks
        )
    # A second pass finds those that a wilder neighbour hid.
    for _ in range(2):
        rows = around[~np.isin(around, wild)]
        if len(rows) < _FEWEST or not len(tested := np.flatnonzero(np.isin(rows, suspects))):
            break
        points = domain.nodes(rows)
        if not len(found := _test(points - points[0], vectors[rows], tested, overall)):
            break
        wild = np.r_[wild, rows[found]]
    return wild


def _beside_jumps(grid: Grid, vectors: Array, least: float) -> tuple[Array, Array] | None:
    """The quickest sieve: the rows near a jump along x or a gap, and those around them. None if they are too many."""
    found = [] if grid.valid is None else [np.flatnonzero(grid.valid[1:] != grid.valid[:-1])]
    for start in range(0, len(vectors) - 1, _CHUNK):
        part = vectors[start : start + _CHUNK + 1]
        found.append(start + np.flatnonzero(np.abs(part[1:] - part[:-1]) > least) // vectors.shape[1])
    jumps = np.concatenate(found)
    if len(jumps := jumps[(jumps + 1) % grid.shape[0] > 0]) > grid.count / 100:
        return None

    def grown(rows: Array, stride: int) -> Array:
        rows = np.unique(rows[:, None] + stride * np.arange(-_LARGEST_CLUMP, _LARGEST_CLUMP + 1))
        return rows[(rows >= 0) & (rows < grid.count)]

    suspects = grown(jumps, 1)
    around = reduce(grown, np.cumprod([1, *grid.shape[:-1]]), suspects)
    return suspects, around if grid.valid is None else around[grid.valid[around]]


def _suspects(points: Array, vectors: Array, middle: Array, overall: float) -> tuple[Array, Array]:
    """A quick sieve, by the mean and the spread in small bins: which vectors need the test, and which lie near them."""
    if len(points) < 5000:
        return np.ones(len(points), dtype=bool), np.ones(len(points), dtype=bool)
    lows, spans = np.array([(axis.min(), np.ptp(axis)) for axis in points.T]).T
    side = (np.prod(spans.clip(min=1e-3 * spans.max())) * _PER_BIN / len(points)) ** (1 / len(spans))
    shape, bins = (spans / side).astype(int) + 1, np.zeros(len(points), dtype=np.intp)
    for axis, low, count in zip(points.T, lows, shape, strict=True):
        bins *= count
        bins += ((axis - low) / side).astype(np.intp)
    counts = np.bincount(bins, minlength=shape.prod())
    squares, offsets, sizes = np.zeros(len(points)), np.zeros(len(counts)), counts.clip(min=1)
    for column, centre in zip(vectors.T, middle, strict=True):
        means = np.bincount(bins, column, len(counts)) / sizes
        squares += np.square(column - means[bins])
        offsets += np.square(means - centre)
    totals = np.bincount(bins, squares, len(counts))
    # Only a vector that makes up much of its bin's spread can be far from all of its neighbours.
    limits = np.maximum(
        np.minimum(0.4 * totals, (2.5 * (totals / sizes) ** 0.5 + 0.5 * overall) ** 2), (0.5 * overall) ** 2
    )
    limits[(offsets > (2 * overall) ** 2) | (totals > sizes * (2 * overall) ** 2) | (counts < 3)] = -1
    limits[(counts > 4 * _PER_BIN) & (len(points) < 300_000)] = -1
    suspects = squares > limits[bins]
    marked = np.bincount(bins[suspects], minlength=len(counts)).reshape(shape) > 0
    return suspects, ndimage.maximum_filter(marked, 3).ravel()[bins]


def _test(points: Array, vectors: Array, rows: Array, overall: float) -> Array:
    tree, ranks = (
        KDTree(points, balanced_tree=False, compact_nodes=False),
        list(range(2, 10 if points.shape[1] == 2 else 20)),
    )
    around = vectors[tree.query(points[rows], ranks)[1]]
    median = np.sort(around, axis=1)[:, (len(ranks) - 1) // 2 : len(ranks) // 2 + 1].mean(axis=1)
    spreads = np.sort(np.linalg.norm(around - median[:, None], axis=2), axis=1)
    residuals = np.linalg.norm(vectors[rows] - median, axis=1)
    # In a vortex core or a shear layer at least two neighbours stray from the median as well.
    alone = residuals > 3 * spreads[:, -2] + 0.75 * overall
    far = alone | ((residuals > 10 * spreads[:, len(ranks) // 2] + 10 * overall) & (overall > 0))
    rows, reach = rows[far], residuals[far] / 2
    # From each, follow the neighbours that are like it.
    seeds, members = np.arange(len(rows)), rows
    for _ in range(_LARGEST_CLUMP):
        near = tree.query(points[members], [1, *ranks])[1]
        alike = np.linalg.norm(vectors[near] - vectors[rows[seeds], None], axis=2) < reach[seeds, None]
        seeds, members = np.divmod(np.unique((seeds[:, None] * len(points) + near)[alike]), len(points))
        small = np.bincount(seeds)[seeds] <= _LARGEST_CLUMP
        seeds, members = seeds[small], members[small]
    return rows[np.unique(seeds)]
