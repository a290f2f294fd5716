"""The positions in a file, for a field to be evaluated at."""

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.files import PathLike, readable, suffix_of
from sinr_viewer.geometry import Array


def read_points(path: PathLike, dim: int, axes: str = "") -> Array:
    """(N, dim) float64 from a table, a .npy or a PLY's vertices, in the file's order and with its repeats.

    For a slice along two `axes` of space, they are those two coordinates, or all three if the file has them.
    """
    from sinr_viewer.data.readers.npy import read_npy
    from sinr_viewer.data.readers.shapes.ply import raw_ply
    from sinr_viewer.data.readers.tables.columns import table_points

    path, most = readable(path), 3 if axes else dim
    if suffix_of(path) in (".npy", ".ply"):
        points = read_npy(path) if suffix_of(path) == ".npy" else raw_ply(path)[0].vertices[:, :most]
    else:
        points = table_points(path, axes or "xyz"[:dim], most)
    if points.shape[1:] not in ((dim,), (most,)) or not len(points):
        raise InputError(f"{path}: holds numbers of shape {points.shape}, and the field needs points in {dim}D.")
    if len(bad := np.flatnonzero(~np.isfinite(points).all(axis=1))):
        raise InputError(f"{path}: its point number {bad[0] + 1} has a coordinate that is missing or not finite.")
    return np.array(points, dtype=np.float64)
