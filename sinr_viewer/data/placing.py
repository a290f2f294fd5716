"""From positions to a domain: a grid if they lie on one, and in 2D if they lie in a plane of two axes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from sinr_viewer.data.contents import Part, Variable
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.values import finite_rows
from sinr_viewer.domains.grid import Grid
from sinr_viewer.domains.lattices import lattice_of, lines_in_order, nearest_nodes
from sinr_viewer.domains.points import Points
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.plane import Plane

_FEWEST_IN_A_FRAME = 16  # With fewer points at each time, they are scattered in time too.


def plane_of(bounds: Array, name: str) -> Plane | None:
    """For the (2, d) bounds of some points: their plane, if they are one flat layer in 3D."""
    spans = bounds[1] - bounds[0]
    axes = np.flatnonzero(spans > 1e-7 * spans.max()).tolist()
    if len(axes) < 2:
        raise InputError(f"{name}: its values lie at one point or on one line, so they fill no area.")
    if len(axes) == len(spans):
        return None
    return Plane("".join("xyz"[axis] for axis in axes), float(bounds[:, 3 - sum(axes)].mean()))


def bounds_of(points: Array) -> Array:
    return np.array([(axis.min(), axis.max()) for axis in points.T], dtype=np.float64).T


def parts_at(
    name: str, points: Array, variables: Mapping[str, Variable], times: Array | None = None
) -> tuple[list[Part], Plane | None, dict[str, int]]:
    """Rows of values at (N, d) points, as a part for each time, with their plane and a count of what had no place."""
    require_at_most(name, len(points), "points")
    if times is None and (ordered := lines_in_order(points)):
        grid = Grid(lines=tuple(ordered), placement=Transform.identity(len(ordered)), bridged=1)
        return [Part(grid, variables)], None, {}
    placed = finite_rows(points) if times is None else finite_rows(points) & np.isfinite(times)
    if not placed.any():
        raise InputError(f"{name}: holds no points.")
    if not placed.all():
        points, times, variables = points[placed], None if times is None else times[placed], _rows(variables, placed)
    dropped = {"with no position or time": int(len(placed) - placed.sum())}
    points = points[:, plane.indices] if (plane := plane_of(bounds_of(points), name)) else points
    groups: list[tuple[float | None, Array | slice]] = [(None, slice(None))]
    if times is not None:
        order = np.argsort(times, kind="stable")
        starts = np.r_[0, np.flatnonzero(np.diff(times[order])) + 1, len(times)]
        if len(starts) > 2 and np.median(np.diff(starts)) < _FEWEST_IN_A_FRAME and not _repeat(points, len(starts) - 1):
            return [Part(Points(points=points, moments=times), variables)], plane, dropped
        groups = [(float(times[order[start]]), order[start:stop]) for start, stop in pairwise(starts)]
    if lines := lattice_of(points, len(points) / len(groups)):
        grid, nodes = (
            Grid(lines=tuple(lines), placement=Transform.identity(len(lines)), bridged=1),
            nearest_nodes(lines, points),
        )
        parts = [_on_grid(grid, nodes[rows], _rows(variables, rows), time) for time, rows in groups]
        if all(parts):
            return [part for part in parts if part], plane, dropped
    return [Part(Points(points=points[rows]), _rows(variables, rows), time) for time, rows in groups], plane, dropped


def grid_of(
    name: str, lines: Sequence[Array], placement: Transform, ends: Array | None = None
) -> tuple[Grid, Plane | None]:
    """A grid with rising lines. One layer is 2D if it lies in a plane of two of the world's axes."""
    kept = [axis for axis, line in enumerate(lines) if len(line) > 1]
    require_at_most(name, int(np.prod([len(line) for line in lines], dtype=float)), "nodes")
    if len(kept) < 2:
        raise InputError(f"{name}: its values lie at one point or on one line, so they fill no area.")
    if len(kept) == len(lines):
        return Grid(lines=tuple(lines), placement=placement, ends=ends), None
    flat, spanned = (
        3 - sum(kept),
        np.flatnonzero(np.abs(placement.matrix / placement.sides)[:, kept].max(axis=1) > 1e-7),
    )
    if len(spanned) == 3:  # An oblique layer stays in 3D, one cell thick.
        ends = (
            np.array([[line[0] - 0.5 * (len(line) == 1), line[-1] + 0.5 * (len(line) == 1)] for line in lines]).T
            if ends is None
            else ends
        )
        return Grid(lines=tuple(lines), placement=placement, ends=ends), None
    origin = placement @ (np.eye(3)[flat] * lines[flat][0])
    depth = 0.0 if ends is None else float(np.ptp(ends[:, flat]) * placement.sides[flat] / 2)
    plane = Plane("".join("xyz"[axis] for axis in spanned), float(origin[3 - spanned.sum()]), depth)
    within = Transform(placement.matrix[spanned][:, kept], origin[spanned])
    return Grid(
        lines=tuple(lines[axis] for axis in kept), placement=within, ends=None if ends is None else ends[:, kept]
    ), plane


def _repeat(points: Array, times: int) -> bool:
    """Whether the same few probes are there at every time."""
    return len(points) % times == 0 and 4 <= len(np.unique(points, axis=0)) == len(points) // times


def _rows(variables: Mapping[str, Variable], rows: Array | slice) -> dict[str, Variable]:
    return {name: replace(variable, values=variable.values[rows]) for name, variable in variables.items()}


def _on_grid(grid: Grid, nodes: Array, variables: Mapping[str, Variable], time: float | None) -> Part | None:
    """None if a node has several rows."""
    if len(nodes) == grid.count and (nodes[1:] > nodes[:-1]).all():
        return Part(grid, variables, time)
    row_of_node = np.full(grid.count, -1)
    row_of_node[nodes] = np.arange(len(nodes))
    if np.count_nonzero(row_of_node >= 0) < len(nodes):
        return None
    return Part(grid.without(row_of_node < 0), _rows(variables, row_of_node), time)
