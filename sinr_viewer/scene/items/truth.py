"""The turbulence demo's panels: its initial state, its forecast, what the solver makes of that state, and the error."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

from sinr_viewer.demos import navier_stokes
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.fields.threads import on_all_cores
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.scene.items.panels import Panel
from sinr_viewer.views import BackgroundView, DisplayScale, FrameView, View
from sinr_viewer.views.kinds.vortices import VortexView

WITH_TRUTH = "forecast and truth"


@dataclass(frozen=True, eq=False)
class _Solution:
    forecast: Field

    @cached_property
    def field(self) -> Field:
        from sinr_viewer.fitting.forecasting.forecasts import decoded, maps_of

        start = maps_of(self.forecast, self.forecast, (navier_stokes.CELLS,) * 2)[0]
        return decoded(self.forecast, on_all_cores(navier_stokes.solved, [start[None]])[0][0])


@dataclass(frozen=True, eq=False)
class Solved:
    """The true flow from a forecast's first state, or the forecast minus that. It is solved when it is first needed."""

    forecast: Field
    solution: _Solution
    pose: Transform
    is_error: bool

    def __getattr__(self, name: str) -> Any:
        return getattr(self.forecast, name)

    @property
    def is_pending(self) -> bool:
        return "field" not in vars(self.solution)

    def __rmatmul__(self, g: Transform) -> Solved:
        return replace(self, forecast=g @ self.forecast, pose=g @ self.pose)

    def __call__(self, points: Array, time: Any = None, *, channels: Iterable[str] | None = None) -> dict[str, Array]:
        truth = (self.pose @ self.solution.field)(points, time, channels=channels)
        if not self.is_error:
            return truth
        return {name: own - truth[name] for name, own in self.forecast(points, time, channels=list(truth)).items()}


@lru_cache(maxsize=2)  # A drawing is known by its field, which must therefore stay the same object.
def _both(forecast: Any) -> tuple[Any, Any]:
    truth = Solved(forecast, _Solution(forecast), Transform.identity(2), False)
    return truth, replace(truth, is_error=True)


def truth_panels(display: DisplayScale) -> tuple[Panel, ...]:
    def as_error(view: View) -> View | None:
        return BackgroundView(show="velocity", limits=(0.0, 0.03)) if isinstance(view, BackgroundView) else None

    def made(index: int, field: FieldLike) -> Any:
        return _both(field)[index]

    def plain(view: View) -> View | None:
        return None if isinstance(view, VortexView | FrameView) else view

    return (
        Panel("initial state", at_start=True),
        Panel("forecast", swap=plain),
        Panel("true solution", swap=plain, made=partial(made, 0)),
        Panel("error", None, replace(display, prefix="error of "), as_error, made=partial(made, 1), is_error=True),
    )
