"""Distances between surfaces."""

import numpy as np

from sinr_viewer.geometry import Array


def distances_to(vertices: Array, faces: Array, points: Array) -> Array:
    """The exact distance from each point to the nearest triangle."""
    import pyvista
    from vtkmodules.vtkFiltersGeneral import vtkDistancePolyDataFilter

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
