"""What lies behind a 2D field's arrows: one of its photographs, or its own colours."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sinr_viewer.extract import Lattice
from sinr_viewer.extract.scalars import Scalar, scalars_of
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.derived import DIRECTION_COLOURS
from sinr_viewer.fields.sampled import SampledField
from sinr_viewer.fields.spacetime import at_rest
from sinr_viewer.geometry import Array, FieldType, Transform
from sinr_viewer.views.coloured import ColouredView
from sinr_viewer.views.colours import FLOW, ColourScale, painted
from sinr_viewer.views.display import DisplayScale, main_channel, telling_quantity
from sinr_viewer.views.drawables import Raster
from sinr_viewer.views.settings import setting
from sinr_viewer.views.streaks import streaks
from sinr_viewer.views.view import Sight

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
    is_quick = not isinstance(own := at_rest(field), SampledField) or own.source.is_quick
    return (_DRAFT_PIXELS, _MOST_PIXELS) if name in field.channels and is_quick else (_DRAFT_PIXELS // 2, 160_000)


def pixel_points(box: Transform, width: int, height: int) -> Array:
    """The centres of a raster's pixels, row by row."""
    swap = np.eye(box.dim)[[1, 0, *range(2, box.dim)]]
    flat = Transform(swap, [0, 0, -0.5][: box.dim])
    return Lattice.centres(box @ flat, (height, width, 1)[: box.dim]).points()


def _backgrounds(field: FieldLike) -> tuple[str, ...]:
    of_vectors = (FLOW_COLOURS, STREAKS) if main_channel(field, order=1) else ()
    return (*PHOTOGRAPHS[: {0: 0, 1: 1}.get(len(field.pictures), 3)], *of_vectors, *scalars_of(field))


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
class BackgroundView(ColouredView):
    name = "background"
    tip = "A frame, steered along with the flow, or the field as colours."
    shows = "show"
    show: str = setting(FLOW_COLOURS, "What to show. A vector or a tensor shows its size.", among=_backgrounds)
    opacity: float = 0.78  # Of a photograph. It recedes a little, so that arrows stand out on it.

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        if field.latent.dim != 2:
            return None
        first = next(iter(field.channels.values())).type
        shown = "flow" in field.channels or not first.shape or first.multivector
        return cls(show=telling_quantity(field) or _backgrounds(field)[0], shown=shown)

    def colouring(self, field: FieldLike) -> tuple[str, str] | None:
        if self.show in (FLOW_COLOURS, STREAKS):
            return str(main_channel(field, order=1)), FLOW * (self.show == FLOW_COLOURS)
        return None if self.show in PHOTOGRAPHS else (self.show, "")

    def quantities(self, field: FieldLike) -> list[str]:
        return [str(main_channel(field, order=1))] if self.show == WARPED else super().quantities(field)

    def shears(self, field: FieldLike) -> bool:
        return super().shears(field) and not ((scalar := self.coloured_by(field)) and scalar.channel.metric)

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
        scalar, scale = self.coloured_by(field), self.colour_scale(field, display)
        assert scalar
        assert scale
        picture = _streaked if self.show == STREAKS else _coloured
        raster = replace(picture(field, scalar, scale, sight, Transform.box(low, high)), paint=None)
        if sight.draft or self.show.startswith(DIRECTION_COLOURS):  # Those colours follow no rule.
            return raster
        return replace(raster, lighter=(picture(field, scalar, scale, replace(sight, draft=True), field.box),))


def raster_of(values: Array, covered: Array, shape: tuple[int, int], scalar: Scalar, scale: ColourScale) -> Array:
    """A Raster's pixels, from a quantity's values at those that are covered."""
    if not scale.is_bar:
        return painted(values, covered, shape, scale)
    numbers = np.full(len(covered), np.nan)
    numbers[covered] = scalar.of(values)
    return numbers.reshape(shape)


def _coloured(field: FieldLike, scalar: Scalar, scale: ColourScale, sight: Sight, box: Transform) -> Raster:
    width, height = raster_shape(box.sides, sight, *pixel_budget(field, scalar.source))
    points, kind = pixel_points(box, width, height), scalar.channel.type
    covered = field.covers(points, sight.time, channel=scalar.source)
    values = sight.values(field, points[covered], scalar.source)

    def paint(g: Transform) -> Array:
        return raster_of(kind.apply(g.matrix, values), covered, (height, width), scalar, scale)

    raster = Raster(
        raster_of(values, covered, (height, width), scalar, scale), box, scale, None if kind == FieldType(2) else paint
    )
    return raster.in_scale(scale) if scale.is_bar else raster


def _streaked(field: FieldLike, scalar: Scalar, scale: ColourScale, sight: Sight, box: Transform) -> Raster:
    """Streaks over the colours of the speed. They are a few pixels wide, so they need only a coarser flow."""
    import cv2

    width, height = raster_shape(box.sides, sight, 60_000, 1_500_000)
    small = (-(-width // 2), -(-height // 2))
    coarse = sight.values(field, pixel_points(box, *small), scalar.source).reshape(*small[::-1], 2)
    vectors, points = cv2.resize(coarse, (width, height)).reshape(-1, 2), pixel_points(box, width, height)
    covered = field.covers(points, sight.time)
    in_pixels = vectors @ np.linalg.inv(box.matrix).T * [width, height] * covered[:, None]
    grain = (field.box.inverse() @ points) * field.box.sides / (1.4 * box.sides[0] / width)
    grey = streaks(in_pixels.reshape(height, width, 2), grain.reshape(height, width, 2))[..., None]
    pixels = painted(vectors[covered], covered, (height, width), scale)
    pixels[..., :3] = (pixels[..., :3] * (0.3 + grey) + 60 * grey**2).clip(0, 255)
    return Raster(pixels, box, scale)
