"""One field as it is shown."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sinr_viewer.data import Dataset
from sinr_viewer.data.demos import demo_pictures
from sinr_viewer.errors import InputError
from sinr_viewer.files import PathLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import FieldLike, load
from sinr_viewer.views import Drawable, Gauge, Sight, SliceView, View, views_for
from sinr_viewer.views.titles import TitleView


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
class Panel:
    """Something to draw in an item's place, under its pose. `swap` gives the view to use for each of the item's."""

    title: str
    field: FieldLike | None = None
    gauge: Gauge | None = None
    swap: Callable[[View], View | None] = lambda view: view


@dataclass(frozen=True, eq=False)
class Item:
    """A `field` at rest, the `pose` that steers it, and its views.

    `source` is a demo's name or a path, and None for a field that is in no file. `data` is what it was fitted
    to, if that is at hand. `panels`, if any, are drawn side by side instead of the field.
    """

    field: FieldLike
    gauge: Gauge
    pose: Transform
    views: tuple[View, ...]
    time: float | None = None
    source: str | None = None
    data: Dataset | None = None
    panels: tuple[Panel, ...] = ()

    def __post_init__(self) -> None:
        span = self.field.about.time_range
        self.pose.require_dim(self.field.latent.dim, "a field")
        if self.time is not None and not math.isfinite(self.time):
            raise InputError("The time must be finite, not NaN or infinity.")
        if self.time is not None and span:
            slack = 1e-3 * (span[1] - span[0])
            if not span[0] - slack <= self.time <= span[1] + slack:
                raise InputError(f"{self.name} is fitted for times from {span[0]:g} to {span[1]:g}, not {self.time:g}.")

    @classmethod
    def of(cls, field: FieldLike, source: str | None = None) -> Item:
        span = field.about.time_range
        return cls(
            field, Gauge.of(field), Transform.identity(field.latent.dim), views_for(field), span and span[0], source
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
        raise InputError(f"{self.name} has no view '{name}', only {', '.join(view.name for view in self.views)}.")

    def with_view(self, name: str, /, **settings: Any) -> Item:
        changed = replace(self.view(name), **settings)
        return replace(self, views=tuple(changed if view.name == name else view for view in self.views))

    def parts(self, sight: Sight) -> list[Part]:
        """What to draw, from the back."""
        if not self.panels:
            return [self._part(f"{self.name} {view.name}", view) for view in self._seen(Panel(""), sight)]
        parts = []
        for panel, shift in zip(self.panels, self.shifts(), strict=True):
            gauge = replace(panel.gauge or self.gauge, origin=self.gauge.origin + shift)
            pose, field = Transform.translate(shift) @ self.pose, panel.field or self.field
            parts += [
                Part(f"{panel.title} {v.name}", v, field, gauge, pose, self.time) for v in self._seen(panel, sight)
            ]
        places = tuple(map(tuple, self.gauge.origin + self.shifts() + self._overhead()))
        titles = TitleView(texts=tuple(panel.title for panel in self.panels), places=places)
        return [*parts, replace(self._part("titles", titles), pose=Transform.identity(self.dim))]

    def shifts(self) -> Array:
        """How far each panel is drawn from where the field is."""
        count = max(len(self.panels), 1)
        return np.outer(np.arange(count) - (count - 1) / 2, np.eye(self.dim)[0]) * 2.05 * self._room()

    def reach(self) -> Array:
        """The lowest and highest corner of the field as posed, and at rest with room to turn, in all panels."""
        posed, origin, room = self.steered.box.bounds(), self.gauge.origin, self._room()
        middle, half = posed.mean(axis=0), np.ptp(posed, axis=0) * 0.53
        # The corners of a turned box are empty, so a ball around it is a tighter bound.
        half = np.minimum(half, np.linalg.norm(self.steered.box.sides) / 2)
        corners = [middle - half, middle + half, origin - room, origin + room]
        corners += [origin + 1.25 * self._overhead()] * bool(self.panels)
        shifted = np.array(corners)[:, None] + self.shifts()
        return np.array([shifted.min(axis=(0, 1)), shifted.max(axis=(0, 1))])

    def _room(self) -> float:
        return self.gauge.radius * (0.88 if self.dim == 3 else 0.94)

    def _overhead(self) -> Array:
        return np.eye(self.dim)[1] * self._room() * (-1.08 if self.field.about.y_down else 1.08)

    def _part(self, name: str, view: View) -> Part:
        return Part(name, view, self.field, self.gauge, self.pose, self.time)

    def _seen(self, panel: Panel, sight: Sight) -> list[View]:
        """A flat sight of a 3D field always has its slice, under all else."""
        views = [new for view in self.views if (new := panel.swap(view)) and new.sees(sight)]
        if sight.flat and self.dim == 3:
            slices = [view for view in views if isinstance(view, SliceView)]
            return slices + [view for view in views if view.shown and view not in slices]
        return [view for view in views if view.shown]


def open_item(source: PathLike, device: str | None = None) -> Item:
    """A demo or a `.sinr` file. A demo gets its photographs, where they are at hand."""
    field = load(source, device=device)
    if not field.pictures:
        field = replace(field, pictures=demo_pictures(field.about.fit.get("demo", "")))
    return Item.of(field, str(source))
