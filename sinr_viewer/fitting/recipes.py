"""`fit`, and the recipes that it chooses from. Each recipe returns a field and its errors on withheld data."""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from sinr_viewer.data import Cloud, Dataset, Mesh, Samples, read
from sinr_viewer.errors import InputError
from sinr_viewer.fitting.encoders import with_encoder
from sinr_viewer.fitting.families import named_members
from sinr_viewer.fitting.family_shapes import FamilyShapes
from sinr_viewer.fitting.family_values import FamilyValues
from sinr_viewer.fitting.grid_values import GridValues
from sinr_viewer.fitting.incompressible import CurlValues
from sinr_viewer.fitting.physics import Physics, over_one_period
from sinr_viewer.fitting.picture_encoders import with_picture_encoder
from sinr_viewer.fitting.shapes import GridShape, PaperShape
from sinr_viewer.fitting.sines import Sines, looks_smooth
from sinr_viewer.fitting.training import Progress, Run
from sinr_viewer.fitting.values import PaperValues, ValueLesson
from sinr_viewer.measure import Errors, errors_against, shape_errors, value_errors
from sinr_viewer.model import Field
from sinr_viewer.model.devices import CPU, choose_device, using
from sinr_viewer.model.picture_encoder import SMALLEST_FRAME

RECIPES = ("default", "grids", "sines", "paper")
_BEFORE_SCORING = 0.45  # The share of the budget that is spent without the withheld data.
_SMOOTH_ENOUGH = 0.01  # The relative error past which a formula is fitted with grids instead of sines.
_NOISELESS = 1e-3  # The same for any other data.


def fit(
    source: Any,
    values: Any = None,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    recipe: str | None = None,
    periodic: bool | str = False,
    incompressible: bool = False,
    family: bool = False,
    encoder: bool = False,
    watch: Callable[[Progress], None] = lambda progress: None,
    stop: threading.Event | None = None,
    **reading: Any,
) -> Field:
    """Fit a field to whatever `read` accepts; `values` and further keywords go to `read`.

    The budget is 30 seconds unless `seconds` or `steps` is given. `steps` with a `seed` is reproducible.
    A `periodic` field repeats along all axes, or along those named, as in "xy". An `incompressible` flow has
    no divergence. `watch` gets a `Progress` twice a second. Once `stop` is set, the best field so far is
    returned. With `family`, the source is a list of members. An `encoder` is trained after the budget.
    """
    recipe = (recipe or "default").lower()
    if recipe not in RECIPES:
        raise InputError(f"There is no recipe '{recipe}'. The recipes are: {', '.join(RECIPES)}.")
    if family and (
        not isinstance(source, list | tuple)
        or values is not None
        or periodic
        or incompressible
        or recipe not in RECIPES[:2]
    ):
        raise InputError("A family is a list of members, fitted with grids and with no built-in law.")
    with using(chosen := choose_device(device)):
        run = Run(seconds, steps, seed, chosen, watch, stop or threading.Event())
        if family:
            field = _fit_family(named_members([read(member, **reading) for member in source]), run, encoder)
        else:
            field = _fit_one(read(source, values, **reading), run, recipe, periodic, incompressible, encoder)
    if encoder and not run.stopped:
        with using(CPU):
            field = (with_picture_encoder if field.dim == 2 else with_encoder)(field, seed=seed, stop=run.stop)
        if field.encoder is None:
            about = dataclasses.replace(field.about, fit={**field.about.fit, "stopped": True})
            field = dataclasses.replace(field, about=about)
    return field


def _require_something_to_encode(data: Dataset, *, alone: bool) -> None:
    if isinstance(data, Samples) and not (alone and data.pictures):
        raise InputError(
            f"{data.about.name}: an encoder reads a cloud or a picture, so it is only for shapes, "
            "and for one optical flow that is given with its first frame."
        )
    if isinstance(data, Samples) and min(data.pictures[0].pixels.shape[:2]) < SMALLEST_FRAME:
        raise InputError(f"{data.about.name}: an encoder needs a frame of at least {SMALLEST_FRAME} pixels a side.")


def _fit_family(members: dict[str, Dataset], run: Run, encoder: bool) -> Field:
    first = next(iter(members.values()))
    if encoder:
        _require_something_to_encode(first, alone=False)
    lesson: FamilyValues | FamilyShapes
    if isinstance(first, Samples):
        run.train(
            lesson := FamilyValues(members, run, Physics.of(first, False, False)), until=_BEFORE_SCORING, on_all=False
        )
        field, held = lesson.field(), {name: lesson.withheld_of(name) for name in members}
        scores = {
            name: value_errors(field.member(name), part, held[name])
            for name, part in lesson.parts.items()
            if len(held[name])
        }
        if not run.stopped:
            run.train(lesson, pace=0.6)
    else:
        run.train(lesson := FamilyShapes(members, run))
        scores = {}
    field = lesson.field()
    final = {name: errors_against(field.member(name), part) for name, part in members.items()}
    flat = [
        {f"{name}, {what}": one for name, errors in each.items() for what, one in errors.items()}
        for each in (scores, final)
    ]
    return _recorded(
        field, run, data=f"family of {first.kind}", final=flat[1], **{"withheld": flat[0]} if scores else {}
    )


def _recorded(field: Field, run: Run, **more: Any) -> Field:
    record = {
        "recipe": field.network.body.kind,
        "seed": int(run.seed),
        "steps": run.steps_done,
        "seconds": round(run.elapsed, 1),
        "device": run.device.type,
        "stopped": run.stopped,
    }
    return dataclasses.replace(field, about=dataclasses.replace(field.about, fit=record | more))


def _fit_one(data: Dataset, run: Run, recipe: str, periodic: bool | str, incompressible: bool, encoder: bool) -> Field:
    if encoder:
        _require_something_to_encode(data, alone=True)
    if (physics := Physics.of(data, periodic, incompressible)) and recipe == "paper":
        raise InputError("The recipe 'paper' is a plain MLP, which cannot be periodic or incompressible.")
    if isinstance(data, Samples):
        field, withheld = _fit_values(over_one_period(data, physics), run, recipe, physics)
    else:
        field, withheld = _fit_shape(data, run, recipe)
    periods = {
        axis: side for axis, side, on in zip("xyz", field.box.sides.tolist(), physics.periodic, strict=False) if on
    }
    errors = {"withheld": withheld, "final": errors_against(field, data)}
    return _recorded(field, run, data=data.kind, periods=periods, incompressible=physics.incompressible, **errors)


def _fit_shape(data: Dataset, run: Run, recipe: str) -> tuple[Field, Errors]:
    assert isinstance(data, Mesh | Cloud)
    if recipe == "sines":
        raise InputError(f"{data.about.name}: the recipe 'sines' is for smooth values, not for a {data.kind}.")
    lesson = (PaperShape if recipe == "paper" else GridShape)(data, run)
    if isinstance(data, Mesh):
        # A mesh has no end of points, so those that were drawn to be withheld are never needed for training.
        run.train(lesson, on_all=False)
        field = lesson.field()
        return field, shape_errors(field, lesson.withheld_points())
    run.train(lesson, until=_BEFORE_SCORING, on_all=False)
    withheld = shape_errors(lesson.field(), lesson.withheld_points())
    if not run.stopped:
        run.train(lesson, pace=0.6)
    return lesson.field(), withheld


def _fit_values(data: Samples, run: Run, recipe: str, physics: Physics) -> tuple[Field, Errors]:
    if len(data.points) < 4:
        raise InputError(f"{data.about.name}: has only {len(data.points)} valid values, too few to fit.")
    if recipe == "sines" or (recipe == "default" and (data.nature == "smooth" or looks_smooth(data))):
        sines = Sines(data, run, physics)
        sines.search()
        withheld = _withheld_errors(sines)
        worst = max(figures["relative_rms"] for figures in withheld.values())
        if recipe == "sines" or worst < (_SMOOTH_ENOUGH if data.nature == "smooth" else _NOISELESS) or run.stopped:
            sines.finish()
            if recipe == "sines" or data.nature == "smooth" or run.stopped or _misses_nothing(sines):
                return sines.field(), withheld
    lesson = (PaperValues if recipe == "paper" else CurlValues if physics.incompressible else GridValues)(
        data, run, physics
    )
    run.train(lesson, until=_BEFORE_SCORING, on_all=False)
    withheld = _withheld_errors(lesson)
    if not run.stopped:
        run.train(lesson, pace=0.6)
    return lesson.field(), withheld


def _misses_nothing(sines: Sines) -> bool:
    """A small feature may lie wholly outside the withheld data."""
    errors = value_errors(sines.field(), sines.data, np.arange(len(sines.data.points))).values()
    return all(e["max"] * e["relative_rms"] <= 20 * _NOISELESS * e["rms"] for e in errors)


def _withheld_errors(lesson: ValueLesson) -> Errors:
    return value_errors(lesson.field(), lesson.data, lesson.withheld)
