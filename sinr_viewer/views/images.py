"""What lies behind a 2D field's arrows: one of its photographs, or its own colours."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sinr_viewer.extract import Lattice
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import FieldLike
from sinr_viewer.views.colours import FLOW, key_of, painted
from sinr_viewer.views.drawables import Raster
from sinr_viewer.views.gauge import Gauge, main_channel
from sinr_viewer.views.view import Sight, View, setting

FRAMES = ("first frame", "second frame")
FLOW_COLOURS = "flow colours"
_DRAFT_PIXELS = 12_000
_FRAME_OPACITY = 200  # Of 255: a photograph recedes a little, so that arrows stand out on it.
_MOST_PIXELS = 6_000_000


def raster_shape(sides: Array, sight: Sight) -> tuple[int, int]:
    """The width and height of a picture of these sides: one value for each pixel of the screen, or a draft."""
    counts = sides / sight.pixel
    counts = counts * min(((_DRAFT_PIXELS if sight.draft else _MOST_PIXELS) / counts.prod()) ** 0.5, 1)
    width, height = np.ceil(counts).astype(int).clip(2, 8192).tolist()
    return width, height


def pixel_points(box: Transform, width: int, height: int) -> Array:
    """The centres of a raster's pixels, row by row."""
    swap = np.eye(box.dim)[[1, 0, *range(2, box.dim)]]
    flat = Transform(swap, [0, 0, -0.5][: box.dim])
    return Lattice.centres(box @ flat, (height, width, 1)[: box.dim]).points()


def _backgrounds(field: FieldLike) -> tuple[str, ...]:
    wheel = (FLOW_COLOURS,) if main_channel(field, order=1) else ()
    return (*FRAMES[: len(field.pictures)], *wheel, *field.channels)


@dataclass(frozen=True, kw_only=True)
class BackgroundView(View):
    name = "background"
    tip = "A frame, steered along with the flow, or the field as colours."
    show: str = setting(FLOW_COLOURS, "What to show. A vector channel shows its length.", among=_backgrounds)

    @classmethod
    def suiting(cls, field: FieldLike) -> Self | None:
        if field.latent.dim != 2:
            return None
        return cls(show=_backgrounds(field)[0], shown="flow" in field.channels or not main_channel(field, order=1))

    @property
    def follows(self) -> bool:
        return self.show in FRAMES

    def draw(self, field: FieldLike, gauge: Gauge, sight: Sight) -> Raster | None:
        if self.show in FRAMES:
            pixels = field.pictures[FRAMES.index(self.show)].pixels
            return Raster(np.dstack([pixels, np.full(pixels.shape[:2], _FRAME_OPACITY, np.uint8)]), field.box)
        low, high = field.box.bounds()
        low, high = np.maximum(low, sight.centre - sight.half), np.minimum(high, sight.centre + sight.half)
        if (high - low <= sight.pixel / 10).any():
            return None
        raster = self._colours(field, gauge, sight, Transform.box(low, high))
        if sight.draft:
            return replace(raster, paint=None)
        whole = self._colours(field, gauge, replace(sight, draft=True), field.box)
        return replace(raster, paint=None, lighter=(whole,))

    def _colours(self, field: FieldLike, gauge: Gauge, sight: Sight, box: Transform) -> Raster:
        wheel = main_channel(field, order=1) if self.show == FLOW_COLOURS else None
        channel, (width, height) = wheel or self.show, raster_shape(box.sides, sight)
        points, kind = pixel_points(box, width, height), field.channels[channel].type
        covered, key = field.covers(points), key_of(field, gauge, channel, FLOW if wheel else None)
        values = sight.values(field, points[covered], channel)

        def paint(g: Transform) -> Array:
            return painted(kind.apply(g.matrix, values), covered, (height, width), key)

        return Raster(paint(Transform.identity(2)), box, key, paint)
