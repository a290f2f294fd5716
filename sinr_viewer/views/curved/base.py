"""What the views of a curved surface share: they are fixed to it, so steering only moves what they drew."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sinr_viewer.extract.curved.maps import MapField, is_globe, map_box, places_of
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.surface_quantities import COMPASS
from sinr_viewer.geometry import Array
from sinr_viewer.views.coloured import ColouredView
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Arrows, Lines
from sinr_viewer.views.view import Sight, View


@dataclass(frozen=True, kw_only=True)
class OnSurfaceView(View):
    @property
    def follows(self) -> bool:
        return True

    def shears(self, field: FieldLike) -> bool:
        return False

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return old.same_camera(new) if old.flat or new.flat else True

    def carried(self, field: FieldLike, step: Array) -> bool:
        """East and north are the world's."""
        scalar = self.coloured_by(field) if isinstance(self, ColouredView) else None
        is_tilted = not np.allclose(step[2, :2], 0) or (step.diagonal()[2] < 0) or np.linalg.det(step) < 0
        return super().carried(field, step) and not (scalar and scalar.name.endswith(COMPASS) and is_tilted)


@dataclass(frozen=True, kw_only=True)
class MapView(OnSurfaceView):
    """It draws nothing. While it is shown, the scene is flat."""

    name = "map"
    tip = "Longitude and latitude as x and y. Steering turns the globe beneath them."

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls(shown=False) if is_globe(field) else None

    def visible_in(self, sight: Sight) -> bool:
        return False

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> None:
        return None


def on_map(field: FieldLike, display: DisplayScale) -> tuple[Any, DisplayScale]:
    """The field and its scales, for a view of flat fields."""
    return MapField(field), replace(display, origin=np.zeros(2), frame=np.eye(2), radius=180.0)


def mapped(lines: Lines, field: FieldLike, width: float) -> Lines | None:
    """Lines in space as they lie on the map, cut at its rim. The widest has this width."""
    places, box = places_of(field, lines.points), map_box(field)
    inside = np.abs(box.inverse() @ places - 0.5).max(axis=1) <= 0.5 + 1e-6
    joined = (np.diff(lines.curve) == 0) & (np.abs(np.diff(places[:, 0])) < 60) & inside[1:] & inside[:-1]
    if not (kept := np.r_[joined, False] | np.r_[False, joined]).any():
        return None
    gain, heads = width / lines.widths.max(), lines.heads
    if heads:
        tails, tips = (places_of(field, heads.tails + share * heads.vectors) for share in (0.55, 0.65))
        length = np.linalg.norm(heads.vectors, axis=1, keepdims=True) * gain
        ahead = (tips - tails) / np.linalg.norm(tips - tails, axis=1, keepdims=True).clip(min=1e-300) * length
        heads = _placed(heads, tails - 0.6 * ahead, ahead, gain)
    values = None if lines.values is None else lines.values[kept]
    curve = np.r_[0, (~joined).cumsum()][kept]
    return Lines(places[kept], curve, lines.colours[kept], lines.widths[kept] * gain, heads, lines.legend, values)


def _placed(heads: Arrows, tails: Array, vectors: Array, gain: float) -> Arrows:
    return replace(heads, tails=tails, vectors=vectors, width=heads.width * gain)


def map_side(field: FieldLike) -> float:
    """In degrees: what the widths of lines on the map are shares of."""
    return float(map_box(field).sides.max())
