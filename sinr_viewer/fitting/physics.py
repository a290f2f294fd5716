"""Laws that a fit obeys by construction."""

from dataclasses import dataclass

import numpy as np

from sinr_viewer.data import Dataset, Values
from sinr_viewer.domains.lattices import lattice_of
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType, Transform


@dataclass(frozen=True)
class Physics:
    """`periodic` has a flag for each axis of the data's box, and one for time, if there is one."""

    periodic: tuple[bool, ...]
    incompressible: bool

    @classmethod
    def of(cls, data: Dataset, periodic: bool | str, incompressible: bool) -> "Physics":
        axes = "xyz"[: data.dim]
        wanted = set(periodic.lower()) - set(", ") if isinstance(periodic, str) else set(axes * bool(periodic))
        if not wanted <= set(axes):
            raise InputError(f"{data.about.name}: can be periodic along some of {', '.join(axes)}, not '{periodic}'.")
        if (wanted or incompressible) and not isinstance(data, Values):
            raise InputError(f"{data.about.name}: is a {data.kind}, and only values can be periodic or incompressible.")
        types = [channel.type for channel in data.channels.values()] if isinstance(data, Values) else []
        if incompressible and types != [FieldType.vector(data.dim)]:
            raise InputError(f"{data.about.name}: only a field of one vector can be incompressible.")
        return cls((*(axis in wanted for axis in axes), *[False] * bool(data.about.time_range)), bool(incompressible))

    def __bool__(self) -> bool:
        return self.incompressible or any(self.periodic)


def one_period(data: Values, physics: Physics) -> tuple[Transform, tuple[int, ...]] | None:
    """The box of one period, and its cells. A periodic grid often leaves out its last plane, which equals its first."""
    if not any(physics.periodic) or data.formula:
        return None
    unit = data.box.inverse() @ data.points
    lines, low, high, cells = lattice_of(unit), np.zeros(data.dim), np.ones(data.dim), list(data.cells)
    for axis in np.flatnonzero(physics.periodic).tolist() if lines else ():
        assert lines is not None
        line, repeats = lines[axis], _repeats(unit, data, axis, lines[axis])
        step = (line[-1] - line[0]) / (len(line) - 1) * (not repeats)
        low[axis], high[axis], cells[axis] = line[0], line[-1] + step, len(line) - repeats
    return data.box @ Transform.box(low, high), tuple(cells)


def _repeats(unit: Array, data: Values, axis: int, line: Array) -> bool:
    """Whether the last plane is much more like the first than the planes beside them are."""
    from scipy.spatial import KDTree

    others = np.column_stack([np.delete(unit, axis, axis=1), *([] if data.times is None else [data.times])])
    planes = [np.flatnonzero(np.abs(unit[:, axis] - line[at]) < np.diff(line).min() / 2) for at in (0, -1, 1)]
    first, *rest = (plane for plane in planes if len(plane))
    twins = (plane[KDTree(others[plane]).query(others[first])[1]] for plane in rest)
    gaps = [np.linalg.norm(data.values[twin] - data.values[first]) for twin in twins]
    return bool(gaps[0] <= 0.1 * gaps[-1])
