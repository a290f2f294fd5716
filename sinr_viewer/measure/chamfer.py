"""Distances between surfaces."""

import numpy as np

from sinr_viewer.geometry import Array


def points_on(vertices: Array, faces: Array, count: int, seed: int = 0) -> tuple[Array, Array]:
    """`count` random points of a mesh, even by area, and the face that each lies on."""
    import trimesh

    points, which = trimesh.sample.sample_surface(trimesh.Trimesh(vertices, faces, process=False), count, seed=seed)
    return np.asarray(points), which


def distances_to(vertices: Array, faces: Array, points: Array) -> Array:
    """The exact distance from each point to the nearest triangle."""
    import pyvista

    # VTK's locator has absolute tolerances, so it is given a mesh of unit size at the origin.
    centre, size = vertices.mean(axis=0), np.ptp(vertices, axis=0).max()
    mesh, moved = (
        pyvista.PolyData.from_regular_faces((vertices - centre) / size, faces),
        (points - centre) / size,
    )
    nearest = mesh.find_closest_cell(moved, return_closest_point=True)[1]
    return np.linalg.norm(nearest - moved, axis=1) * size
