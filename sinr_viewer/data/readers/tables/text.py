"""Text files of numbers in rows, as programs write them and as people save them. pandas parses the rows."""

import csv
import io
import itertools
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sinr_viewer.data.guards import decoding, require_at_most, require_memory
from sinr_viewer.data.readers.tables.layout import DRESSED, WORDS, cells_of, is_comment, is_number, layout_of, number_in
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

_HEAD = 200  # The lines that decide the layout.
_LONGEST_LINE = 1 << 20
_EXACT = 4 << 20  # Bytes. In a larger file, the 17th digit is not worth three times the wait.
_NOTHING = [spelt for word, value in WORDS.items() if word and np.isnan(value) for spelt in (word, word.upper())]
_ONLY_NUMBERS = re.compile(r"(?:[-+.,;|\deE\s]|nan|NaN)*")
_OTHER_FORMATS = re.compile(
    r"(?P<PLY>\Aply\s+format)|(?P<OFF>\A[CN]*OFF\s+\d)|(?P<STL>^\s*facet normal)"
    r'|(?P<VTK>\A# vtk Data|<VTKFile)|(?P<OBJ>^v(?:[ \t]+[-+.\de]+){3})|(?P<glTF>"asset"\s*:)',
    re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class Table:
    """The lines `above` the rows, and the `columns` of numbers and the `texts`, by their place in the `width`.

    `remarks` counts the lines of text among the rows.
    """

    path: Path
    above: list[str]
    separator: str
    width: int
    columns: dict[int, Array]
    texts: dict[int, Array]
    remarks: int

    @property
    def count(self) -> int:
        return len(next(iter(self.columns.values())))


def read_table(path: Path) -> Table:
    with decoding(path, "a text table", csv.Error):
        head = _head(path)
        separator, width, numeric, start = layout_of(path, [line for _, line in head])
        rows = [(number, cells_of(line, separator)) for number, line in head[start:] if not is_comment(line)]
        count = path.stat().st_size * len(rows) // sum(len(line) for _, line in head[start:])
        require_at_most(path, int(0.8 * count), "rows")
        require_memory(path, 30 * count * width)
        marks: dict[str, tuple[int, str]] = {}
        for number, cells in rows:
            _note_marks(path, marks, number, [cells[k] for k in numeric if k < len(cells)])
        sample = "".join(line for _, line in head[start:])
        frame = _parsed(path, head[start][0], separator, width, "," if "," in marks else ".", sample)
        columns, texts, remarks = _numbers(path, frame, numeric, separator, marks)
    require_at_most(path, len(frame), "rows")
    return Table(path, [line.rstrip("\n") for _, line in head[:start]], separator, width, columns, texts, remarks)


def _head(path: Path) -> list[tuple[int, str]]:
    """The first lines that are not empty, with their numbers."""
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        lines = enumerate(iter(lambda: stream.readline(_LONGEST_LINE), ""), start=1)
        head = list(itertools.islice(((n, line) for n, line in lines if line.strip(' \t\n,;|"\x1a')), _HEAD))
    if any("\0" in line for _, line in head):
        raise InputError(f"{path}: is not a UTF-8 text table: it is binary or UTF-16. Save it as UTF-8 text.")
    if other := _OTHER_FORMATS.search("".join(line for _, line in head)):
        raise InputError(f"{path}: is not a table: it looks like {other.lastgroup}. Give it that suffix.")
    return head


def _parsed(path: Path, first: int, separator: str, width: int, decimal: str, sample: str) -> Any:
    """From the line `first` on, indexed by the lines' numbers. One more column shows rows that are too long."""

    def parsed(source: Any, **options: Any) -> Any:
        frame = pd.read_csv(
            source,
            sep=r"\s+" if separator == " " else separator,
            decimal=decimal,
            header=None,
            names=range(width + 1),
            skip_blank_lines=False,
            skipinitialspace=separator != "\t" and " " in sample,
            float_precision="round_trip" if path.stat().st_size < _EXACT else None,
            **options,
        )
        return frame.set_axis(frame.index + first) if isinstance(frame.index, pd.RangeIndex) else None

    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        for _ in range(first - 1):
            stream.readline()
        start = stream.tell()
        with suppress(pd.errors.ParserError):
            if _ONLY_NUMBERS.fullmatch(sample):  # From a path, and with nothing to look out for, it is twice as quick.
                frame = parsed(path, skiprows=first - 1, quoting=csv.QUOTE_NONE, encoding_errors="replace")
            else:
                frame = parsed(stream, na_values=_NOTHING)
            if frame is not None:
                return frame
        # Some line has more cells than a row: a remark, a comment after a row, or a row that is wrong.
        stream.seek(start)
        lines = [_shortened(path, n, line, separator, width) for n, line in enumerate(stream, first)]
    return parsed(io.StringIO("".join(lines)), na_values=_NOTHING)


def _shortened(path: Path, number: int, line: str, separator: str, width: int) -> str:
    if line.count(separator) < width and line.count('"') % 2 == 0:
        return line
    cells = cells_of(line, separator)
    if _is_remark(cells):
        return "#\n" if "".join(cells).strip() else "\n"
    if "".join(cells[width:]).partition("#")[0].strip():
        raise InputError(f"{path}: line {number} has {len(cells)} values, and the other rows have {width}.")
    return separator.join(f'"{cell}"' if separator in cell else cell for cell in cells[:width]) + "\n"


def _is_remark(cells: list[str]) -> bool:
    """Whether a line among the rows is a comment, a repeated header or a closing remark."""
    return is_comment(cells[0]) or (
        cells[0].lstrip()[:1] not in tuple("+-−.0123456789") and sum(map(is_number, cells)) < 2
    )


def _numbers(
    path: Path, frame: Any, numeric: list[int], separator: str, marks: dict[str, tuple[int, str]]
) -> tuple[dict[int, Array], dict[int, Array], int]:
    """The columns of numbers and of text, and how many lines were remarks. Only odd cells are read one by one."""
    width, columns, odd = frame.shape[1] - 1, {}, frame.iloc[:, -1].notna().to_numpy(copy=True)
    for k in numeric:
        cells = frame[k]
        if cells.dtype.kind not in "fiub":
            plain = cells.astype("string").str.replace(".", "?").str.replace(",", ".") if "," in marks else cells
            cells = pd.to_numeric(plain, errors="coerce")
            cells = cells.where(cells.isna(), plain.where(cells.notna()).astype("float64"))  # With every digit.
            odd |= (cells.isna() & frame[k].notna()).to_numpy()
        columns[k] = cells.to_numpy(np.float64, na_value=np.nan, copy=bool(odd.any()))
    rows, remarks, mended = np.flatnonzero(odd), [], {k: list[float]() for k in numeric}
    for row, (number, *cells) in zip(rows, frame.iloc[rows].fillna("").astype(str).itertuples(), strict=True):
        if is_remark := _is_remark(cells):
            remarks += [row] * bool("".join(cells).strip("\x1a "))
        elif cells[-1].partition("#")[0].strip():
            raise InputError(f"{path}: line {number} has {width + 1} values, and the other rows have {width}.")
        for k in numeric:
            is_known = is_remark or not np.isnan(columns[k][row])
            mended[k].append(
                np.nan if is_remark else columns[k][row] if is_known else _required(path, number, cells[k], marks)
            )
    for k in numeric if len(rows) else ():
        columns[k] = np.array(columns[k])
        columns[k][rows] = mended[k]
    columns = {
        k: cells
        for k, cells in columns.items()
        if not (np.isnan(cells[:1000]).all() and np.isnan(cells).all()) or k < 4
    }
    if not columns:
        raise InputError(f"{path}: is not a table: it holds no rows of numbers.")
    filled = ~np.isnan(next(iter(columns.values())))
    for cells in columns.values() if not filled.all() else ():
        filled |= ~np.isnan(cells)
    _require_whole_rows(path, frame.index[filled & np.isnan(columns[max(columns)])], separator, max(columns) + 1)
    kept = slice(None) if filled.all() else filled
    texts = {k: frame[k].to_numpy()[kept] for k in range(width) if k not in numeric and frame[k][kept].notna().any()}
    return {k: cells[kept] for k, cells in columns.items()}, texts, len(remarks)


def _require_whole_rows(path: Path, suspects: Any, separator: str, width: int) -> None:
    """pandas cannot tell a missing cell from an empty one, so the lines whose last value is NaN are read again."""
    if len(suspects):
        wanted = set(suspects[-2000:].tolist())
        with path.open(encoding="utf-8-sig", errors="replace") as stream:
            for number, line in enumerate(stream, start=1):
                if number in wanted and (size := len(cells_of(line, separator))) < width:
                    raise InputError(f"{path}: is truncated or damaged: line {number} has {size} of {width} values.")


def _required(path: Path, number: int, cell: str, marks: dict[str, tuple[int, str]]) -> float:
    if (value := number_in(cell.partition(" #")[0])) is None:
        advice = (
            " Save plain numbers, with no thousands separators or units." if DRESSED.fullmatch(cell.strip()) else ""
        )
        raise InputError(f"{path}: line {number} has '{cell[:40]}' where a number belongs.{advice}")
    _note_marks(path, marks, number, [cell])
    return value


def _note_marks(path: Path, marks: dict[str, tuple[int, str]], number: int, cells: list[str]) -> None:
    """Where a decimal point and a decimal comma were first seen. A file must keep to one."""
    for cell, mark in itertools.product(cells, ".,"):
        if mark not in marks and mark in cell and is_number(cell):
            marks[mark] = number, cell.strip()
    if len(marks) == 2:
        raise InputError(
            "{}: mixes '{}' (line {}) with '{}' (line {}), so a comma may mark decimals or thousands. "
            "Save it with one decimal mark and no thousands separators.".format(
                path, *marks[","][::-1], *marks["."][::-1]
            )
        )
