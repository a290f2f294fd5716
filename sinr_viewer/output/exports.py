"""Writing a field to a mesh file."""

from pathlib import Path

from sinr_viewer.extract import surface
from sinr_viewer.files import PathLike, replacing, writable
from sinr_viewer.model import FieldLike


def export(field: FieldLike, path: PathLike, *, resolution: int = 256) -> Path:
    import trimesh

    path = writable(path, [".ply", ".obj"])
    mesh = surface(field, resolution)
    with replacing(path) as draft:
        trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_normals=mesh.normals, process=False).export(draft)
    return path
