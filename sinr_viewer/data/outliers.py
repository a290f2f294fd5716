"""A cautious form of the normalised median test (Westerweel and Scarano, 2005)."""

import numpy as np
from scipy.spatial import KDTree

from sinr_viewer.geometry import Array

_CHUNK = 65536


def wild_vectors(points: Array, vectors: Array, times: Array | None = None) -> Array:
    """(N,) booleans: the vectors that are far from their neighbours' median, at their own time."""
    moments = np.zeros(len(points)) if times is None else times
    order, wild = np.argsort(moments, kind="stable"), np.zeros(len(points), dtype=bool)
    for rows in np.split(order, np.flatnonzero(np.diff(moments[order])) + 1):
        # A second pass finds those that a wilder neighbour hid.
        for _ in range(2):
            if len(rows) < 25:
                break
            found = _test(points[rows] - points[rows[0]], vectors[rows])
            wild[rows[found]], rows = True, rows[~found]
            if not found.any():
                break
    return wild


def _test(points: Array, vectors: Array) -> Array:
    tree, ranks, found = KDTree(points), list(range(2, 10 if points.shape[1] == 2 else 20)), []
    deviations = np.linalg.norm(vectors - np.median(vectors, axis=0), axis=1)
    overall = max(np.quantile(deviations, 0.9), 0.2 * np.median(np.linalg.norm(vectors, axis=1)))
    for start in range(0, len(points), _CHUNK):
        around = vectors[tree.query(points[start : start + _CHUNK], ranks)[1]]
        median = np.median(around, axis=1)
        spreads = np.sort(np.linalg.norm(around - median[:, None], axis=2), axis=1)
        residual = np.linalg.norm(vectors[start : start + _CHUNK] - median, axis=1)
        # In a vortex core or a shear layer at least two neighbours stray from the median as well.
        alone = residual > 3 * spreads[:, -2] + 0.75 * overall
        in_a_clump = (residual > 10 * spreads[:, len(ranks) // 2] + 10 * overall) & (overall > 0)
        found.append(alone | in_a_clump)
    return np.concatenate(found)
