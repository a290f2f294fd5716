"""One highlighted point, to read the law from: f(x; g·z) = ρ(g) f(g⁻¹x; z)."""

from dataclasses import dataclass

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.previews import preview
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Arrows, Labels
from sinr_viewer.views.glyphs import unit
from sinr_viewer.views.kinds.frame import FRAME_COLOURS
from sinr_viewer.views.view import Sight, View

BEFORE, AFTER = "#ff9d1c", "#1e9bff"


def marked_channel(field: FieldLike) -> str:
    for name, channel in field.channels.items():
        if channel.type.rank == 1:
            return name
    raise InputError(f"{field.about.name} has no vectors to highlight.")


def telling_point(field: FieldLike, display: DisplayScale, time: float | None) -> Array:
    """A point some way from the origin, on the near side, whose vector is long and can be seen."""
    shape = has_surface(field)
    points = preview(field, 40).vertices if shape else field.random_points(3000)
    vectors = field(points, time)[marked_channel(field)][:, :2]
    offsets, lengths = (points - display.origin) / display.radius, np.linalg.norm(vectors, axis=1)
    nearness = offsets[:, 2:].sum(axis=1)
    return points[np.argmax(lengths / (lengths.max() or 1) + nearness - 5 * abs(np.hypot(*offsets.T[:2]) - 0.4))]


@dataclass(frozen=True, kw_only=True)
class MarkView(View):
    """The vector at the `point` g⁻¹x of the field at rest, and what steering makes of it, if it `moves` and `turns`.

    If it does neither, only z has moved, and the vector is shown as a sum of z's vectors.
    `only` picks the arrow from before (0) or after (1).
    """

    name = "mark"
    tip = "x, g⁻¹x and their vectors."
    point: tuple[float, ...]
    moves: bool = True
    turns: bool = True
    only: int | None = None

    @classmethod
    def default_for(cls, field: FieldLike) -> None:
        return None

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Arrows | Labels:
        return self.arrows(field, display, sight)

    def arrows(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Arrows:
        g, channel, point = display.pose_of(field), marked_channel(field), np.array([self.point])
        before = (g.inverse() @ field)(point, sight.time, channels=[channel])[channel]
        gain, shown = 0.26 * display.radius / (np.linalg.norm(before) or 1), len(sight.centre)
        if self.moves or self.turns:
            after = field(g @ point, sight.time, channels=[channel])[channel] if self.turns else before
            tails, vectors = np.r_[point, g @ point if self.moves else point], np.r_[before, after] * gain
            colours = [BEFORE, AFTER]
        else:
            steps = (field.latent.frame * np.linalg.solve(field.latent.frame, before[0])).T * gain
            tails, vectors = np.r_[point, point + steps.cumsum(axis=0) - steps], np.r_[before * gain, steps]
            colours = [BEFORE, *FRAME_COLOURS[: len(steps)]]
        tints, some = np.array([rgba(colour) for colour in colours]), slice(None) if self.only is None else [self.only]
        return Arrows(
            tails[some, :shown], vectors[some, :shown], tints[some], 0.02 * display.radius, rim=True, sides=16
        )


@dataclass(frozen=True, kw_only=True)
class MarkLabelView(MarkView):
    name = "mark's labels"

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Labels:
        """Each label lies behind its arrow's tail."""
        arrows = self.arrows(field, display, sight)
        back = unit(arrows.vectors)
        places, texts = arrows.tails - back * 0.1 * display.radius, ("g⁻¹x", "x" if self.moves else "g⁻¹x")
        if self.only is not None:
            return Labels(places, (texts[self.only],))
        apart = self.moves and np.linalg.norm(places[0] - places[1]) > 0.06 * sight.height
        return Labels(places, texts) if apart else Labels(places[:1], texts[:1] if self.turns else ("x",))
