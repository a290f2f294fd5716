"""The unit of drawing."""

from dataclasses import dataclass, replace
from typing import Any

from sinr_viewer.fields.spacetime import at_moment
from sinr_viewer.geometry import Transform
from sinr_viewer.views import DisplayScale, Drawable, Sight, View


@dataclass(frozen=True, eq=False)
class Part:
    """One view of one `field` at rest, with its pose: one layer in the window. `owners` count a scene's items.

    The Lab's views draw no field, and get only a z in its place.
    """

    name: str
    view: View
    field: Any
    display: DisplayScale
    pose: Transform
    time: float | None
    owners: tuple[int, ...] = (0,)

    def draw(self, sight: Sight) -> Drawable | None:
        """The network is evaluated with the steered z."""
        return self.view.draw(
            at_moment(self.pose @ self.field, self.time), self.display, replace(sight, time=self.time)
        )

    @property
    def waits(self) -> bool:
        """Whether its field has yet to be worked out, which is too slow for a drag."""
        return getattr(self.field, "is_pending", False)

    def follows(self, sight: Sight) -> bool:
        """Whether a drawing may be moved to a new pose, instead of being drawn again."""
        return self.view.follows and self.field.steerable and len(sight.centre) == self.pose.dim

    def looks_like(self, other: "Part") -> bool:
        return self.field is other.field and (self.view, self.time, self.pose) == (other.view, other.time, other.pose)
