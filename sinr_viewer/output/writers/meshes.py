"""Writing meshes with their normals. trimesh writes float32, which ruins data far from the origin."""

from pathlib import Path

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import TriangleMesh

_MOST_STL_ROUNDING = 0.01  # Of a typical edge.


def write_ply(mesh: TriangleMesh, path: Path) -> None:
    colours = ("red", "green", "blue") * (mesh.colours is not None)
    vertices = np.empty(
        len(mesh.vertices), [("position", "<f8", 3), ("normal", "<f4", 3), ("colour", "u1", (len(colours),))]
    )
    if mesh.colours is not None:
        vertices["colour"] = (255 * mesh.colours[..., :3]).round()
    vertices["position"], vertices["normal"] = mesh.vertices, mesh.vertex_normals()
    faces = np.empty(len(mesh.faces), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.faces
    header = [
        *("ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"),
        *(f"property double {axis}" for axis in "xyz"),
        *(f"property float n{axis}" for axis in "xyz"),
        *(f"property uchar {colour}" for colour in colours),
        *(f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header", ""),
    ]
    with path.open("wb") as stream:
        stream.writelines(["\n".join(header).encode(), vertices.data, faces.data])


def write_obj(mesh: TriangleMesh, path: Path) -> None:
    with path.open("w", encoding="ascii") as stream:
        rows = mesh.vertices if mesh.colours is None else np.c_[mesh.vertices, mesh.colours[:, :3]]
        np.savetxt(stream, rows, "v %.17g %.17g %.17g" + " %.4f" * (rows.shape[1] - 3))
        np.savetxt(stream, mesh.vertex_normals(), "vn %.7f %.7f %.7f")
        np.savetxt(stream, mesh.faces.repeat(2, axis=1) + 1, "f %d//%d %d//%d %d//%d")


def write_stl(mesh: TriangleMesh, path: Path) -> None:
    import trimesh

    edge = np.median(np.linalg.norm(np.diff(mesh.vertices[mesh.faces[:10_000, :2]], axis=1), axis=2))
    with np.errstate(over="ignore"):
        rounding = np.abs(mesh.vertices.astype(np.float32) - mesh.vertices).max()
    if rounding > _MOST_STL_ROUNDING * edge:
        raise InputError(
            f"{path.name}: STL holds only float32, which would move vertices by {rounding:.2g} where edges are "
            f"{edge:.2g} long. Write PLY, OBJ or GLB, or move the field towards the origin."
        )
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(path, "stl")


def write_glb(mesh: TriangleMesh, path: Path) -> None:
    """glTF's vertices are float32 but its nodes are text, so the node carries the offset of a far-off mesh."""
    import trimesh

    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    node = np.eye(4)
    node[:3, 3] = (low + high) / 2 if np.abs(low).max() > 4 * (high - low).max() else 0
    scene = trimesh.Scene()
    near = trimesh.Trimesh(mesh.vertices - node[:3, 3], mesh.faces, vertex_normals=mesh.vertex_normals(), process=False)
    if mesh.colours is not None:
        near.visual = trimesh.visual.ColorVisuals(near, vertex_colors=(255 * mesh.colours).round().astype(np.uint8))
    scene.add_geometry(near, transform=node)
    scene.export(path, "glb", include_normals=True)


MESH_WRITERS = {".ply": write_ply, ".obj": write_obj, ".stl": write_stl, ".glb": write_glb}
