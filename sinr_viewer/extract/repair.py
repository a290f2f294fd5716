"""Finishing a mesh: keeping it closed, and within a number of triangles."""

from dataclasses import replace

import numpy as np

from sinr_viewer.geometry import TriangleMesh


def capped(mesh: TriangleMesh) -> TriangleMesh:
    """With a fan over each hole. A closed field's mesh has tiny ones where a speck reaches beyond the support."""
    if mesh.is_closed:
        return mesh
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    count = len(mesh.vertices)
    runs = sparse.csr_array(
        (np.ones(mesh.faces.size, np.int8), (mesh.faces.ravel(), np.roll(mesh.faces, -1, 1).ravel())), (count, count)
    )
    tails, heads = (rims := runs > runs.T).nonzero()
    _, firsts, holes = np.unique(
        connected_components(rims, directed=False)[1][tails], return_index=True, return_inverse=True
    )
    middles = np.stack([np.bincount(holes, along) / np.bincount(holes) for along in mesh.vertices[tails].T], axis=1)
    normals, colours = (
        None if each is None else np.r_[each, each[tails[firsts]]] for each in (mesh.normals, mesh.colours)
    )
    return TriangleMesh(
        np.r_[mesh.vertices, middles], np.r_[mesh.faces, np.c_[heads, tails, count + holes]], normals, colours
    )


def simplified(mesh: TriangleMesh, most: int) -> TriangleMesh:
    """With so many triangles at most, by collapsing the edges that matter least."""
    if len(mesh.faces) <= most:
        return mesh
    import pyvista
    from scipy.spatial import KDTree

    # VTK has absolute tolerances.
    centre, size = mesh.vertices.mean(axis=0), np.ptp(mesh.vertices, axis=0).max() / 1000
    whole = pyvista.PolyData.from_regular_faces((mesh.vertices - centre) / size, np.ascontiguousarray(mesh.faces))
    light = whole.decimate(1 - most / len(mesh.faces), volume_preservation=True)
    light = TriangleMesh(np.asarray(light.points, dtype=float) * size + centre, np.asarray(light.regular_faces))
    if mesh.colours is None:
        return light
    return replace(light, colours=mesh.colours[KDTree(mesh.vertices, balanced_tree=False).query(light.vertices)[1]])
