"""The kinds of file, by suffix. A reader's module is imported only when its kind is opened."""

import dataclasses
import importlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.declaring import Declaration
from sinr_viewer.errors import InputError
from sinr_viewer.files import KnownFile, PathLike, readable, suffix_of
from sinr_viewer.geometry import Array

_SHAPE, _FLOW, _TABLE, _GRID = "a mesh or cloud", "optical flow or a frame", "a table", "a VTK file"
_VOLUME = "a NIfTI volume"
_READERS = {
    suffix: (kind, reader)
    for kind, reader, suffixes in (
        (_SHAPE, "mesh_files.read_ply_shape", ".ply"),
        (_SHAPE, "mesh_files.read_obj", ".obj"),
        (_SHAPE, "mesh_files.read_stl", ".stl"),
        (_SHAPE, "mesh_files.read_off", ".off"),
        (_SHAPE, "gltf.read_gltf", ".gltf .glb"),
        (_SHAPE, "tables.read_xyz", ".xyz .pts"),
        (_FLOW, "flow_files.read_flow", ".flo .npy .png .jpg .jpeg .tif .tiff .bmp .webp .ppm .pgm"),
        (_TABLE, "tables.read_tables", ".txt .csv .tsv .dat .vec .v3d"),
        (_GRID, "vtk_grids.read_vtk", ".vtk .vti .vtr .vts .vtu .vtp .vtm .vtmb .pvti .pvtr .pvtu"),
        (_VOLUME, "nifti.read_nifti", ".nii .nii.gz"),
    )
    for suffix in suffixes.split()
}
SUFFIXES = tuple(_READERS)


def read_files(
    given: Sequence[PathLike], array: str | None, time_step: float | None, declaration: Declaration | None
) -> Dataset:
    paths = [readable(path) for path in given]
    kind, reader = _reader_of(paths[0])
    for path in paths[1:]:
        if (other := _reader_of(path)[0]) != kind:
            raise InputError(f"{path}: is {other}, but {paths[0]} is {kind}. Give files of one kind.")
        if kind in (_SHAPE, _VOLUME):
            raise InputError(f"{path}: is a second {kind[2:]}, after {paths[0]}. Give one at a time.")
    module, function = reader.split(".")
    read = getattr(importlib.import_module(f"sinr_viewer.data.{module}"), function)
    if kind in (_TABLE, _GRID):
        paths.sort(key=_natural)
        data = read(paths, array, time_step)
    elif array is not None:
        raise InputError(f"{paths[0]}: is {kind}, which has no arrays to choose from.")
    elif kind == _VOLUME:
        data = read(paths[0], declaration)
    else:
        data = read(paths[0] if kind == _SHAPE else paths)
    about = dataclasses.replace(data.about, inputs=tuple(map(KnownFile.of, paths)))
    return dataclasses.replace(data, about=about, files=tuple(paths))


def holds_arrays(path: PathLike) -> bool:
    """Whether it is a kind of file from which one of several arrays is picked."""
    return _reader_of(Path(path))[0] in (_TABLE, _GRID)


def read_points(path: PathLike, dim: int, axes: str = "") -> Array:
    """(N, dim) float64 from a table, a .npy or a PLY's vertices, in the file's order and with its repeats.

    For a slice along two `axes` of space, they are those two coordinates, or all three if the file has them.
    """
    from sinr_viewer.data.npy import read_npy
    from sinr_viewer.data.ply import read_ply
    from sinr_viewer.data.tables import table_points

    path, most = readable(path), 3 if axes else dim
    suffix = path.suffix.lower()
    points = (
        read_npy(path)
        if suffix == ".npy"
        else read_ply(path)[0][:, :most]
        if suffix == ".ply"
        else table_points(path, most, axes)
    )
    if points.shape[1:] not in ((dim,), (most,)) or not len(points):
        raise InputError(f"{path}: holds numbers of shape {points.shape}, and the field needs points in {dim}D.")
    if len(bad := np.flatnonzero(~np.isfinite(points).all(axis=1))):
        raise InputError(f"{path}: its point number {bad[0] + 1} has a coordinate that is missing or not finite.")
    return np.array(points, dtype=np.float64)


def _reader_of(path: Path) -> tuple[str, str]:
    if suffix_of(path) not in _READERS:
        raise InputError(f"{path}: is of an unknown kind. The suffixes that are read: {', '.join(SUFFIXES)}.")
    return _READERS[suffix_of(path)]


def _natural(path: Path) -> list[tuple[str, int]]:
    """A key that puts 'run2' before 'run10'."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", str(path.absolute()).lower())]
