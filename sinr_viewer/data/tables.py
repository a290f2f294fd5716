"""What a table's columns mean: PIV and other vectors, scalars, or the points of a cloud."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sinr_viewer.data.clouds import cloud_from
from sinr_viewer.data.dataset import Cloud, Dataset
from sinr_viewer.data.flags import BAD, convention_of, is_flag
from sinr_viewer.data.headers import NORMALS, POSITIONS, VECTORS, Label, family_in, is_davis, label_in, labels_of
from sinr_viewer.data.outliers import wild_vectors
from sinr_viewer.data.regions import lattice_of
from sinr_viewer.data.samples import Readings, samples_from, series_of
from sinr_viewer.data.text_tables import Table, cells_of, read_table
from sinr_viewer.data.winding import distinct_rows
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array
from sinr_viewer.model import About

_TIMES = ("t", "time", "times", "timestamp", "frame")
_BOOKKEEPING = ("", "id", "index", "row", "unnamed0")
_APPEARANCE = ("r", "g", "b", "red", "green", "blue", "alpha", *(key for keys in NORMALS for key in keys))


def read_tables(paths: Sequence[Path], array: str | None, time_step: float | None) -> Dataset:
    parts = []
    for path in paths:
        table = read_table(path)
        labels = labels_of(table)
        if len(paths) == 1 and labels and array is None and _is_cloud(labels):
            return _cloud(table, labels)
        parts.append(_readings(table, labels, array))
    return samples_from(series_of(parts, time_step), "measured")


def read_xyz(path: Path) -> Cloud:
    table = read_table(path)
    return _cloud(table, labels_of(table) or [])


def table_points(path: Path, most: int, axes: str) -> Array:
    """The columns named x, y and z, or after a slice's two `axes`, or else the first few."""
    table = read_table(path)
    named = family_in(labels_of(table) or [], POSITIONS)
    names = [label_in(cell).key for cell in cells_of("".join(table.above[-1:]), table.separator)]
    if axes and len(named) < 3 and set(axes) <= set(names):
        return table.rows[:, [table.columns.index(names.index(axis)) for axis in axes]]
    if axes not in ("", "xy") and len(named) == 2:
        raise InputError(f"{path}: has the columns x and y, and the field lies along {axes[0]} and {axes[1]}.")
    return table.rows[:, (named or list(range(table.rows.shape[1])))[:most]]


def _is_cloud(labels: list[Label]) -> bool:
    return (
        sum(label.key not in _BOOKKEEPING + _APPEARANCE for label in labels) == 3 == len(family_in(labels, POSITIONS))
    )


def _cloud(table: Table, labels: list[Label]) -> Cloud:
    rows, position, normal = table.rows, family_in(labels, POSITIONS), family_in(labels, NORMALS)
    if len(position or rows[0]) < 3:
        raise InputError(f"{table.path}: is not a point cloud: it needs the columns x, y and z.")
    about = About(table.path.name, position_unit=labels[position[0]].unit if labels else "")
    if not labels:
        return cloud_from(rows[:, :3], None, about, extras=rows[:, 3:])
    return cloud_from(rows[:, position], rows[:, normal] if len(normal) == 3 else None, about)


def _readings(table: Table, named: list[Label] | None, array: str | None) -> Readings:
    labels, rows = named or _by_place(table), table.rows
    position = family_in(labels, POSITIONS)
    time = _time_column(labels, rows, position)
    flags = [k for k, label in enumerate(labels) if label.key in BAD and is_flag(np.nan_to_num(rows[:, k]))]
    free = [k for k, x in enumerate(labels) if k not in position + time + flags and x.key not in _BOOKKEEPING]
    chosen = _chosen(table.path, labels, free, len(position), array)
    unused = [labels[k].name for k in free if not any(k in columns for columns in chosen.values())]
    notes = [f"Columns that were not used: {', '.join(unused)}."] * bool(unused)
    notes += [f"No header names the columns. They were read as {', '.join(x.name for x in labels)}."] * (not named)
    units = {"position": position, "time": time, **chosen}
    readings = Readings(
        table.path.name,
        rows[:, position],
        {name: rows[:, columns if len(columns) > 1 else columns[0]] for name, columns in chosen.items()},
        rows[:, time[0]] if time else None,
        {what: _shared_unit(table.path, [labels[k] for k in columns]) for what, columns in units.items()},
        notes=tuple(notes),
    )
    marked = np.any([np.zeros(len(rows)), *(BAD[labels[k].key](rows[:, k]) for k in flags)], axis=0)
    return _valid(
        readings.without(np.asarray(marked), "marked bad in the file").finite(), is_davis(table) and not flags
    )


def _time_column(labels: list[Label], rows: Array, position: list[int]) -> list[int]:
    """None or one. A capital T is a temperature, unless it has a unit of time or the positions repeat."""
    named = [k for key in _TIMES for k, label in enumerate(labels) if label.key == key]
    if any(labels[k].name == "T" for k in named) and len(distinct_rows(rows[:, position])[0]) == len(rows):
        named = [k for k in named if labels[k].name != "T" or labels[k].unit.endswith("s")]
    return named[:1] if len(labels) > len(position) + 1 else []


def _valid(readings: Readings, zero_is_masked: bool) -> Readings:
    if "velocity" not in readings.values or readings.values["velocity"].ndim < 2:
        return readings
    if zero_is_masked:
        zero = np.count_nonzero(readings.values["velocity"], axis=1) == 0
        readings = readings.without(zero, "masked (zero in a DaVis file)")
    wild = wild_vectors(readings.points, readings.values["velocity"], readings.times)
    return readings.without(wild, "wild (far from their neighbours)")


def _chosen(path: Path, labels: list[Label], free: list[int], dim: int, array: str | None) -> dict[str, list[int]]:
    """Each channel's columns: those that were asked for, or the vector, or else every scalar."""
    vector = [free[k] for k in family_in([labels[k] for k in free], VECTORS)][:dim]
    scalars = {labels[k].name: [k] for k in free}
    choices = ({"velocity": vector} if vector else {}) | scalars
    if array is not None:
        if array not in choices and all(name.strip() in scalars for name in array.split(",")):
            return {array: [scalars[name.strip()][0] for name in array.split(",")]}
        if array not in choices:
            raise InputError(f"{path}: has no column '{array}'. The choices are: {', '.join(choices)}.")
        return {array: choices[array]}
    if not choices:
        raise InputError(f"{path}: holds positions and no values. It needs u and v, or a column of scalars.")
    if not vector and len(scalars) > 1:
        raise InputError(
            f"{path}: has no columns named u and v. Name them so, or choose a scalar with --array: "
            f"{', '.join(scalars)}."
        )
    return {"velocity": vector} if vector else scalars


def _shared_unit(path: Path, labels: list[Label]) -> str:
    units = list(dict.fromkeys(label.unit for label in labels if label.unit))
    if len({unit.lower() for unit in units}) > 1:
        raise InputError(f"{path}: {', '.join(x.name for x in labels)} are in different units ({', '.join(units)}).")
    return units[0] if units else ""


def _by_place(table: Table) -> list[Label]:
    """Labels by position: x, y, value; x, y, u, v and perhaps flags; or x, y, z, u, v, w."""
    rows, width = table.rows, table.rows.shape[1]
    last = [re.sub(r"\W", "", cell).lower() for cell in cells_of("".join(table.above[-1:]), table.separator)]
    if len(last) == table.width and set(last) & set("xyuv"):
        raise InputError(f"{table.path}: its header ({', '.join(last)}) does not name both x and y.")
    if width < 3:
        raise InputError(f"{table.path}: has {width} columns of numbers, and needs x, y, u, v or x, y and a value.")
    placed = rows[np.isfinite(rows[:, :2]).all(axis=1)]
    repeats = len(placed) > 0 and len(distinct_rows(placed[:, :2])[0]) <= len(placed) / 2
    if width == 3 or (width == 4 and repeats and _is_lattice(placed[:, :3])):
        return [Label(name) for name in (*"xyz"[: width - 1], "value")]
    if width >= 6 and (repeats or _is_spatial(placed)):
        return [Label(name) for name in (*"xyzuvw", *(f"column {k + 1}" for k in range(6, width)))]
    if repeats and width > 4:
        raise InputError(f"{table.path}: its positions repeat. Add a line that names the columns, as in 'x y t u v'.")
    # PIVlab's derived values, such as vorticity, may follow; only the next two columns can be flags.
    extras = [
        (k < 6 and convention_of(table.path, rows[:, k], rows[:, 2:4])) or f"column {k + 1}" for k in range(4, width)
    ]
    return [Label(name) for name in (*"xyuv", *extras)]


def _is_lattice(points: Array) -> bool:
    return bool(np.isfinite(points).all() and np.ptp(points, axis=0).all() and lattice_of(points))


def _is_spatial(rows: Array) -> bool:
    """Whether six columns are x, y, z, u, v, w, rather than x, y, u, v and what a PIV program adds."""
    if is_flag(rows[:, 4]):
        return False
    is_layer = not np.ptp(rows[:, 2]) and np.ptp(rows[:, 3]) != 0
    return bool(is_layer or not (is_flag(rows[:, 5]) or _is_lattice(rows[:, :2])))
