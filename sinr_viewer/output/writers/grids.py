"""Writing values on a grid, or at given points. docs/formats.md has the layouts."""

import csv
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.curved.maps import is_globe, places_of
from sinr_viewer.extract.grids import Grid
from sinr_viewer.extract.sampling import values_at
from sinr_viewer.extract.titles import axis_names, column_names, tabled
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.channels import channel_columns
from sinr_viewer.files import suffix_of
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.plane import Plane
from sinr_viewer.output.writers.tables import as_text

OBLIQUE_SUFFIXES = (".vti", ".csv", ".nii", ".nii.gz")  # These can hold a grid whose axes are not the world's.
_FLO_UNKNOWN = 1e10
_NIFTI_UNITS = {"m": "meter", "mm": "mm", "um": "micron", "µm": "micron"}


def write_npy(grid: Grid, path: Path) -> None:
    _save_array(grid.array(), path)


def write_vtk(grid: Grid, path: Path) -> None:
    """VTK's grids, vectors and tensors are 3D, so a 2D field goes into its plane."""
    import pyvista

    placement, shape, plane = grid.lattice.placement, np.array(grid.lattice.shape), grid.field.about.plane or Plane()
    spacing, origin, axes = placement.sides, placement.translation, placement.matrix / placement.sides
    if flat := len(shape) == 2:
        shape, spacing, origin = (
            plane.lifted(shape, 1),
            plane.lifted(spacing, spacing[1]),
            plane.lifted(origin, plane.offset),
        )
        axes = plane.lifted(plane.lifted(axes), axis=0) + np.diag(plane.lifted(np.zeros(2), 1))
    image = pyvista.ImageData(dimensions=shape, spacing=spacing, origin=origin, direction_matrix=axes)
    values = grid.array().reshape(grid.lattice.size, -1)
    for name, columns in grid.columns.items():
        kind, part = grid.field.quantities[name].type, values[:, columns]
        if kind.rank in (1, 2) and flat:
            part = part.reshape(-1, *kind.shape)
            for index in range(kind.rank):
                part = plane.lifted(part, axis=index + 1)
        image.point_data.set_array(part.reshape(len(part), -1).squeeze(), name)
        mark = {0: "SetActiveScalars", 1: "SetActiveVectors", 2: "SetActiveTensors"}.get(kind.rank)
        if mark and len(kind.shape) == kind.rank:
            getattr(image.GetPointData(), mark)(name)
    image.save(rounded := path.with_name("rounded" + path.suffix.lower()))
    _copy_with_all_digits(rounded, path, {b"origin": origin, b"spacing": spacing})


def _copy_with_all_digits(source: Path, target: Path, numbers: dict[bytes, Array]) -> None:
    """VTK's writers round the numbers in a header, the legacy one to six digits."""
    with source.open("rb") as old, target.open("wb") as new:
        head = old.read(1024)
        for key, values in numbers.items():
            text = " ".join(map(repr, values.tolist())).encode()
            head = re.sub(rb'(?i)(\s%b(?:="| ))[^"\n]+' % key, rb"\g<1>" + text, head, count=1)
        new.write(head)
        shutil.copyfileobj(old, new)


def write_nifti(grid: Grid, path: Path) -> None:
    """The affine's determinant is negative, because FSL and ANTs then agree on the voxel axes."""
    import nibabel

    (name, *more), placement, shape = grid.names, grid.lattice.placement, grid.lattice.shape
    channel = grid.field.quantities[name]
    if more or len(shape) != 3:
        raise InputError(f"{path.name}: a NIfTI file holds one channel of a 3D field. Pick it with --channel.")
    kind, values = channel.type, grid.array().reshape(*shape[::-1], 1, -1).transpose(2, 1, 0, 3, 4)
    if not placement.mirrors:
        placement, values = placement @ Transform(np.diag([-1, 1, 1]), [shape[0] - 1, 0, 0]), values[::-1]
    if kind.symmetric:
        to_voxels = kind.rho((placement.matrix / placement.sides).T)[[0, 1, 4, 2, 5, 8]]
        values = values @ to_voxels.T.astype(values.dtype)
    values = np.nan_to_num(values) if channel.positive else values  # Diffusion tools take 0 as outside the mask.
    affine = placement.homogeneous()
    is_near = np.abs(affine.astype(np.float32) - affine).max() < 1e-3 * placement.sides.min()
    image = (nibabel.Nifti1Image if is_near else nibabel.Nifti2Image)(
        values if kind.shape else values[..., 0, 0], affine
    )
    image.set_qform(affine, "aligned")
    image.header.set_xyzt_units(_NIFTI_UNITS.get(grid.field.about.position_unit, "unknown"))
    if kind.symmetric:
        image.header.set_intent("symmetric matrix", (3,))
    elif kind.shape:  # ITK takes the components of a plain "vector" along LPS, and only these along RAS.
        image.header.set_intent(
            "displacement vector" if kind.rank == 1 else "vector", name="field" * (name != "displacement")
        )
    nibabel.save(image, named := path.with_name("volume" + suffix_of(path)))
    named.replace(path)


def write_flo(grid: Grid, path: Path) -> None:
    """The format has no spacing and no origin: rows run down the screen, and vectors are in its own pixels."""
    if grid.shape[2:] != (2,) or len(grid.names) != 1:
        raise InputError(f"{path.name}: a .flo file holds one 2D vector field, and {grid.field.about.name} is not one.")
    flow = grid.array() / grid.lattice.placement.sides
    flow = flow if grid.field.about.y_down else flow[::-1] * [1, -1]
    size, vectors = np.array(flow.shape[1::-1], "<i4"), np.nan_to_num(flow, nan=_FLO_UNKNOWN).astype("<f4")
    path.write_bytes(b"PIEH" + size.tobytes() + vectors.tobytes())  # OpenCV cannot open every path on Windows.


def write_csv(grid: Grid, path: Path) -> None:
    """A row for each point that is not in a gap."""
    rows = (np.c_[_in_space(grid.field, points), grid.at(points)] for points in grid.batches())

    def kept(values: Array) -> Array:
        return (np.all if has_surface(grid.field) else np.any)(np.isfinite(values), axis=1)

    if not _write_table(path, _titles(grid.field, grid.names), (part[kept(part[:, -grid.width :])] for part in rows)):
        raise grid.no_values()


def write_at_points(field: FieldLike, points: Array, names: Sequence[str], time: float | None, path: Path) -> None:
    """A row for each point, in order. A CSV repeats the point, and says whether the field covers it."""
    plane = field.about.plane if points.shape[1:] == (3,) else None
    values, covered = values_at(field, points[:, plane.indices] if plane else points, names, time)
    if plane:
        covered &= plane.holds(points, 1e-6 * field.box.sides.max() + 1e-7 * abs(plane.offset))
        values[~covered] = np.nan
    if np.isnan(values).all():
        ends = (
            f"{a} {low:g} to {high:g}"
            for a, low, high in zip("xyz", *_in_space(field, field.box.bounds()), strict=False)
        )
        raise InputError(f"{field.about.name} has no value at any of these points. It spans {', '.join(ends)}.")
    if is_globe(field):
        spans = channel_columns({name: field.quantities[name] for name in names})
        values = np.hstack([tabled(field, name, points, values[:, span]) for name, span in spans.items()])
    if path.suffix.lower() == ".npy":
        _save_array(values[:, 0] if values.shape[1] == 1 else values, path)
    else:
        places = places_of(field, points) if is_globe(field) else points if plane else _in_space(field, points)
        titles = _titles(field, names, places.shape[1])
        _write_table(path, [*titles, "covered"], [np.c_[places, values, covered]])


def _in_space(field: FieldLike, points: Array) -> Array:
    """A slice's points get their third coordinate, unless that is z = 0."""
    plane = field.about.plane
    return plane.lifted(points, plane.offset) if plane and (plane.axes != "xy" or plane.offset) else points


def _save_array(array: Array, path: Path) -> None:
    with path.open("wb") as stream:
        np.save(stream, array)


def _titles(field: FieldLike, names: Sequence[str], coordinates: int | None = None) -> list[str]:
    axes = (
        axis_names(field) if is_globe(field) else "xyz"[: coordinates or _in_space(field, field.box.bounds()).shape[1]]
    )
    return [*axes, *(title for name in names for title in column_names(field, name))]


def _write_table(path: Path, titles: list[str], parts: Iterable[Array]) -> int:
    """It gives the number of rows. orjson prints the same digits as Python does, ten times as fast."""
    import orjson

    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerow(as_text(titles))
        count = 0
        for part in filter(len, parts):
            rows = orjson.dumps(np.ascontiguousarray(part, np.float64), option=orjson.OPT_SERIALIZE_NUMPY).decode()
            stream.write(rows[2:-2].replace("],[", "\n").replace("null", "nan") + "\n")
            count += len(part)
    return count


GRID_WRITERS = {
    ".vti": write_vtk,
    ".vtk": write_vtk,
    ".nii.gz": write_nifti,
    ".nii": write_nifti,
    ".npy": write_npy,
    ".flo": write_flo,
    ".csv": write_csv,
}
