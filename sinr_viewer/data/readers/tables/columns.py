"""Which of a table's columns are positions and times, and whether it is a cloud or holds values."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sinr_viewer.data import names
from sinr_viewer.data.cleaning.flags import BAD, CERTAIN, convention_of, is_flag, without_flagged
from sinr_viewer.data.contents import Contents, Options, Variable
from sinr_viewer.data.placing import parts_at
from sinr_viewer.data.readers.tables.clouds import are_of_scans, is_cloud, is_lattice, named_cloud, unnamed_cloud
from sinr_viewer.data.readers.tables.dialects import PLAIN, Dialect, dialect_of
from sinr_viewer.data.readers.tables.headers import Label, labels_in, labels_of
from sinr_viewer.data.readers.tables.named import (
    SAMPLE,
    Columns,
    positions_in,
    require_one_layer,
    selected_rows,
)
from sinr_viewer.data.readers.tables.text import Table, read_table
from sinr_viewer.data.readers.tables.times import with_times
from sinr_viewer.data.shapes import Shape
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array


def table_contents(table: Table, options: Options) -> Contents | Shape:
    if (labels := labels_of(table)) is None:
        return unnamed_contents(table.path, np.column_stack(list(table.columns.values())), options)
    columns = [(labels[k], cells) for k, cells in sorted((table.columns | table.texts).items()) if k < len(labels)]
    found = _named_contents(table.path, columns, dialect_of("\n".join(table.above)), options)
    empty = {
        x.name: "empty" for k, x in enumerate(labels) if x.name and k not in table.columns and k not in table.texts
    }
    for name in empty:
        if names.axis_of(name) in ("x", "y") or name.lower() in ("u", "v"):
            raise InputError(f"{table.path}: its column '{name}' holds no valid numbers.")
    dropped = {**found.dropped, "lines of text among the rows": table.remarks}
    return replace(found, unused={**found.unused, **empty}, dropped=dropped)


def frame_contents(name: str, frame: Any, options: Options) -> Contents | Shape:
    """Of a pandas DataFrame, with its named index."""
    frame = frame.reset_index() if any(frame.index.names) else frame
    if not any(isinstance(title, str) for title in frame.columns):
        return unnamed_contents(Path(name), frame.to_numpy(np.float64), options)
    cells = (frame.iloc[:, k] for k in range(frame.shape[1]))
    arrays = [
        c.to_numpy(np.float64, copy=True, na_value=np.nan) if c.dtype.kind in "fiub" else c.to_numpy() for c in cells
    ]
    return _named_contents(Path(name), list(zip(labels_in(frame.columns), arrays, strict=True)), PLAIN, options)


def unnamed_contents(path: Path, rows: Array, options: Options) -> Contents | Shape:
    """Columns go by position: a cloud; x, y, value; x, y, u, v and perhaps flags; or x, y, z, u, v, w."""
    if rows.shape[1] < 3:
        raise InputError(f"{path}: has {rows.shape[1]} columns of numbers, and needs x, y, u, v or x, y and a value.")
    some = rows[np.isfinite(rows[:, :2]).all(axis=1)][:SAMPLE]
    if not (options.types or options.array) and is_cloud(some):
        note = (
            "Its x, y, z lie on a surface, so it is read as a cloud. Name the columns in a first line to change that."
        )
        return replace(unnamed_cloud(path, rows), notes=(note,))
    labels = [Label(name) for name in _names_by_place(path, some, rows)]
    found = _named_contents(path, list(zip(labels, rows.T, strict=True)), PLAIN, options, may_be_cloud=False)
    return replace(
        found,
        notes=(f"No header names the columns. They were read as {', '.join(x.name for x in labels)}.", *found.notes),
    )


def read_xyz(path: Path, options: Options) -> Shape:
    table = read_table(path)
    if (labels := labels_of(table)) is None:
        if len(table.columns) < 3:
            raise InputError(f"{path}: is not a point cloud: it needs the columns x, y and z.")
        return unnamed_cloud(path, np.column_stack(list(table.columns.values())))
    return named_cloud(path, [(labels[k], cells) for k, cells in table.columns.items()])


def table_points(path: Path, axes: str, most: int) -> Array:
    """The columns that are named after the `axes`, with the third if there may be so many; or else the first few."""
    table = read_table(path)
    labels = labels_of(table)
    if labels is None:
        return np.column_stack(list(table.columns.values())[:most])
    named = positions_in([(labels[k], cells) for k, cells in table.columns.items()])
    if not set(axes) <= named.keys():
        raise InputError(f"{path}: needs columns named {', '.join(axes)}, and has {', '.join(x.name for x in labels)}.")
    return np.column_stack([named[axis][1] for axis in ("xyz" if len(named) == most == 3 else axes)])


def _named_contents(
    path: Path, columns: Columns, dialect: Dialect, options: Options, *, may_be_cloud: bool = True
) -> Contents | Shape:
    columns, selected = selected_rows(path, columns, options)
    if any(names.is_geographic(label.name) for label, _ in columns):  # Then east and north are no positions.
        is_bare = [names.key_of(label.name) in ("east", "north") for label, _ in columns]
        columns = [(replace(x, name=x.name + "ward" * bare), c) for (x, c), bare in zip(columns, is_bare, strict=True)]
    position = _checked_positions(path, columns)
    rest = [(label, cells) for label, cells in columns if not any(cells is other for _, other in position.values())]
    is_scan = are_of_scans([label.name for label, cells in rest if cells.dtype.kind == "f"])
    if may_be_cloud and len(position) == 3 and is_scan and not options.arrays:
        return named_cloud(path, columns)
    count, axes = len(columns[0][1]), "xyz" if "z" in position else "xy"
    points = np.array([position[axis][1] if axis in position else np.zeros(count) for axis in axes]).T
    rest, times, time_unit, notes = with_times(path, rest, points)
    points = np.tile(points, (len(times) // count, 1)) if times is not None and len(times) > count else points
    variables, unused = _variables(path, rest, set(position))
    if times is None:
        require_one_layer(path, points, variables)
    parts, plane, dropped = parts_at(path.name, points, variables, times)
    unit = next((label.unit for label, _ in position.values() if label.unit), "")
    if geographic := all(names.is_geographic(position[axis][0].name) for axis in "xy" if axis in position):
        unit = "degrees"
        notes += ["Longitude is x, and latitude is y."] * (options.flat or parts[0].domain.dim == 3)
    if dialect.name:
        down = ", whose y points down. If not, give --y-up (y_down=False in Python)" * dialect.y_down
        notes.append(f"It is read as {dialect.name}'s{down}.")
    y_down = dialect.y_down and parts[0].domain.dim == 2
    contents = Contents(
        about=About(path.name, y_down=y_down, position_unit=unit, time_unit=time_unit, plane=plane),
        parts=parts,
        nature=dialect.nature,
        dropped=dropped,
        unused=unused,
        notes=tuple(notes),
        selected=selected,
        geographic=geographic and (not plane or plane.axes == "xy"),
    )
    vectors = names.families_in(dict.fromkeys(variables, ""), plane.axes if plane else axes)
    zeros = list(vectors[0].members.values()) if vectors and dialect.zero_is_masked else []
    flags = BAD.keys() - ({"status"} if dialect.name != "Dantec" else set()) if vectors else CERTAIN
    return without_flagged(contents, flags - {names.key_of(name) for name in options.arrays}, zeros=zeros)


def _checked_positions(path: Path, columns: Columns) -> dict[str, tuple[Label, Array]]:
    for label, count in Counter(label for label, _ in columns).items():
        if count > 1 and (names.axis_of(label.name) or label.name.lower() in ("u", "v", "w")):
            raise InputError(f"{path}: has two columns named '{label.name}'. Rename one.")
    if len(position := positions_in(columns)) < 2:
        header = ", ".join(label.name for label, _ in columns)
        raise InputError(
            f"{path}: its header ({header}) does not name two of x, y and z, or a longitude and a latitude."
        )
    units = {label.unit.lower() for label, _ in position.values() if label.unit and not names.is_geographic(label.name)}
    if len(units) > 1:
        raise InputError(f"{path}: its positions are in different units ({', '.join(sorted(units))}).")
    return position


def _variables(path: Path, columns: Columns, axes: set[str]) -> tuple[dict[str, Variable], dict[str, str]]:
    """Of the columns beside the positions, each under a name of its own; and those that are not used."""
    variables: dict[str, Variable] = {}
    unused, titles = {}, [label.name for label, _ in columns]
    for label, cells in columns:
        name, is_position = label.name, names.axis_of(label.name) in axes
        if name in variables or is_position:
            name += f" [{label.unit or 'no unit'}]"
        while name in variables:
            name += "′"
        if cells.dtype.kind != "f":
            unused[name] = "text"
            continue
        aside = (
            "another position" * is_position or "colours" * names.is_colour(name, titles) or "numbering" * (not name)
        )
        variables[name or "a column with no name"] = Variable(cells, label.unit, aside=aside)
    if not variables:
        raise InputError(f"{path}: holds positions and no values. It needs u and v, or a column of scalars.")
    return variables, unused


def _names_by_place(path: Path, some: Array, rows: Array) -> list[str]:
    width = rows.shape[1]
    repeats = len(some) > 0 and pd.DataFrame(some[:, :2]).duplicated().mean() >= 0.5
    if width == 3 or (width == 4 and repeats and is_lattice(some[:, :3])):
        return [*"xyz"[: width - 1], "value"]
    if width >= 6 and (repeats or _is_spatial(some)):
        return [*"xyzuvw", *(f"column {k + 1}" for k in range(6, width))]
    if repeats and width > 4:
        raise InputError(f"{path}: its positions repeat. Add a line that names the columns, as in 'x y t u v'.")
    # PIVlab's derived values, such as vorticity, may follow; only the next two columns can be flags.
    return [
        *"xyuv",
        *((k < 6 and convention_of(path, rows[:, k], rows[:, 2:4])) or f"column {k + 1}" for k in range(4, width)),
    ]


def _is_spatial(rows: Array) -> bool:
    """Whether six columns are x, y, z, u, v, w, rather than x, y, u, v and what a PIV program adds."""
    if is_flag(rows[:, 4]):
        return False
    is_layer = not np.ptp(rows[:, 2]) and np.ptp(rows[:, 3]) != 0
    return bool(is_layer or not (is_flag(rows[:, 5]) or is_lattice(rows[:, :2])))
