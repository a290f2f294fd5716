"""Fields on VTK's grids, from files or from PyVista's objects."""

import dataclasses
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyvista

from sinr_viewer.data.clouds import cloud_from
from sinr_viewer.data.dataset import Dataset, Samples
from sinr_viewer.data.gaps import full_mask, mask_of, mask_shape
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.meshes import mesh_from
from sinr_viewer.data.regions import is_even, lattice_of, spanned_axes
from sinr_viewer.data.samples import Readings, samples_from, series_of
from sinr_viewer.data.vtk_arrays import Choice, arrays_of, choose
from sinr_viewer.data.vtk_cells import Cells
from sinr_viewer.data.vtk_files import open_vtk, vtk_log
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array
from sinr_viewer.model import About, Mask


def read_vtk(paths: Sequence[Path], array: str | None, time_step: float | None) -> Dataset:
    return dataset_of([(path.name, open_vtk(path)) for path in paths], array, time_step)


def dataset_of(sources: Iterable[tuple[str, Any]], array: str | None, time_step: float | None) -> Dataset:
    """Named PyVista objects: one surface, one field, or a series of fields."""
    with vtk_log():
        grids = [(name, _one_piece(name, source)) for name, source in sources]
        name, first = grids[0]
        if len(grids) == 1 and array is None and isinstance(first, pyvista.PolyData) and not arrays_of(first):
            return _shape(name, first)
        choices = [choose(name, first, array)]
        choices += [choose(name, grid, choices[0].name) for name, grid in grids[1:]]
        parts = [_readings(name, grid, choice) for (name, grid), choice in zip(grids, choices, strict=True)]
        return _samples(series_of(parts, time_step), [grid for _, grid in grids], choices)


def _one_piece(name: str, source: Any) -> Any:
    is_many = isinstance(source, pyvista.MultiBlock)
    blocks = source.recursive_iterator(skip_none=True) if is_many else [source]
    blocks = [block for block in blocks if getattr(block, "n_points", 0)]
    if not blocks:
        raise InputError(f"{name}: holds no points.")
    require_at_most(name, sum(block.n_points for block in blocks), "points")
    # A solver's boundary patches repeat the volume's nodes, and often lack its arrays.
    volumes = [block for block in blocks if not isinstance(block, pyvista.PolyData)]
    blocks = [block for block in volumes or blocks if arrays_of(block)] or blocks
    return blocks[0] if len(blocks) == 1 else pyvista.merge(blocks, merge_points=False)


def _shape(name: str, surface: Any) -> Dataset:
    if surface.GetNumberOfPolys() or surface.GetNumberOfStrips():
        triangles = surface.triangulate(pass_verts=False, pass_lines=False)
        return mesh_from(np.asarray(triangles.points), np.asarray(triangles.regular_faces), About(name))
    if surface.GetNumberOfLines():
        raise InputError(f"{name}: holds only lines, with no polygons and no data arrays.")
    normals = surface.point_data.active_normals
    return cloud_from(np.asarray(surface.points), None if normals is None else np.asarray(normals), About(name))


def _readings(name: str, grid: Any, choice: Choice) -> Readings:
    points = np.array((grid.cell_centers() if choice.on_cells else grid).points, dtype=np.float64)
    if len(points) != len(choice.values):
        raise InputError(f"{name}: '{choice.name}' has {len(choice.values):,} values for {len(points):,} places.")
    unused = [array.name for array in arrays_of(grid) if array.name != choice.name]
    notes = [f"The array '{choice.name}' was read."] + [f"Not used: {', '.join(unused)}."] * bool(unused)
    channel = {(2,): "velocity", (3,): "velocity", (6,): "tensor", (9,): "tensor"}.get(
        choice.values.shape[1:], choice.name
    )
    return Readings(name, points, {channel: choice.values}, notes=(" ".join(notes),), usual=choice.usual).finite()


def _samples(readings: Readings, grids: list[Any], choices: list[Choice]) -> Samples:
    axes, grid = spanned_axes(readings.points, readings.name), grids[0]
    points = readings.points[:, axes]
    lines = lattice_of(points)
    is_box = lines is not None and isinstance(grid, pyvista.ImageData | pyvista.RectilinearGrid)
    is_regular = lines is not None and all(map(is_even, lines))
    if (is_box and is_regular and not choices[0].on_cells) or grid.GetMaxSpatialDimension() < len(axes):
        return samples_from(readings, "simulated")
    bounds = np.array([np.reshape(each.bounds, (3, 2)).T[:, axes] for each in grids])
    # Frames whose nodes and gaps are the same have one outline.
    kinds = [
        (np.asarray(each.points).tobytes(), np.isfinite(c.values).tobytes())
        for each, c in zip(grids, choices, strict=True)
    ]
    firsts = [kinds.index(kind) for kind in kinds]
    cells = {k: Cells(grids[k], choices[k].values, choices[k].on_cells, axes) for k in set(firsts)}
    low, high = (
        np.minimum(bounds[:, 0].min(axis=0), points.min(axis=0)),
        np.maximum(bounds[:, 1].max(axis=0), points.max(axis=0)),
    )
    times = np.zeros(len(points)) if readings.times is None else readings.times
    moments = np.unique(times).tolist()

    def outline(which: Sequence[int], nodes: Array) -> Mask:
        def inside(unit: Array) -> Array:
            return np.any([cells[k].inside(low + unit * (high - low)) for k in which], axis=0)

        return mask_of(inside, mask_shape(high - low), (nodes - low) / (high - low))

    is_full = is_box and len(cells) == 1 and not readings.left_out
    whole = (
        full_mask(len(axes)) if is_full else outline(list(cells), points[np.isin(times, [moments[k] for k in cells])])
    )
    own = {k: outline([k], points[times == moments[k]]) for k in cells} if len(cells) > 1 else {}
    masks = {time: own[k] for time, k in zip(moments, firsts, strict=True) if own}
    data = samples_from(readings, "simulated", (np.array([low, high]), whole, masks))
    if plane := data.about.plane:  # A layer of cells has a depth.
        depth = np.ptp(np.reshape(grid.bounds, (3, 2))[plane.across]) / 2
        data = dataclasses.replace(
            data, about=dataclasses.replace(data.about, plane=dataclasses.replace(plane, depth=depth))
        )
    if is_regular and choices[0].on_cells:
        data = dataclasses.replace(data, cells=tuple(2 * count + 2 for count in data.cells))
    return data if is_regular or len(grids) > 1 else dataclasses.replace(data, between=_between(cells[0], axes))


def _between(cells: Cells, axes: list[int]) -> tuple[Array, Array]:
    points, values = cells.between()
    return points, values[:, axes] if values.shape[1] == 3 else values
