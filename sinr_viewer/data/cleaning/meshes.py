"""Cleaning a triangle mesh."""

from dataclasses import replace

import numpy as np

from sinr_viewer.data.cleaning.winding import distinct_rows, wound_outward
from sinr_viewer.geometry import TriangleMesh


def cleaned_mesh(raw: TriangleMesh) -> tuple[TriangleMesh, dict[str, int]]:
    """With its coincident vertices joined, its useless triangles dropped and counted, and its parts facing out."""
    vertices = np.ascontiguousarray(raw.vertices)
    with np.errstate(invalid="ignore"):
        areas = replace(raw, vertices=vertices).areas
    finite = np.isfinite(areas)
    solid = raw.faces.astype(np.int32)[finite & (areas > 0)]
    used = np.zeros(len(vertices), dtype=bool)
    used[solid] = True
    firsts, place = distinct_rows(vertices[used])
    points, shared = vertices[used][firsts], place[(np.cumsum(used, dtype=np.int32) - 1)[solid]]
    single = shared[np.sort(distinct_rows(np.sort(shared, axis=1))[0])]
    left_out = {
        "vertices that belong to no triangle": int((~used).sum()),
        "triangles that are not finite": int((~finite).sum()),
        "triangles with no area": int(finite.sum()) - len(solid),
        "repeated triangles": len(shared) - len(single),
    }
    colours = None if raw.colours is None else raw.colours[used][firsts]
    return TriangleMesh(points, wound_outward(points, single).astype(np.int64), None, colours), left_out
