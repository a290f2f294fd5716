"""What every view is, and what it is told about the screen."""

from __future__ import annotations

import dataclasses
import numbers
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract.scalars import usual_name
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Drawable


@dataclass(frozen=True, eq=False)
class Sight:
    """What is on screen: a parallel camera at `centre`, in the world, that shows `height` from top to bottom.

    With a 2D `centre`, a 3D field is shown as a flat section. A `draft` is drawn at every tick of a drag, so it
    must be quick. `on_batch` hears how many points a view is about to evaluate, and may raise to cancel it.
    A `mirrored` screen has left and right swapped. A flat one is then turned by so many quarter `turns`, to the left.
    """

    centre: Array
    height: float
    pixels: tuple[int, int]
    forward: Array = dataclasses.field(default_factory=lambda: np.array([0.0, 0.0, -1.0]))
    up: Array = dataclasses.field(default_factory=lambda: np.array([0.0, 1.0, 0.0]))
    time: float | None = None
    draft: bool = False
    on_batch: Callable[[int], None] = lambda count: None
    mirrored: bool = False
    turns: int = 0

    def __post_init__(self) -> None:
        for name in ("centre", "forward", "up"):
            object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=np.float64))

    @property
    def flat(self) -> bool:
        return len(self.centre) == 2

    @property
    def pixel(self) -> float:
        """The side of one pixel, in the world."""
        return self.height / self.pixels[1]

    @property
    def half(self) -> Array:
        """Half of the width and of the height, in the world. Of a flat sight, they are along x and y."""
        return np.array(self.pixels[:: -1 if self.turns % 2 else 1]) * self.pixel / 2

    @property
    def right(self) -> Array:
        return np.cross(self.forward, self.up) * (-1 if self.mirrored else 1)

    def screen(self, y_down: bool) -> Array:
        """The matrix that takes a step in a flat world to one on the screen, to the right and up."""
        flips = np.diag([-1.0 if self.mirrored else 1, -1 if y_down else 1])
        return np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), self.turns % 4) @ flips

    def on_screen(self, points: Array) -> Array:
        """(N, 2): how far to the right of the centre 3D points appear, and how far above it."""
        return (points - self.centre) @ np.stack([self.right, self.up], axis=1)

    def shows(self, points: Array, margin: float) -> Array:
        return (np.abs(self.on_screen(points)) - self.half).max(axis=1) <= margin

    def same_camera(self, other: Sight) -> bool:
        mine, theirs = (np.r_[s.centre / self.height, s.height / self.height, s.forward, s.up] for s in (self, other))
        return (
            (self.pixels, self.turns) == (other.pixels, other.turns)
            and len(mine) == len(theirs)
            and np.allclose(mine, theirs, 0, 1e-5)
        )

    def fitted(self, pixels: tuple[int, int]) -> Sight:
        """The same camera on a screen of another size, which shows all that this one does."""
        wider = self.pixels[0] * pixels[1] / (self.pixels[1] * pixels[0])
        return dataclasses.replace(self, pixels=pixels, height=self.height * max(wider, 1))

    def values(self, field: FieldLike, points: Array, channel: str) -> Array:
        """One channel at the points, in batches between which the work can be cancelled."""
        parts = []
        for start in range(0, max(len(points), 1), 1 << 17):
            batch = points[start : start + (1 << 17)]
            self.on_batch(len(batch))
            parts.append(field(batch, self.time, channels=[channel])[channel])
        return np.concatenate(parts)


@dataclass(frozen=True, kw_only=True)
class View(ABC):
    """A way to draw a field, with its settings.

    Its `handles` are the settings that hold points which can be dragged. One that `stays` ignores the pose.
    One that `lags` is drawn only a few times a second during a drag.
    """

    name: ClassVar[str]
    tip: ClassVar[str]
    handles: ClassVar[tuple[str, ...]] = ()
    stays: ClassVar[bool] = False
    rests: ClassVar[bool] = False  # Its handles are points of the field at rest, and move with the pose.
    lags: ClassVar[bool] = False
    annotates: ClassVar[bool] = False  # It draws words or a plot, and not the field.
    belongs_to: ClassVar[str] = ""  # The view whose companion it is.
    shown: bool = True

    def __post_init__(self) -> None:
        for entry in dataclasses.fields(self):
            span, value = entry.metadata.get("span"), getattr(self, entry.name)
            if span and not span[0] <= value <= span[1]:
                raise InputError(
                    f"The {entry.name} of '{self.name}' must be from {span[0]:g} to {span[1]:g}, not {value:g}."
                )

    def changed(self, field: FieldLike, settings: Mapping[str, Any]) -> Self:
        """The view with other settings, which are checked."""
        return dataclasses.replace(self, **{name: self._checked(field, name, settings[name]) for name in settings})

    def _checked(self, field: FieldLike, name: str, value: Any) -> Any:
        if name not in (known := {entry.name: entry for entry in dataclasses.fields(self)}):
            raise InputError(f"The view '{self.name}' has no setting '{name}', only {', '.join(known)}.")
        usual, among, read = getattr(self, name), *map(known[name].metadata.get, ("among", "read"))
        if read:
            return read(value, field)
        kind = {float: numbers.Real, int: numbers.Integral}.get(type(known[name].default), type(usual))
        if among and value not in (choices := among(field)):
            spellings = {each.lower(): each for each in choices}
            if (meant := spellings.get(str(value).lower()) or usual_name(field, str(value))) not in choices:
                raise InputError(f"The {name} of '{self.name}' must be one of {', '.join(choices)}, not {value!r}.")
            return meant
        if not isinstance(value, kind) or (name == "tint" and not re.fullmatch("#[0-9a-fA-F]{6}", str(value))):
            raise InputError(f"The {name} of '{self.name}' must be like {usual!r}, not {value!r}.")
        return value

    def settings(self) -> dict[str, Any]:
        """As plain Python values. Those that are `passing` are filled in when it is drawn."""
        own = (entry for entry in dataclasses.fields(self) if not entry.metadata.get("passing"))
        return {entry.name: np.asarray(getattr(self, entry.name)).tolist() for entry in own}

    @classmethod
    @abstractmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        """The view with its defaults for this field, or None if it cannot show such a field."""

    @abstractmethod
    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Drawable | None:
        """None if there is nothing to see."""

    @property
    def follows(self) -> bool:
        """Whether the drawing of `g @ field` is g applied to the drawing of `field`. If not, drafts are drawn."""
        return False

    @property
    def companions(self) -> tuple[View, ...]:
        """Further views that are drawn along with it."""
        return ()

    def applied(self, field: FieldLike, *, is_error: bool = False) -> FieldLike:
        """The field as its settings change it, for all views to draw."""
        return field

    def placed(self, field: FieldLike, point: Array, sight: Sight) -> Array:
        """Where a handle goes that is dragged to this point."""
        return point

    def carried(self, field: FieldLike, step: Array) -> bool:
        """Whether a drawing that follows a pose still shows the right values after a step by this matrix."""
        return True

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        """Whether a drawing for the old sight is still right for the new one."""
        return self.follows or old.same_camera(new)

    def shears(self, field: FieldLike) -> bool:
        """Whether a drawing that follows a pose does so under stretch and shear too."""
        return all(channel.type.shears for channel in field.channels.values())

    def applies_to(self, field: FieldLike) -> bool:
        """Whether its settings can be used for another field."""
        choices = ((entry.name, entry.metadata.get("among")) for entry in dataclasses.fields(self))
        return all(getattr(self, name) in among(field) for name, among in choices if among)

    @property
    def takes_colour(self) -> bool:
        return hasattr(self, "tint") and hasattr(self, "colour")

    def quantities(self, field: FieldLike) -> list[str]:
        """The channels or derived quantities that it shows."""
        return [channel] if (channel := getattr(self, "channel", None)) else []

    def resembles(self, other: View) -> bool:
        """Whether a drawing of the other view may stay on screen while this one is being drawn."""
        return type(other) is type(self)

    def time_range(self, field: FieldLike, display: DisplayScale) -> tuple[float, float] | None:
        """The times over which the drawing changes. None if it does not."""
        return field.about.time_range

    def visible_in(self, sight: Sight) -> bool:
        """Whether the view has anything to draw on such a screen."""
        return True
