"""The vortices that the turbulence demo starts from. Moving them makes a new forecast."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from sinr_viewer.demos import navier_stokes
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.geometry import Array
from sinr_viewer.views import glyphs
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import DrawnMesh, Labels, Lines
from sinr_viewer.views.kinds.probes import dots
from sinr_viewer.views.settings import Point, read_points, setting
from sinr_viewer.views.view import Sight, View

_REACH = 0.3  # How near to a vortex a click is one on it.


@dataclass(frozen=True, kw_only=True)
class VortexView(View):
    name = "vortices"
    tip = "Drag them. Shift+click adds one, then reverses it, and then removes it."
    handles = ("anticlockwise", "clockwise")
    rests = True
    anticlockwise: tuple[Point, ...] = setting(navier_stokes.ANTICLOCKWISE, "Where those are.", read=read_points)
    clockwise: tuple[Point, ...] = setting(navier_stokes.CLOCKWISE, "Where those are.", read=read_points)

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls() if isinstance(field, Field) and field.about.fit.demo == "turbulence" else None

    @property
    def companions(self) -> tuple[View, ...]:
        return (WarningView(),)

    def applied(self, field: FieldLike, *, is_error: bool = False) -> FieldLike:
        return (
            field if replace(self, shown=True) == VortexView() else _forecast(field, self.anticlockwise, self.clockwise)
        )

    def placed(self, field: FieldLike, point: Array, sight: Sight) -> Array:
        return point % navier_stokes.SIDE

    def clicked(self, point: Array) -> Self:
        for name, others in zip(self.handles, (("clockwise",), ()), strict=True):
            own = getattr(self, name)
            for hit in (each for each in own if np.linalg.norm(point - each) < _REACH):
                changes = {name: tuple(each for each in own if each is not hit)}
                return replace(self, **changes, **dict.fromkeys(others, (*self.clockwise, hit)))  # type: ignore[arg-type]
        is_inside = ((point >= 0) & (point <= navier_stokes.SIDE)).all()
        return replace(self, anticlockwise=(*self.anticlockwise, tuple(point.tolist()))) if is_inside else self

    def time_range(self, field: FieldLike, display: DisplayScale) -> None:
        return None

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return True

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | Labels | None:
        """A dot, and around it an arc that widens in the way that the vortex turns."""
        if not len(places := np.reshape(self.anticlockwise + self.clockwise, (-1, 2))):
            return None
        angles = np.outer([1] * len(self.anticlockwise) + [-1] * len(self.clockwise), np.linspace(0, 5.2, 27))
        points = (places[:, None] + _REACH * np.stack([np.cos(angles), np.sin(angles)], axis=2)).reshape(-1, 2)
        widths = np.tile(np.r_[[0.035] * 23, 0.19, 0.13, 0.07, 0.005], len(places))
        arcs = Lines(points, np.arange(len(places)).repeat(27), np.tile(rgba("#ffffff"), (len(points), 1)), widths)
        parts = [glyphs.line_mesh(arcs), dots(places, 0.09, ["#ffffff"] * len(places))]
        return display.pose_of(field) @ DrawnMesh.joined(parts)


@dataclass(frozen=True, kw_only=True)
class WarningView(VortexView):
    name = "warning"
    belongs_to = "vortices"
    annotates = True

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Labels | None:
        place = field.box @ np.array([[0.5, 0.5]]) - [0, 0.55 * np.ptp(field.box.bounds()[:, 1])]
        return Labels(place, ("unlike the training data",), small=True) if field.about.fit.warnings else None


@lru_cache(maxsize=4)  # A drawing is known by its field, which must therefore stay the same object.
def _forecast(model: Field, anticlockwise: tuple[Point, ...], clockwise: tuple[Point, ...]) -> Field:
    from sinr_viewer.fitting.forecasting.forecasts import forecast_of_maps

    return forecast_of_maps(model, navier_stokes.demo_state(anticlockwise, clockwise), navier_stokes.STEPS)
