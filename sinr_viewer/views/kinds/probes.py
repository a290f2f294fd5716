"""Points and a line that stay where they are put, while the field is steered through them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array
from sinr_viewer.views import glyphs
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import DrawnMesh, Lines
from sinr_viewer.views.settings import Point, read_line, read_points, setting
from sinr_viewer.views.view import Sight, View

PIN_COLOURS = ("#ff7f0e", "#2ca02c", "#e377c2", "#17becf", "#d62728", "#9467bd")
LINE_COLOUR = "#1e9bff"


@dataclass(frozen=True, kw_only=True)
class ProbeView(View):
    name = "probes"
    tip = "The pins and the line of the Measure dock. They can be dragged."
    handles = ("pins", "line")
    stays = True
    pins: tuple[Point, ...] = setting((), "Points whose history is plotted.", read=read_points)
    line: tuple[Point, ...] = setting((), "The ends of a profile.", read=read_line)
    tint: str = LINE_COLOUR

    @classmethod
    def default_for(cls, field: FieldLike) -> Self:
        return cls(shown=False)

    def time_range(self, field: FieldLike, display: DisplayScale) -> None:
        return None

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        if not self.pins + self.line:
            return None
        places, radius = np.array(self.pins + self.line)[:, : len(sight.centre)], sight.half.max() / 80
        if not self.line:
            return dots(places, radius, self.tints)
        line = Lines(places[-2:], np.zeros(2), np.tile(rgba(self.tint), (2, 1)), np.full(2, radius / 2))
        return DrawnMesh.joined([glyphs.line_mesh(line), dots(places, radius, self.tints)])

    @property
    def tints(self) -> list[str]:
        return [PIN_COLOURS[k % len(PIN_COLOURS)] for k in range(len(self.pins))] + [self.tint] * len(self.line)


def dots(places: Array, radius: float, tints: list[str]) -> DrawnMesh:
    ball, faces = glyphs.ball(dim := places.shape[1])
    return DrawnMesh(
        (places[:, None] + radius * ball).reshape(-1, dim),
        glyphs.copies(faces, len(ball), len(places)),
        np.tile(ball, (len(places), 1)) if dim == 3 else None,
        np.array([rgba(tint) for tint in tints]).repeat(len(ball), axis=0),
    )


@dataclass(frozen=True, kw_only=True)
class SeedLineView(ProbeView):
    name = "seeds"
    belongs_to = "streamlines"
