"""A cautious form of the normalised median test (Westerweel and Scarano, 2005). Only isolated vectors are wild."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sinr_viewer.geometry import Array

_FEWEST = 25
_LARGEST_CLUMP = 4  # More like vectors in a row are a jet or a shear layer.
_PER_BIN = 12


def wild_vectors(points: Array, vectors: Array) -> Array:
    """(N,) booleans: the vectors that are far from their neighbours' median, and not like any long run of them."""
    wild = np.zeros(len(points), dtype=bool)
    if len(points) < _FEWEST:
        return wild
    some = vectors[np.random.default_rng(0).integers(len(vectors), size=4000)] if len(vectors) > 4000 else vectors
    middle = np.median(some, axis=0)
    overall = max(
        np.quantile(np.linalg.norm(some - middle, axis=1), 0.9), 0.2 * np.median(np.linalg.norm(some, axis=1))
    )
    suspects, around = _suspects(points, vectors, middle, overall)
    # A second pass finds those that a wilder neighbour hid.
    for _ in range(2):
        rows = np.flatnonzero(around & ~wild)
        if len(rows) < _FEWEST or not suspects[rows].any():
            break
        found = _test(points[rows] - points[rows[0]], vectors[rows], np.flatnonzero(suspects[rows]), overall)
        wild[rows[found]] = True
        if not len(found):
            break
    return wild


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
