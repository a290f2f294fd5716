"""Opening VTK's files. Its readers trust headers, and only log it when a file ends too soon."""

import math
import mmap
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sinr_viewer.data.contents import Contents, Options
from sinr_viewer.data.guards import decoding, require_at_most, require_memory, silenced, truncated
from sinr_viewer.data.shapes import Shape
from sinr_viewer.errors import InputError

_LEGACY_COUNTS = re.compile(
    rb"\n(?:POINTS|POINT_DATA|CELL_DATA|CELL_TYPES|[XYZ]_COORDINATES"
    rb"|(?:CELLS|POLYGONS|LINES|VERTICES|TRIANGLE_STRIPS) +\d+) +(\d+)"
    rb"|\nDIMENSIONS +(\d+) +(\d+) +(\d+)|\n\w+ (\d+) (\d+) (?:float|double|int)"
)
_XML_COUNTS = re.compile(rb'NumberOf(?:Points|Cells|Polys|Tuples)="\s*(\d+)|Extent="([-\d\s]+)"')
_XML_SUFFIXES = {
    b"ImageData": ".vti",
    b"RectilinearGrid": ".vtr",
    b"StructuredGrid": ".vts",
    b"UnstructuredGrid": ".vtu",
    b"PolyData": ".vtp",
}
_MOST_COMPRESSION = 8192


def read_vtk(path: Path, options: Options) -> Contents | Shape:
    from sinr_viewer.data.readers.vtk.grids import vtk_contents

    return vtk_contents(path.name, [(None, open_vtk(path))], options)


def open_vtk(path: Path) -> Any:
    """A PyVista data set or MultiBlock."""
    import pyvista

    require_memory(path, 2 * path.stat().st_size)
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        (_check_legacy if path.suffix.lower() == ".vtk" else _check_xml)(path, content)
        is_open_ended = path.suffix.lower() == ".vtk" and not content[-1:].isspace()
    with (
        decoding(path, "a VTK file of this kind"),
        vtk_checked(),
        _ended(path) if is_open_ended else nullcontext(path) as whole,
    ):
        return pyvista.get_reader(whole, force_ext=path.suffix.lower()).read()


@contextmanager
def vtk_checked() -> Iterator[None]:
    """VTK's errors are raised instead of shown, and so are those of its warnings that say a file ends too soon."""
    from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow

    with silenced():
        usual, log = vtkOutputWindow.GetInstance(), vtkStringOutputWindow()
        vtkOutputWindow.SetInstance(log)
        try:
            yield
        finally:
            vtkOutputWindow.SetInstance(usual)
    for level, text in re.findall(r"(ERROR|Warning): In .*\n(?:\w+ \(\w+\): )?(.*)", log.GetOutput()):
        if level == "ERROR" or re.search(r"error reading|unexpected (eof|end)", text, re.IGNORECASE):
            raise ValueError(re.sub(r".*\(0x\w+\): | for file:.*", "", text))


@contextmanager
def _ended(path: Path) -> Iterator[Path]:
    """A copy with a final newline. Without one, VTK does not notice that text ends inside an array."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(path, Path(folder) / path.name))
        with copy.open("ab") as stream:
            stream.write(b"\n")
        yield copy


def _check_legacy(path: Path, content: mmap.mmap) -> None:
    if not content[:64].lower().startswith(b"# vtk datafile"):
        raise InputError(f"{path}: is not a legacy VTK file: it does not start with '# vtk DataFile'.")
    counts = [(m[0], math.prod(int(n) for n in m.groups() if n)) for m in _LEGACY_COUNTS.finditer(content)]
    for line, count in counts:
        if count > len(content):
            raise truncated(path, f"'{line.decode().strip()}'")
        if line.startswith((b"\nPOINT", b"\nDIMENSIONS")):
            require_at_most(path, count, "nodes")
    if counts and counts[-1][0].startswith(b"\nPOINTS") and content[-1:] != b"\n":
        raise InputError(f"{path}: is truncated: it ends among its points, before any cell.")


def _check_xml(path: Path, content: mmap.mmap) -> None:
    if b"<VTKFile" not in content[:4096]:
        raise InputError(f"{path}: is not a VTK XML file: it has no <VTKFile> element.")
    stated = re.search(rb'<VTKFile[^>]*\stype="(\w+)"', content[:4096])
    if stated and _XML_SUFFIXES.get(stated[1], path.suffix.lower()) != path.suffix.lower():
        raise InputError(f"{path}: holds a {stated[1].decode()}, so it must end in {_XML_SUFFIXES[stated[1]]}.")
    if b"</VTKFile>" not in content[-4096:]:
        raise InputError(f"{path}: is truncated: it does not end with </VTKFile>.")
    room = len(content) * (_MOST_COMPRESSION if b"compressor=" in content[:4096] else 1)
    appended = content.find(b"<AppendedData")
    for number, extent in _XML_COUNTS.findall(content, 0, len(content) if appended < 0 else appended):
        ends = [int(end) for end in re.findall(rb"-?\d+", extent)]
        count = int(number or math.prod(b - a + 1 for a, b in zip(ends[::2], ends[1::2], strict=False)))
        if count > room and not path.suffix.lower().startswith(".p"):
            raise truncated(path, f"{count:,} points or cells")
        require_at_most(path, count, "nodes")
        require_memory(path, 8 * count)
