"""Writing values on a grid, or at given points. docs/formats.md has the layouts."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract.grids import Grid, side_by_side
from sinr_viewer.geometry import Array
from sinr_viewer.model import FieldLike

_FLO_UNKNOWN = 1e10


def write_npy(grid: Grid, path: Path) -> None:
    _save_array(grid.array(), path)


def write_vti(grid: Grid, path: Path) -> None:
    import pyvista

    lattice, flat = grid.lattice, 3 - len(grid.lattice.shape)
    image = pyvista.ImageData(
        dimensions=lattice.shape + (1,) * flat,
        spacing=np.pad(lattice.placement.sides, (0, flat), "edge"),
        origin=np.pad(lattice.placement.translation, (0, flat)),
    )
    values = grid.array().reshape(lattice.size, -1)
    for name, columns in grid.columns.items():
        is_vector = len(grid.field.channels[name].type.shape) == 1
        image.point_data[name] = np.pad(values[:, columns], ((0, 0), (0, flat * is_vector))).squeeze()
        if is_vector:
            image.point_data.active_vectors_name = name
    image.save(path.with_suffix(".vti"))
    path.with_suffix(".vti").replace(path)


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
        indices = np.ndindex(field.channels[name].type.shape)
        parts = [name + "_" * bool(index) + "".join("xyz"[axis] for axis in index) for index in indices]
        titles += list("uvw"[:dim]) if name in ("velocity", "flow") and len(parts) == dim else parts
    # A spreadsheet would run a name that starts like a formula.
    return ["'" + title if title.lstrip().startswith(tuple("=+-@")) else title for title in titles]


def _write_table(path: Path, titles: list[str], parts: Iterable[Array]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(titles)
        for part in parts:
            writer.writerows(part.tolist())


GRID_WRITERS = {".vti": write_vti, ".npy": write_npy, ".flo": write_flo, ".csv": write_csv}
