"""Text files of numbers in rows, as programs write them and as people save them."""

import csv
import itertools
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sinr_viewer.data.guards import decoding, require_at_most
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

_SEPARATORS = ("\t", ";", ",", "|", " ")
_HEAD = 400  # The lines that decide the layout.
_LONGEST_LINE = 1 << 16
_CELL_ERRORS = ("#n/a", "#num!", "#div/0!", "#value!", "#ref!", "#name?")
_WORDS = dict.fromkeys(("", "na", "n/a", "null", "none", "-", "--", "?", "-nan(ind)", *_CELL_ERRORS), np.nan)
_WORDS |= {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_SPELLING = str.maketrans({",": ".", "−": "-", "d": "e"})
# Grouped digits, an accountant's sign, or a unit. Such a column is refused: dropping it would shift the rest.
_DRESSED = re.compile(r"[-+−(]?\d+(?:[.,'\s]\d{3})*(?:[.,]\d+)?(?:\)|-|\s*[a-zµ/%]{1,6})?")
_OTHER_FORMATS = re.compile(
    r"(?P<PLY>\Aply\s+format)|(?P<OFF>\A[CN]*OFF\s+\d)|(?P<STL>^\s*facet normal)"
    r'|(?P<VTK>\A# vtk Data|<VTKFile)|(?P<OBJ>^v(?:[ \t]+[-+.\de]+){3})|(?P<glTF>"asset"\s*:)',
    re.MULTILINE,
)


@dataclass(frozen=True, eq=False)
class Table:
    """The lines `above` the (N, k) `rows`. These are the numeric `columns` out of the file's `width`."""

    path: Path
    above: list[str]
    separator: str
    width: int
    columns: list[int]
    rows: Array


def read_table(path: Path) -> Table:
    with (
        decoding(path, "a text table", csv.Error),
        path.open(encoding="utf-8-sig", errors="replace") as stream,
    ):
        lines = enumerate(iter(lambda: stream.readline(_LONGEST_LINE), ""), start=1)
        filled = ((number, line) for number, line in lines if line.strip(' \t\n,;|"\x1a'))
        head = list(itertools.islice(filled, _HEAD))
        if any("\0" in line for _, line in head):
            raise InputError(f"{path}: is not a UTF-8 text table: it is binary or UTF-16. Save it as UTF-8 text.")
        if other := _OTHER_FORMATS.search("".join(line for _, line in head)):
            raise InputError(f"{path}: is not a table: it looks like {other.lastgroup}. Give it that suffix.")
        separator, width, columns, start = _layout(path, [line for _, line in head])
        rows, used = _rows(path, itertools.chain(head[start:], filled), separator, width, columns)
    above = [line.rstrip("\n") for _, line in head[:start]]
    return Table(path, above, separator, width, np.array(columns)[used].tolist(), rows[:, used])


def cells_of(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line.rstrip("\n")
    if '"' in line:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)


def _number(cell: str) -> float | None:
    """A cell's value, NaN if it says that there is none, and None if it is text."""
    cell = unicodedata.normalize("NFKC", cell).strip().strip("'").lower()
    try:
        return _WORDS[cell] if cell in _WORDS else float(cell.translate(_SPELLING))
    except ValueError:
        return None


def _is_number(cell: str) -> bool:
    return _number(cell) is not None and any(map(str.isdigit, cell))


def _is_meant_as_number(cell: str) -> bool:
    return _number(cell) is not None or bool(_DRESSED.fullmatch(cell.strip()))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%")) and not line.lstrip().lower().startswith(_CELL_ERRORS)


def _layout(path: Path, lines: list[str]) -> tuple[str, int, list[int], int]:
    """The separator that gives the most numbers, the usual width, the numeric columns, and the first row."""
    candidates = [line for line in lines if not _is_comment(line)]

    def share(separator: str) -> float:
        split = [[cell for cell in cells_of(line, separator) if cell.strip()] for line in candidates[-60:]]
        return sum(sum(_number(c) is not None for c in row) / len(row) for row in split if len(row) > 1)

    separator = max(_SEPARATORS, key=share)
    split = [cells_of(line, separator) for line in lines]
    rows = [row for row in (cells_of(line, separator) for line in candidates) if sum(map(_is_number, row)) > 1]
    if not rows:
        raise InputError(f"{path}: is not a table: it holds no rows of numbers.")
    width = Counter(map(len, rows)).most_common(1)[0][0]
    rows = [row for row in rows if len(row) == width]
    columns = [k for k in range(width) if sum(_is_meant_as_number(row[k]) for row in rows) > len(rows) / 2]
    least = max(sum(any(row[k].strip() for row in rows) for k in columns) / 2, 1)
    for start, row in enumerate(split):
        numbers = sum(_number(row[k]) is not None and bool(row[k].strip()) for k in columns if k < len(row))
        is_whole = len(row) >= width - 1 and all(_number(row[k]) is not None for k in columns if k < len(row))
        is_row = sum(map(_is_number, row)) > 1 and (is_whole or (numbers > least and len(row) == width))
        if is_row and not _is_comment(lines[start]):
            return separator, width, columns, start
    raise InputError(f"{path}: is not a table: its rows have no columns of numbers in common.")


def _rows(
    path: Path, lines: Iterator[tuple[int, str]], separator: str, width: int, columns: list[int]
) -> tuple[Array, Array]:
    """The numbers, and which of the columns hold anything."""
    values, count, blanks = array("d"), 0, Counter[int]()
    marks: dict[str, tuple[int, str]] = {}
    short: dict[int, int] = {}
    for number, line in lines:
        cells = cells_of(line, separator)
        try:
            row = [float(cells[k]) for k in columns]
            if "." not in marks and "." in line:
                _note_marks(marks, number, [cells[k] for k in columns])
        except (ValueError, IndexError):
            if _is_remark(path, number, line, cells):
                continue
            short.setdefault(len(cells), number)
            picked = [cells[k].strip() if k < len(cells) else "" for k in columns]
            row = [_required(path, number, cell) for cell in picked]
            blanks.update(k for k, cell in zip(columns, picked, strict=True) if not cell)
            _note_marks(marks, number, picked)
        if len(cells) > width and "".join(cells[width:]).partition("#")[0].strip():
            raise InputError(f"{path}: line {number} has {len(cells)} values, and the other rows have {width}.")
        values.extend(row)
        count += 1
        require_at_most(path, count, "rows")
    used = np.array([blanks[k] < count for k in columns])
    for size, number in short.items():
        if size <= np.array(columns)[used].max():
            raise InputError(f"{path}: is truncated or damaged: line {number} has {size} of {width} values.")
    if len(marks) == 2:
        raise InputError(
            "{}: mixes '{}' (line {}) with '{}' (line {}), so a comma may mark decimals or thousands. "
            "Save it with one decimal mark and no thousands separators.".format(
                path, *marks[","][::-1], *marks["."][::-1]
            )
        )
    return np.frombuffer(values).reshape(count, len(columns)), used


def _is_remark(path: Path, number: int, line: str, cells: list[str]) -> bool:
    """Whether a line among the rows is a comment, a repeated header or a closing remark."""
    if re.match(r"\s*ZONE\b", line, re.IGNORECASE):
        raise InputError(f"{path}: line {number} starts a second ZONE. Save each zone to a file of its own.")
    if _is_comment(line):
        return True
    return cells[0].lstrip()[:1] not in tuple("+-.0123456789") and sum(map(_is_number, cells)) < 2


def _required(path: Path, number: int, cell: str) -> float:
    value = _number(cell)
    if value is None:
        advice = " Save plain numbers, with no thousands separators or units." if _DRESSED.fullmatch(cell) else ""
        raise InputError(f"{path}: line {number} has '{cell[:40]}' where a number belongs.{advice}")
    return value


def _note_marks(marks: dict[str, tuple[int, str]], number: int, cells: list[str]) -> None:
    for cell in cells:
        for mark in ".,":
            if mark in cell:
                marks.setdefault(mark, (number, cell.strip()))
