"""Any text table. Tecplot's blocks, finite elements and further zones are no plain rows, so VTK reads those."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from sinr_viewer.data.cleaning.flags import BAD, without_flagged
from sinr_viewer.data.contents import Contents, Options
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.guards import decoding, require_memory
from sinr_viewer.data.names import axis_of
from sinr_viewer.data.readers.tables.columns import table_contents
from sinr_viewer.data.readers.tables.dialects import PLAIN, dialect_of
from sinr_viewer.data.readers.tables.headers import labels_in, tecplot_names
from sinr_viewer.data.readers.tables.text import read_table
from sinr_viewer.errors import InputError

_HEAD = 1 << 16
# From the word ZONE to the first line that starts with a number.
_ZONE = re.compile(r"^[ \t]*ZONE\b.*(?:\n(?![ \t]*[-+.\d]).*)*", re.IGNORECASE | re.MULTILINE)
_NOT_ROWS = re.compile(r"=\s*(FE|BLOCK)|\b(N|E|NODES|ELEMENTS)\s*=", re.IGNORECASE)
_KNOWN = re.compile(
    r"\b(?:[IJKNEF]|ET|NODES|ELEMENTS|ZONETYPE|DATAPACKING)\s*=\s*\w+|\bVARLOCATION\s*=\s*\([^)]*\)", re.IGNORECASE
)


def read_text(path: Path, options: Options) -> Contents | Dataset:
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        head = stream.read(_HEAD)
        if tecplot_names(head) and (zone := _ZONE.search(head)):
            require_memory(path, 8 * path.stat().st_size)
            text = head + stream.read()
            if (
                _NOT_ROWS.search(re.sub(r'"[^"]*"', "", zone[0]))
                or len(re.findall(r"\n[ \t]*(?:ZONE|zone|Zone)\b", text)) > 1
            ):
                return _read_zones(path, text, options)
    return table_contents(read_table(path), options)


def _read_zones(path: Path, text: str, options: Options) -> Contents | Dataset:
    """Zones with times, or on the same nodes, are a series. Others are parts of one grid."""
    import numpy as np
    import pyvista

    from sinr_viewer.data.readers.vtk.files import vtk_checked
    from sinr_viewer.data.readers.vtk.grids import vtk_contents

    zones = list(_ZONE.finditer(text))
    header, headers = text[: zones[0].start()], [re.sub(r'"[^"]*"', "", zone[0]) for zone in zones]
    labels = labels_in(tecplot_names(header))
    if shared := re.search(
        r"VARSHARELIST|CONNECTIVITYSHAREZONE|PASSIVEVARLIST|FEPOLY\w+", "".join(headers), re.IGNORECASE
    ):
        raise InputError(f"{path}: uses Tecplot's {shared[0]}, which is not read. Export it without that.")
    axes = [axis_of(label.name) or "t" for label in labels]
    if len(set(axes) & set("xyz")) < 2:
        raise InputError(f"{path}: its variables ({', '.join(x.name for x in labels)}) do not name two of x, y and z.")
    # VTK gets plain names, and only the keywords that it knows.
    plain = [axis.upper() if axis != "t" and axes.index(axis) == k else f"c{k}" for k, axis in enumerate(axes)]
    bodies = [text[a.end() : b] for a, b in zip(zones, [*(zone.start() for zone in zones[1:]), len(text)], strict=True)]
    with tempfile.TemporaryDirectory() as folder, decoding(path, "a Tecplot file"), vtk_checked():
        with (copy := Path(folder) / "plain.dat").open("w", encoding="utf-8") as stream:
            stream.write("VARIABLES = " + ", ".join(f'"{name}"' for name in plain) + "\n")
            for words, body in zip(headers, bodies, strict=True):
                _require_whole(path, words, body, len(labels))
                packing = [] if re.search(r"\b(F|DATAPACKING)\s*=", words, re.IGNORECASE) else ["F=POINT"]
                stream.write(f'ZONE T="zone", {", ".join(_KNOWN.findall(words) + packing).upper()}{body}\n')
        blocks = list(pyvista.TecplotReader(copy).read())
    for data in (data for block in blocks for data in (block.point_data, block.cell_data)):
        for name in list(data.keys()):
            label = labels[plain.index(name)]
            data.GetAbstractArray(name).SetName(label.name + f" [{label.unit}]" * bool(label.unit))
    times = [
        float(stated[1]) if (stated := re.search(r"SOLUTIONTIME\s*=\s*([-+.\deE]+)", each, re.IGNORECASE)) else None
        for each in headers
    ]
    if len(set(times)) == 1 and all(np.array_equal(block.points, blocks[0].points) for block in blocks):
        steps = [(times[0] if len(blocks) == 1 else None, block) for block in blocks]
    else:
        steps = [
            (t, pyvista.MultiBlock([b for b, own in zip(blocks, times, strict=True) if own == t]))
            for t in dict.fromkeys(times)
        ]
    found, dialect = vtk_contents(path.name, steps, options), dialect_of(header)
    about = replace(found.about, position_unit=labels[axes.index(min(set(axes) - {"t"}))].unit, y_down=dialect.y_down)
    if not isinstance(found, Contents):
        return replace(found, about=about)
    return without_flagged(replace(found, about=about, nature="simulated" if dialect is PLAIN else dialect.nature), BAD)


def _require_whole(path: Path, words: str, body: str, variables: int) -> None:
    """VTK makes up whatever a zone lacks."""
    sizes = {
        key.upper()[0]: int(size)
        for key, size in re.findall(r"\b([IJKNE]|NODES|ELEMENTS)\s*=\s*(\d+)", words, re.IGNORECASE)
    }
    nodes = sizes.get("N") or sizes.get("I", 1) * sizes.get("J", 1) * sizes.get("K", 1)
    corners = next(
        (count for kind, count in (("BRICK", 8), ("TETRA", 4), ("QUAD", 4), ("TRI", 3)) if kind in words.upper()), 0
    )
    needed = nodes * (2 if "VARLOCATION" in words.upper() else variables) + corners * sizes.get("E", 0)
    if (held := len(body.replace(",", " ").split())) < needed:
        raise InputError(f"{path}: is truncated: a zone needs {needed:,} numbers, and it holds {held:,}.")
