"""The names and units of a table's columns, from the lines above its rows."""

import math
import re
from dataclasses import dataclass

from sinr_viewer.data.guards import truncated
from sinr_viewer.data.text_tables import Table, cells_of
from sinr_viewer.errors import InputError

_UNIT = r"(?:[cdkmnuµ]?m|px|pix|pixels?|in|ft|[muµ]?s|sec)(?:(?:/|_per_|_|p)(?:[muµ]?s|sec|frame|dt|h))?"
_LABEL = re.compile(rf"(.+?)\s*[\[(](.*)[\])]|(.+?)(?:\s+in\s+|\s*[/,]\s*|[\s_]+)({_UNIT})", re.IGNORECASE)
# With {} as x, y or z, or as its number.
_POSITIONS: tuple[str, ...] = (
    "{}",
    "pos{}",
    "{}pos",
    "position{}",
    "{}position",
    "points{}",
    "coordinate{}",
    "{}coordinate",
)
_POSITIONS += ("coord{}", "{}coord", "{}c")
_VECTORS: tuple[str, ...] = (
    "{}",
    "velocity{}",
    "{}velocity",
    "vel{}",
    "{}vel",
    "v{}",
    "u{}",
    "{}component",
    "d{}",
    "flow{}",
)
_VECTORS += ("displacement{}", "{}displacement", "{}mean", "mean{}", "{}avg", "{}filtered", "{}original")
POSITIONS = [[form.format(a) for a in axes] for form in _POSITIONS for axes in ("xyz", "012")]
VECTORS = [[f.format(a) for a in axes] for f in _VECTORS for axes in ("uvw", "xyz", "012") if f + axes != "{}xyz"]
NORMALS = [["nx", "ny", "nz"], ["normalx", "normaly", "normalz"], ["normals0", "normals1", "normals2"]]


@dataclass(frozen=True)
class Label:
    name: str
    unit: str = ""

    @property
    def key(self) -> str:
        """The name without its case, spaces and punctuation."""
        return re.sub(r"[\W_]", "", self.name.lower()) + "|" * ("|" in self.name)


def family_in(labels: list[Label], families: list[list[str]]) -> list[int]:
    """The columns of the first family, such as u, v, w, that has its first two members among the labels."""
    keys = [label.key for label in labels]
    family = next((family for family in families if family[0] in keys and family[1] in keys), [])
    return [keys.index(key) for key in family if key in keys]


def labels_of(table: Table) -> list[Label] | None:
    """A label for each numeric column, or None if no line names the x and y columns."""
    text = "\n".join(table.above)
    _check_length(table, text)
    labels = _davis(table, text) or _tecplot(text) or _named_row(table)
    if labels is None:
        return None
    if len(labels) <= max(table.columns):
        raise InputError(f"{table.path}: its header names {len(labels)} columns, and its rows have {table.width}.")
    needed = family_in(labels, POSITIONS) + family_in(labels, VECTORS)
    for column in set(needed[:2] + family_in(labels, VECTORS)[:2]) - set(table.columns):
        raise InputError(f"{table.path}: its column '{labels[column].name}' holds no valid numbers.")
    keys = [labels[column].key for column in table.columns]
    for column in needed:
        if keys.count(labels[column].key) > 1 and labels.count(labels[column]) > 1:
            raise InputError(f"{table.path}: has two columns named '{labels[column].name}'. Rename one.")
    return [labels[column] for column in table.columns]


def is_davis(table: Table) -> bool:
    return bool(re.search(r"#\s*davis|velocity u \[", "\n".join(table.above), re.IGNORECASE))


def label_in(cell: str) -> Label:
    cell = " ".join(cell.strip().strip("\"'").split())
    match = _LABEL.fullmatch(cell)
    return Label(match[1] or match[3], (match[2] or match[4] or "").strip()) if match else Label(cell)


def _check_length(table: Table, text: str) -> None:
    """Tecplot's zones, DaVis's headers and the first line of some clouds state the number of rows."""
    zone = re.search(r"\bZONE\b(.*)", text, re.IGNORECASE | re.DOTALL)
    if zone and re.search(r"=\s*BLOCK", zone[1], re.IGNORECASE):
        raise InputError(f"{table.path}: is in Tecplot's BLOCK format. Export it in the POINT format.")
    sizes = re.findall(r"\b[IJK]\s*=\s*(\d+)", zone[1], re.IGNORECASE) if zone else []
    if davis := re.search(r"#DaVis\W+\S+?\W+2D-vector\W+\d+\W+(\d+)\W+(\d+)", text, re.IGNORECASE):
        sizes = list(davis.groups())
    if text.strip().isdecimal() and table.path.suffix.lower() in (".xyz", ".pts"):
        sizes = [text.strip()]
    if sizes and math.prod(map(int, sizes)) > len(table.rows):
        raise truncated(table.path, f"{' × '.join(sizes)} rows", len(table.rows))


def _davis(table: Table, text: str) -> list[Label] | None:
    """DaVis 7 and 8 give a quantity and a unit for x, for y and for the vectors, and name no columns."""
    line = re.search(r"#DaVis.*vector(.*)", text, re.IGNORECASE)
    if not line or _named_row(table):
        return None
    if len(table.columns) < 4:
        raise InputError(f"{table.path}: is a DaVis vector file, but has only {len(table.columns)} columns.")
    quoted = re.findall(r'"([^"]*)"', re.sub(r'""(?=\w)|(?<=\w)""', '"', line[1]))
    position, vector = (quoted[1], quoted[-1]) if len(quoted) >= 6 else ("", "")
    names = dict(zip(table.columns, "xyzuvw" if len(table.columns) == 6 else "xyuv", strict=False))
    return [Label(n, position if n in "xyz" else vector) for n in (names.get(k, "") for k in range(table.width))]


def _tecplot(text: str) -> list[Label] | None:
    found = re.search(r"VARIABLES\s*=(.*?)(?:\bZONE\b|\w*AUXDATA|\Z)", text, re.IGNORECASE | re.DOTALL)
    if not found:
        return None
    names = re.findall(r'"+([^",;\t\n]*\w[^",;\t\n]*)"', found[1]) or re.findall(r'[^\s,;"]+', found[1])
    labels = [label_in(name) for name in names]
    return labels if family_in(labels, POSITIONS) else None


def _named_row(table: Table) -> list[Label] | None:
    """The last line that names x and y, with units from the line below it, if that has them."""
    for index, line in reversed(list(enumerate(table.above))):
        line = re.sub(r"^ *(?:#|%|//)+ *", "", line)
        for separator in dict.fromkeys((table.separator, "\t", ",", ";", " ")):
            labels = [label_in(cell) for cell in _header_cells(line, separator, table.width)]
            is_title = separator == " " and len(labels) != table.width
            if family_in(labels, POSITIONS) and not (is_title and max(len(x.name) for x in labels) > 9):
                return _with_units(labels, table.above[index + 1 :], separator)
    return None


def _header_cells(line: str, separator: str, width: int) -> list[str]:
    cells = cells_of(line, separator)
    if separator != " " or len(cells) <= width:
        return cells
    # Names may hold spaces too: they end at a unit's bracket, at a wider gap, or at a tab.
    patterns = (
        rf'"[^"]*"|\S+(?:\s+(?:[\[(][^\])]*[\])]|{_UNIT}(?!\S)))?',
        r"\S[^\])]*[\])]|\S+",
        r"\S+(?: \S+)*",
    )
    return next((found for p in patterns if len(found := re.findall(p, line)) == width), cells)


def _with_units(labels: list[Label], below: list[str], separator: str) -> list[Label]:
    units = [cell.strip(" #[]()") for cell in cells_of(below[0], separator)] if below else []
    if len(units) != len(labels) or not any(re.fullmatch(_UNIT, unit) for unit in units):
        return labels
    return [Label(label.name, label.unit or unit) for label, unit in zip(labels, units, strict=True)]
