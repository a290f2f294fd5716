"""xarray's coordinates as space and time, by CF's attributes or by the usual names."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from sinr_viewer.data import names
from sinr_viewer.data.contents import Variable
from sinr_viewer.data.placing import grid_of, parts_at
from sinr_viewer.domains.base import Domain
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.plane import Plane

_BY_STANDARD_NAME = {
    "longitude": "x",
    "latitude": "y",
    "projection_x_coordinate": "x",
    "projection_y_coordinate": "y",
    "time": "t",
}
_DEPTHS = re.compile(r"depth|height|altitude|elevation|^z")
_COMPONENTS = re.compile(r"comp|^c$|vec|^dim|^direction$|^ax[ie]s$|^xyz?$|^uvw?$|^channel|^[ij]{2}$")
_ROW = "row"


@dataclass(frozen=True, eq=False)
class Space:
    """The `dims` of space, slowest first, as a domain. Its nodes are these `rows` of an array that is flattened so."""

    dims: tuple[str, ...]
    domain: Domain
    plane: Plane | None
    rows: Array | slice
    curved_shape: tuple[int, ...] = ()


def axis_of_variable(key: str, variable: Any, dataset: Any) -> str | None:
    """A name alone makes a coordinate only of what is no field: `t` on a grid is a temperature."""
    attributes = variable.attrs
    units, is_line = str(attributes.get("units", "")), variable.ndim <= 1
    stated = str(attributes.get("axis", "")).lower() or _BY_STANDARD_NAME.get(str(attributes.get("standard_name")))
    if stated in ("x", "y", "z", "t") and (key in dataset.coords or is_line or stated in "xy"):
        return stated
    if found := re.fullmatch(r"degrees?_?([EN])(ast|orth)?", units, re.IGNORECASE):
        return "x" if found[1] in "Ee" else "y"
    if is_line and (" since " in units or variable.dtype.kind in "Mm"):
        return "t"
    axis = names.axis_of(key) or ("z" if key in dataset.dims and _DEPTHS.search(key.lower()) else None)
    has_lines = any(names.axis_of(str(dim)) in ("x", "y") and dim in dataset.variables for dim in variable.dims)
    is_temperature = (
        axis == "t" and key not in dataset.dims and (not is_line or (key == "T" and not units.endswith("s")))
    )
    is_field = is_temperature or (variable.ndim > 1 and has_lines and not names.is_geographic(key))
    return None if is_field or variable.dtype.kind not in "fiuO" else axis


def is_on_the_earth(axis: Any) -> bool:
    """Whether a coordinate is a true longitude or latitude, and not one about a turned pole."""
    stated = str(axis.attrs.get("standard_name", ""))
    is_named = names.is_geographic(str(axis.name)) or stated in ("longitude", "latitude")
    return not stated.startswith("grid_") and (
        is_named or bool(re.match(r"(?i)degrees?_?[EN]", str(axis.attrs.get("units"))))
    )


def is_components(array: Any, dim: str) -> bool:
    is_lettered = (
        dim in array.coords and array[dim].dtype.kind in "UO" and set(map(str, array[dim].values)) <= set("xyzuvw")
    )
    return array.sizes[dim] in (2, 3, 4, 6, 9) and (
        is_lettered or bool(_COMPONENTS.search(dim.lower()) and not re.search(r"\d", dim[:-1]))
    )


def with_bare_axes(name: str, main: Any, axes: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    """Dimensions that have no coordinates count their nodes. With no names to go by, the last two are y and x."""
    used = {dim for each in axes.values() for dim in each.dims}
    free = [str(dim) for dim in main.dims if dim not in used and main.sizes[dim] > 1]
    named = {
        axis: main[dim]
        for dim in free
        if (axis := names.axis_of(re.sub("^n(?=[xyzt]$)", "", dim))) and axis not in axes
    }
    axes, free = axes | named, [dim for dim in free if not any(dim in each.dims for each in named.values())]
    if sum(bool(each.ndim) for axis, each in axes.items() if axis != "t") < 2:
        if len(free := [dim for dim in free if not is_components(main, dim)]) < 2:
            listed = ", ".join(map(str, main.dims))
            raise InputError(f"{name}: '{main.name}' has the dimensions {listed}, and no two of them are space.")
        axes = {axis: each for axis, each in axes.items() if axis == "t"} | {"x": main[free[-1]], "y": main[free[-2]]}
        notes.append(f"Nothing names its axes. x is along '{free[-1]}', and y along '{free[-2]}'.")
    return dict(sorted(axes.items()))


def space_of(name: str, axes: dict[str, Any], is_geographic: bool, *, flat: bool) -> Space:
    import xarray

    present, spread = "xyz"[: 2 + ("z" in axes)], {axis: each for axis, each in axes.items() if each.ndim}
    if all(each.ndim == 1 for each in spread.values()) and len({each.dims for each in spread.values()}) == len(spread):
        lines = [
            np.atleast_1d(axes[axis].to_numpy()).astype(np.float64) if axis in axes else np.zeros(1) for axis in present
        ]
        orders = [np.unique(line, return_index=True)[1] for line in lines]
        if not all(
            np.isfinite(line).all() and len(order) == len(line) for line, order in zip(lines, orders, strict=True)
        ):
            raise InputError(f"{name}: one of its coordinates has a value twice, or one that is missing.")
        grid, plane = grid_of(
            name, [line[order] for line, order in zip(lines, orders, strict=True)], Transform.identity(len(lines))
        )
        is_sorted = all((np.diff(order) == 1).all() for order in orders)
        rows = (
            slice(None)
            if is_sorted
            else np.ravel_multi_index(np.ix_(*orders[::-1]), [len(line) for line in lines[::-1]]).ravel()
        )
        return Space(tuple(each.dims[0] for each in spread.values())[::-1], grid, plane, rows)
    spread_out = dict(zip(axes, xarray.broadcast(*axes.values()), strict=True))
    first = next(iter(spread_out.values()))
    points = np.stack(
        [
            spread_out[a].transpose(*first.dims).to_numpy().ravel() if a in axes else np.zeros(first.size)
            for a in present
        ],
        axis=1,
        dtype=np.float64,
    )
    (part,), plane, _ = parts_at(name, points, {_ROW: Variable(np.arange(len(points)))})
    shape = [size for size in first.shape if size > 1]
    if hasattr(part.domain, "lines") or len(shape) != part.domain.dim or part.domain.count < len(points):
        return Space(first.dims, part.domain, plane, part.variables[_ROW].values)
    if is_geographic and not flat and len(shape) == 2:
        return Space(first.dims, part.domain, plane, slice(None), tuple(shape))
    return Space(first.dims, _curved(part.domain.nodes(), shape, is_geographic), plane, slice(None))


def _curved(points: Array, shape: list[int], is_geographic: bool) -> Domain:
    """A curvilinear grid's cells, without those that leap over the seam of the longitudes."""
    import pyvista

    from sinr_viewer.domains.cells import CellFinder, Cells

    grid = pyvista.StructuredGrid()
    grid.points, grid.dimensions = np.pad(points, ((0, 0), (0, 3 - points.shape[1]))), [*shape[::-1], 1][:3]
    if is_geographic and points.shape[1] == 2:
        quads = grid.cast_to_unstructured_grid().cell_connectivity.reshape(-1, 4)
        grid = pyvista.UnstructuredGrid(
            {pyvista.CellType.QUAD: quads[np.ptp(points[quads, 0], axis=1) < 180]}, grid.points
        )
    return Cells(finder=CellFinder(grid, list(range(points.shape[1]))), points=points)


def times_of(time: Any) -> tuple[list[Any], str, list[str]]:
    """As numbers, with their unit and what to tell the user. Dates count from 1970, so that files can be joined."""
    values, (unit, _, epoch) = time.to_numpy(), str(time.attrs.get("units", "")).partition(" since ")
    if values.dtype.kind == "O":
        import cftime

        return cftime.date2num(values, "seconds since 1970-01-01").tolist(), "s", ["Its times count from 1970."]
    if values.dtype.kind in "Mm":
        is_date = values.dtype.kind == "M"
        return (
            ((values - np.datetime64(0, "s") if is_date else values) / np.timedelta64(1, "s")).tolist(),
            "s",
            ["Its times count from 1970."] * is_date,
        )
    if time.name not in time.coords and not time.attrs and time.name in time.dims:
        return [None] * len(values), "", []
    return values.astype(np.float64).tolist(), f"{unit} since {epoch}" if epoch else unit, []
