"""glTF and GLB, with all that moves a vertex: nodes, instances, morph weights, skins, and packed or sparse numbers.

trimesh passes over most of those without a word.
"""

import base64
import json
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.spatial.transform import Rotation

from sinr_viewer.data.contents import Options
from sinr_viewer.data.guards import decoding, require_at_most, truncated
from sinr_viewer.data.paint import Coat, Paint, Texture
from sinr_viewer.data.readers.shapes.materials import Materials
from sinr_viewer.data.shapes import NO_FACES, Shape, rgba_of
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, TriangleMesh

_POINTS, _TRIANGLES, _STRIP, _FAN = 0, 4, 5, 6
_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_INSTANCING = "EXT_mesh_gpu_instancing"
_UNDERSTOOD = ("KHR_mesh_quantization", _INSTANCING, "KHR_materials", "KHR_texture", "EXT_texture", "KHR_lights")


def read_gltf(path: Path, options: Options) -> Shape:
    with decoding(path, "a glTF file", TypeError, AttributeError):  # Its JSON may have any shape.
        file = _File(path)
        placed = list(file.primitives())
    meshes = [(mesh, coat) for mode, mesh, coat in placed if mode >= _TRIANGLES]
    if not (kept := meshes or [(mesh, coat) for mode, mesh, coat in placed if mode == _POINTS]):
        raise InputError(f"{path}: holds no triangle and no cloud of points.")
    raw, firsts = (
        TriangleMesh.joined([mesh for mesh, _ in kept]),
        np.cumsum([0, *(len(mesh.faces) for mesh, _ in kept)]),
    )
    coats = [replace(coat, faces=coat.faces + first) for (_, coat), first in zip(meshes, firsts, strict=False)]
    paint = Paint.of(raw, coats) if raw.colours is None or any(coat.texture for coat in coats) else None
    keys = ("animations", *(() if paint else ("textures", "materials")))
    unused = {key: "not part of the surface" for key in keys if file.document.get(key)} | file.materials.unused
    unused |= {"lines or points": "beside the triangles"} if len(kept) < len(placed) else {}
    files = (*file.companions, *file.materials.files)
    return Shape.of(raw, About(path.name, position_unit="m"), paint=paint, unused=unused, files=files)


class _File:
    def __init__(self, path: Path) -> None:
        self.path, self.companions, content = path, list[Path](), path.read_bytes()
        if content[:4] == b"glTF":
            length, text_length = struct.unpack("<II", content[8:16])
            if max(length, text_length) > len(content):
                raise truncated(path, f"{max(length, text_length):,} bytes", len(content))
            self.document, inner = json.loads(content[20 : 20 + text_length]), content[28 + text_length :]
        elif content[:64].decode("utf-8-sig", "replace").lstrip().startswith("{"):
            self.document, inner = json.loads(content), b""
        else:
            raise InputError(f"{path}: is not a glTF file: it starts with neither 'glTF' nor JSON.")
        for needed in self.document.get("extensionsRequired", []):
            if not needed.startswith(_UNDERSTOOD):
                raise InputError(f"{path}: needs {needed}, which is not read. Export it without that extension.")
        self.materials, self._textures = Materials(path), dict[int, Texture | None]()
        self._buffers = [self._buffer(buffer, inner) for buffer in self.document.get("buffers", [])]

    def primitives(self) -> Iterator[tuple[int, TriangleMesh, Coat]]:
        """Each one of the file's scene, with its mode and its coat, where it lies in the world."""
        nodes, scenes, count = self.document.get("nodes", []), self.document.get("scenes"), 0
        parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", [])}
        roots = scenes[self.document.get("scene", 0)].get("nodes", []) if scenes else range(len(nodes))
        world, shown = [], []
        for index in range(len(nodes)):
            line = [index]
            while line[-1] in parents and len(line) <= len(nodes):
                line.append(parents[line[-1]])
            world.append(np.linalg.multi_dot([np.eye(4), *(_matrix(nodes[k]) for k in line[::-1])]))
            shown += [index] * ("mesh" in nodes[index] and line[-1] in roots)
        for index in shown:
            node, mesh = nodes[index], self.document["meshes"][nodes[index]["mesh"]]
            for primitive in mesh["primitives"]:
                own = self._mesh(primitive, node, node.get("weights", mesh.get("weights", [])), world)
                coat = self._coat(primitive, own)
                for matrix in (
                    [np.eye(4)] if "skin" in node else (world[index] @ each for each in self._instances(node))
                ):
                    require_at_most(self.path, count := count + max(len(own.faces), 1), "triangles")
                    order = slice(None, None, -1 if np.linalg.det(matrix) < 0 else 1)
                    faces, tint = own.faces[:, order], coat.tint if coat.tint.ndim == 1 else coat.tint[:, order]
                    placed = replace(coat, tint=tint, places=None if coat.places is None else coat.places[:, order])
                    vertices = own.vertices @ matrix[:3, :3].T + matrix[:3, 3]
                    yield primitive.get("mode", _TRIANGLES), TriangleMesh(vertices, faces, None, own.colours), placed

    def _mesh(self, primitive: Any, node: Any, weights: list[float], world: list[Array]) -> TriangleMesh:
        attributes, mode = primitive["attributes"], primitive.get("mode", _TRIANGLES)
        vertices = self._array(attributes["POSITION"]).astype(np.float64)
        for weight, target in zip(weights, primitive.get("targets", []), strict=False):
            vertices += weight * self._array(target["POSITION"]) if "POSITION" in target else 0
        if "skin" in node:
            skin = self.document["skins"][node["skin"]]
            joints = np.array([world[joint] for joint in skin["joints"]])
            if "inverseBindMatrices" in skin:
                joints = joints @ self._array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).mT[: len(joints)]
            sets = (
                [self._array(attributes[f"{kind}_{k}"]) for kind in ("WEIGHTS", "JOINTS")]
                for k in range(4)
                if f"JOINTS_{k}" in attributes
            )
            blend = sum(np.einsum("nk,nkij->nij", shares, joints[which]) for shares, which in sets)
            vertices = np.einsum("nij,nj->ni", blend, np.c_[vertices, np.ones(len(vertices))])[:, :3]
        order = (
            self._array(primitive["indices"])[:, 0].astype(np.int64)
            if "indices" in primitive
            else np.arange(len(vertices))
        )
        k = np.arange(max(len(order) - 2, 0))
        corners = {_STRIP: np.c_[k, k + 1 + k % 2, k + 2 - k % 2], _FAN: np.c_[k + 1, k + 2, 0 * k]}.get(mode, NO_FACES)
        faces = order.reshape(-1, 3) if mode == _TRIANGLES else order[corners]
        if len(faces) and faces.max() >= len(vertices):
            raise InputError(f"{self.path}: its faces name vertices that it does not have.")
        return TriangleMesh(
            vertices, faces, None, rgba_of(self._array(attributes["COLOR_0"])) if "COLOR_0" in attributes else None
        )

    def _coat(self, primitive: Any, mesh: TriangleMesh) -> Coat:
        """The base colour. Its factor is of light, and not of a screen's values."""
        material = self.document["materials"][primitive["material"]] if "material" in primitive else {}
        base, faces = material.get("pbrMetallicRoughness", {}), np.arange(len(mesh.faces))
        tint, use = (
            np.clip(base.get("baseColorFactor", [1, 1, 1])[:3], 0, 1) ** (1 / 2.2),
            base.get("baseColorTexture", {}),
        )
        tint = tint if mesh.colours is None else tint * mesh.colours[mesh.faces, :3]
        places = primitive["attributes"].get(f"TEXCOORD_{use.get('texCoord', 0)}")
        if places is None or "index" not in use or not (texture := self._texture(use["index"])):
            return Coat(faces, tint)
        move = use.get("extensions", {}).get("KHR_texture_transform", {})
        cos, sin = np.cos(angle := move.get("rotation", 0)), np.sin(angle)
        moved = (self._array(places) * move.get("scale", 1)) @ np.array([[cos, -sin], [sin, cos]]) + move.get(
            "offset", 0
        )
        return Coat(faces, tint, texture, moved[mesh.faces])

    def _texture(self, index: int) -> Texture | None:
        entry = self.document["textures"][index]
        source = next(
            (each["source"] for each in (entry, *entry.get("extensions", {}).values()) if "source" in each), None
        )
        if source is not None and source not in self._textures:
            image, name = self.document["images"][source], f"image {source}"
            if "bufferView" in image:
                length = self.document["bufferViews"][image["bufferView"]]["byteLength"]
                texture = self.materials.decoded(name, self._rows(image, length, 1, np.dtype("u1")).tobytes())
            elif image["uri"].startswith("data:"):
                texture = self.materials.decoded(name, self._buffer(image, b""))
            else:
                texture = self.materials.texture(unquote(image["uri"]))
            self._textures[source] = texture
        return None if source is None else self._textures[source]

    def _instances(self, node: Any) -> list[Array]:
        attributes = node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})
        arrays = {key.lower(): self._array(index) for key, index in attributes.items()}
        return [_matrix(dict(zip(arrays, row, strict=True))) for row in zip(*arrays.values(), strict=True)] or [
            np.eye(4)
        ]

    def _array(self, index: int) -> Array:
        """(count, width)."""
        accessor = self.document["accessors"][index]
        count, width, dtype = accessor["count"], _WIDTHS[accessor["type"]], np.dtype(_DTYPES[accessor["componentType"]])
        require_at_most(self.path, count // 3, "points")
        values = (
            self._rows(accessor, count, width, dtype) if "bufferView" in accessor else np.zeros((count, width), dtype)
        )
        if sparse := accessor.get("sparse"):
            places = self._rows(
                sparse["indices"], sparse["count"], 1, np.dtype(_DTYPES[sparse["indices"]["componentType"]])
            )
            values = values.copy()
            values[places[:, 0]] = self._rows(sparse["values"], sparse["count"], width, dtype)
        return (values / np.iinfo(dtype).max).clip(min=-1) if accessor.get("normalized") else values

    def _rows(self, place: Any, count: int, width: int, dtype: np.dtype[Any]) -> Array:
        view = self.document["bufferViews"][place["bufferView"]]
        start, stride = (
            view.get("byteOffset", 0) + place.get("byteOffset", 0),
            view.get("byteStride", width * dtype.itemsize),
        )
        if start + (count - 1) * stride + width * dtype.itemsize > len(buffer := self._buffers[view["buffer"]]):
            raise truncated(self.path, f"{count:,} items in one array")
        return np.ndarray((count, width), dtype, buffer, start, (stride, dtype.itemsize))

    def _buffer(self, buffer: Any, inner: bytes) -> bytes:
        if (uri := buffer.get("uri")) is None:
            return inner
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        if "://" in uri or not (file := self.path.parent / unquote(uri)).is_file():
            raise InputError(f"{self.path}: needs '{uri}', which is not a file beside it. Nothing is downloaded.")
        if file.stat().st_size < buffer["byteLength"]:
            raise truncated(self.path, f"{buffer['byteLength']:,} bytes in '{uri}'", file.stat().st_size)
        self.companions.append(file)
        with file.open("rb") as stream:
            return stream.read(buffer["byteLength"])


def _matrix(node: Any) -> Array:
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(
        np.array(node.get("rotation", [0, 0, 0, 1]), dtype=float)
    ).as_matrix() * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix
