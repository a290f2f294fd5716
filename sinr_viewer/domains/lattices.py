"""Telling whether points lie on a grid, and how fine a grid may be."""

import numpy as np

from sinr_viewer.geometry import Array

MOST_CELLS = 2_000_000


def lattice_of(points: Array, places: float | None = None) -> list[Array] | None:
    """The coordinates of the grid lines along each axis, if the points lie on an axis-aligned grid.

    Over several times, they are at fewer `places`.
    """
    places = places or len(points)
    some = points[np.random.default_rng(0).integers(len(points), size=20_000)]
    # N scattered points have N lines along every axis, and a few of them show that.
    if len(points) > 200_000 and min(len(np.unique(axis)) for axis in some.T) > 0.7 * len(some):
        return None
    lines = [_lines(axis) for axis in points.T]
    nodes = np.prod([float(len(line)) for line in lines])
    return lines if nodes <= 8 * places and 1 < min(map(len, lines)) <= max(map(len, lines)) <= places / 1.5 else None


def lines_in_order(points: Array) -> list[Array] | None:
    """The same, and much sooner, if the points are a whole grid's nodes in their order. Most tables are."""
    lines, stride = [], 1
    for axis in points.T:
        steps = axis[::stride]
        count = int(falls.argmax()) + 1 if (falls := ~(steps[1:100_000] > steps[:-1][:99_999])).any() else len(steps)
        if count < 2 or len(axis) % (stride * count):
            return None
        if not (axis.reshape(-1, count, stride) == steps[:count, None]).all():
            return None
        lines.append(steps[:count].astype(np.float64))
        stride *= count
    return (
        lines
        if stride == len(points) and all((np.diff(line) > 0).all() and np.ptp(line) < np.inf for line in lines)
        else None
    )


def nearest_nodes(lines: list[Array], points: Array) -> Array:
    """Each point's node, counted with x running fastest."""
    nodes = np.zeros(len(points), dtype=np.intp)
    for line, axis in zip(lines[::-1], points.T[::-1], strict=True):
        nodes *= len(line)
        if is_even(line):
            nodes += ((axis - line[0]) * ((len(line) - 1) / (line[-1] - line[0])) + 0.5).astype(np.intp)
        else:
            nodes += np.searchsorted((line[1:] + line[:-1]) / 2, axis)
    return nodes


def is_even(line: Array) -> bool:
    """Whether the lines are equally spaced, up to the rounding of printed coordinates."""
    steps = (line - line[0]) / (line[-1] - line[0] or 1) * (len(line) - 1)
    return bool(np.abs(steps - np.arange(len(line))).max() < 0.15)


def at_most(cells: Array, most: int) -> tuple[int, ...]:
    """Whole counts in the proportions of `cells`, with a product of about `most` or less."""
    for _ in cells:
        cells = np.maximum(cells * min((most / cells.prod()) ** (1 / (cells > 2).sum().clip(1)), 1), 2)
    return tuple(cells.round().astype(int).tolist())


def _lines(axis: Array) -> Array:
    """The distinct values, merged where they differ by noise, with those that an even grid lacks."""
    values = np.unique(axis).astype(np.float64)
    if len(values) < 3:
        return values
    gaps, span = np.diff(values), values[-1] - values[0]
    noise = 1e-3 * np.quantile(gaps[gaps > 1e-3 * gaps.max()], 0.1)
    values = values[np.r_[True, gaps > noise]]
    if is_even(values):
        return values
    steps = (np.diff(values) / np.median(np.diff(values))).round()
    even = np.linspace(values[0], values[-1], int(min(steps.sum(), 4 * len(values))) + 1)
    fits = steps.min() >= 1 and np.abs(np.cumsum(steps) - (values[1:] - values[0]) / span * steps.sum()).max() < 0.15
    return even if fits and len(even) == steps.sum() + 1 and np.mean(steps == 1) > 0.8 else values
