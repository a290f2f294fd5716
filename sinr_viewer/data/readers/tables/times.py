"""A table's times: a column of numbers or of dates, or COMSOL's columns for each time."""

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sinr_viewer.data import names
from sinr_viewer.data.readers.tables.headers import Label
from sinr_viewer.data.readers.tables.named import (
    SAMPLE,
    Columns,
    choose_among,
)
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array


def with_times(path: Path, columns: Columns, points: Array) -> tuple[Columns, Array | None, str, list[str]]:
    """The other columns, the times, their unit, and what to tell the user."""
    if places := list(dict.fromkeys(label.at for label, _ in columns if label.at)):
        key = places[0].partition("=")[0]
        if len(places) == 1:
            return columns, None, "", [f"The values are at {places[0]}."]
        if not all(re.fullmatch(r"t=[-+.\deE]+", place) for place in places):
            raise choose_among(
                path, key, [place.partition("=")[2] for place in places], f"has its values at several {key}"
            )
        stacks: dict[Label, list[Array]] = {}
        for label, cells in columns:
            stacks.setdefault(replace(label, at=""), []).extend([cells] * (1 if label.at else len(places)))
        if any(len(stack) != len(places) for stack in stacks.values()):
            raise InputError(f"{path}: some of its columns are missing at some of its times.")
        times = np.repeat([float(place[2:]) for place in places], len(points))
        return [(label, np.concatenate(stack)) for label, stack in stacks.items()], times, "s", []
    named = sorted(
        (c for c in columns if names.axis_of(c[0].name) == "t"),
        key=lambda c: names.key_of(c[0].name) in ("frame", "timestep"),
    )
    # A capital T is a temperature, unless it has a unit of time or the positions repeat.
    named = [
        c
        for c in named
        if c[0].name != "T" or c[0].unit.endswith("s") or pd.DataFrame(points[:SAMPLE]).duplicated().mean() > 0.3
    ]
    texts = [c for c in columns if c[1].dtype.kind != "f" and _looks_like_dates(c[1])]
    if len(columns) < 2 or not (named or texts):
        return columns, None, "", []
    if not texts:
        if named[0][1].dtype.kind != "f":
            raise InputError(f"{path}: its column '{named[0][0].name}' holds neither numbers nor dates.")
        return [c for c in columns if c is not named[0]], named[0][1], named[0][0].unit, []
    dates = _dates(path, [cells for _, cells in texts[:2]])
    note = f"Its times are seconds since {dates.min().isoformat()}."
    return (
        [c for c in columns if not any(c is text for text in texts[:2])],
        np.asarray((dates - dates.min()).dt.total_seconds()),
        "s",
        [note],
    )


def _looks_like_dates(cells: Array) -> bool:
    return cells.dtype.kind == "M" or bool(re.match(r"\s*(\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}|\d\d?:\d\d)", str(cells[0])))


def _dates(path: Path, columns: list[Array]) -> Any:
    """Of a column of dates, or of one of dates and one of times of day."""
    texts = (
        pd.Series(columns[0])
        if len(columns) == 1
        else pd.Series(columns[0]).astype(str) + " " + pd.Series(columns[1]).astype(str)
    )
    is_iso = texts.dtype.kind == "M" or bool(re.match(r"\s*(\d{4}|\d\d?:)", str(texts[0])))
    with warnings.catch_warnings(action="ignore"):
        readings = [
            pd.to_datetime(texts, dayfirst=first, errors="coerce", format="mixed" if is_iso else None, utc=True)
            for first in (False, True)[: 2 - is_iso]
        ]
    whole = [dates for dates in readings if dates.notna().sum() == texts.notna().sum()]
    if not whole:
        raise InputError(f"{path}: has '{texts[readings[0].isna() & texts.notna()].iloc[0]}' where a date belongs.")
    if not whole[0].equals(whole[-1]):
        example = texts[whole[0] != whole[-1]].iloc[0]
        raise InputError(f"{path}: in '{example}', the day or the month may be first. Save the dates as 2024-01-31.")
    return whole[0]
