"""A plane through a 3D field. The plane stays in the world, and the field is evaluated on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sinr_viewer.extract import has_surface
from sinr_viewer.extract.levels import signed_distance
from sinr_viewer.extract.scalars import scalars_of
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Transform
from sinr_viewer.views.coloured import ColouredView
from sinr_viewer.views.display import DisplayScale, main_channel, telling_quantity
from sinr_viewer.views.drawables import Raster
from sinr_viewer.views.kinds.images import pixel_budget, pixel_points, raster_of, raster_shape
from sinr_viewer.views.settings import setting
from sinr_viewer.views.view import Sight


def _sliceable(field: FieldLike) -> list[str]:
    return [name for name, each in scalars_of(field).items() if not each.channel.type.normalised] or list(
        field.channels
    )


@dataclass(frozen=True, kw_only=True)
class PlaneView(ColouredView):
    tilt: float = setting(0.0, "Degrees about x, from the plane z = constant.", span=(-90.0, 90.0), dim=3)
    turn: float = setting(0.0, "Degrees about y, after the tilt.", span=(-90.0, 90.0), dim=3)
    offset: float = setting(0.0, "Along the plane's normal, in radii of the field.", span=(-1.0, 1.0), dim=3)

    def plane(self, display: DisplayScale, sight: Sight) -> Transform:
        """The rigid map from the plane z = 0 to the slice."""
        if sight.flat:
            return Transform.translate([0, 0, display.origin[2] + self.offset * display.radius])
        turned = Transform(Transform.rotate_degrees(self.tilt, self.turn, 0).matrix, display.origin)
        return turned @ Transform.translate([0, 0, self.offset * display.radius])


@dataclass(frozen=True, kw_only=True)
class SliceView(PlaneView):
    name = "slice"
    tip = "The field on a plane. In napari's 2D display, the plane z = constant fills the canvas."
    shows = "channel"
    channel: str = setting("", "What to show. A vector or a tensor shows its size.", among=_sliceable)

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        if field.latent.dim != 3:
            return None
        alone = not (has_surface(field) or signed_distance(field)) and main_channel(field, order=1) is None
        return cls(channel=telling_quantity(field) or _sliceable(field)[0], shown=alone)

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Raster | None:
        plane = self.plane(display, sight)
        low, high = (plane.inverse() @ field.box).bounds()[:, :2]
        if sight.flat:
            middle, reach = sight.centre, sight.half
        else:
            # The screen's outline on the plane is this large at most, unless the plane is seen nearly edge-on.
            eye, ray = plane.inverse() @ sight.centre, sight.forward @ plane.matrix
            slope = np.copysign(max(abs(ray[2]), 0.05), ray[2])
            middle, reach = (eye - ray * eye[2] / slope)[:2], np.linalg.norm(sight.half) / abs(slope)
        low, high = np.maximum(low, middle - reach), np.minimum(high, middle + reach)
        if (high - low <= sight.pixel / 10).any():
            return None
        box = plane @ Transform.box([*low, 0], [*high, (high - low).max()])
        scalar, scale = scalars_of(field)[self.channel], self.colour_scale(field, display)
        assert scale
        width, height = raster_shape(high - low, sight, *pixel_budget(field, scalar.source))
        if sight.draft and not sight.flat:  # Drafts of one size can take each other's place.
            width = height = int(pixel_budget(field, scalar.source)[0] ** 0.5)
        points = pixel_points(box, width, height)
        if scalar.channel.probability:  # Off the support it is 0, which is worth seeing too.
            covered = np.abs(field.box.inverse() @ points - 0.5).max(axis=1) <= 0.5
        else:
            covered = field.covers(points, sight.time, channel=scalar.source)
        pixels = raster_of(sight.values(field, points[covered], scalar.source), covered, (height, width), scalar, scale)
        raster = Raster(pixels, Transform.box(low, high) if sight.flat else box, scale)
        return raster.in_scale(scale) if scale.is_bar else raster
