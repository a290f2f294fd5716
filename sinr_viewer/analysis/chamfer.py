"""Distances between surfaces."""

import numpy as np

from sinr_viewer.geometry import Array

_MANY = 25  # Triangles for each point.


def distances_to(vertices: Array, faces: Array, points: Array) -> Array:
    """The distance from each point to the nearest triangle."""
    import pyvista
    from vtkmodules.vtkFiltersGeneral import vtkDistancePolyDataFilter

    if len(faces) > _MANY * len(points) + 100_000:
        faces = _faces_near(vertices, faces, points)
    # VTK's locator has absolute tolerances, so it is given a mesh of unit size at the origin.
    centre, size = vertices.mean(axis=0), np.ptp(vertices, axis=0).max()
    # Unlike `find_closest_cell`, a filter lets the window's thread run meanwhile. It wants a face on both sides.
    distances = vtkDistancePolyDataFilter()
    for port, (corners, triangles) in enumerate(((points, np.zeros((1, 3), int)), (vertices, faces))):
        distances.SetInputData(port, pyvista.PolyData.from_regular_faces((corners - centre) / size, triangles))
    distances.SignedDistanceOff()
    distances.ComputeSecondDistanceOff()
    distances.ComputeCellCenterDistanceOff()
    distances.Update()
    return np.array(pyvista.wrap(distances.GetOutput()).point_data["Distance"]) * size


def _faces_near(vertices: Array, faces: Array, points: Array) -> Array:
    """Those around the vertices that are nearest to the points, and all long ones, whose vertices may be far away."""
    from scipy.spatial import KDTree

    is_near, tree = np.zeros(len(vertices), bool), KDTree(vertices, 128, balanced_tree=False, compact_nodes=False)
    is_near[tree.query(points, 4, workers=-1)[1]] = True
    kept, lengths = is_near[faces[:, 0]] | is_near[faces[:, 1]] | is_near[faces[:, 2]], np.zeros(len(faces), np.float32)
    for along in (vertices - vertices[0]).T.astype(np.float32, order="C"):
        a, b, c = along.take(faces.T)
        lengths += np.abs(b - a) + np.abs(c - a)
    return faces[kept | (lengths > 4 * np.median(lengths[::100]))]
