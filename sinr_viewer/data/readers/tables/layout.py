"""How a text table is laid out, as its first lines show: the separator, the columns of numbers, and the first row."""

import csv
import re
import unicodedata
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np

from sinr_viewer.errors import InputError

_SEPARATORS = ("\t", ";", ",", "|", " ")
_CELL_ERRORS = ("#n/a", "#num!", "#div/0!", "#value!", "#ref!", "#name?")
WORDS = dict.fromkeys(("", "na", "n/a", "null", "none", "-", "--", "?", "-nan(ind)", *_CELL_ERRORS), np.nan)
WORDS |= {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_SPELLING = str.maketrans({",": ".", "−": "-", "d": "e"})
# Grouped digits, an accountant's sign, or a unit. Such a column is refused: dropping it would shift the rest.
DRESSED = re.compile(r"[-+−(]?\d+(?:[.,'\s]\d{3})*(?:[.,]\d+)?(?:\)|-|\s*[a-zµ/%]{1,6})?")


def cells_of(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line.rstrip("\n")
    if '"' in line:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)


@lru_cache(4096)
def number_in(cell: str) -> float | None:
    """A cell's value, NaN if it says that there is none, and None if it is text."""
    cell = unicodedata.normalize("NFKC", cell).strip().strip("'\"").lower()
    try:
        return WORDS[cell] if cell in WORDS else float(cell.translate(_SPELLING))
    except ValueError:
        return None


@lru_cache(4096)
def is_number(cell: str) -> bool:
    return number_in(cell) is not None and any(map(str.isdigit, cell))


def _is_meant_as_number(cell: str) -> bool:
    return number_in(cell) is not None or bool(DRESSED.fullmatch(cell.strip()))


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%")) and not line.lstrip().lower().startswith(_CELL_ERRORS)


def layout_of(path: Path, lines: list[str]) -> tuple[str, int, list[int], int]:
    """The separator that gives the most numbers, the usual width, the numeric columns, and the first row."""
    candidates = [line for line in lines if not is_comment(line)]

    def share(separator: str) -> float:
        split = [[cell for cell in cells_of(line, separator) if cell.strip()] for line in candidates[-60:]]
        return sum(sum(number_in(c) is not None for c in row) / len(row) for row in split if len(row) > 1)

    separator = max(_SEPARATORS, key=share)
    split = [cells_of(line, separator) for line in lines]
    rows = [row for row in (cells_of(line, separator) for line in candidates) if sum(map(is_number, row)) > 1]
    if not rows:
        raise InputError(f"{path}: is not a table: it holds no rows of numbers.")
    width = Counter(map(len, rows)).most_common(1)[0][0]
    rows = [row for row in rows if len(row) == width]
    columns = [k for k in range(width) if sum(_is_meant_as_number(row[k]) for row in rows) > len(rows) / 2]
    least = max(sum(any(row[k].strip() for row in rows) for k in columns) / 2, 1)
    for start, row in enumerate(split):
        numbers = sum(number_in(row[k]) is not None and bool(row[k].strip()) for k in columns if k < len(row))
        is_whole = len(row) >= width - 1 and all(number_in(row[k]) is not None for k in columns if k < len(row))
        is_row = sum(map(is_number, row)) > 1 and (is_whole or (numbers > least and len(row) == width))
        if is_row and not is_comment(lines[start]):
            return separator, width, columns, start
    raise InputError(f"{path}: is not a table: its rows have no columns of numbers in common.")
