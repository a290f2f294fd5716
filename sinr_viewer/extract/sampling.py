"""A field's values as they may be handed to others: NaN wherever it has none, and with the digits that they need."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sinr_viewer.extract.surface import has_surface, surface
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.fields.channels import channel_columns
from sinr_viewer.geometry import Array

_BAND = 0.025  # Of a shape's longest side: how far from the surface its distance is given, at the least.
_MOST_ROUNDING = 1e-5  # Of the values' range, for float32 to do.


def values_at(
    field: FieldLike, points: Array, names: Sequence[str], time: float | Array | None, cell: float = 0.0
) -> tuple[Array, Array]:
    """The channels side by side, (N, width), and (N,) booleans for where the field covers the points.

    A shape's occupancy is known everywhere. Its distance and normal are given in a band, which holds some `cell`s.
    """
    columns = channel_columns({name: field.quantities[name] for name in names})
    values = np.full((len(points), max(span.stop for span in columns.values())), np.nan)
    if not (isinstance(field, Field) and has_surface(field)):
        covered = field.covers(points, time)
        when = time[covered] if isinstance(time, np.ndarray) and time.ndim else time
        for name, part in field(points[covered], when, channels=names).items():
            values[covered, columns[name]] = part.reshape(len(part), field.quantities[name].type.size)
            if name != next(iter(field.channels)):  # It may have gaps of its own.
                values[~field.covers(points, time, channel=name), columns[name]] = np.nan
        return values, covered & ~np.isnan(values).all(axis=1)
    covered = field.covers(points)
    if "occupancy" in names:
        values[:, columns["occupancy"]] = 0
        values[covered, columns["occupancy"]] = field(points[covered], channels=["occupancy"])["occupancy"][:, None]
    if set(names) != {"occupancy"}:
        covered, near = _band(field).values(points, max(_BAND * field.box.sides.max(), 2 * cell))
        for name in set(names) & near.keys() - {"occupancy"}:
            values[covered, columns[name]] = near[name].reshape(-1, field.channels[name].type.size)
    return values, covered


def dtype_for(field: FieldLike, names: Sequence[str], time: float | None) -> np.dtype[Any]:
    """float32, unless that would round away a small variation of a large value, or overflow."""
    values = field(field.random_points(500), time, channels=names).values()
    with np.errstate(over="ignore"):
        fine = all((np.abs(v.astype(np.float32) - v).max(axis=0) <= _MOST_ROUNDING * _spread(v)).all() for v in values)
    return np.dtype(np.float32 if fine else np.float64)


def _spread(values: Array) -> Array:
    """A constant has no variation to lose, and keeps float32's seven digits."""
    spread = np.ptp(values, axis=0).max()
    return spread if spread > 1e-12 * np.abs(values).max() else np.abs(values).max()


class _Band:
    """The network's distance is right only beside the surface. Where it is not, that to the field's own mesh is."""

    def __init__(self, field: Field) -> None:
        from scipy.spatial import KDTree

        self._field, self._signed = field, "distance" in field.channels
        self._mesh = surface(field, None if self._signed else 96)
        self._spacing = (self._mesh.area / max(len(self._mesh.vertices), 1)) ** 0.5
        self._tree = KDTree(self._mesh.vertices, balanced_tree=False, compact_nodes=False)

    def values(self, points: Array, reach: float) -> tuple[Array, dict[str, Array]]:
        gaps, nearest = self._tree.query(points, distance_upper_bound=reach, workers=-1)
        covered = np.isfinite(gaps)
        points, gaps, normals = points[covered], gaps[covered], self._mesh.vertex_normals()[nearest[covered]]
        offsets = points - self._mesh.vertices[nearest[covered]]
        above = np.vecdot(offsets, normals)
        # A vertex stands for a small disc.
        aside = (np.sqrt((gaps**2 - above**2).clip(min=0)) - self._spacing).clip(min=0)
        distances, learnt = np.copysign(np.hypot(above, aside), above), self._field(points)
        own = learnt.get("distance", distances)
        agrees = np.abs(own - distances) < 0.25 * self._spacing
        upright = agrees & (np.vecdot(learnt["normal"], normals) > 0.9)
        return covered, learnt | {
            "distance": np.where(agrees, own, distances),
            "normal": np.where(upright[:, None], learnt["normal"], normals),
        }


_band = lru_cache(maxsize=1)(_Band)
