"""Triangle meshes."""

from collections.abc import Sequence

import numpy as np

from sinr_viewer.data.dataset import Mesh
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.winding import distinct_rows, wound_outward
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array
from sinr_viewer.model import About


def joined(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Several pairs of vertices and faces as one."""
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)])
    faces = [faces + start for (_, faces), start in zip(parts, starts, strict=False)]
    vertices = np.concatenate([np.empty((0, 3)), *(vertices for vertices, _ in parts)])
    return vertices, np.concatenate([np.empty((0, 3), dtype=np.int64), *faces])


def mesh_from(vertices: Array, faces: Array, about: About) -> Mesh:
    """A mesh with its coincident vertices joined, its useless triangles dropped, and its parts facing out."""
    require_at_most(about.name, len(faces), "triangles")
    if len(faces) and not 0 <= faces.min() <= faces.max() < len(vertices):
        raise InputError(f"{about.name}: its faces name vertices that it does not have.")
    vertices = np.asarray(vertices, dtype=np.float64)
    finite = np.asarray(np.isfinite(vertices).all(axis=1))[faces].all(axis=1)
    a, b, c = vertices[faces[finite].T]
    solid = faces[finite][np.cross(b - a, c - a).any(axis=1)]
    del a, b, c
    if not len(solid):
        raise InputError(f"{about.name}: holds no triangle that has an area.")
    used = np.bincount(solid.ravel(), minlength=len(vertices)) > 0
    firsts, place = distinct_rows(vertices[used])
    points, shared = vertices[used][firsts], place[(np.cumsum(used) - 1)[solid]]
    single = shared[np.sort(distinct_rows(np.sort(shared, axis=1))[0])]
    left_out = {
        "vertices that belong to no triangle": int((~used).sum()),
        "triangles that are not finite": int((~finite).sum()),
        "triangles with no area": int(finite.sum()) - len(solid),
        "repeated triangles": len(shared) - len(single),
    }
    return Mesh(kind="mesh", about=about, points=points, faces=wound_outward(points, single), left_out=left_out)
