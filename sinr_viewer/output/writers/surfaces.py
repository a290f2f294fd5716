"""Writing a field on its curved surface: at the nodes, or for a globe on a grid of longitudes and latitudes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from sinr_viewer.domains.curved.globe import GlobeGrid
from sinr_viewer.errors import InputError
from sinr_viewer.extract.curved.maps import compass_values, is_globe, map_box, points_at
from sinr_viewer.extract.sampling import values_at
from sinr_viewer.extract.titles import column_names
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.surface_quantities import surface_of
from sinr_viewer.output.writers.grids import write_at_points

_USUAL_CELLS, _MOST_CELLS = 720, 16_384  # Along a map's longer side.


def write_vtk(field: FieldLike, names: Sequence[str], time: float | None, resolution: int | None, path: Path) -> None:
    import pyvista

    mesh = field.latent.to_world @ surface_of(field).mesh.triangles
    surface = pyvista.PolyData.from_regular_faces(mesh.vertices, np.ascontiguousarray(mesh.faces))
    for name in names:
        surface.point_data.set_array(values_at(field, mesh.vertices, [name], time)[0].squeeze(), name)
    named = path.with_name("surface" + path.suffix.lower())
    (surface.cast_to_unstructured_grid() if named.suffix == ".vtu" else surface).save(named)
    named.replace(path)


def write_rows(field: FieldLike, names: Sequence[str], time: float | None, resolution: int | None, path: Path) -> None:
    write_at_points(field, field.latent.to_world @ surface_of(field).nodes, names, time, path)


def write_netcdf(
    field: FieldLike, names: Sequence[str], time: float | None, resolution: int | None, path: Path
) -> None:
    """On the data's own grid, if it has one and is at rest."""
    import xarray

    if not is_globe(field):
        raise InputError(f"{path.name}: NetCDF is written of a field on the globe. Write a mesh's arrays to .vtp.")
    if not 2 <= (cells := resolution or _USUAL_CELLS) <= _MOST_CELLS:
        raise InputError(f"The resolution of a map is from 2 to {_MOST_CELLS:,}, not {cells}.")
    box, surface = map_box(field), surface_of(field)
    counts = np.ceil(cells * box.sides / box.sides.max()).astype(int)
    lon, lat = (
        a + (np.arange(n) + 0.5) / n * side for a, side, n in zip(box.translation, box.sides, counts, strict=True)
    )
    if isinstance(surface, GlobeGrid) and not resolution and np.array_equal(field.latent.frame, np.eye(3)):
        lon, lat = surface.longitudes, surface.latitudes
    places, arrays = np.stack(np.meshgrid(lon, lat), axis=-1).reshape(-1, 2), {}
    for name in names:
        values = compass_values(field, name, places, values_at(field, points_at(field, places), [name], time)[0])
        units = {"units": unit} if (unit := field.quantities[name].unit) else {}
        for title, column in zip(column_names(field, name), values.T, strict=True):
            arrays[title.replace("/", " per ")] = ("lat", "lon"), column.reshape(len(lat), len(lon)), units
    lines = {"lon": ("lon", lon, {"units": "degrees_east"}), "lat": ("lat", lat, {"units": "degrees_north"})}
    if span := field.about.time_range:
        lines["time"] = (), span[0] if time is None else time, {"units": field.about.time_unit}  # type: ignore[assignment]
    path.write_bytes(bytes(xarray.Dataset(arrays, lines).to_netcdf(engine="netcdf4")))


SURFACE_WRITERS: dict[str, Callable[[FieldLike, Sequence[str], float | None, int | None, Path], None]] = {
    ".vtp": write_vtk,
    ".vtu": write_vtk,
    ".vtk": write_vtk,
    ".nc": write_netcdf,
    ".csv": write_rows,
    ".npy": write_rows,
}
