"""One field as it is shown."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sinr_viewer.data.demos import demo_pictures
from sinr_viewer.errors import InputError
from sinr_viewer.files import PathLike
from sinr_viewer.geometry import Transform
from sinr_viewer.model import FieldLike, load
from sinr_viewer.views import Drawable, Gauge, Sight, SliceView, View, views_for


@dataclass(frozen=True, eq=False)
class Part:
    """One view of one field at rest, with its pose: the unit of drawing, and one layer in the window."""

    name: str
    view: View
    field: FieldLike
    gauge: Gauge
    pose: Transform
    time: float | None

    def draw(self, sight: Sight) -> Drawable | None:
        """The network is evaluated with the steered z."""
        return self.view.draw(self.pose @ self.field, self.gauge, replace(sight, time=self.time))

    def follows(self, sight: Sight) -> bool:
        """Whether a drawing may be moved to a new pose, instead of being drawn again."""
        return self.view.follows and self.field.steerable and len(sight.centre) == self.pose.dim


@dataclass(frozen=True, eq=False)
class Item:
    """A `field` at rest, the `pose` that steers it, and its views. `source` is a demo's name or a path."""

    field: FieldLike
    gauge: Gauge
    pose: Transform
    views: tuple[View, ...]
    time: float | None = None
    source: str | None = None

    def __post_init__(self) -> None:
        span = self.field.about.time_range
        if self.time is not None and not math.isfinite(self.time):
            raise InputError("The time must be finite, not NaN or infinity.")
        if self.time is not None and span:
            slack = 1e-3 * (span[1] - span[0])
            if not span[0] - slack <= self.time <= span[1] + slack:
                raise InputError(
                    f"{self.name} is fitted for times from {span[0]:g} to {span[1]:g}, not {self.time:g}."
                )

    @classmethod
    def of(cls, field: FieldLike, source: str | None = None) -> Item:
        span = field.about.time_range
        return cls(
            field,
            Gauge.of(field),
            Transform.identity(field.latent.dim),
            views_for(field),
            span and span[0],
            source,
        )

    @property
    def name(self) -> str:
        return self.field.about.name

    @property
    def dim(self) -> int:
        return self.pose.dim

    @property
    def steered(self) -> FieldLike:
        return self.pose @ self.field

    def view(self, name: str) -> View:
        for view in self.views:
            if view.name == name:
                return view
        raise InputError(
            f"{self.name} has no view '{name}', only {', '.join(view.name for view in self.views)}."
        )

    def with_view(self, name: str, /, **settings: Any) -> Item:
        changed = replace(self.view(name), **settings)
        return replace(self, views=tuple(changed if view.name == name else view for view in self.views))

    def parts(self, sight: Sight) -> list[Part]:
        """What to draw, from the back. A flat sight of a 3D field always has its slice, under all else."""
        views = [view for view in self.views if view.shown and view.sees(sight)]
        if sight.flat and self.dim == 3:
            views = [self.view(SliceView.name), *(view for view in views if not isinstance(view, SliceView))]
        return [Part(view.name, view, self.field, self.gauge, self.pose, self.time) for view in views]

    def home(self, pixels: tuple[int, int]) -> Sight:
        """The sight that shows the field at rest with room to turn, widened where the pose needs more."""
        bounds = np.r_[self.field.box.bounds(), self.steered.box.bounds()]
        reach = np.abs(bounds - self.gauge.origin).max(axis=0)[:2]
        room = self.gauge.radius * (0.88 if self.dim == 3 else 1.0)
        half = np.maximum(reach * 1.08, room)
        return Sight(self.gauge.origin, 2 * float(max(half[1], half[0] * pixels[1] / pixels[0])), pixels)


def open_item(source: PathLike, device: str | None = None) -> Item:
    """A demo or a `.sinr` file. A demo gets its photographs, where they are at hand."""
    field = load(source, device=device)
    if not field.pictures:
        field = replace(field, pictures=demo_pictures(field.about.fit.get("demo", "")))
    return Item.of(field, str(source))
