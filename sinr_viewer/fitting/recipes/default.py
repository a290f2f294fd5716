"""The default recipe: grids, or sines where those prove far more exact."""

from sinr_viewer.analysis import value_errors
from sinr_viewer.data import Dataset, Values
from sinr_viewer.fields import Errors
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.recipes.grids import finished, grids, solved, wanted_scale
from sinr_viewer.fitting.recipes.sines import Sines, looks_smooth
from sinr_viewer.fitting.training import Fitted, Run

_SMOOTH_ENOUGH = 0.01  # The relative error past which a formula is fitted with grids instead of sines.
_NOISELESS = 1e-3  # The same for any other data.
_EXACT = 1e-4  # Grids that are so good leave sines nothing to win.


def best(data: Dataset, run: Run, physics: Physics) -> Fitted:
    if not isinstance(data, Values) or run.is_particular or data.about.surface or physics.walls is not None:
        return grids(data, run, physics)
    if data.formula:
        return _sines(data, run, physics, _SMOOTH_ENOUGH) or grids(data, run, physics)
    solution = solved({data.about.name: data}, physics, run)
    if not run.is_late and looks_smooth(data):
        error = _worst(solution.fitted(solution.field(scale := wanted_scale(solution, run)), scale).withheld or {})
        if error > _EXACT and (fitted := _sines(data, run, physics, min(error / 2, _NOISELESS))):
            return fitted
    return finished(solution, run)


def _sines(data: Values, run: Run, physics: Physics, most: float) -> Fitted | None:
    (solver := Sines(data, run, physics)).search()
    if _worst(withheld := solver.withheld_errors()) > most:
        return None
    solver.finish()
    if not data.formula:  # A small feature may lie wholly outside the withheld data.
        errors = value_errors(solver.field(), data.some(200_000)).values()
        if any(each["max"] * each["relative_rms"] > 20 * _NOISELESS * each["rms"] for each in errors):
            return None
    return Fitted(solver.field(), withheld)


def _worst(errors: Errors) -> float:
    return max((figures["relative_rms"] for figures in errors.values()), default=0)
