"""`export`: a field, as it is posed, to the kind of file that the name asks for."""

from collections.abc import Iterable
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from sinr_viewer.data import Dataset, read_points
from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface, surface
from sinr_viewer.extract.curved.maps import is_globe, points_on_globe
from sinr_viewer.extract.grids import Grid, chosen_channels, world_lattice
from sinr_viewer.extract.lattice import require_room
from sinr_viewer.extract.repair import simplified
from sinr_viewer.extract.surface import mesh_bytes, usual_resolution
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.arguments import require_time
from sinr_viewer.fields.sampled import SampledShape
from sinr_viewer.files import PathLike, replacing, suffix_of, writable
from sinr_viewer.geometry import FieldType, Transform, TriangleMesh
from sinr_viewer.geometry.transform import frozen
from sinr_viewer.output.levels import isosurface_of, level_view, write_contours
from sinr_viewer.output.writers.grids import GRID_WRITERS, OBLIQUE_SUFFIXES, write_at_points
from sinr_viewer.output.writers.meshes import MESH_WRITERS
from sinr_viewer.output.writers.surfaces import SURFACE_WRITERS
from sinr_viewer.output.writers.tiffs import TIFF_SUFFIXES, write_tiff
from sinr_viewer.scene import Item, Scene, SceneItem
from sinr_viewer.views import Sight

_BYTES_PER_VALUE = 16  # The peak while a grid is written, and about a number's length in a CSV.
_ONE_CHANNEL = (".flo", ".nii", ".nii.gz")  # These get the main channel, unless another is chosen.


def suffixes_for(field: FieldLike) -> list[str]:
    """The kinds of file that suit a field, the likeliest first."""
    if field.about.surface:
        return [*[".nc"] * is_globe(field), ".vtp", ".csv", ".npy", *MESH_WRITERS]
    is_volume = not has_surface(field) and field.latent.dim == 3
    suits = {
        ".flo": next(iter(field.channels.values())).type == FieldType.vector(2),
        ".nii.gz": is_volume,
        ".nii": False,
    }
    grids = [suffix for suffix in GRID_WRITERS if suits.get(suffix, True)]
    meshes = list(MESH_WRITERS) if field.latent.dim == 3 else [".obj"]
    return [*meshes, *grids, ".tif", ".zarr"] if has_surface(field) else [*grids, ".tif", ".zarr", *meshes]


def export(
    shown: Scene | SceneItem | FieldLike | Dataset,
    path: PathLike,
    *,
    resolution: int | None = None,
    solid: bool = False,
    triangles: int | None = None,
    points: Any = None,
    channels: Iterable[str] | None = None,
    level: float | None = None,
    time: float | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write a mesh (.ply, .obj, .stl, .glb), a grid (.vti, .vtk, .nii.gz, .npy, .flo, .csv, .tif, .zarr) or values.

    A scene is written as one mesh, without what is hidden. An item whose views were changed gives the quantities
    that they show. `resolution` counts cubic cells along a field's longest side. `solid` makes a mesh watertight,
    and it has at most so many `triangles`. Of values, the mesh is the isosurface that an item shows, or that of one
    of the `channels` at a `level`. `points` is an (N, d) array or a file of them, and goes to .csv or .npy.
    `scheduler` is a Dask cluster's address, for .zarr. A field on a curved surface goes to .vtp, .csv or .npy at its
    nodes, and one on the globe to .nc too. It returns the path.
    """
    shown = shown.as_field() if isinstance(shown, Dataset) else shown
    items = (
        Scene.of(shown).shown_items(meshes=suffix_of(path) in MESH_WRITERS)
        if isinstance(shown, Scene | SceneItem)
        else []
    )
    field = items[0].pose @ items[0].shown_field if isinstance(shown, Scene | SceneItem) else shown
    asked = [channels] if isinstance(channels, str) else list(channels or ())
    channels = asked or None
    if items:
        time = items[0].time if time is None else time
        channels = channels or items[0].chosen_quantities()
    require_time(field, time)
    inputs = Scene.of(shown).inputs if isinstance(shown, Scene | SceneItem) else [*field.about.inputs]
    if len(items) > 1 and (points is not None or Path(path).suffix.lower() not in MESH_WRITERS):
        raise InputError(f"{path}: a scene of several fields is exported as one mesh ({', '.join(MESH_WRITERS)}).")
    suffix, from_file = suffix_of(path), isinstance(points, str | Path)
    if solid and suffix not in MESH_WRITERS:
        raise InputError(f"{path}: only a mesh ({', '.join(MESH_WRITERS)}) can be made solid.")
    if triangles is not None and suffix not in MESH_WRITERS:
        raise InputError(f"{path}: only a mesh ({', '.join(MESH_WRITERS)}) has triangles.")
    if triangles is not None and not (isinstance(triangles, Integral) and triangles >= 4):
        raise InputError(f"The number of triangles must be a whole number from 4 on, not {triangles!r}.")
    if level is not None and suffix not in MESH_WRITERS:
        raise InputError(f"{path}: a level gives a mesh ({', '.join(MESH_WRITERS)}).")
    if scheduler and suffix != ".zarr":
        raise InputError(f"{path}: only a .zarr file is written by a cluster.")
    if points is not None:
        path = writable(path, [".csv", ".npy"], [*inputs, *[points] * from_file])
        axes = "xy" if is_globe(field) else field.about.plane.axes if field.about.plane else ""
        points = read_points(points, len(axes) or field.latent.dim, axes) if from_file else frozen(points, "Points")
        points = points_on_globe(field, points) if is_globe(field) and points.shape[1:] == (2,) else points
        with replacing(path) as draft:
            write_at_points(field, points, chosen_channels(field, channels), time, draft)
        return path
    if field.about.surface and suffix in SURFACE_WRITERS:
        with replacing(path := writable(path, list(SURFACE_WRITERS), inputs)) as draft:
            SURFACE_WRITERS[suffix](field, chosen_channels(field, channels), time, resolution, draft)
        return path
    if suffix == ".zarr":
        from sinr_viewer.output.writers.zarr_arrays import write_zarr

        return write_zarr(Grid.of(field, resolution, channels=channels, time=time), path, scheduler)
    path = writable(path, [*MESH_WRITERS, *GRID_WRITERS, *TIFF_SUFFIXES, ".zarr"], inputs)
    if suffix in MESH_WRITERS:
        if field.latent.dim == 2 and (level is not None or any(map(level_view, items))):
            return write_contours(items[0] if items else Item.of(field), path, asked, level, time, resolution)
        if level is None and not solid and all(each.about.surface for each in [field, *(item.field for item in items)]):
            mesh = TriangleMesh.joined([_painted(item.at(time)) for item in items or [Item.of(field)]])
        elif level is None and all(has_surface(each) for each in [field, *(item.field for item in items)]):
            posed = [(item.pose, item.shown_field) for item in items] or [(Transform.identity(3), field)]
            mesh = _joined_mesh(posed, resolution, solid)
        elif solid:
            raise InputError(f"{path}: only a shape can be made solid, and not an isosurface.")
        else:
            meshes = (isosurface_of(item, asked, level, time, resolution) for item in items or [Item.of(field)])
            mesh = TriangleMesh.joined(list(meshes))
        mesh = simplified(mesh, triangles) if triangles else mesh
        if not len(mesh.faces) and suffix not in (".ply", ".obj"):
            raise InputError(f"{field.about.name} is a cloud, which has no triangles. Fit it, or write .ply or .obj.")
        with replacing(path) as draft:
            MESH_WRITERS[suffix](mesh, draft)
        return path
    if suffix in TIFF_SUFFIXES:
        with replacing(path) as draft:
            write_tiff(field, draft, resolution, channels, time)
        return path
    if suffix in _ONE_CHANNEL and not has_surface(field):
        channels = channels or list(field.channels)[:1]
    grid = Grid.of(field, resolution, channels=channels, time=time, oblique=suffix in OBLIQUE_SUFFIXES)
    each = _BYTES_PER_VALUE * grid.width * grid.dtype.itemsize / 4
    longest = resolution or max(*grid.lattice.shape, 2)
    require_room(longest, lambda n: each * (grid.lattice if n == longest else world_lattice(field, n)).size)
    with replacing(path) as draft:
        GRID_WRITERS[suffix](grid, draft)
    return path


def _painted(item: Any) -> TriangleMesh:
    """A curved surface, in the colours that it is shown in."""
    view, sight = item.view("surface"), Sight(np.zeros(3), 1, (1, 1), time=item.time)
    field, display = item.drawn_from(view)
    if (drawn := view.draw(item.pose @ field, display, sight)) is None:
        raise InputError(f"{item.name} has no values at this time.")
    return TriangleMesh(drawn.vertices, drawn.faces, drawn.normals, drawn.rgba())


def _joined_mesh(posed: list[tuple[Transform, FieldLike]], resolution: int | None, closed: bool) -> TriangleMesh:
    """Copies of a steerable field share one extraction."""
    if len(posed) > 1:
        require_room(
            256 if resolution is None else resolution, lambda n: sum(mesh_bytes(field, n) for _, field in posed)
        )
    at_rest = cache(lambda field: _mesh(field, resolution, closed))
    return TriangleMesh.joined([g @ at_rest(f) if f.steerable else _mesh(g @ f, resolution, closed) for g, f in posed])


def _mesh(field: FieldLike, resolution: int | None, closed: bool) -> TriangleMesh:
    resolution = usual_resolution(field) if resolution is None else resolution
    if closed and has_surface(field):
        from sinr_viewer.extract.solid import solid

        mesh = solid(field, resolution)
    else:
        mesh = surface(field, resolution)
    if not len(mesh.faces) and not isinstance(field, SampledShape):
        raise InputError(f"{field.about.name} has no surface at a resolution of {resolution}. Fit it for longer.")
    return mesh
