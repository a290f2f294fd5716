"""OBJ files. trimesh skips indented lines, fans concave polygons, and counts relative indices from the file's end."""

import re
from pathlib import Path

import numpy as np

from sinr_viewer.data.cleaning.polygons import polygons_of, triangle_corners
from sinr_viewer.data.contents import Options
from sinr_viewer.data.guards import decoding, require_memory
from sinr_viewer.data.paint import Coat, Paint
from sinr_viewer.data.readers.shapes.materials import Materials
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
        corners = _counted_onward(text, "v", corners, sizes)
        own = _numbers(path, "vn", normals)[0].reshape(-1, 3) if not polygons and len(normals) == len(points) else None
        triangles = triangle_corners(vertices, corners := corners.astype(np.int64) - 1, sizes)
        raw, materials, paint = TriangleMesh(vertices, corners[triangles], own, colours), Materials(path), None
        if polygons and colours is None and "usemtl" in text:
            paint = Paint.of(raw, _coats(text, polygons, triangles, sizes, materials))
    others = {kind: what for kind, what in _OTHERS.items() if not paint or kind not in ("vt", "usemtl")}
    unused = {what: "not part of the surface" for kind, what in others.items() if f"\n{kind} " in text}
    files = tuple(materials.files if paint else ())
    return Shape.of(raw, About(path.name), paint=paint, unused=unused | materials.unused, files=files)


def _coats(text: str, polygons: list[str], triangles: Array, sizes: Array, materials: Materials) -> list[Coat]:
    libraries = (materials.library(name.strip()) for name in re.findall(r"\n[ \t]*mtllib[ \t](.*)", text))
    if not (known := {name: material for library in libraries for name, material in library.items()}):
        return []
    _, *rest = blocks = re.split(r"\n[ \t]*usemtl[ \t](.*)", text)
    names, which = np.unique(["", *(name.strip() for name in rest[::2])], return_inverse=True)
    used = which.repeat([len(re.findall(r"\n[ \t]*f[ \t]", block)) for block in blocks[::2]])[
        polygons_of(triangles, sizes)
    ]
    coats, places = [], None
    for index, name in enumerate(names.tolist()):
        (tint, image), faces = known.get(name, (np.ones(3), "")), np.flatnonzero(used == index)
        if (texture := materials.texture(image) if image and len(faces) else None) and places is None:
            places = _texture_places(text, polygons, sizes)[triangles]
        coats.append(Coat(faces, tint, texture, None if places is None or not texture else places[faces]))
    return coats


def _texture_places(text: str, polygons: list[str], sizes: Array) -> Array:
    """Of each corner, with v running downwards."""
    lines = re.findall(r"\n[ \t]*vt[ \t](.*)", text)
    places = np.array([(0, 0), *([*line.split(), 0][:2] for line in lines)], dtype=float) * [1, -1] + [0, 1]
    rows = np.array([int(each or 0) for each in re.findall(r"[^\s/]+/?([^\s/]*)\S*", " ".join(polygons))])
    return places[_counted_onward(text, "vt", rows, sizes)]


def _counted_onward(text: str, kind: str, indices: Array, sizes: Array) -> Array:
    """Negative indices count back from their own line."""
    if (indices >= 0).all():
        return indices
    kinds = np.array(re.findall(rf"\n[ \t]*({kind}|f)[ \t]", text))
    return np.where(indices < 0, indices + 1 + np.cumsum(kinds == kind)[kinds == "f"].repeat(sizes), indices)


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
