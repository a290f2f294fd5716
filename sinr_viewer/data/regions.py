"""The region that points cover: how fine a grid they can fill, and where the gaps are."""

import itertools

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

MOST_CELLS = 2_000_000
_MASK_CELLS = 250_000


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


def mask_shape(spans: Array) -> tuple[int, ...]:
    """Nearly cubic cells, enough to follow an outline."""
    return at_most(spans / spans.max() * 512, _MASK_CELLS)


def cell_centres(shape: tuple[int, ...]) -> Array:
    """(N, d) in the unit box, in the order of a mask's cells."""
    return np.asarray((np.indices(shape).reshape(len(shape), -1).T + 0.5) / shape)


def mask_for(points: Array, lines: list[Array] | None) -> Array:
    """The cells of the points' box that have data. A few missing points make no gap."""
    mask = _lattice_mask(points, lines) if lines else _scattered_mask(points - points.min(axis=0))
    return covering(mask, (points - points.min(axis=0)) / np.ptp(points, axis=0))


def covering(mask: Array, unit: Array) -> Array:
    """`mask`, with every cell marked that one of the points, given in the unit box, lies in or touches."""
    if mask.all():
        return np.ones((1,) * mask.ndim, dtype=bool)
    shape = np.array(mask.shape)
    sides = [(unit * shape + nudge).astype(np.int32).clip(0, shape - 1) for nudge in (-0.01, 0.01)]
    for corner in itertools.product(sides, repeat=mask.ndim):
        mask[tuple(side[:, axis] for axis, side in enumerate(corner))] = True
    return mask


def closed(mask: Array, size: int = 3) -> Array:
    """`mask` with its holes filled that are narrower than `size` cells."""
    return np.asarray(ndimage.minimum_filter(ndimage.maximum_filter(mask, size), size))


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


def _nearest(line: Array, values: Array) -> Array:
    return np.searchsorted((line[1:] + line[:-1]) / 2, values)


def _lattice_mask(points: Array, lines: list[Array]) -> Array:
    nodes = np.zeros([len(line) for line in lines], dtype=bool)
    nodes[tuple(_nearest(line, axis) for line, axis in zip(lines, points.T, strict=True))] = True
    shape = at_most(np.array([(len(x) - 1) * (2.0 if is_even(x) else 6.0) for x in lines]), 4 * MOST_CELLS)
    centres = [x[0] + (np.arange(n) + 0.5) / n * np.ptp(x) for x, n in zip(lines, shape, strict=True)]
    return closed(nodes)[np.ix_(*map(_nearest, lines, centres))]


def _scattered_mask(local: Array) -> Array:
    """A cell has data if a point is nearer to it than that point's neighbours are to the point."""
    spans, dim, tree = local.max(axis=0), local.shape[1], KDTree(local)
    shape = at_most(np.array(mask_shape(spans), dtype=float), min(4**dim * len(local), _MASK_CELLS // (dim - 1)))
    distances, nearest = tree.query(cell_centres(shape) * spans, eps=0.1)
    used, place = np.unique(nearest, return_inverse=True)
    reach = tree.query(local[used], [min(9 if dim == 2 else 19, len(local))])[0][:, 0]
    return closed((distances < 0.75 * reach[place]).reshape(shape), 9 if dim == 2 else 3)
