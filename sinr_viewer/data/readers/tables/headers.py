"""The names and units of a table's columns, from the lines above its rows."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sinr_viewer.data.guards import truncated
from sinr_viewer.data.names import axis_of
from sinr_viewer.data.readers.tables.layout import cells_of, is_number
from sinr_viewer.data.readers.tables.text import Table
from sinr_viewer.errors import InputError

_UNIT = r"(?:[cdkmnuµ]?m|px|pix|pixels?|in|ft|[muµ]?s|sec)(?:(?:/|_per_|_|p)(?:[muµ]?s|sec|frame|dt|h))?"
_BRACKETED = re.compile(r"(.+?)\s*(?:\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\))")
_PLAIN = re.compile(rf"(.+?)(?:\s+in\s+|\s*[/,]\s*|[\s_]+)({_UNIT})", re.IGNORECASE)
_BRACKETS = str.maketrans("（）［］【】", "()[][]")
_COMPONENT = re.compile(r"[xyzijkuvw0-3]|[xyz]{2}|[ijk],?[ijk]", re.IGNORECASE)


@dataclass(frozen=True)
class Label:
    """COMSOL adds where a column is taken `at`, such as "t=0.5"."""

    name: str
    unit: str = ""
    at: str = ""


def labels_in(cells: Sequence[str]) -> list[Label]:
    """Brackets hold a unit, or a component if another column has the same name with other brackets."""
    peeled = []
    for cell in cells:
        name, _, at = " ".join(str(cell).translate(_BRACKETS).strip().strip("\"'").split()).partition(" @ ")
        brackets: list[str] = []
        while found := _BRACKETED.fullmatch(name):
            name, brackets = found[1], [(found[2] or found[3] or "").strip(), *brackets]
        peeled.append((name, brackets, at.replace(" ", "")))
    parts = Counter(name for name, inner in {(name, b[0]) for name, b, _ in peeled if b and _COMPONENT.fullmatch(b[0])})
    labels = []
    for name, brackets, at in peeled:
        if parts[name] > 1 and brackets and _COMPONENT.fullmatch(brackets[0]):
            name, brackets = f"{name}[{brackets[0]}]", brackets[1:]
        if not brackets and (found := _PLAIN.fullmatch(name)):
            name, brackets = found[1], [found[2]]
        labels.append(Label(name, "".join(brackets[-1:]).strip("-"), at))
    return labels


def labels_of(table: Table) -> list[Label] | None:
    """A label for each column, or None if the table has no header."""
    text = "\n".join(table.above)
    _check_length(table, text)
    labels = _davis(table, text) or _tecplot(table, text) or _named_row(table)
    if labels is not None and len(labels) <= max(table.columns):
        raise InputError(f"{table.path}: its header names {len(labels)} columns, and its rows have {table.width}.")
    return labels


def tecplot_names(text: str) -> list[str]:
    found = re.search(r"VARIABLES\s*=(.*?)(?:\bZONE\b|\w*AUXDATA|\Z)", text, re.IGNORECASE | re.DOTALL)
    if not found:
        return []
    return re.findall(r'"+([^",;\t\n]*\w[^",;\t\n]*)"', found[1]) or re.findall(r'[^\s,;"]+', found[1])


def _axes_among(labels: list[Label]) -> int:
    return len({axis_of(label.name) for label in labels} & set("xyz"))


def _check_length(table: Table, text: str) -> None:
    """Tecplot's zones, DaVis's and COMSOL's headers and the first line of some clouds state the number of rows."""
    zone = re.search(r"\bZONE\b(.*)", text, re.IGNORECASE | re.DOTALL)
    sizes = re.findall(r"\b[IJK]\s*=\s*(\d+)", re.sub(r'"[^"]*"', "", zone[1]), re.IGNORECASE) if zone else []
    if davis := re.search(r"#DaVis\W+\S+?\W+2D-vector\W+\d+\W+(\d+)\W+(\d+)", text, re.IGNORECASE):
        sizes = list(davis.groups())
    sizes = sizes or re.findall(r"^% Nodes:\W+(\d+)", text, re.MULTILINE)
    if text.strip().isdecimal() and table.path.suffix.lower() in (".xyz", ".pts"):
        sizes = [text.strip()]
    if sizes and math.prod(map(int, sizes)) > table.count:
        raise truncated(table.path, f"{' × '.join(sizes)} rows", table.count)


def _davis(table: Table, text: str) -> list[Label] | None:
    """DaVis 7 and 8 give a quantity and a unit for x, for y and for the vectors, and name no columns."""
    line = re.search(r"#DaVis.*vector(.*)", text, re.IGNORECASE)
    if not line or ((named := _named_row(table)) and _axes_among(named) > 1):
        return None
    if len(table.columns) < 4:
        raise InputError(f"{table.path}: is a DaVis vector file, but has only {len(table.columns)} columns.")
    quoted = re.findall(r'"([^"]*)"', re.sub(r'""(?=\w)|(?<=\w)""', '"', line[1]))
    position, vector = (quoted[1], quoted[-1]) if len(quoted) >= 6 else ("", "")
    names = dict(zip(table.columns, "xyzuvw" if len(table.columns) == 6 else "xyuv", strict=False))
    return [Label(n, position if n in "xyz" else vector) for n in (names.get(k, "") for k in range(table.width))]


def _tecplot(table: Table, text: str) -> list[Label] | None:
    """PIVlab gives the units in a comment."""
    labels = labels_in(tecplot_names(text))
    units = (re.search(rf"#.*\b{re.escape(label.name)} \[([^\]]+)\]", text) for label in labels)
    return [replace(x, unit=x.unit or (unit[1] if unit else "")) for x, unit in zip(labels, units, strict=True)] or None


def _named_row(table: Table) -> list[Label] | None:
    """The last line that names two axes, with units from the line below it, if that has them.

    Failing that, a last line with a word for each column is a header too, though it tells no positions.
    """
    other = None
    for index, line in reversed(list(enumerate(table.above))):
        bare = re.sub(r"^ *(?:#|%|//)+ *", "", line)
        for separator in dict.fromkeys((table.separator, "\t", ",", ";", " ")):
            cells = _header_cells(bare, separator, table.width)
            labels = labels_in(cells)
            is_title = separator == " " and len(labels) != table.width
            if _axes_among(labels) > 1 and not (is_title and max(len(x.name) for x in labels) > 9):
                return _with_units(labels, table.above[index + 1 :], separator)
            is_last = index == len(table.above) - 1 and separator == table.separator and len(labels) == table.width
            is_prose = separator == " " and not any(len(label.name) <= 2 or label.unit for label in labels)
            if is_last and not is_prose and all(cells[k].strip() and not is_number(cells[k]) for k in table.columns):
                other = labels
    return other


def _header_cells(line: str, separator: str, width: int) -> list[str]:
    cells = cells_of(line, separator)
    if separator != " " or len(cells) <= width:
        return cells
    # Names may hold spaces too: they end at a unit's bracket, at a wider gap, or at a tab.
    patterns = (
        rf'"[^"]*"|\S+(?:\s+(?:[\[(]\S*[\])]|[\[(][^\])]*[\])]|{_UNIT}(?!\S)))?(?: @ \S+(?:(?<=,) \S+)*)?',
        r"\S[^\])]*[\])]|\S+",
        r"\S+(?: \S+)*",
    )
    return next((found for p in patterns if len(found := re.findall(p, line)) == width), cells)


def _with_units(labels: list[Label], below: list[str], separator: str) -> list[Label]:
    units = [cell.translate(_BRACKETS).strip(" #[]()-") for cell in cells_of(below[0], separator)] if below else []
    if len(units) != len(labels) or not any(re.fullmatch(_UNIT, unit) or "degree" in unit for unit in units):
        return labels
    return [replace(label, unit=label.unit or unit) for label, unit in zip(labels, units, strict=True)]
