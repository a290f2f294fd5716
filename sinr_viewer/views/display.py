"""The sizes that views keep fixed while a field is steered, so that steering can be seen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform


@dataclass(frozen=True, eq=False)
class DisplayScale:
    """A field at rest: its `origin` and `frame`, the `radius` of its box, the length at which to draw a `unit` of
    that frame, and the usual `ranges` of its channels (of their lengths, where they are not scalars)."""

    origin: Array
    frame: Array
    radius: float
    unit: float
    ranges: Mapping[str, tuple[float, float]]
    prefix: str = ""  # What keys say before a channel's name.

    @classmethod
    def of(cls, field: FieldLike) -> DisplayScale:
        radius = float(np.linalg.norm(field.box.sides)) / 2
        unit, ranges = radius / field.latent.to_world.sides.max(), _Ranges(field)
        return cls(field.latent.origin, field.latent.frame, radius, unit, ranges)

    def pose_of(self, field: FieldLike) -> Transform:
        """The g by which the field has been steered from rest."""
        return field.latent.to_world @ Transform(self.frame, self.origin).inverse()


class _Ranges(dict[str, tuple[float, float]]):
    """Each is measured when it is first asked for."""

    def __init__(self, field: FieldLike) -> None:
        self._field = field

    def __missing__(self, name: str) -> tuple[float, float]:
        field, span = self._field, self._field.about.time_range
        if field.quantities[name].probability:
            return 0.0, 1.0
        points = field.random_points(6000)
        # A few times, because data has to prepare each frame that it is asked for.
        times = np.resize(np.linspace(*span, 7), len(points)) if span else None
        values, covered = field(points, times, channels=[name])[name], field.covers(points, times, channel=name)
        self[name] = usual_range(values[covered] if covered.any() else values)
        return self[name]


def usual_range(values: Array) -> tuple[float, float]:
    """All but the rarest values. Where a few values dwarf the rest, they are the signal, and set the top."""
    if values.ndim > 1:
        lengths = np.linalg.norm(values.reshape(len(values), -1), axis=1)
        return 0.0, float(f"{max(np.quantile(lengths, 0.99), np.quantile(lengths, 0.9995) / 2):.2g}") or 1.0
    low, high = np.quantile(values, [0.002, 0.998]).tolist()
    if high <= low:
        return low - 1, high + 1
    digits = 1 - int(np.floor(np.log10(high - low)))
    return round(low, digits) + 0.0, round(high, digits) + 0.0


def main_channel(field: FieldLike, order: int | None = None) -> str | None:
    """The first channel, or the first with `order` indices, that is more than a direction."""
    for name, channel in field.channels.items():
        if order in (None, channel.type.rank) and not channel.type.normalised:
            return name
    return None


def telling_quantity(field: FieldLike) -> str | None:
    """What is usually shown of a first channel that is a symmetric tensor or a multivector."""
    kind = next(iter(field.channels.values())).type
    derived = (name for name in field.quantities if name not in field.channels)
    return next(derived, None) if kind.symmetric or kind.multivector else None
