"""Stray points, far from a cloud, which would leave it a speck in its own box."""

import numpy as np

from sinr_viewer.data.values import finite_rows
from sinr_viewer.geometry import Array

_FEWEST, _RARE = 50, 200  # Points in a cloud; and at most one in so many lies beyond its bulk on any side.
_COMPANY = 8


def strays_in(points: Array) -> Array:
    """The rows that are half of the cloud's size beyond it, and have too few others near them to be a surface."""
    if (count := len(rows := np.flatnonzero(finite_rows(points)))) < _FEWEST:
        return rows[:0]
    some = np.sort(points[rows[:: count // 20_000 + 1]], axis=0)
    low, high = some[(beyond := len(some) // _RARE + 1)], some[-1 - beyond]
    size, is_far = (high - low).max(), np.zeros(len(points), dtype=bool)
    for along, start, end in zip(points.T, low, high, strict=True):
        is_far |= (along < start - size / 2) | (along > end + size / 2)
    if not size or not len(far := rows[is_far[rows]]):
        return rows[:0]
    from scipy.spatial import KDTree

    return far[KDTree(points[far]).query(points[far], [_COMPANY])[0][:, 0] > size / 5]
