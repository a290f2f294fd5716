"""PLY files. trimesh rounds ASCII to float32, takes a truncated body, and fails on mixed binary polygons."""

import struct
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sinr_viewer.data.cleaning.polygons import polygons_of, triangle_corners, triangulated
from sinr_viewer.data.contents import Options
from sinr_viewer.data.guards import decoding, require_at_most, require_memory, truncated
from sinr_viewer.data.paint import Coat, Paint, Texture, coat_of_faces
from sinr_viewer.data.readers.shapes.materials import Materials
from sinr_viewer.data.shapes import Shape, rgba_of
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, TriangleMesh

_NAMES = "char uchar short ushort int uint float double int8 uint8 int16 uint16 int32 uint32 float32 float64"
_CODES = dict(zip(_NAMES.split(), "bBhHiIfd" * 2, strict=True)) | {"int64": "q", "uint64": "Q"}
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}


@dataclass
class _Element:
    """Each property has the `struct` format of its value, or those of a list's length and items."""

    name: str
    count: int
    properties: dict[str, list[str]] = field(default_factory=dict)


def read_ply(path: Path, options: Options) -> Shape:
    raw, others, paint = raw_ply(path, materials := Materials(path))
    unused = dict.fromkeys(others, "not part of the surface") | materials.unused
    return Shape.of(raw, About(path.name), paint=paint, unused=unused, files=tuple(materials.files))


def raw_ply(path: Path, materials: Materials | None = None) -> tuple[TriangleMesh, list[str], Paint | None]:
    """As the file has it, the names of its other properties, and with `materials` its paint."""
    require_memory(path, 6 * path.stat().st_size)
    with decoding(path, "a PLY file"), path.open("rb") as stream:
        elements, is_text, images = _header(path, stream)
        _check_counts(path, elements, path.stat().st_size - stream.tell(), is_text)
        # Text becomes a run of doubles, which is then read like a binary body.
        body = np.fromstring(stream.read(), sep=" ").data.cast("B") if is_text else memoryview(stream.read())
        found, start = {}, 0
        for element in elements:
            found[element.name], start = _columns(path, element, body, start)
        if start < len(body) and (is_text or bytes(body[start:]).strip(b"\0 \r\n")):
            raise InputError(f"{path}: is damaged: it holds more data than its header declares.")
        vertex, face = found.get("vertex", {}), found.get("face", {})
        vertices = _stacked(vertex, "x", "y", "z")
        if vertices is None:
            raise InputError(f"{path}: holds no vertices with x, y and z.")
        if found.get("tristrips"):
            raise InputError(f"{path}: holds triangle strips, which are not read. Save it with plain faces.")
        polygons = face.get("vertex_indices", face.get("vertex_index", []))
        sizes = (
            np.full(*polygons.shape)
            if isinstance(polygons, np.ndarray)
            else np.array(list(map(len, polygons)), dtype=int)
        )
        corners = (
            polygons.ravel() if isinstance(polygons, np.ndarray) else np.fromiter(chain.from_iterable(polygons), float)
        )
        faces, coats = triangulated(vertices, corners, sizes), []
        if materials and len(faces) and (images or "red" in face):
            triangles = triangle_corners(vertices, corners.astype(np.int64), sizes)
            coats = _coats(vertex, face, faces, triangles, sizes, [materials.texture(name) for name in images])
    kept = {"x", "y", "z", "nx", "ny", "nz", "red", "green", "blue", "alpha"}
    others = [key for key in vertex if key not in kept] + [
        f"faces' {key}" for key in face if not key.startswith("vertex_ind")
    ]
    others += [name for name in found if name not in ("vertex", "face")]
    colours, normals = (
        _stacked(vertex, "red", "green", "blue"),
        None if len(faces) else _stacked(vertex, "nx", "ny", "nz"),
    )
    raw = TriangleMesh(vertices, faces, normals, None if colours is None else rgba_of(colours))
    return raw, others, Paint.of(raw, coats)


def _coats(
    vertex: dict[str, Any],
    face: dict[str, Any],
    faces: Array,
    triangles: Array,
    sizes: Array,
    textures: list[Texture | None],
) -> list[Coat]:
    """The properties that they are made from are taken away."""
    polygons = polygons_of(triangles, sizes)
    names = next(
        (pair for pair in (("s", "t"), ("u", "v"), ("texture_u", "texture_v")) if set(pair) <= set(vertex)), ()
    )
    if any(textures) and (names or "texcoord" in face):
        if "texcoord" in face:
            places = np.concatenate(list(face.pop("texcoord"))).reshape(-1, 2)[triangles]
        else:
            places = np.stack([vertex.pop(name) for name in names], axis=1)[faces]
        which = np.asarray(face.pop("texnumber", np.zeros(len(sizes))))[polygons]
        own = (np.flatnonzero(which == index) for index in range(len(textures)))
        return [
            Coat(rows, np.ones(3), texture, places[rows] * [1, -1] + [0, 1])
            for rows, texture in zip(own, textures, strict=True)
        ]
    if "red" in vertex or (colours := _stacked(face, "red", "green", "blue")) is None:
        return []
    for name in ("red", "green", "blue", "alpha"):
        face.pop(name, None)
    return [coat_of_faces(rgba_of(colours)[polygons])]


def _stacked(columns: dict[str, Any], *names: str) -> Array | None:
    if not set(names) <= set(columns):
        return None
    return np.stack([columns[name] for name in names], axis=1, dtype=np.float64)


def _header(path: Path, stream: BinaryIO) -> tuple[list[_Element], bool, list[str]]:
    if stream.readline(64).decode("utf-8-sig", "replace").strip().lower() != "ply":
        raise InputError(f"{path}: is not a PLY file: it does not start with 'ply'.")
    elements: list[_Element] = []
    order, images = "=", []
    while line := stream.readline(1 << 16):
        match line.decode("latin-1").lower().split():
            case ["format", encoding, *_]:
                order = _ORDERS[encoding]
            case ["element", name, count]:
                elements.append(_Element(name, int(count)))
            case ["property", "list", *types, name] | ["property", *types, name]:
                elements[-1].properties[name] = [order + ("d" if order == "=" else _CODES[t]) for t in types]
            case ["comment", "texturefile", _, *_]:
                images.append(line.decode("utf-8", "replace").split(maxsplit=2)[2].strip())
            case ["end_header"]:
                return elements, order == "=", images
    raise InputError(f"{path}: is truncated: its header has no 'end_header'.")


def _check_counts(path: Path, elements: list[_Element], room: int, is_text: bool) -> None:
    for element in elements:
        least = sum(2 if is_text else struct.calcsize(types[0]) for types in element.properties.values())
        room -= element.count * least
        if room < -1 or element.count < 0:
            raise truncated(path, f"{element.count:,} of '{element.name}'")
        require_at_most(path, element.count, "triangles" if element.name == "face" else "points")


def _columns(path: Path, element: _Element, body: memoryview, start: int) -> tuple[dict[str, Any], int]:
    """An element's properties by name, and where it ends. Rows of unequal lengths are walked one by one."""
    if not element.count or not element.properties:
        return {}, start
    try:
        first, end = _row(element, body, start)
        if start + (end - start) * element.count <= len(body):
            layout: list[Any] = []
            for (name, types), value in zip(element.properties.items(), first, strict=True):
                if len(types) == 2:
                    layout += [(f"{name} length", types[0]), (name, types[1], (len(value),))]
                else:
                    layout.append((name, types[0]))
            rows = np.frombuffer(body, layout, element.count, start)
            if not any(np.ptp(rows[name]) for name, *_ in layout if name.endswith(" length")):
                return {name: rows[name] for name in element.properties}, start + rows.nbytes
        elif all(len(types) == 1 for types in element.properties.values()):
            raise truncated(path, f"{element.count:,} of '{element.name}'", (len(body) - start) // (end - start))
        walked = []
        for _ in range(element.count):
            row, start = _row(element, body, start)
            walked.append(row)
    except struct.error as error:
        raise truncated(path, f"{element.count:,} of '{element.name}'") from error
    return dict(zip(element.properties, zip(*walked, strict=True), strict=True)), start


def _row(element: _Element, body: memoryview, start: int) -> tuple[list[Any], int]:
    row = []
    for types in element.properties.values():
        (value,) = struct.unpack_from(types[0], body, start)
        start += struct.calcsize(types[0])
        if len(types) == 2:
            items = f"{types[1][0]}{int(value)}{types[1][1]}"
            value = struct.unpack_from(items, body, start)
            start += struct.calcsize(items)
        row.append(value)
    return row, start
