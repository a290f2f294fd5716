"""From polygons to triangles."""

import numpy as np

from sinr_viewer.geometry import Array


def triangulated(vertices: Array, corners: Array, sizes: Array) -> Array:
    """(F, 3), from the corners of polygons of these sizes, one after another. A concave one keeps its notches."""
    corners = np.asarray(corners, dtype=np.int64)
    return corners.reshape(-1, 3) if (sizes == 3).all() else corners[triangle_corners(vertices, corners, sizes)]


def triangle_corners(vertices: Array, corners: Array, sizes: Array) -> Array:
    """The same triangles, as places among the corners."""
    starts, triangles = np.cumsum(sizes) - sizes, [np.empty((0, 3), np.int64)]
    if (sizes == 3).all():
        return np.arange(len(corners)).reshape(-1, 3)
    for size in np.unique(sizes[sizes >= 3]).tolist():
        polygons = starts[sizes == size, None] + np.arange(size)
        rings = vertices[corners[polygons].clip(0, len(vertices) - 1)]  # A bad index is reported later.
        rings = rings - rings[:, :1]
        fans = np.cross(rings[:, 1:-1], rings[:, 2:])
        normals = fans.sum(axis=1)
        # A fan from the first corner will do if none of its triangles turns the other way.
        folded = (np.vecdot(fans, normals[:, None]) < -1e-9 * np.vecdot(normals, normals)[:, None]).any(axis=1)
        triangles += [polygons[~folded][:, [0, k, k + 1]] for k in range(1, size - 1)]
        triangles += [polygons[k][_ears(rings[k], normals[k])] for k in np.flatnonzero(folded)]
    return np.concatenate(triangles)


def polygons_of(triangles: Array, sizes: Array) -> Array:
    """The polygon that each of those triangles is from."""
    return np.arange(len(sizes)).repeat(sizes)[triangles[:, 0]]


def _ears(ring: Array, normal: Array) -> Array:
    from mapbox_earcut import triangulate_float64

    flat = np.ascontiguousarray(np.delete(ring, np.abs(normal).argmax(), axis=1))
    faces = triangulate_float64(flat, np.array([len(ring)], np.uint32)).reshape(-1, 3).astype(np.int64)
    a, b, c = ring[faces.T]
    return np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], faces[:, ::-1], faces)
