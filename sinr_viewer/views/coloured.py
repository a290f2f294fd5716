"""What all views that show a quantity as colours have in common."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract.scalars import Scalar, scalars_of
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.derived import DIRECTION_COLOURS
from sinr_viewer.fields.units import titled
from sinr_viewer.geometry import Array
from sinr_viewer.views.colours import AXES, DIRECTION, FLOW, ColourScale, colormap_named
from sinr_viewer.views.display import DisplayScale, positive_range
from sinr_viewer.views.settings import read_limits, setting
from sinr_viewer.views.view import Sight, View

PLAIN = "plain"
SCALES = AUTO, LINEAR, SYMMETRIC, LOG = ("auto", "linear", "symmetric", "log")


def numbers_of(field: FieldLike) -> list[str]:
    """The quantities that are one number, or have a size."""
    scalars = scalars_of(field).values()
    return [each.name for each in scalars if not each.source.startswith(DIRECTION_COLOURS)]


@dataclass(frozen=True, kw_only=True)
class ColouredView(View):
    """The setting that it `shows` names the quantity, and is also known as "show"."""

    shows: ClassVar[str] = "colour"
    colormap: str = setting(
        "", "Any of Matplotlib's colormaps.", read=lambda name, _: colormap_named(name), control="colormap"
    )
    limits: tuple[float, float] | None = setting(
        None, "The values at the two ends of the colormap.", read=read_limits, control="limits"
    )
    scale: str = setting(AUTO, "Auto is symmetric about 0 for values of both signs.", among=lambda _: SCALES)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scale == LOG and self.limits and self.limits[0] <= 0:
            raise InputError(f"A log scale needs limits above 0, not {self.limits[0]:g} and {self.limits[1]:g}.")

    def changed(self, field: FieldLike, settings: Mapping[str, Any]) -> Self:
        """Limits belong to a quantity, so they go with it."""
        settings = {self.shows if name == "show" else name: value for name, value in settings.items()}
        if self.shows in settings and "limits" not in settings:
            other = super().changed(field, {self.shows: settings[self.shows]})
            settings = settings if other.colouring(field) == self.colouring(field) else {**settings, "limits": None}
        return super().changed(field, settings)

    def colouring(self, field: FieldLike) -> tuple[str, str] | None:
        """The quantity that the colours show, and its usual colormap if it has one. None if they show none."""
        return None if (name := getattr(self, self.shows)) == PLAIN else (name, "")

    def recolours(self, other: View) -> bool:
        """Whether it differs from the other only in how values become colours."""
        if not isinstance(other, ColouredView) or type(other) is not type(self):
            return False
        return (self.colormap, self.limits, self.scale) != (
            other.colormap,
            other.limits,
            other.scale,
        ) and other == replace(self, colormap=other.colormap, limits=other.limits, scale=other.scale)

    def colour_scale(self, field: FieldLike, display: DisplayScale) -> ColourScale | None:
        """Unless the settings say, values of both signs get a diverging map, and others a rising one."""
        if (colouring := self.colouring(field)) is None:
            return None
        scalar, usual = scalars_of(field)[colouring[0]], colouring[1]
        if scalar.source.startswith(DIRECTION_COLOURS):
            return ColourScale("direction × anisotropy", (0, 1), AXES)
        name = f"|{scalar.name}|" if scalar.is_size and usual != FLOW and not display.prefix else scalar.name
        label, samples = titled(display.prefix + name, scalar.channel.unit), display.ranges.samples(scalar.name)
        low, high = display.ranges[scalar.name]
        if usual in (FLOW, DIRECTION):
            limits, wheel = (0.0, self.limits[1] if self.limits and self.limits[1] > 0 else high), field.about.y_down
            return ColourScale(label if usual == FLOW else DIRECTION, limits, usual, "down" if wheel else "up")
        has_signs = min(-low, high) > 0.1 * (high - low) or (scalar.channel.type.odd and not scalar.is_size)
        is_symmetric = self.scale == SYMMETRIC or (self.scale == AUTO and has_signs and not self.limits)
        low, high = self.limits or (positive_range(samples) if self.scale == LOG else (low, high))
        low, high = (-max(-low, high), max(-low, high)) if is_symmetric else (low, high)
        usual = "coolwarm" if low < 0 < high and (is_symmetric or has_signs) else usual
        colormap = self.colormap or usual or ("inferno" if display.prefix else "viridis")
        return ColourScale(label, (low, high), colormap, log=self.scale == LOG).marking(samples)

    def coloured_by(self, field: FieldLike) -> Scalar | None:
        return scalars_of(field)[colouring[0]] if (colouring := self.colouring(field)) else None

    def numbers(self, field: FieldLike, sight: Sight, points: Array) -> Array:
        """(N,): what the colours show."""
        scalar = self.coloured_by(field)
        return scalar.of(sight.values(field, points, scalar.source)) if scalar else np.zeros(len(points))

    def quantities(self, field: FieldLike) -> list[str]:
        own = [scalars_of(field)[name].source for name in super().quantities(field)]
        return own + ([scalar.source] if (scalar := self.coloured_by(field)) else [])

    def carried(self, field: FieldLike, step: Array) -> bool:
        scalar = self.coloured_by(field)
        return not self.follows or scalar is None or scalar.is_size or scalar.follows(step)
