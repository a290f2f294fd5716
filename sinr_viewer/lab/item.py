"""What the Lab's pictures share. They have a z and a pose, but no field: only their views have anything to show."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.fields import About, FieldLike
from sinr_viewer.fields.devices import CPU
from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.geometry.groups import Group
from sinr_viewer.scene import Part, SceneItem
from sinr_viewer.steerable import PlaneGroup
from sinr_viewer.views import DisplayScale, Sight, View
from sinr_viewer.views.display import Ranges
from sinr_viewer.views.kinds.titles import TitleView

MOST_TURNS = 16
# Far above and to the left of where a user's own images lie in the same viewer. The unit is a feature map's pixel.
ORIGIN = np.array([-3000.0, -3000.0])


def lab_group(name: str | PlaneGroup) -> PlaneGroup:
    if ((group := PlaneGroup.of(name)).turns or 0) > MOST_TURNS:
        raise InputError(f"In the Lab, the N of C_N and D_N is at most {MOST_TURNS}, not {group.turns}.")
    return group


def titles(placed: Sequence[tuple[str, float, float]]) -> TitleView:
    """Texts, each at an x and a y from the origin."""
    return TitleView(
        texts=tuple(text for text, *_ in placed), places=tuple(tuple(ORIGIN + place) for _, *place in placed)
    )


@dataclass(frozen=True, eq=False)
class BareLatent:
    """What the Lab's views draw from: only a name and a z. What follows it may be moved rather than drawn again."""

    about: About
    latent: Latent
    steerable = True
    device = CPU

    def __rmatmul__(self, g: Transform) -> BareLatent:
        return BareLatent(self.about, g @ self.latent)


@dataclass(frozen=True, kw_only=True)
class LabView(View):
    """It is the same at every zoom. Unless it `moves`, it is the same at every pose too."""

    moves: ClassVar[bool] = True

    @classmethod
    def default_for(cls, field: FieldLike) -> None:
        return None

    def shears(self, field: FieldLike) -> bool:
        return True

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return True


@dataclass(frozen=True, eq=False, kw_only=True)
class LabItem(SceneItem):
    """`maker` and `options` are the function and the keywords that made it. `corners` are from the origin."""

    bare: BareLatent
    maker: str
    options: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    corners: tuple[tuple[float, float], tuple[float, float]]
    pages: int = 1

    @classmethod
    def showing(cls, name: str, views: Sequence[View], radius: float, group: Group, **more: Any) -> LabItem:
        bare = BareLatent(About(name, y_down=True), Latent(np.eye(2), ORIGIN))
        display = DisplayScale(ORIGIN, np.eye(2), radius * 2**0.5, radius * 2**0.5, Ranges())
        return cls(bare=bare, display=display, pose=Transform.identity(2), views=tuple(views), group=group, **more)

    @property
    def about(self) -> About:
        return self.bare.about

    @property
    def latent(self) -> Latent:
        return self.bare.latent

    @property
    def subject(self) -> BareLatent:
        return self.bare

    def opening(self) -> str:
        if not all(isinstance(value, str | int) for value in self.options.values()):
            raise InputError(f"The picture of {self.name} is in no file, so a script could not open it.")
        return f"sv.{self.maker}({', '.join(f'{key}={value!r}' for key, value in self.options.items())})"

    def as_opened(self) -> LabItem:
        return replace(self, views=tuple(replace(view, shown=True) for view in self.views))

    def parts(self, sight: Sight) -> list[Part]:
        """What does not move gets only the pose's mirror, so that a drag leaves it alone."""
        hand = Transform.scale([-1 if self.pose.mirrors else 1, 1]).about(ORIGIN)
        poses = [self.pose if getattr(view, "moves", view.follows) else hand for view in self.views]
        return [
            Part(f"lab {view.name}", view, self.bare, self.display, pose, None)
            for view, pose in zip(self.views, poses, strict=True)
            if view.shown
        ]

    def reach(self, *, at_rest: bool = True) -> Array:
        return ORIGIN + self.corners
