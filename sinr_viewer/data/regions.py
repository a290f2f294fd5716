"""The region that points cover: how fine a grid they can fill."""

import numpy as np
from scipy.spatial import KDTree

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

MOST_CELLS = 2_000_000


def spanned_axes(points: Array, name: str) -> list[int]:
    """The axes along which the points differ: a flat layer in 3D has two."""
    spans = np.ptp(points, axis=0)
    axes = np.flatnonzero(spans > 1e-7 * spans.max()).tolist()
    if len(axes) < 2:
        raise InputError(f"{name}: its valid values lie at one point or on one line, so they fill no area.")
    return list(axes)


def lattice_of(points: Array) -> list[Array] | None:
    """The coordinates of the grid lines along each axis, if the points lie on an axis-aligned grid."""
    lines = [_lines(axis) for axis in points.T]
    nodes = np.prod([float(len(line)) for line in lines])
    # N scattered points have N lines along every axis.
    return lines if nodes <= 8 * len(points) and max(map(len, lines)) <= len(points) / 1.5 else None


def is_even(line: Array) -> bool:
    """Whether the lines are equally spaced, up to the rounding of printed coordinates."""
    steps = (line - line[0]) / (line[-1] - line[0]) * (len(line) - 1)
    return bool(np.abs(steps - np.arange(len(line))).max() < 0.15)


def cells_for(points: Array, lines: list[Array] | None) -> tuple[int, ...]:
    """The finest grid over the points' box that they can fill."""
    if lines and all(map(is_even, lines)):
        return tuple(len(line) - 1 for line in lines)
    if lines:
        finest = [np.ptp(line) / np.diff(line).min() for line in lines]
        cells = [len(x) - 1 if is_even(x) else min(n, 4 * len(x)) for x, n in zip(lines, finest, strict=True)]
        return at_most(np.array(cells, dtype=float), MOST_CELLS)
    local = points - points.min(axis=0)
    gaps = KDTree(local).query(local[:: len(local) // 20_000 + 1], [2 * points.shape[1]])[0]
    spacing = 0.7 * np.quantile(gaps[gaps > 0], 0.25) if gaps.any() else local.max() / 2
    return at_most(local.max(axis=0) / spacing, min(MOST_CELLS, 64 * len(points)))


def at_most(cells: Array, most: int) -> tuple[int, ...]:
    """Whole counts in the proportions of `cells`, with a product of about `most` or less."""
    for _ in cells:
        cells = np.maximum(cells * min((most / cells.prod()) ** (1 / (cells > 2).sum().clip(1)), 1), 2)
    return tuple(cells.round().astype(int).tolist())


def _lines(axis: Array) -> Array:
    """The distinct values, merged where they differ by noise, with those that an even grid lacks."""
    values = np.unique(axis)
    gaps, span = np.diff(values), values[-1] - values[0]
    noise = 1e-3 * np.quantile(gaps[gaps > 1e-3 * gaps.max()], 0.1)
    values = values[np.r_[True, gaps > noise]]
    if is_even(values):
        return values
    steps = (np.diff(values) / np.median(np.diff(values))).round()
    even = np.linspace(values[0], values[-1], int(min(steps.sum(), 4 * len(values))) + 1)
    fits = steps.min() >= 1 and np.abs(np.cumsum(steps) - (values[1:] - values[0]) / span * steps.sum()).max() < 0.15
    return even if fits and len(even) == steps.sum() + 1 and np.mean(steps == 1) > 0.8 else values
