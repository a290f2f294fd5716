"""A field along a line, and at a point through time, as tables."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sinr_viewer.data import Dataset
from sinr_viewer.data.over_time import moments_of
from sinr_viewer.domains.curved.base import EARTH_RADIUS
from sinr_viewer.errors import InputError
from sinr_viewer.extract.curved.lines import geodesic_on
from sinr_viewer.extract.curved.maps import is_globe, places_of, points_on_globe
from sinr_viewer.extract.sampling import values_at
from sinr_viewer.extract.scalars import Scalar, scalar_named
from sinr_viewer.extract.titles import axis_names, axis_unit, column_names, tabled
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.arguments import require_time
from sinr_viewer.fields.surface_quantities import spots_on
from sinr_viewer.fields.units import titled
from sinr_viewer.geometry import Array
from sinr_viewer.geometry.transform import frozen

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_ROWS = 10_000_000


def profile(
    field: FieldLike | Dataset,
    start: ArrayLike,
    end: ArrayLike,
    *,
    time: float | None = None,
    count: int = 500,
    channels: Iterable[str] | None = None,
) -> DataFrame:
    """A table of the field at `count` points from `start` to `end`: how far along, the place, the time, the values.

    Titles have the units, and gaps are NaN. `channels` may name any quantities, such as "vorticity" or "speed". On a
    curved surface the line is a geodesic, and on a globe a point may be a longitude and a latitude.
    """
    field = field.as_field() if isinstance(field, Dataset) else field
    first, last = checked_point(field, start), checked_point(field, end)
    if not (isinstance(count, numbers.Integral) and 2 <= count <= _MOST_ROWS):
        raise InputError(f"A profile has from 2 to {_MOST_ROWS:,} points, not {count!r}.")
    time = (field.about.time_range or [None])[0] if time is None else time
    points, along = np.linspace(first, last, count), np.linspace(0, np.linalg.norm(last - first), count)
    points, along = geodesic_on(field, first, last, count) if field.about.surface else (points, along)
    factor, unit = (EARTH_RADIUS / 1e3, "km") if is_globe(field) else (1, field.about.position_unit)
    table = _table(field, points, np.full(count, time or 0.0), channels)
    table.insert(0, titled("along", unit), along * factor, allow_duplicates=True)
    return table


def history(
    field: FieldLike | Dataset,
    point: ArrayLike,
    *,
    times: ArrayLike | None = None,
    channels: Iterable[str] | None = None,
) -> DataFrame:
    """A table of the field at one point, with the time first: at its frames' times, or else at 500 even ones."""
    field = field.as_field() if isinstance(field, Dataset) else field
    span = field.about.time_range
    usual = moments_of(field) or (np.linspace(*span, 500) if span else [0.0])
    moments = frozen(usual if times is None else times, "The times").ravel()
    return _table(field, np.tile(checked_point(field, point), (len(moments), 1)), moments, channels)


def checked_point(field: FieldLike, point: ArrayLike) -> Array:
    if (place := frozen(point, "A point")).shape == (2,) and is_globe(field):
        return points_on_globe(field, place[None])[0]
    if place.shape != (dim := field.latent.dim,):
        raise InputError(f"{field.about.name} is {dim}D, so a point has {dim} numbers, not {place.tolist()}.")
    return spots_on(field, place[None]).points[0] if field.about.surface else place


def _table(field: FieldLike, points: Array, times: Array, channels: Iterable[str] | None) -> DataFrame:
    from pandas import DataFrame

    require_time(field, times)
    about, asked = field.about, [channels] if isinstance(channels, str) else list(channels or field.channels)
    titles = [titled("time", about.time_unit)] * bool(about.time_range)
    titles += [titled(axis, axis_unit(field)) for axis in axis_names(field)]
    columns = [times] * bool(about.time_range) + list((places_of(field, points) if is_globe(field) else points).T)
    for name in asked:
        scalar = scalar_named(field, name)
        values = values_at(field, points, [scalar.source], times if about.time_range else None)[0]
        own, found = _columns(
            field, name, scalar, tabled(field, scalar.source, points, values) if not _is_size(name, scalar) else values
        )
        titles, columns = [*titles, *(titled(title, scalar.channel.unit) for title in own)], [*columns, *found]
    return DataFrame(np.stack(columns, axis=1), columns=titles)


def _is_size(name: str, scalar: Scalar) -> bool:
    return scalar.is_size and (name.lower() == "speed" or name.startswith("|"))


def _columns(field: FieldLike, name: str, scalar: Scalar, values: Array) -> tuple[Sequence[str], Sequence[Array]]:
    """A quantity's own name gives all of its components, and "speed" or "|name|" its size."""
    if _is_size(name, scalar):
        return [name], [scalar.of(values)]
    titles = column_names(field, scalar.source)
    return (titles, list(values.T)) if scalar.index is None else ([titles[scalar.index]], [scalar.of(values)])
