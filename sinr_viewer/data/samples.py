"""From values at points, perhaps at several times, to Samples."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sinr_viewer.data.dataset import Samples
from sinr_viewer.data.declaring import Untold
from sinr_viewer.data.gaps import mask_for
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.regions import cells_for, lattice_of, spanned_axes
from sinr_viewer.data.winding import distinct_rows
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType, Transform
from sinr_viewer.geometry.plane import Plane
from sinr_viewer.model import About, Channel, Mask

Nature = Literal["smooth", "measured", "sharp", "simulated"]
_FEWEST_IN_A_FRAME = 16  # With fewer points at each time, they are scattered in time too.


@dataclass(frozen=True, eq=False)
class Readings:
    """Named (N,) scalars and (N, d) vectors at (N, d) points. `units` also has 'position' and 'time'.

    Other (N, k) arrays get their types later. `usual` is the type that their format implies, if it does.
    """

    name: str
    points: Array
    values: Mapping[str, Array]
    times: Array | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    left_out: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    usual: str = ""

    def without(self, bad: Array, reason: str) -> "Readings":
        if not bad.any():
            return self
        left_out = {**self.left_out, reason: self.left_out.get(reason, 0) + int(bad.sum())}
        if bad.all():
            what = "vector" if any(array.ndim == 2 for array in self.values.values()) else "value"
            reasons = "; ".join(f"{count:,} {why}" for why, count in left_out.items())
            raise InputError(f"{self.name}: holds no valid {what} ({reasons}).")
        values = {name: array[~bad] for name, array in self.values.items()}
        times = None if self.times is None else self.times[~bad]
        return dataclasses.replace(self, points=self.points[~bad], values=values, times=times, left_out=left_out)

    def finite(self) -> "Readings":
        if not len(self.points):
            raise InputError(f"{self.name}: holds no points.")
        good = np.ones(len(self.points), dtype=bool)
        for array in (self.points, *self.values.values(), *([] if self.times is None else [self.times])):
            good &= np.isfinite(array).reshape(len(good), -1).all(axis=1)
        return self.without(~good, "missing or not finite")

    def flattened(self, axes: list[int]) -> "Readings":
        """Only these axes of the points and the vectors."""
        if len(axes) == self.points.shape[1]:
            return self
        values = {name: v[:, axes] if v.shape[1:] == (3,) else v for name, v in self.values.items()}
        note = "The data is one flat layer, so it is read as 2D, along {} and {}.".format(*("xyz"[a] for a in axes))
        return dataclasses.replace(self, points=self.points[:, axes], values=values, notes=(*self.notes, note))

    def layout(self) -> str:
        units = "".join(f", {what} in {unit}" for what, unit in sorted(self.units.items()) if unit)
        return f"{self.points.shape[1]}D {', '.join(self.values)}{units}"


def series_of(parts: Sequence[Readings], time_step: float | None) -> Readings:
    """Files as one series: at their own times if they have some, and otherwise at 0, 1, 2, … steps."""
    first = parts[0]
    if len(parts) == 1:
        return first
    require_at_most(first.name, sum(len(part.points) for part in parts), "points")
    for part in parts:
        if part.layout() != first.layout() or (part.times is None) != (first.times is None):
            raise InputError(
                f"{part.name}: cannot be in one series with {first.name}: "
                f"their columns or units differ ({part.layout()}; {first.layout()})."
            )
    own = [part.times for part in parts if part.times is not None]
    steps = np.repeat(np.arange(len(parts)) * float(time_step or 1), [len(part.points) for part in parts])
    varies = own and np.ptp(np.concatenate(own)) > 0 and (time_step is None or any(map(np.ptp, own)))
    reasons = dict.fromkeys(reason for part in parts for reason in part.left_out)
    return Readings(
        f"{first.name} and {len(parts) - 1} more",
        np.concatenate([part.points for part in parts]),
        {name: np.concatenate([part.values[name] for part in parts]) for name in first.values},
        np.concatenate(own) if varies else steps,
        first.units,
        {reason: sum(part.left_out.get(reason, 0) for part in parts) for reason in reasons},
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        first.usual,
    )


def samples_from(
    readings: Readings, nature: Nature, region: tuple[Array, Mask, Mapping[float, Mask]] | None = None
) -> Samples:
    """Finite readings as Samples. `region` is the bounds and the masks, where cells give them."""
    axes = spanned_axes(readings.points, readings.name)
    plane, readings = _plane_of(readings.points, axes), readings.flattened(axes)
    points, times, units, dim = readings.points, readings.times, readings.units, readings.points.shape[1]
    times = times if times is not None and np.ptp(times) else None
    places = points if times is None else points[distinct_rows(points)[0]]
    lines = lattice_of(places)
    bounds, mask, masks = region or _region(points, times, places, lines)
    has_vectors = any(array.ndim == 2 for array in readings.values.values())
    return Samples(
        kind=f"{dim}D {'vector' if has_vectors else 'scalar'} field",
        about=About(
            readings.name,
            time_range=None if times is None else (float(times.min()), float(times.max())),
            position_unit=units.get("position", ""),
            time_unit="" if times is None else units.get("time", ""),
            plane=plane,
        ),
        points=points,
        times=times,
        values=np.column_stack(list(readings.values.values())),
        channels=channels_of(readings.values, axes, units, readings.usual),
        box=Transform.box(*bounds),
        mask=mask,
        masks=masks,
        cells=cells_for(places, lines),
        nature=nature,
        left_out=readings.left_out,
        notes=readings.notes,
    )


def _plane_of(points: Array, axes: list[int]) -> Plane | None:
    if len(axes) == points.shape[1]:
        return None
    return Plane("".join("xyz"[axis] for axis in axes), float(points[0, 3 - sum(axes)]))


def _region(
    points: Array, times: Array | None, places: Array, lines: list[Array] | None
) -> tuple[Array, Mask, dict[float, Mask]]:
    """The bounds, the mask of all times, and a mask for each frame if they have different points."""
    bounds = np.array([points.min(axis=0), points.max(axis=0)])
    whole = mask_for(places, lines, bounds)
    if times is None:
        return bounds, whole, {}
    moments, counts = np.unique(times, return_counts=True)
    if np.median(counts) < _FEWEST_IN_A_FRAME or (counts == len(places)).all():
        return bounds, whole, {}
    frames = np.split(points[np.argsort(times, kind="stable")], counts.cumsum()[:-1])
    masks = (whole if len(frame) == len(places) else mask_for(frame, lines, bounds, 2) for frame in frames)
    return bounds, whole, dict(zip(moments.tolist(), masks, strict=True))


def channels_of(
    values: Mapping[str, Array], axes: list[int], units: Mapping[str, str], usual: str
) -> dict[str, Channel]:
    dim, letters = len(axes), "".join("xyz"[axis] for axis in axes)
    plain = {(): FieldType.scalar(dim), (dim,): FieldType.vector(dim)}
    return {
        name: Channel(
            plain.get(array.shape[1:]) or Untold(dim, count=array.shape[1], axes=letters, usual=usual),
            units.get(name, ""),
        )
        for name, array in values.items()
    }
