"""STL and OFF files, read without any step that rounds or merges coordinates, and checked for truncation."""

import io
import re
from pathlib import Path

import numpy as np

from sinr_viewer.data.cleaning.polygons import triangulated
from sinr_viewer.data.contents import Options
from sinr_viewer.data.guards import decoding, require_at_most, require_memory, truncated
from sinr_viewer.data.shapes import Shape, rgba_of
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import TriangleMesh


def read_stl(path: Path, options: Options) -> Shape:
    require_memory(path, 8 * path.stat().st_size)
    with path.open("rb") as stream:
        start = stream.read(1024)
    is_text = b"\0" not in start and start.decode("utf-8-sig", "replace").lstrip().lower().startswith("solid")
    with decoding(path, "an STL file"):
        raw, unused = _text_stl(path) if is_text else _binary_stl(path, start)
    return Shape.of(raw, About(path.name), unused=unused)


def _binary_stl(path: Path, start: bytes) -> tuple[TriangleMesh, dict[str, str]]:
    from trimesh.exchange.stl import load_stl_binary

    count, held = int.from_bytes(start[80:84], "little"), (path.stat().st_size - 84) // 50
    if held < 0 or (b"\0" not in start[:84] + start[132:134] and count != held):
        raise InputError(f"{path}: is not an STL file: it has neither 'solid' nor a binary header.")
    if count > held:
        raise truncated(path, f"{count:,} triangles", held)
    if count < held or not count:
        raise InputError(f"{path}: is not a whole STL mesh: it claims {count:,} triangles and holds {held:,}.")
    require_at_most(path, count, "triangles")
    with path.open("rb") as stream:
        loaded = load_stl_binary(io.BytesIO(stream.read(84 + 50 * count)))
    has_colours = np.any(loaded.get("face_attributes", {}).get("stl", 0))
    return TriangleMesh(loaded["vertices"], loaded["faces"]), {
        "faces' colours": "not part of the surface"
    } if has_colours else {}


def _text_stl(path: Path) -> tuple[TriangleMesh, dict[str, str]]:
    from trimesh.exchange.stl import load_stl_ascii

    text = _text(path).lower()
    if text.rfind("endsolid") <= text.rfind("endfacet"):
        raise InputError(f"{path}: is truncated: it does not end with 'endsolid'.")
    require_at_most(path, text.count("endfacet"), "triangles")
    # The names go, because trimesh takes a keyword inside a name for the keyword.
    loaded = load_stl_ascii(io.StringIO(re.sub(r"solid.*", "solid", text)))
    parts = [TriangleMesh(part["vertices"], part["faces"]) for part in loaded.get("geometry", {"": loaded}).values()]
    return TriangleMesh.joined(parts), {"solids' names": "not part of the surface"} if len(parts) > 1 else {}


def read_off(path: Path, options: Options) -> Shape:
    require_memory(path, 12 * path.stat().st_size)
    with decoding(path, "an OFF file"):
        text = re.sub(r"#.*", "", _text(path))
        header = re.match(r"\s*(?:ST)?C?N?OFF\s*(\d+)\s+(\d+).*", text)
        if not header:
            raise InputError(f"{path}: is not an OFF file: it does not start with 'OFF' and its counts.")
        count, faces = map(int, header.groups())
        lines = [line for line in text[header.end() :].splitlines() if line.strip()]
        if len(lines) < count + faces:
            raise truncated(path, f"{count:,} vertices and {faces:,} faces")
        require_at_most(path, faces, "triangles")
        rows, kind = np.loadtxt(lines[:count], ndmin=2), header[0].lstrip().partition("OFF")[0]
        polygons = [_off_polygon(path, line) for line in lines[count : count + faces]]
        corners, sizes = np.array([k for each in polygons for k in each]), np.array(list(map(len, polygons)), dtype=int)
        normals = rows[:, 3:6] if "N" in kind and not faces else None
        colours = rgba_of(rows[:, 3 + 3 * ("N" in kind) :]) if "C" in kind and rows.shape[1] > 5 else None
        raw = TriangleMesh(rows[:, :3], triangulated(rows[:, :3], corners, sizes), normals, colours)
    has_colours = faces and len(lines[count].split()) > sizes[0] + 1
    return Shape.of(raw, About(path.name), unused={"faces' colours": "not part of the surface"} if has_colours else {})


def _off_polygon(path: Path, line: str) -> list[int]:
    size, *words = line.split()
    if len(words) < int(size):
        raise InputError(f"{path}: is truncated or damaged: the face '{line.strip()}' is incomplete.")
    return [int(word) for word in words[: int(size)]]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
