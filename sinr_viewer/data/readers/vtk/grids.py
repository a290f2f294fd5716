"""VTK's grids as domains with arrays, or as shapes: from files, or from PyVista's objects."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyvista

from sinr_viewer.data import names
from sinr_viewer.data.cleaning.polygons import triangulated
from sinr_viewer.data.contents import Contents, Options, Part, Variable
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.meaning import main_array, why_aside
from sinr_viewer.data.placing import bounds_of, grid_of, parts_at, plane_of
from sinr_viewer.data.readers.vtk.arrays import hidden_in, variables_of
from sinr_viewer.data.readers.vtk.patches import patches_in
from sinr_viewer.data.shapes import NO_FACES, Shape, rgba_of
from sinr_viewer.data.values import Patch
from sinr_viewer.domains.base import Domain
from sinr_viewer.domains.cells import CellFinder, Cells
from sinr_viewer.domains.grid import Grid
from sinr_viewer.domains.points import Points
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, Transform, TriangleMesh
from sinr_viewer.geometry.plane import Plane

_TIME_KEYS = ("timevalue", "time")
_ROW = "row"


@dataclass(frozen=True, eq=False)
class _Placed:
    """A `grid`'s domain, and which of its rows each node has."""

    grid: Any
    on_cells: bool
    domain: Domain
    plane: Plane | None
    rows: Array | slice
    faces: Array | None = None


def vtk_contents(name: str, steps: Iterable[tuple[float | None, Any]], options: Options) -> Contents | Shape:
    """Of a PyVista object for each time. One that has no time may tell its own."""
    parts, notes, placed = [], list[str](), None
    unused, patches = dict[str, str](), dict[str, Patch]()
    dropped, total = {"blanked": 0}, 0
    for time, source in steps:
        source = pyvista.wrap(source)
        grid = _one_piece(name, source, unused)
        require_at_most(name, total := total + grid.n_points, "nodes")
        (at_nodes, texts), (at_cells, more) = variables_of(grid.point_data), variables_of(grid.cell_data)
        unused |= texts | more
        main = main_array(at_nodes | {key: v for key, v in at_cells.items() if key not in at_nodes}, options)
        if main is None:
            return _shape(name, grid, at_nodes, {**unused, **dict.fromkeys(at_cells, "of faces")})
        on_cells = main not in at_nodes and (options.flat or not _is_curved(name, grid))
        variables = _gathered(grid, at_nodes, at_cells, on_cells, notes)
        if not (placed and placed.on_cells == on_cells and _lies_as(placed.grid, grid)):
            placed = _placed(name, grid, on_cells) if options.flat or not _is_curved(name, grid) else _on_faces(grid)
        boundary = (each for each in _blocks(source) if unused.get(each[0]) == "a boundary")
        patches |= patches_in(boundary, main, placed.plane.indices if placed.plane else [0, 1, 2], patches)
        hidden = hidden_in(grid.cell_data if on_cells else grid.point_data, on_cells=on_cells)
        domain = placed.domain if hidden is None else placed.domain.without(hidden[placed.rows])
        dropped["blanked"] += placed.domain.valid_count - domain.valid_count
        own = _time_in(source, unused) if time is None else time
        own = _time_in(grid, unused) if own is None else own
        parts.append(Part(domain, {key: replace(v, values=v.values[placed.rows]) for key, v in variables.items()}, own))
    if placed is None:
        raise InputError(f"{name}: holds no points.")
    about = About(name, plane=placed.plane)
    return Contents(
        about=about,
        parts=parts,
        dropped=dropped,
        unused=unused,
        notes=tuple(dict.fromkeys(notes)),
        faces=placed.faces,
        patches=patches,
    )


def _is_curved(name: str, grid: Any) -> bool:
    """Whether it is a surface that lies in no plane of two axes."""
    is_regular = isinstance(grid, pyvista.ImageData | pyvista.RectilinearGrid)
    return (
        not is_regular and grid.GetMaxSpatialDimension() == 2 and not plane_of(np.reshape(grid.bounds, (3, 2)).T, name)
    )


def _on_faces(grid: Any) -> _Placed:
    bare = grid.copy(deep=False)
    bare.clear_data()
    cells = bare.cast_to_unstructured_grid().triangulate()
    faces = cells.cells_dict[pyvista.CellType.TRIANGLE]
    return _Placed(grid, False, Points(points=np.array(grid.points, dtype=np.float64)), None, slice(None), faces)


def _blocks(source: Any, title: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(source, pyvista.MultiBlock | pyvista.PartitionedDataSet):
        for index, block in enumerate(source):
            yield from _blocks(
                block,
                (source.get_block_name(index) if isinstance(source, pyvista.MultiBlock) else title) or f"block {index}",
            )
    elif getattr(source, "n_points", 0):
        yield title, source


def _one_piece(name: str, source: Any, unused: dict[str, str]) -> Any:
    """The blocks of the highest dimension, joined. A solver's boundary patches only repeat their nodes."""
    if not (blocks := list(_blocks(source))):
        raise InputError(f"{name}: holds no points.")
    if len(blocks) == 1:
        return blocks[0][1]
    ranks = [(bool(block.point_data or block.cell_data), block.GetMaxSpatialDimension()) for _, block in blocks]
    kept = [block for (_, block), rank in zip(blocks, ranks, strict=True) if rank == max(ranks)]
    unused |= {
        title: "a boundary" if rank[0] == max(ranks)[0] else "no arrays"
        for (title, _), rank in zip(blocks, ranks, strict=True)
        if rank < max(ranks)
    }
    whole = kept[0] if len(kept) == 1 else pyvista.MultiBlock(kept).combine()
    lost = (key for block in kept for key in (*block.point_data, *block.cell_data) if key not in whole.array_names)
    unused |= dict.fromkeys(lost, "not in every block")
    return whole


def _gathered(
    grid: Any, at_nodes: dict[str, Variable], at_cells: dict[str, Variable], on_cells: bool, notes: list[str]
) -> dict[str, Variable]:
    """All arrays where the main one is. The others are averaged onto those places."""
    own, others = (at_cells, at_nodes) if on_cells else (at_nodes, at_cells)
    if not (others := {key: variable for key, variable in others.items() if key not in own}):
        return own
    bare = grid.copy(deep=False)
    bare.clear_data()
    for key, variable in others.items():
        (bare.point_data if on_cells else bare.cell_data)[key] = variable.values.astype(np.float64)
    moved = bare.point_data_to_cell_data().cell_data if on_cells else bare.cell_data_to_point_data().point_data
    if data := [key for key, variable in others.items() if not why_aside(key, variable)]:
        notes.append(
            f"{', '.join(data)}: averaged from the {'nodes onto the cells' if on_cells else 'cells onto the nodes'}."
        )
    return own | {key: replace(v, values=np.asarray(moved[key]), aside=why_aside(key, v)) for key, v in others.items()}


def _lies_as(old: Any, new: Any) -> bool:
    if (type(old), old.n_points, old.n_cells, old.bounds) != (type(new), new.n_points, new.n_cells, new.bounds):
        return False
    return isinstance(new, pyvista.ImageData) or np.array_equal(old.points, new.points)


def _placed(name: str, grid: Any, on_cells: bool) -> _Placed:
    if isinstance(grid, pyvista.ImageData):
        lines = [np.arange(low, high + 1.0) for low, high in np.reshape(grid.extent, (3, 2))]
        spacing = np.where(np.array(grid.spacing) == 0, 1, grid.spacing)
        placement = Transform(grid.direction_matrix * spacing, grid.origin)
    elif isinstance(grid, pyvista.RectilinearGrid) and all(
        (np.diff(line) > 0).all() for line in (grid.x, grid.y, grid.z)
    ):
        lines, placement = (
            [np.array(line, dtype=np.float64) for line in (grid.x, grid.y, grid.z)],
            Transform.identity(3),
        )
    else:
        return _irregular(name, grid, on_cells)
    ends = np.array([(line[0], line[-1]) for line in lines]).T if on_cells else None
    lines = [(line[1:] + line[:-1]) / 2 if on_cells and len(line) > 1 else line for line in lines]
    return _Placed(grid, on_cells, *grid_of(name, lines, placement, ends), slice(None))


def _irregular(name: str, grid: Any, on_cells: bool) -> _Placed:
    """Cells that happen to make a whole grid are one. Those of a lower dimension than their space are points."""
    points, bounds = (
        np.asarray((grid.cell_centers() if on_cells else grid).points, dtype=np.float64),
        np.reshape(grid.bounds, (3, 2)).T,
    )
    plane = plane_of(bounds_of(points), name)
    axes, plane = (
        plane.indices if plane else [0, 1, 2],
        plane and replace(plane, depth=float(np.ptp(bounds[:, plane.across]) / 2)),
    )
    (part,), _, _ = parts_at(name, points, {_ROW: Variable(np.arange(len(points)))})
    domain, rows = part.domain, part.variables[_ROW].values
    if not grid.n_cells or grid.GetMaxSpatialDimension() < len(axes):
        return _Placed(grid, on_cells, domain, plane, rows)
    if (
        isinstance(domain, Grid)
        and domain.valid is None
        and (on_cells or grid.n_cells == np.prod(np.subtract(domain.shape, 1)))
    ):
        return _Placed(
            grid, on_cells, replace(domain, bridged=0, ends=bounds[:, axes] if on_cells else None), plane, rows
        )
    return _Placed(
        grid,
        on_cells,
        Cells(finder=CellFinder(grid, axes), points=points[:, axes], on_cells=on_cells),
        plane,
        slice(None),
    )


def _time_in(source: Any, unused: dict[str, str]) -> float | None:
    """In its field data, which has no place in space."""
    fields = {
        key: np.ravel(value)
        for key, value in getattr(source, "field_data", {}).items()
        if not key.startswith("_PYVISTA")
    }
    times = {
        key: float(value[0])
        for key, value in fields.items()
        if key.lower() in _TIME_KEYS and value.dtype.kind in "fiu" and len(value) == 1
    }
    unused |= {key: "not in space" for key in fields if key not in times}
    return next(iter(times.values()), None)


def _shape(name: str, grid: Any, variables: dict[str, Variable], unused: dict[str, str]) -> Shape:
    """Of a grid that has only colours, normals or numberings."""
    if not isinstance(grid, pyvista.PolyData) and (
        grid.GetMaxSpatialDimension() == 3 or not isinstance(grid, pyvista.UnstructuredGrid)
    ):
        held = (
            f": it has only {', '.join([*variables, *unused])}"
            if variables or unused
            else ", or was cut off before its first"
        )
        raise InputError(f"{name}: holds no data array{held}.")
    surface = (
        grid if isinstance(grid, pyvista.PolyData) else grid.extract_surface(pass_pointid=False, pass_cellid=False)
    )
    variables, vertices, faces = (
        variables_of(surface.point_data)[0],
        np.asarray(surface.points, dtype=np.float64),
        NO_FACES,
    )
    if surface.GetNumberOfStrips():
        faces = np.asarray(surface.triangulate(pass_verts=False, pass_lines=False).regular_faces)
    elif surface.GetNumberOfPolys():
        corners, offsets = (
            pyvista.convert_array(part)
            for part in (surface.GetPolys().GetConnectivityArray(), surface.GetPolys().GetOffsetsArray())
        )
        faces = triangulated(vertices, corners, np.diff(offsets))
    elif surface.GetNumberOfLines():
        raise InputError(f"{name}: holds only lines, with no polygons and no data arrays.")
    wide = {key: variable for key, variable in variables.items() if variable.values.shape[1:] in ((3,), (4,))}
    colours = next((key for key, v in wide.items() if names.is_colour(key) or v.values.dtype == np.uint8), None)
    normals = next((key for key, v in wide.items() if why_aside(key, v) == "normals" and not len(faces)), None)
    raw = TriangleMesh(
        vertices, faces, wide[normals].values if normals else None, rgba_of(wide[colours].values) if colours else None
    )
    unused |= {key: why_aside(key, variable) for key, variable in variables.items() if key not in (colours, normals)}
    return Shape.of(
        raw, About(name), unused=unused | ({"lines": "beside the polygons"} if surface.GetNumberOfLines() else {})
    )
