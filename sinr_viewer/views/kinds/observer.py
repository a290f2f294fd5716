"""A moving observer. It changes the field that all other views get, and says so in the picture."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.channels import velocity_in
from sinr_viewer.fields.spacetime import Boost, Observed, why_no_boost
from sinr_viewer.geometry import Transform
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Labels
from sinr_viewer.views.settings import read_level, setting
from sinr_viewer.views.view import Sight, View

_TIP = "The observer's speed along the field's {} at rest, which is taken from the velocity."


@dataclass(frozen=True, kw_only=True)
class ObserverView(View):
    """The field's region is where it always was at the time `since`, which by default is its first."""

    name = "observer"
    tip = "See the flow while moving along with it. At the right speed, travelling vortices show as closed loops."
    annotates = True
    x: float = setting(0.0, _TIP.format("x"), control="speed")
    y: float = setting(0.0, _TIP.format("y"), control="speed")
    z: float = setting(0.0, _TIP.format("z"), control="speed", dim=3)
    since: float | None = setting(None, "When the observer passes one at rest.", read=read_level)

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return None if why_no_boost(field) else cls(shown=False)

    def applied(self, field: FieldLike, *, is_error: bool = False) -> FieldLike:
        return _observed(self, field, is_error) if self.shown and (self.x or self.y or self.z) else field

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return old.flat or old.same_camera(new)

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Labels | None:
        if not isinstance(field, Observed):
            return None
        velocity, dim = display.pose_of(field).matrix @ [self.x, self.y, self.z][: field.dim], len(sight.centre)
        numbers = ", ".join(f"{each:z.3g}" for each in velocity.round(12)).replace("-", "−")
        up = np.array([0, -1 if field.about.y_down else 1]) if sight.flat else sight.up
        middle, half = (field.box @ np.full(field.dim, 0.5))[:dim], np.abs(up @ field.box.matrix[:dim]).sum() / 2
        text = f"seen at the velocity ({numbers}) {field.channels[str(velocity_in(field.channels))].unit}"
        # The blank one makes a figure's frame leave room for the words.
        return Labels(
            middle + np.outer(half + np.array([0.05, 0.1]) * display.radius, up), (text.strip(), ""), small=True
        )


@lru_cache(maxsize=8)  # A drawing is known by its field, which must therefore stay the same object.
def _observed(view: ObserverView, field: FieldLike, is_error: bool) -> FieldLike:
    boost, span = Boost(-np.array([view.x, view.y, view.z])[: field.latent.dim]), field.about.time_range
    back = Observed(field, boost).drift * (span[0] - view.since if span and view.since is not None else 0)
    seen: Observed = Transform.translate(back) @ boost @ field
    return replace(seen, adding=not is_error, handle=field.latent)
