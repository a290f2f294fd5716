"""The sizes that views keep fixed while a field is steered, so that steering can be seen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import FieldLike


@dataclass(frozen=True, eq=False)
class Gauge:
    """A field at rest: its `origin` and `frame`, the `radius` of its box, the length at which to draw a `unit` of
    that frame, and the usual `ranges` of its channels (of their lengths, where they are not scalars)."""

    origin: Array
    frame: Array
    radius: float
    unit: float
    ranges: Mapping[str, tuple[float, float]]
    prefix: str = ""  # What keys say before a channel's name.

    @classmethod
    def of(cls, field: FieldLike) -> Gauge:
        points, span = field.support.random_points(field.latent, 6000), field.about.time_range
        values = field(points, np.linspace(*span, len(points)) if span else None)
        radius = float(np.linalg.norm(field.box.sides)) / 2
        ranges = {
            name: (0.0, 1.0) if channel.probability else usual_range(values[name])
            for name, channel in field.channels.items()
        }
        return cls(field.latent.origin, field.latent.frame, radius, radius / field.latent.to_world.sides.max(), ranges)

    def pose_of(self, field: FieldLike) -> Transform:
        """The g by which the field has been steered from rest."""
        return field.latent.to_world @ Transform(self.frame, self.origin).inverse()


def usual_range(values: Array) -> tuple[float, float]:
    """All but the rarest values. Where a few values dwarf the rest, they are the signal, and set the top."""
    if values.ndim > 1:
        lengths = np.linalg.norm(values.reshape(len(values), -1), axis=1)
        return 0.0, float(f"{max(np.quantile(lengths, 0.99), np.quantile(lengths, 0.9995) / 2):.2g}") or 1.0
    low, high = np.quantile(values, [0.002, 0.998]).tolist()
    return (low, high) if high > low else (low - 1, high + 1)


def main_channel(field: FieldLike, order: int | None = None) -> str | None:
    """The first channel, or the first with `order` indices, that is more than a direction."""
    for name, channel in field.channels.items():
        if order in (None, len(channel.type.shape)) and not channel.type.normalised:
            return name
    return None
