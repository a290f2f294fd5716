"""The sizes that views keep fixed while a field is steered, so that steering can be seen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sinr_viewer.extract.scalars import scalars_of
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.spacetime import Observed
from sinr_viewer.geometry import Array, Transform


@dataclass(frozen=True, eq=False)
class DisplayScale:
    """A field at rest: its `origin` and `frame`, the `radius` of its box, the length at which to draw a `unit` of
    that frame, and the usual `ranges` of its quantities and their components."""

    origin: Array
    frame: Array
    radius: float
    unit: float
    ranges: Ranges
    prefix: str = ""  # What keys say before a channel's name.

    @classmethod
    def of(cls, field: FieldLike) -> DisplayScale:
        radius = float(np.linalg.norm(field.box.sides)) / 2
        unit, ranges = radius / field.latent.to_world.sides.max(), Ranges(field)
        return cls(field.latent.origin, field.latent.frame, radius, unit, ranges)

    def pose_of(self, field: FieldLike) -> Transform:
        """The g by which the field has been steered from rest."""
        return field.latent.to_world @ Transform(self.frame, self.origin).inverse()


class Ranges(dict[str, tuple[float, float]]):
    """Each is measured when it is first asked for, over all times, so that it holds still in a film."""

    def __init__(self, field: FieldLike | None = None) -> None:
        self._field, self._values = field, dict[str, Array]()

    def __missing__(self, name: str) -> tuple[float, float]:
        assert self._field is not None
        scalar = scalars_of(self._field)[name]
        self[name] = (0.0, 1.0) if scalar.channel.probability else usual_range(self.samples(name), sizes=scalar.is_size)
        return self[name]

    def samples(self, name: str) -> Array:
        """(N,): at random places."""
        field = self._field
        assert field is not None
        scalar, span = scalars_of(field)[name], field.about.time_range
        if (source := scalar.source) not in self._values:
            points = field.random_points(6000)
            # A few times, because data has to prepare each frame that it is asked for.
            times = np.resize(np.linspace(*span, 7), len(points)) if span else None
            if isinstance(field, Observed) and span and times is not None:
                points = points + np.outer(times - span[0], field.drift)
            values, covered = (
                field(points, times, channels=[source])[source],
                field.covers(points, times, channel=source),
            )
            self._values[source] = values[covered] if covered.any() else values
        return scalar.of(self._values[source])


def usual_range(values: Array, *, sizes: bool) -> tuple[float, float]:
    """All but the rarest values. Outliers widen it by no more than half, unless nothing else varies."""
    least, rare_low, low, high, rare_high, most = np.quantile(values, [0, 0.002, 0.015, 0.985, 0.998, 1]).tolist()
    low, rare_low, least = (0.0, 0.0, 0.0) if sizes else (low, rare_low, least)
    if (room := (high - low) / 2) > 1e-4 * (rare_high - rare_low):
        low, high = max(rare_low, low - room), min(rare_high, high + room)
    else:
        low, high = least, most
    if high - low <= 1e-12 * abs(high):
        return (0.0, 1.0) if sizes else (low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2)
    digits = 1 - int(np.floor(np.log10(high - low)))
    return round(low, digits) + 0.0, round(high, digits) + 0.0


def positive_range(values: Array) -> tuple[float, float]:
    """For a log scale: at most six decades."""
    low, high = np.quantile(values[values > 0] if (values > 0).any() else [0.1, 1], [0.015, 0.998]).tolist()
    return float(f"{min(max(low, high / 1e6), high / 2):.1g}"), float(f"{high:.2g}")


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
