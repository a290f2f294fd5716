"""Tables that are clouds of points, and how to tell them from tables of values."""

import re
from pathlib import Path

import numpy as np

from sinr_viewer.data import names
from sinr_viewer.data.cleaning.clouds import is_a_graph, lies_on_a_surface
from sinr_viewer.data.cleaning.flags import is_flag
from sinr_viewer.data.readers.tables.named import (
    SAMPLE,
    Columns,
    positions_in,
)
from sinr_viewer.data.shapes import NO_FACES, Shape, rgba_of
from sinr_viewer.domains.lattices import lattice_of
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, TriangleMesh

_OF_SCANS = re.compile(
    r"intensity|reflect|classif|confidence|quality|curvature|scalarfield|return|gpstime|scanangle|^i$"
)


def are_of_scans(titles: list[str]) -> bool:
    """Whether the columns beside the positions are all such as a scanner adds."""
    return all(
        names.is_colour(name, titles)
        or names.is_normal(name)
        or names.is_identity(name, whole=True)
        or _OF_SCANS.search(names.key_of(name))
        for name in titles
    )


def named_cloud(path: Path, columns: Columns) -> Shape:
    if len(position := positions_in(columns)) < 3:
        raise InputError(f"{path}: is not a point cloud: it needs the columns x, y and z.")
    rest = [
        (label.name, cells) for label, cells in columns if not any(cells is other for _, other in position.values())
    ]
    normals, colours = (
        [(name, c) for name, c in rest if test(name) and c.dtype.kind == "f"][:3]
        for test in (names.is_normal, lambda name: names.is_colour(name, dict(rest)) and name[0] not in "aA")
    )
    normals, colours = normals * (len(normals) == 3), colours * (len(colours) == 3)
    colours.sort(key=lambda column: "rgb".find(column[0][0].lower()))
    raw = TriangleMesh(
        np.column_stack([cells for _, cells in position.values()]),
        NO_FACES,
        np.column_stack([cells for _, cells in sorted(normals, key=lambda column: column[0].lower())])
        if normals
        else None,
        rgba_of(np.column_stack([cells for _, cells in colours])) if colours else None,
    )
    unused = {name: "a cloud has no values" for name, _ in rest if name and name not in dict(normals + colours)}
    return Shape.of(raw, About(path.name, position_unit=position["x"][0].unit), unused=unused)


def unnamed_cloud(path: Path, rows: Array) -> Shape:
    start = _colours_among(rows[:SAMPLE])
    colours, extras = (
        (None, rows[:, 3:])
        if start is None
        else (rgba_of(rows[:, start : start + 3]), np.delete(rows, range(start, start + 3), axis=1)[:, 3:])
    )
    return Shape.of(TriangleMesh(rows[:, :3], NO_FACES, None, colours), About(path.name), extras=extras)


def _colours_among(rows: Array) -> int | None:
    """The last three columns in a row, after the position, that hold whole numbers from 0 to 255."""
    bytes_ = [bool(is_flag(column) and column.min() >= 0) for column in rows.T]
    return next(
        (k for k in range(rows.shape[1] - 3, 2, -1) if all(bytes_[k : k + 3]) and rows[:, k : k + 3].max() > 9), None
    )


def is_cloud(rows: Array) -> bool:
    """Scattered values of a function lie on a surface too, so it takes colours, layers or a ragged outline to tell."""
    if len(rows) < 30 or is_lattice(rows[:, :2]) or not lies_on_a_surface(rows[:, :3]):
        return False
    if rows.shape[1] >= 6 and _colours_among(rows) is None:  # Then normals tell it from x, y, z, u, v, w.
        return bool(np.abs(np.linalg.norm(rows[:, 3:6], axis=1) - 1).max() < 0.02)
    return _colours_among(rows) is not None or (rows.shape[1] <= 4 and not is_a_graph(rows[:, :3]))


def is_lattice(points: Array) -> bool:
    return bool(np.isfinite(points).all() and np.ptp(points, axis=0).all() and lattice_of(points))
