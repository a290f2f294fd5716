"""OBJ files. trimesh skips indented lines, fans concave polygons, and counts relative indices from the file's end."""

import re
from pathlib import Path

import numpy as np

from sinr_viewer.data.cleaning.polygons import triangulated
from sinr_viewer.data.contents import Options
from sinr_viewer.data.guards import decoding, require_memory
from sinr_viewer.data.shapes import Shape, rgba_of
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, TriangleMesh

_OTHERS = {"vt": "texture coordinates", "usemtl": "materials", "l": "lines", "g": "groups", "o": "objects' names"}


def read_obj(path: Path, options: Options) -> Shape:
    require_memory(path, 12 * path.stat().st_size)
    with decoding(path, "an OBJ file"):
        text = "\n" + re.sub(r"#.*", "", path.read_text(encoding="utf-8-sig", errors="replace").replace("\\\n", " "))
        points, polygons, normals = (re.findall(rf"\n[ \t]*{kind}[ \t](.*)", text) for kind in ("v", "f", "vn"))
        if not points:
            raise InputError(f"{path}: is truncated or not an OBJ file: it has no vertices.")
        numbers, widths = _numbers(path, "v", points)
        starts = np.cumsum(widths) - widths
        vertices = numbers[starts[:, None] + np.arange(3)]
        colours = rgba_of(numbers[starts[:, None] + np.arange(3, 6)]) if widths.min() >= 6 else None
        corners, sizes = _numbers(path, "f", re.sub(r"/\S*", "", "\n".join(polygons)).split("\n") if polygons else [])
        if (corners < 0).any():  # Those count back from their own line.
            kinds = np.array(re.findall(r"\n[ \t]*([vf])[ \t]", text))
            corners = np.where(corners < 0, corners + 1 + np.cumsum(kinds == "v")[kinds == "f"].repeat(sizes), corners)
        own = _numbers(path, "vn", normals)[0].reshape(-1, 3) if not polygons and len(normals) == len(points) else None
        raw = TriangleMesh(vertices, triangulated(vertices, corners - 1, sizes), own, colours)
    unused = {what: "not part of the surface" for kind, what in _OTHERS.items() if f"\n{kind} " in text}
    return Shape.of(raw, About(path.name), unused=unused)


def _numbers(path: Path, kind: str, lines: list[str]) -> tuple[Array, Array]:
    """All of the lines' numbers, and how many each has."""
    if not lines:
        return np.empty(0), np.empty(0, dtype=int)
    numbers = np.fromstring(" inf ".join(lines) + " inf", sep=" ")
    sizes = np.diff(np.flatnonzero(ends := numbers == np.inf), prepend=-1) - 1
    if len(sizes) != len(lines) or sizes.min() < 3:
        line = next((line for line in lines if len(line.split()) < 3 or "inf" in line.lower()), "")
        raise InputError(f"{path}: is truncated or damaged: the line '{kind} {line.strip()}' is incomplete.")
    return numbers[~ends], sizes
