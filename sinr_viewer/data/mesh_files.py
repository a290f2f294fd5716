"""Mesh files, read without any step that rounds or merges coordinates, and checked for truncation."""

import io
import re
from pathlib import Path

import numpy as np

from sinr_viewer.data.clouds import cloud_from
from sinr_viewer.data.dataset import Cloud, Mesh
from sinr_viewer.data.guards import decoding, require_at_most, truncated
from sinr_viewer.data.meshes import joined, mesh_from
from sinr_viewer.data.ply import read_ply, triangles_of
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array
from sinr_viewer.model import About


def read_ply_shape(path: Path) -> Mesh | Cloud:
    vertices, faces, normals = read_ply(path)
    about = About(path.name)
    return mesh_from(vertices, faces, about) if len(faces) else cloud_from(vertices, normals, about)


def read_obj(path: Path) -> Mesh:
    from trimesh.exchange.obj import load_obj

    with decoding(path, "an OBJ file"):
        loaded = load_obj(io.StringIO(_bare_obj(path)), skip_materials=True, maintain_order=True)
        parts = [(part["vertices"], triangles_of(part["faces"])) for part in loaded["geometry"].values()]
    return mesh_from(*joined(parts), About(path.name))


def _bare_obj(path: Path) -> str:
    """Only vertices and faces: trimesh skips indented lines, and counts relative indices from the end."""
    bare, vertices, faces = io.StringIO(), 0, 0
    for line in io.StringIO(_text(path).replace("\\\n", " ")):
        kind, *words = line.partition("#")[0].split() or [""]
        if kind in ("v", "f") and len(words) < 3:
            raise InputError(f"{path}: is truncated or damaged: the line '{line.strip()}' is incomplete.")
        if kind == "v":
            vertices += 1
            bare.write(f"v {' '.join(words[:3])}\n")
        elif kind == "f":
            corners = [int(word.partition("/")[0]) for word in words]
            corners = [corner + vertices + 1 if corner < 0 else corner for corner in corners]
            if min(corners) < 1:
                raise InputError(f"{path}: its faces name vertices that it does not have.")
            faces += len(corners) - 2
            require_at_most(path, faces, "triangles")
            for k in range(1, len(corners) - 1):
                bare.write(f"f {corners[0]} {corners[k]} {corners[k + 1]}\n")
    if not vertices or not faces:
        raise InputError(f"{path}: is truncated or not an OBJ mesh: it has no {'faces' if vertices else 'vertices'}.")
    return bare.getvalue()


def read_stl(path: Path) -> Mesh:
    with path.open("rb") as stream:
        start = stream.read(1024)
    is_text = b"\0" not in start and start.decode("utf-8-sig", "replace").lstrip().lower().startswith("solid")
    with decoding(path, "an STL file"):
        vertices, faces = _text_stl(path) if is_text else _binary_stl(path, start)
    return mesh_from(vertices, faces, About(path.name))


def _binary_stl(path: Path, start: bytes) -> tuple[Array, Array]:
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
    return loaded["vertices"], loaded["faces"]


def _text_stl(path: Path) -> tuple[Array, Array]:
    from trimesh.exchange.stl import load_stl_ascii

    text = _text(path).lower()
    if text.rfind("endsolid") <= text.rfind("endfacet"):
        raise InputError(f"{path}: is truncated: it does not end with 'endsolid'.")
    require_at_most(path, text.count("endfacet"), "triangles")
    # The names go, because trimesh takes a keyword inside a name for the keyword.
    loaded = load_stl_ascii(io.StringIO(re.sub(r"solid.*", "solid", text)))
    return joined([(part["vertices"], part["faces"]) for part in loaded.get("geometry", {"": loaded}).values()])


def read_off(path: Path) -> Mesh | Cloud:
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
        vertices = np.loadtxt(lines[:count], usecols=(0, 1, 2), ndmin=2)
        triangles = triangles_of(_off_polygon(path, line) for line in lines[count : count + faces])
    about = About(path.name)
    return mesh_from(vertices, triangles, about) if faces else cloud_from(vertices, None, about)


def _off_polygon(path: Path, line: str) -> list[int]:
    size, *words = line.split()
    if len(words) < int(size):
        raise InputError(f"{path}: is truncated or damaged: the face '{line.strip()}' is incomplete.")
    return [int(word) for word in words[: int(size)]]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
