"""What a scene needs of anything in it: a field, a comparison or a picture of the Lab."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.geometry.groups import Group
from sinr_viewer.notebook import Pictured
from sinr_viewer.scene.part import Part
from sinr_viewer.scene.pose import Pose
from sinr_viewer.views import DisplayScale, Sight, View


@dataclass(frozen=True, eq=False, kw_only=True)
class SceneItem(Pictured, ABC):
    """Something with a z, the `pose` that steers it, and its views. The controls keep the pose in the `group`."""

    display: DisplayScale
    pose: Transform
    views: tuple[View, ...]
    group: Group = dataclasses.field(default_factory=Group)
    time: float | None = None

    @property
    @abstractmethod
    def about(self) -> About: ...

    @property
    @abstractmethod
    def latent(self) -> Latent:
        """z at rest."""

    @abstractmethod
    def parts(self, sight: Sight) -> list[Part]:
        """What to draw, from the back."""

    @abstractmethod
    def reach(self, *, at_rest: bool = True) -> Array:
        """The lowest and highest corner of all that is drawn, with room to turn.

        That room is where the item is `at_rest`, so that a pose can be seen, or else where it is now.
        """

    @abstractmethod
    def opening(self) -> str:
        """Python that gives the item `as_opened`."""

    @abstractmethod
    def as_opened(self) -> SceneItem: ...

    @property
    def name(self) -> str:
        return self.about.name

    @property
    def y_down(self) -> bool:
        return self.about.y_down

    @property
    def dim(self) -> int:
        return self.pose.dim

    @property
    def time_range(self) -> tuple[float, float] | None:
        return None

    @property
    def outlook(self) -> tuple[Array, Array] | None:
        """The camera's usual forward and up, unless it is seen from the front."""
        return None

    def for_figure(self) -> Self:
        """Without what is only there for steering."""
        return self

    @property
    def why_no_shear(self) -> str:
        """Empty if it can be stretched and sheared."""
        return ""

    @cached_property
    def keeps_angles(self) -> bool:
        return self.pose.keeps_angles

    @cached_property
    def colour(self) -> str:
        return next(
            (str(view.settings()["tint"]) for view in self.views if view.shown and view.takes_colour), "#ffffff"
        )

    def posed(self, pose: Transform | None = None, **sliders: Any) -> Self:
        """The item in the pose g, or in the one that these keywords of `Pose` give."""
        pose = Pose(**sliders).transform(self) if pose is None else pose
        return replace(self, pose=pose, group=self.group if pose.keeps_angles else Group("affine"))

    def within(self, group: Group) -> Self:
        """The item in another group, in the pose nearest to its own."""
        if group.allows("shear") and self.why_no_shear:
            raise InputError(f"{self.name}: {self.why_no_shear}")
        return replace(self, group=group, pose=Pose.of(self.pose, self).within(group).transform(self))

    def at(self, time: float | None) -> Self:
        """Returns the item at this time."""
        return replace(self, time=time)

    def view(self, name: str) -> View:
        for view in self.views:
            if view.name == name:
                return view
        raise InputError(f"{self.name} has no view '{name}', only {', '.join(view.name for view in self.views)}.")

    def with_view(self, name: str, /, **settings: Any) -> Self:
        """The item with other settings for one view. Saying what it is to show, or where, switches it on."""
        if settings.keys() & {"show", "level", "seeds", "line", "pins", "x", "y", "z"}:
            settings = {"shown": True, **settings}
        changed = self.view(name).changed(self.subject, settings)
        return replace(self, views=tuple(changed if view.name == name else view for view in self.views))

    def coloured(self, colour: str) -> Self:
        """The item with its surface, arrows and lines in one colour, "#rrggbb"."""
        plain = {"tint": colour, "colour": "plain"}
        return replace(self, views=tuple(v.changed(self.subject, plain) if v.takes_colour else v for v in self.views))

    @property
    @abstractmethod
    def subject(self) -> Any:
        """What its views draw."""
