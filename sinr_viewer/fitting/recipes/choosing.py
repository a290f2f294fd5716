"""Which trainer serves which data, and the one schedule: train, score on what was withheld, and finish on all."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sinr_viewer.analysis import shape_errors, value_errors
from sinr_viewer.data import Dataset, Shape, Values
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Errors, Field
from sinr_viewer.fitting.physics import Physics, one_period
from sinr_viewer.fitting.recipes.grid_values import GridValues
from sinr_viewer.fitting.recipes.incompressible import CurlValues
from sinr_viewer.fitting.recipes.shapes import GridShape, PaperShape
from sinr_viewer.fitting.recipes.sines import Sines, looks_smooth
from sinr_viewer.fitting.recipes.values import PaperValues, ValueTrainer
from sinr_viewer.fitting.samples import Samples
from sinr_viewer.fitting.training import Run

_BEFORE_SCORING = 0.45  # The share of the budget that is spent without the withheld data.
_SMOOTH_ENOUGH = 0.01  # The relative error past which a formula is fitted with grids instead of sines.
_NOISELESS = 1e-3  # The same for any other data.


def best(data: Dataset, run: Run, physics: Physics) -> tuple[Field, Errors]:
    """Sines where they prove nearly exact, and else grids."""
    if data.is_shape:
        return grids(data, run, physics)
    samples = _samples(data, physics)
    if samples.nature == "smooth" or looks_smooth(samples):
        (solver := Sines(samples, run, physics)).search()
        withheld = _withheld_errors(solver)
        worst = max(figures["relative_rms"] for figures in withheld.values())
        if worst < (_SMOOTH_ENOUGH if samples.nature == "smooth" else _NOISELESS) or run.stopped:
            solver.finish()
            if samples.nature == "smooth" or run.stopped or _misses_nothing(solver):
                return solver.field(), withheld
    return _values((CurlValues if physics.incompressible else GridValues)(samples, run, physics), run)


def grids(data: Dataset, run: Run, physics: Physics) -> tuple[Field, Errors]:
    if isinstance(data, Shape):
        return _shape(GridShape(data.surface, data.about, run), data, run)
    return _values((CurlValues if physics.incompressible else GridValues)(_samples(data, physics), run, physics), run)


def sines(data: Dataset, run: Run, physics: Physics) -> tuple[Field, Errors]:
    (solver := Sines(_samples(data, physics), run, physics)).search()
    withheld = _withheld_errors(solver)
    solver.finish()
    return solver.field(), withheld


def paper(data: Dataset, run: Run, physics: Physics) -> tuple[Field, Errors]:
    if isinstance(data, Shape):
        return _shape(PaperShape(data.surface, data.about, run), data, run)
    return _values(PaperValues(_samples(data, physics), run, physics), run)


def scheduled(trainer: Any, run: Run, score: Callable[[], Errors]) -> tuple[Field, Errors]:
    run.train(trainer, until=_BEFORE_SCORING, on_all=False)
    withheld = score()
    if not run.stopped:
        run.train(trainer, pace=0.6)
    return trainer.field(), withheld


def _samples(data: Dataset, physics: Physics) -> Samples:
    assert isinstance(data, Values)
    if len(data.points) < 4:
        raise InputError(f"{data.about.name}: has only {len(data.points)} valid values, too few to fit.")
    return Samples.of(data, one_period(data, physics))


def _values(trainer: ValueTrainer, run: Run) -> tuple[Field, Errors]:
    return scheduled(trainer, run, lambda: _withheld_errors(trainer))


def _shape(trainer: GridShape | PaperShape, data: Shape, run: Run) -> tuple[Field, Errors]:
    if data.is_cloud:
        return scheduled(trainer, run, lambda: shape_errors(trainer.field(), trainer.withheld_points()))
    # A mesh has no end of points, so those that were drawn to be withheld are never needed for training.
    run.train(trainer, on_all=False)
    return (field := trainer.field()), shape_errors(field, trainer.withheld_points())


def _misses_nothing(solver: Sines) -> bool:
    """A small feature may lie wholly outside the withheld data."""
    errors = value_errors(solver.field(), solver.data, np.arange(len(solver.data.points))).values()
    return all(e["max"] * e["relative_rms"] <= 20 * _NOISELESS * e["rms"] for e in errors)


def _withheld_errors(trainer: ValueTrainer) -> Errors:
    return value_errors(trainer.field(), trainer.data, trainer.withheld)
