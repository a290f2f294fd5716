"""Cleaning a triangle mesh."""

from dataclasses import replace

import numpy as np

from sinr_viewer.data.cleaning.winding import distinct_rows, wound_outward
from sinr_viewer.geometry import TriangleMesh


def cleaned_mesh(raw: TriangleMesh) -> tuple[TriangleMesh, dict[str, int]]:
    """With its coincident vertices joined, its useless triangles dropped and counted, and its parts facing out."""
    vertices, faces = raw.vertices, raw.faces
    finite = np.asarray(np.isfinite(vertices).all(axis=1))[faces].all(axis=1)
    solid = faces[finite][replace(raw, faces=faces[finite]).crosses().any(axis=1)]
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
    colours = None if raw.colours is None else raw.colours[used][firsts]
    return TriangleMesh(points, wound_outward(points, single), None, colours), left_out
