"""Writing values on a grid, or at given points. docs/formats.md has the layouts."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract.grids import Grid, side_by_side
from sinr_viewer.files import suffix_of
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import FieldLike

_FLO_UNKNOWN = 1e10


def write_npy(grid: Grid, path: Path) -> None:
    _save_array(grid.array(), path)


def write_vtk(grid: Grid, path: Path) -> None:
    """VTK's vectors and tensors are 3D, so those of a 2D field get zeros."""
    import pyvista

    lattice, flat = grid.lattice, 3 - len(grid.lattice.shape)
    image = pyvista.ImageData(
        dimensions=lattice.shape + (1,) * flat,
        spacing=np.pad(lattice.placement.sides, (0, flat), "edge"),
        origin=np.pad(lattice.placement.translation, (0, flat)),
    )
    values = grid.array().reshape(lattice.size, -1)
    for name, columns in grid.columns.items():
        kind, part = grid.field.quantities[name].type, values[:, columns]
        if kind.rank in (1, 2):
            part = np.pad(part.reshape(-1, *kind.shape), [(0, 0)] + [(0, flat)] * kind.rank).reshape(len(part), -1)
        image.point_data.set_array(part.squeeze(), name)
        mark = {0: "SetActiveScalars", 1: "SetActiveVectors", 2: "SetActiveTensors"}.get(kind.rank)
        if mark and len(kind.shape) == kind.rank:
            getattr(image.GetPointData(), mark)(name)
    image.save(named := path.with_suffix(path.suffix.lower()))
    named.replace(path)


def write_nifti(grid: Grid, path: Path) -> None:
    """Gaps are 0. The first axis runs against x: with a negative determinant, FSL and ANTs agree on the axes."""
    import nibabel

    (name, *more), placement, shape = grid.names, grid.lattice.placement, grid.lattice.shape
    kind = grid.field.quantities[name].type
    if more or len(shape) != 3:
        raise InputError(f"{path.name}: a NIfTI file holds one channel of a 3D field. Pick it with --channel.")
    values = np.nan_to_num(grid.array()).reshape(*shape[::-1], 1, -1).transpose(2, 1, 0, 3, 4)[::-1]
    if kind.symmetric:
        values = values[..., [0, 1, 4, 2, 5, 8]] * np.array([1, -1, 1, -1, 1, 1], np.float32)
    affine = (placement @ Transform(np.diag([-1, 1, 1]), [shape[0] - 1, 0, 0])).homogeneous()
    image = nibabel.Nifti1Image(values if kind.shape else values[..., 0, 0], affine)
    image.set_qform(affine, "aligned")
    image.header.set_xyzt_units({"m": "meter", "mm": "mm"}.get(grid.field.about.position_unit, "unknown"))
    if kind.shape:
        image.header.set_intent(*("symmetric matrix", (3,)) if kind.symmetric else ("vector",))
    nibabel.save(image, named := path.with_name("volume" + suffix_of(path)))
    named.replace(path)


def write_flo(grid: Grid, path: Path) -> None:
    """The format has no spacing and no origin: rows run down the screen, and vectors are in its own pixels."""
    import cv2

    if grid.shape[2:] != (2,) or len(grid.names) != 1:
        raise InputError(f"{path.name}: a .flo file holds one 2D vector field, and {grid.field.about.name} is not one.")
    flow = grid.array() / grid.lattice.placement.sides
    flow = flow if grid.field.about.y_down else flow[::-1] * [1, -1]
    if not cv2.writeOpticalFlow(str(path), np.nan_to_num(flow, nan=_FLO_UNKNOWN).astype(np.float32)):
        raise OSError("OpenCV could not write it")


def write_csv(grid: Grid, path: Path) -> None:
    """A row for each point that is not in a gap."""
    rows = (np.c_[points, grid.at(points)] for points in grid.batches())
    _write_table(path, _titles(grid.field, grid.names), (part[~np.isnan(part[:, -1])] for part in rows))


def write_at_points(field: FieldLike, points: Array, names: Sequence[str], time: float | None, path: Path) -> None:
    """A row for each point, in order. A CSV repeats the point, and says whether the field covers it."""
    values = side_by_side(field(points, time, channels=names))
    if path.suffix.lower() == ".npy":
        _save_array(values[:, 0] if values.shape[1] == 1 else values, path)
    else:
        _write_table(path, [*_titles(field, names), "covered"], [np.c_[points, values, field.covers(points)]])


def _save_array(array: Array, path: Path) -> None:
    with path.open("wb") as stream:
        np.save(stream, array)


def _titles(field: FieldLike, names: Sequence[str]) -> list[str]:
    dim = field.latent.dim
    titles = list("xyz"[:dim])
    for name in names:
        parts = [name + "_" * bool(part) + part for part in field.quantities[name].type.components]
        titles += list("uvw"[:dim]) if name in ("velocity", "flow") and len(parts) == dim else parts
    # A spreadsheet would run a name that starts like a formula.
    return ["'" + title if title.lstrip().startswith(tuple("=+-@")) else title for title in titles]


def _write_table(path: Path, titles: list[str], parts: Iterable[Array]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(titles)
        for part in parts:
            writer.writerows(part.tolist())


GRID_WRITERS = {
    ".vti": write_vtk,
    ".vtk": write_vtk,
    ".nii.gz": write_nifti,
    ".nii": write_nifti,
    ".npy": write_npy,
    ".flo": write_flo,
    ".csv": write_csv,
}
