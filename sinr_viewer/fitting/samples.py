"""A dataset's values as one table, which is what the recipes learn from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sinr_viewer.data import Values
from sinr_viewer.data.values import Nature, finite_rows
from sinr_viewer.domains.grid import Grid
from sinr_viewer.fields import About, Channel, Picture, Support
from sinr_viewer.fields.channels import channel_columns
from sinr_viewer.geometry import Array, Latent, Transform


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples:
    """(N, C) `values` of the `channels`, side by side, at the `points` and perhaps at (N,) `times`.

    `box` takes the unit box to the region that is fitted, and `cells` is the finest grid over it that the data can
    fill. `between` holds more points and values, interpolated between the nodes of an irregular grid.
    """

    about: About
    channels: Mapping[str, Channel]
    nature: Nature
    points: Array
    values: Array
    times: Array | None
    box: Transform
    cells: tuple[int, ...]
    latent: Latent
    support: Support
    pictures: tuple[Picture, ...] = ()
    between: tuple[Array, Array] | None = None

    @classmethod
    def of(cls, data: Values, period: tuple[Transform, tuple[int, ...]] | None = None) -> Samples:
        """A periodic fit has the box and the cells of one `period`."""
        box, cells = period or _fitted_box(data)
        (frame, *later), between = data.frames, None
        if data.nature == "simulated" and not later and (points := frame.domain.between()) is not None:
            between = points, np.column_stack(list(data.values_at(points, None, list(data.channels)).values()))
        return cls(
            about=data.about,
            channels=data.channels,
            nature=data.nature,
            points=data.points,
            values=_without_gaps(data),
            times=data.times,
            box=box,
            cells=cells,
            latent=data.latent,
            support=data.support(box, whole=period is not None),
            pictures=data.pictures,
            between=between,
        )

    @property
    def dim(self) -> int:
        return self.box.dim


def _fitted_box(data: Values) -> tuple[Transform, tuple[int, ...]]:
    """The network's nodes should lie on the centres of cells: by a margin of one in 3D, and by half cells in 2D."""
    grid, cells = data.frames[0].domain, np.array(data.cells)
    if not (
        isinstance(grid, Grid)
        and grid.ends is not None
        and grid.is_even
        and data.nature == "simulated"
        and grid.box == data.box
    ):
        return data.box, data.cells
    if data.dim == 2:
        return data.box, tuple((2 * cells).tolist())
    return data.box @ Transform.box(-0.5 / cells, 1 + 0.5 / cells), tuple((cells + 1).tolist())


def _without_gaps(data: Values) -> Array:
    """Where only a further channel has a gap, it is bridged for the training. The field's support keeps it a gap."""
    values = data.values
    for columns in channel_columns(data.channels).values():
        if len(rows := np.flatnonzero(~finite_rows(values[:, columns]))):
            values = values.copy() if values is data.values else values
            nearest = _nearest_valid(data.points if data.times is None else np.c_[data.points, data.times], rows)
            values[rows, columns] = values[nearest, columns]
    return values


def _nearest_valid(points: Array, rows: Array) -> Array:
    from scipy.spatial import KDTree

    valid = np.delete(np.arange(len(points)), rows)
    return valid[KDTree(points[valid], balanced_tree=False).query(points[rows])[1]]
