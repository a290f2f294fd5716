"""A flow as a moving observer sees it, on another clock."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from sinr_viewer.errors import InputError
from sinr_viewer.fields.about import About, Picture
from sinr_viewer.fields.arguments import checked_names, checked_points, checked_times
from sinr_viewer.fields.channels import Channel, velocity_in
from sinr_viewer.fields.derived import quantities_of
from sinr_viewer.fields.protocol import FieldLike
from sinr_viewer.fields.units import travel
from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.geometry.transform import frozen
from sinr_viewer.notebook import Pictured


class Boost:
    """`Boost(c) @ field` is u(x − cτ, t) + c, with τ the time since the field's first. So its observer moves at −c.

    Before that, the field may be moved by a `pose`, and slowed down by a `stretch` of time, which divides its velocity.
    A `delay` adds to all of its times. `@` composes it with boosts and transforms.

    >>> (Transform.rotate_degrees(90) @ Boost([1, 0]) @ Boost([2, 0])).velocity.tolist()
    [0.0, 3.0]
    """

    def __init__(
        self, velocity: ArrayLike, *, delay: float = 0.0, stretch: float = 1.0, pose: Transform | None = None
    ) -> None:
        self.velocity = frozen(velocity, "A boost's velocity")
        if self.velocity.shape not in ((2,), (3,)):
            raise InputError(f"A boost's velocity has 2 or 3 numbers, not the shape {self.velocity.shape}.")
        if not (math.isfinite(delay) and 0 < stretch < math.inf):
            raise InputError("A boost's delay is a finite number, and its stretch of time is positive.")
        self.delay, self.stretch, self.pose = float(delay), float(stretch), pose or Transform.identity(self.dim)
        self.pose.require_dim(self.dim, "a boost")

    @property
    def dim(self) -> int:
        return len(self.velocity)

    def inverse(self) -> Boost:
        """Returns the boost that undoes this one."""
        back = self.pose.inverse()
        return Boost(
            -self.stretch * back.matrix @ self.velocity, delay=-self.delay, stretch=1 / self.stretch, pose=back
        )

    def __matmul__(self, other: Any) -> Any:
        other = Boost(np.zeros(other.dim), pose=other) if isinstance(other, Transform) else other
        if isinstance(other, Boost):
            pose, stretch = self.pose @ other.pose, self.stretch * other.stretch
            velocity = self.pose.matrix @ other.velocity / self.stretch + self.velocity
            return Boost(velocity, delay=self.delay + other.delay, stretch=stretch, pose=pose)
        if isinstance(other, Observed):
            return self @ other.boost @ other.base
        other = other.as_field() if hasattr(other, "as_field") else other
        if not hasattr(other, "quantities"):
            return NotImplemented
        return Observed(self.pose @ other, Boost(self.velocity, delay=self.delay, stretch=self.stretch))

    def __rmatmul__(self, g: Transform) -> Boost:
        if not isinstance(g, Transform):
            return NotImplemented
        both: Boost = Boost(np.zeros(g.dim), pose=g) @ self
        return both

    def __repr__(self) -> str:
        return f"Boost({self.velocity.tolist()}, delay={self.delay}, stretch={self.stretch}, pose={self.pose!r})"


def why_no_boost(field: FieldLike) -> str:
    """Empty if an observer can move through it."""
    about, name = field.about, velocity_in(field.channels)
    if not name or about.surface:
        return "lies on a curved surface" if about.surface else "has no velocity"
    if about.time_range and travel(field.channels[name].unit, about.position_unit, about.time_unit) is None:
        return f"does not say how far 1 {field.channels[name].unit} goes in one of its times. Give it a time step"
    return ""


@dataclass(frozen=True, eq=False, repr=False)
class Observed(Pictured):
    """The `base` under a `boost` that has no pose. Its region moves, and `box` is where that is at the `moment`.

    An error of a velocity moves with it, and is not `adding` the boost's.
    """

    base: FieldLike
    boost: Boost
    _: KW_ONLY
    moment: float | None = None
    adding: bool = True
    handle: Latent | None = None  # In the place of the base's z.

    def __post_init__(self) -> None:
        if self.boost.velocity.any() and (reason := why_no_boost(self.base)):
            raise InputError(f"{self.base.about.name} cannot be boosted: it {reason}.")

    @property
    def channels(self) -> Mapping[str, Channel]:
        return self.base.channels

    @property
    def quantities(self) -> Mapping[str, Channel]:
        return self.base.quantities

    @property
    def latent(self) -> Latent:
        return self.handle or self.base.latent

    @property
    def dim(self) -> int:
        return self.latent.dim

    @cached_property
    def about(self) -> About:
        if not (span := self.base.about.time_range):
            return self.base.about
        first = span[0] + self.boost.delay
        return replace(self.base.about, time_range=(first, first + self.boost.stretch * (span[1] - span[0])))

    @property
    def pictures(self) -> tuple[Picture, ...]:
        return self.base.pictures

    @property
    def device(self) -> torch.device:
        return self.base.device

    @property
    def steerable(self) -> bool:
        return self.base.steerable

    @property
    def origin_word(self) -> str:
        return self.base.origin_word

    @cached_property
    def drift(self) -> Array:
        """How far its region moves in a unit of time."""
        about, name = self.about, velocity_in(self.channels)
        pace = name and about.time_range and travel(self.channels[name].unit, about.position_unit, about.time_unit)
        return self.boost.velocity * (pace or 0.0)

    @property
    def _shift(self) -> Array:
        span = self.about.time_range
        return self.drift * (self.moment - span[0] if span and self.moment is not None else 0)

    @property
    def box(self) -> Transform:
        return Transform.translate(self._shift) @ self.base.box

    def random_points(self, count: int, seed: int = 0) -> Array:
        return self.base.random_points(count, seed) + self._shift

    def clearance(self, points: Array) -> Any:
        return self.base.clearance(points - self._shift)  # type: ignore[attr-defined]

    def __rmatmul__(self, g: Transform) -> Observed:
        moved: Observed = g @ self.boost @ self.base
        return replace(moved, moment=self.moment, adding=self.adding, handle=self.handle and g @ self.handle)

    def covers(self, points: Any, time: Any = None, *, channel: str | None = None) -> Array:
        return self.base.covers(*self._at_rest(points, time), channel=channel)

    def __call__(self, points: Any, time: Any = None, *, channels: Iterable[str] | None = None) -> dict[str, Any]:
        """Other channels than the velocity, and what is derived from those, only move along."""
        values = self.base(*self._at_rest(points, time), channels=checked_names(self, channels))
        name, derived = (
            velocity_in(self.channels),
            quantities_of(tuple(self.channels.items()), self.about.position_unit),
        )
        for key, own in values.items():
            if key == name:
                added = self.boost.velocity * self.adding
                values[key] = own / self.boost.stretch + (own.new_tensor(added) if torch.is_tensor(own) else added)
            elif key in derived and derived[key].source == name:
                values[key] = own / self.boost.stretch ** derived[key].degree
        return dict(values)

    def save(self, path: object) -> None:
        raise InputError(f"{self.about.name} is boosted, which a .sinr file does not hold. Use save_scene.")

    def __repr__(self) -> str:
        return f"<{self.boost!r} @ {self.base!r}>"

    def _at_rest(self, points: Any, time: Any) -> tuple[Any, Any]:
        places = checked_points(self, points)
        times, span = checked_times(self, time, len(places)), self.about.time_range
        if times is not None and span:
            since = times.to(places.device) - span[0]
            places = places - since.to(places.dtype)[:, None] * places.new_tensor(self.drift)
            times = span[0] - self.boost.delay + since / self.boost.stretch
        if torch.is_tensor(points):
            return places, times
        return places.numpy(), None if times is None else times.detach().numpy()


def at_moment(field: Any, time: float | None) -> Any:
    """With its region where that is at this time."""
    return replace(field, moment=time) if isinstance(field, Observed) else field


def at_rest(field: FieldLike) -> FieldLike:
    """Without any boost."""
    return field.base if isinstance(field, Observed) else field


def drifts(field: FieldLike) -> bool:
    return isinstance(field, Observed) and bool(field.drift.any())
