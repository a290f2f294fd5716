"""glTF and GLB, and trimesh's own objects: parts that a scene graph places."""

import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from sinr_viewer.data.clouds import cloud_from
from sinr_viewer.data.dataset import Cloud, Mesh
from sinr_viewer.data.guards import decoding, require_at_most, truncated
from sinr_viewer.data.meshes import joined, mesh_from
from sinr_viewer.errors import InputError
from sinr_viewer.model import About

_FAN = 6
_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}


def read_gltf(path: Path) -> Mesh | Cloud:
    import trimesh

    with decoding(path, "a glTF file", TypeError, AttributeError):  # Its JSON may have any shape.
        is_binary, document = _document(path)
        buffers = _buffers(path, document)
        _check(path, document)
    with decoding(path, "a glTF file"):
        with path.open("rb") as stream:
            # A mapping as the resolver: nothing but these local buffers can be opened.
            load = trimesh.exchange.gltf.load_glb if is_binary else trimesh.exchange.gltf.load_gltf
            loaded = load(stream, resolver=buffers, skip_materials=True)
        for part in loaded["geometry"].values():
            part["process"] = False
        return shape_of(trimesh.load_scene(loaded), About(path.name, position_unit="m"))


def shape_of(source: Any, about: About) -> Mesh | Cloud:
    """A trimesh Trimesh, PointCloud or Scene. Lines are ignored, and so are points beside triangles."""
    import trimesh

    placed = [(np.eye(4), source)]
    if isinstance(source, trimesh.Scene):
        nodes = (source.graph[node] for node in source.graph.nodes_geometry)
        placed = [(matrix, source.geometry[name]) for matrix, name in nodes]
    meshes = [(matrix, part) for matrix, part in placed if isinstance(part, trimesh.Trimesh) and len(part.faces)]
    require_at_most(about.name, sum(len(part.faces) for _, part in meshes), "triangles")
    parts = []
    for matrix, part in meshes or [pair for pair in placed if isinstance(pair[1], trimesh.PointCloud)]:
        faces = np.asarray(part.faces) if meshes else np.empty((0, 3), dtype=int)
        vertices = np.asarray(part.vertices).reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]
        parts.append((vertices, faces[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else faces))
    vertices, faces = joined(parts)
    return cloud_from(vertices, None, about) if parts and not meshes else mesh_from(vertices, faces, about)


def _document(path: Path) -> tuple[bool, dict[str, Any]]:
    with path.open("rb") as stream:
        start, size = stream.read(20), path.stat().st_size
        if start[:4] != b"glTF":
            if not start.decode("utf-8-sig", "replace").lstrip().startswith("{"):
                raise InputError(f"{path}: is not a glTF file: it starts with neither 'glTF' nor JSON.")
            return False, json.loads(start + stream.read())
        length, text_length = struct.unpack("<II", start[8:16])
        if max(length, text_length) > size:
            raise truncated(path, f"{max(length, text_length):,} bytes", size)
        return True, json.loads(stream.read(text_length))


def _buffers(path: Path, document: dict[str, Any]) -> dict[str, bytes]:
    buffers = {}
    for buffer in document.get("buffers", []):
        uri = buffer.get("uri", "data:")
        if uri.startswith("data:"):
            continue
        file = path.parent / unquote(uri)
        if "://" in uri or not file.is_file():
            raise InputError(f"{path}: needs '{uri}', which is not a file beside it. Nothing is downloaded.")
        if file.stat().st_size < buffer["byteLength"]:
            raise truncated(path, f"{buffer['byteLength']:,} bytes in '{uri}'", file.stat().st_size)
        with file.open("rb") as stream:
            buffers[uri] = buffers[unquote(uri)] = stream.read(buffer["byteLength"])
    return buffers


def _check(path: Path, document: dict[str, Any]) -> None:
    if needed := _COMPRESSIONS & set(document.get("extensionsRequired", [])):
        raise InputError(f"{path}: is compressed with {needed.pop()}. Export it without compression.")
    if any(part.get("mode") == _FAN for mesh in document.get("meshes", []) for part in mesh["primitives"]):
        raise InputError(f"{path}: holds triangle fans, which are not read. Export it with plain triangles.")
    for accessor in document.get("accessors", []):
        if "bufferView" not in accessor:
            require_at_most(path, accessor["count"], "points")
        elif accessor["count"] > document["bufferViews"][accessor["bufferView"]]["byteLength"]:
            raise truncated(path, f"{accessor['count']:,} items in one array")
