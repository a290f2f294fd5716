"""Picking points that lie far apart."""

import numpy as np

from sinr_viewer.geometry import Array


def spread(points: Array, count: int) -> list[int]:
    """Farthest-point sampling."""
    columns, gaps, picks = np.ascontiguousarray(points.T), np.full(len(points), np.inf, points.dtype), [0]
    for _ in range(min(count, len(points)) - 1):
        gaps = np.minimum(gaps, np.square(columns - columns[:, picks[-1], None]).sum(axis=0))
        picks.append(int(gaps.argmax()))
    return picks
