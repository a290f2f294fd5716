"""Laws that a fit obeys by construction."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sinr_viewer.data import Dataset, Values
from sinr_viewer.domains.grid import Grid
from sinr_viewer.errors import InputError
from sinr_viewer.fields.channels import velocity_in
from sinr_viewer.geometry import Array, FieldType, Transform


@dataclass(frozen=True)
class Physics:
    """`periodic` has a flag for each axis of the data's box, and one for time, if there is one."""

    periodic: tuple[bool, ...]
    incompressible: bool
    walls: Any = None

    @classmethod
    def of(cls, data: Dataset, periodic: bool | str, incompressible: bool, walls: Any = None) -> "Physics":
        axes = "xyz"[: data.dim]
        wanted = set(periodic.lower()) - set(", ") if isinstance(periodic, str) else set(axes * bool(periodic))
        if not wanted <= set(axes):
            raise InputError(f"{data.about.name}: can be periodic along some of {', '.join(axes)}, not '{periodic}'.")
        if (wanted or incompressible) and not isinstance(data, Values):
            raise InputError(f"{data.about.name}: is a {data.kind}, and only values can be periodic or incompressible.")
        types = [channel.type for channel in data.channels.values()] if isinstance(data, Values) else []
        if incompressible and types != [FieldType.vector(data.dim)]:
            raise InputError(f"{data.about.name}: only a field of one vector can be incompressible.")
        if walls is not None and FieldType.vector(data.dim) not in types:
            raise InputError(f"{data.about.name}: has no velocity that walls could hold still.")
        flags = (*(axis in wanted for axis in axes), *[False] * bool(data.about.time_range))
        return cls(flags, bool(incompressible), walls)

    def __bool__(self) -> bool:
        return self.incompressible or any(self.periodic) or self.walls is not None

    def held(self, data: Values) -> str | None:
        """The channel that is 0 on any walls."""
        return None if self.walls is None else velocity_in(data.channels)


def one_period(data: Values, grid: Grid, physics: Physics) -> tuple[Transform, Array]:
    """The box from a grid's first nodes to its last, and its cells.

    A periodic grid often leaves out its last plane, which equals its first. Its box is then one cell longer.
    """
    name = next(iter(data.channels))
    values, cells = data.frames[-1].arrays[name].reshape(*grid.shape[::-1], -1), np.array(grid.shape) - 1
    low, high = np.array([(line[0], line[-1]) for line in grid.lines], dtype=float).T
    for axis in np.flatnonzero(physics.periodic[: grid.dim]):
        first, last, second = (values.take(at, grid.dim - 1 - axis).astype(float) for at in (0, -1, 1))
        if np.nansum((last - first) ** 2) > 0.01 * np.nansum((second - first) ** 2):
            high[axis] += (high[axis] - low[axis]) / cells[axis]
            cells[axis] += 1
    return grid.placement @ Transform.box(low, high), cells


def fitted_box(data: Values, physics: Physics) -> Transform:
    """The region that a fit covers: the data's, but one period along the axes that repeat."""
    if not any(physics.periodic) or not isinstance(grid := data.frames[0].domain, Grid) or min(grid.shape) < 2:
        return data.box
    period, wraps = (data.box.inverse() @ one_period(data, grid, physics)[0]).bounds(), physics.periodic[: data.dim]
    return data.box @ Transform.box(np.where(wraps, period[0], 0), np.where(wraps, period[1], 1))
