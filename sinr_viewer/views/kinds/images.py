"""What lies behind a 2D field's arrows: one of its photographs, or its own colours."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sinr_viewer.extract import Lattice
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.derived import DIRECTION_COLOURS
from sinr_viewer.fields.sampled import SampledField
from sinr_viewer.geometry import Array, FieldType, Transform
from sinr_viewer.views.colours import FLOW, legend_of, painted
from sinr_viewer.views.display import DisplayScale, main_channel, telling_quantity
from sinr_viewer.views.drawables import Raster
from sinr_viewer.views.streaks import streaks
from sinr_viewer.views.view import Sight, View, setting

FRAMES = ("first frame", "second frame")
WARPED = "second frame, warped back"
PHOTOGRAPHS = (*FRAMES, WARPED)
FLOW_COLOURS = "flow colours"
STREAKS = "streaks (LIC)"
_DRAFT_PIXELS = 12_000
_MOST_PIXELS = 6_000_000


def raster_shape(sides: Array, sight: Sight, draft: int = _DRAFT_PIXELS, most: int = _MOST_PIXELS) -> tuple[int, int]:
    """The width and height of a picture of these sides: one value for each pixel of the screen, or a draft."""
    counts = sides / sight.pixel
    counts = counts * min(((draft if sight.draft else most) / counts.prod()) ** 0.5, 1)
    width, height = np.ceil(counts).astype(int).clip(2, 8192).tolist()
    return width, height


def pixel_budget(field: FieldLike, name: str) -> tuple[int, int]:
    """For a draft and for a settled picture. A derived quantity, or data that must be searched, costs more."""
    is_quick = not isinstance(field, SampledField) or field.source.is_quick
    return (_DRAFT_PIXELS, _MOST_PIXELS) if name in field.channels and is_quick else (_DRAFT_PIXELS // 2, 160_000)


def pixel_points(box: Transform, width: int, height: int) -> Array:
    """The centres of a raster's pixels, row by row."""
    swap = np.eye(box.dim)[[1, 0, *range(2, box.dim)]]
    flat = Transform(swap, [0, 0, -0.5][: box.dim])
    return Lattice.centres(box @ flat, (height, width, 1)[: box.dim]).points()


def _backgrounds(field: FieldLike) -> tuple[str, ...]:
    of_vectors = (FLOW_COLOURS, STREAKS) if main_channel(field, order=1) else ()
    return (*PHOTOGRAPHS[: {0: 0, 1: 1}.get(len(field.pictures), 3)], *of_vectors, *field.quantities)


def _warped_back(field: FieldLike, sight: Sight, alpha: int) -> Array:
    """The second frame at x + f(x). Where the flow is right, that is the first frame."""
    import cv2

    second, (height, width) = field.pictures[1].pixels, field.pictures[1].pixels.shape[:2]
    points = pixel_points(field.box, width, height)
    there = field.box.inverse() @ (points + sight.values(field, points, str(main_channel(field, order=1))))
    known = field.covers(points, sight.time) & (np.abs(there - 0.5).max(axis=1) <= 0.5)
    places = (there * [width, height] - 0.5).astype(np.float32).reshape(height, width, 2)
    pixels = cv2.remap(second, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.dstack([pixels, known.reshape(height, width).astype(np.uint8) * alpha])


@dataclass(frozen=True, kw_only=True)
class BackgroundView(View):
    name = "background"
    tip = "A frame, steered along with the flow, or the field as colours."
    show: str = setting(FLOW_COLOURS, "What to show. A vector or a tensor shows its size.", among=_backgrounds)
    opacity: float = 0.78  # Of a photograph. It recedes a little, so that arrows stand out on it.

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        if field.latent.dim != 2:
            return None
        first = next(iter(field.channels.values())).type
        shown = "flow" in field.channels or not first.shape or first.multivector
        return cls(show=telling_quantity(field) or _backgrounds(field)[0], shown=shown)

    def quantities(self, field: FieldLike) -> list[str]:
        of_vectors = self.show in (FLOW_COLOURS, STREAKS, WARPED)
        return [str(main_channel(field, order=1))] if of_vectors else [] if self.show in FRAMES else [self.show]

    def shears(self, field: FieldLike) -> bool:
        return super().shears(field) and not (self.show in field.quantities and field.quantities[self.show].metric)

    @property
    def follows(self) -> bool:
        return self.show in PHOTOGRAPHS

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Raster | None:
        alpha = round(255 * min(max(self.opacity, 0), 1))
        if self.show in FRAMES:
            pixels = field.pictures[FRAMES.index(self.show)].pixels
            return Raster(np.dstack([pixels, np.full(pixels.shape[:2], alpha, np.uint8)]), field.box)
        if self.show == WARPED:
            return Raster(_warped_back(field, sight, alpha), field.box)
        low, high = field.box.bounds()
        low, high = np.maximum(low, sight.centre - sight.half), np.minimum(high, sight.centre + sight.half)
        if (high - low <= sight.pixel / 10).any():
            return None
        picture = _streaked if self.show == STREAKS else self._colours
        raster = picture(field, display, sight, Transform.box(low, high))
        if sight.draft or self.show.startswith(DIRECTION_COLOURS):  # Those colours follow no rule.
            return replace(raster, paint=None)
        whole = picture(field, display, replace(sight, draft=True), field.box)
        return replace(raster, paint=None, lighter=(whole,))

    def _colours(self, field: FieldLike, display: DisplayScale, sight: Sight, box: Transform) -> Raster:
        wheel = main_channel(field, order=1) if self.show == FLOW_COLOURS else None
        channel = wheel or self.show
        width, height = raster_shape(box.sides, sight, *pixel_budget(field, channel))
        points, kind = pixel_points(box, width, height), field.quantities[channel].type
        covered, legend = (
            field.covers(points, sight.time, channel=channel),
            legend_of(field, display, channel, FLOW if wheel else None),
        )
        values = sight.values(field, points[covered], channel)

        def paint(g: Transform) -> Array:
            return painted(kind.apply(g.matrix, values), covered, (height, width), legend)

        return Raster(paint(Transform.identity(2)), box, legend, None if kind == FieldType(2) else paint)


def _streaked(field: FieldLike, display: DisplayScale, sight: Sight, box: Transform) -> Raster:
    """Streaks over the colours of the speed. They are a few pixels wide, so they need only a coarser flow."""
    import cv2

    channel, (width, height) = str(main_channel(field, order=1)), raster_shape(box.sides, sight, 60_000, 1_500_000)
    small = (-(-width // 2), -(-height // 2))
    coarse = sight.values(field, pixel_points(box, *small), channel).reshape(*small[::-1], 2)
    vectors, points = cv2.resize(coarse, (width, height)).reshape(-1, 2), pixel_points(box, width, height)
    covered, legend = field.covers(points, sight.time), legend_of(field, display, channel, "viridis")
    in_pixels = vectors @ np.linalg.inv(box.matrix).T * [width, height] * covered[:, None]
    grain = (field.box.inverse() @ points) * field.box.sides / (1.4 * box.sides[0] / width)
    grey = streaks(in_pixels.reshape(height, width, 2), grain.reshape(height, width, 2))[..., None]
    pixels = painted(vectors[covered], covered, (height, width), legend)
    pixels[..., :3] = (pixels[..., :3] * (0.3 + grey) + 60 * grey**2).clip(0, 255)
    return Raster(pixels, box, legend)
