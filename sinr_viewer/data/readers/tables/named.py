"""A table's columns with their labels: finding the positions, and choosing among rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sinr_viewer.data import names
from sinr_viewer.data.contents import Options, Variable
from sinr_viewer.data.readers.tables.headers import Label
from sinr_viewer.errors import ChoiceNeeded
from sinr_viewer.geometry import Array

Columns = list[tuple[Label, Array]]
SAMPLE = 200_000  # Rows that are enough to tell what the columns are.


def positions_in(columns: Columns) -> dict[str, tuple[Label, Array]]:
    """Of several columns for one axis, the one with a unit of length, rather than pixels or node numbers."""
    ranked = sorted(columns, key=lambda column: (not column[0].unit) * 2 + column[0].unit.lower().startswith("p"))
    found = {names.axis_of(label.name): (label, cells) for label, cells in ranked[::-1] if cells.dtype.kind == "f"}
    return {axis: found[axis] for axis in "xyz" if axis in found}


def selected_rows(path: Path, columns: Columns, options: Options) -> tuple[Columns, tuple[str, ...]]:
    """The rows that have these values, and COMSOL's columns that are at them."""
    done: list[str] = []
    for key, wanted in (options.select or {}).items():
        if named := [cells for label, cells in columns if label.name.lower() == key.lower()]:
            is_number = named[0].dtype.kind == "f"
            rows = (
                np.isclose(named[0], pd.to_numeric(wanted, errors="coerce")) if is_number else named[0] == str(wanted)
            )
            if not rows.any():
                raise choose_among(path, key, named[0], f"has no row with {key} = {wanted}")
            columns, done = [(x, cells[rows]) for x, cells in columns if cells is not named[0]], [*done, key]
        elif any(x.at.startswith(f"{key}=") for x, _ in columns):
            columns = [(replace(x, at=""), c) for x, c in columns if not x.at or x.at == f"{key}={wanted}"]
            done.append(key)
    return columns, tuple(done)


def choose_among(path: Path, key: str, cells: Any, problem: str) -> ChoiceNeeded:
    values = pd.unique(pd.Series(cells).dropna()).tolist()[:200]
    choices = {
        f"{key} = {value:g}" if isinstance(value, float) else f"{key} = {value}": {"select": {key: value}}
        for value in values
    }
    listed = ", ".join(label.rpartition("= ")[2] for label in list(choices)[:30])
    return ChoiceNeeded(
        f"{path}: {problem}.", f"Choose with --select {key}=VALUE (select= in Python): {listed}.", choices
    )


def require_one_layer(path: Path, points: Array, variables: dict[str, Variable]) -> None:
    """Rows at one position, which a further column tells apart, must not be mixed."""
    some = pd.DataFrame(points[:SAMPLE])
    first_repeats = (points[1:, 0] == points[0, 0])[points[1:, 1] == points[0, 1]].any()
    if not (first_repeats or some[:2000].duplicated().any()) or some.duplicated().mean() < 0.45:
        return
    for name, variable in variables.items():
        column = variable.values[:SAMPLE]
        if len(np.unique(column)) * 20 < len(column) and not some.assign(other=column).duplicated().any():
            raise choose_among(path, name, variable.values, f"has each position once for each {name}")
