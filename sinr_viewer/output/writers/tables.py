"""Tables as CSV."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from sinr_viewer.files import KnownFile, PathLike, replacing, writable

if TYPE_CHECKING:
    from pandas import DataFrame


def as_text(titles: Iterable[str]) -> list[str]:
    """A spreadsheet would run a name that starts like a formula."""
    return ["'" + title if title.lstrip().startswith(tuple("=+-@")) else title for title in titles]


def text_of(table: DataFrame) -> str:
    return str(table.to_csv(header=as_text(table.columns), index=False, na_rep="nan", lineterminator="\n"))


def save_table(table: DataFrame, path: PathLike, inputs: Iterable[KnownFile]) -> Path:
    with replacing(path := writable(path, [".csv"], inputs)) as draft:
        draft.write_text(text_of(table), encoding="utf-8", newline="")
    return path
