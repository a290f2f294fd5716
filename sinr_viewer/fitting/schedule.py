"""`fit`: reading, choosing a recipe, and reporting."""

import dataclasses
import threading
from collections.abc import Callable
from typing import Any

import torch

from sinr_viewer.analysis import errors_against, value_errors
from sinr_viewer.data import Dataset, Values, read
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Errors, Field, FitReport
from sinr_viewer.fields.devices import CPU, choose_device, using
from sinr_viewer.fields.encoders.pictures import SMALLEST_FRAME
from sinr_viewer.fitting.cloud_encoder import with_encoder
from sinr_viewer.fitting.families import named_members
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.picture_encoder import with_picture_encoder
from sinr_viewer.fitting.recipes.choosing import scheduled
from sinr_viewer.fitting.recipes.family_shapes import FamilyShapes
from sinr_viewer.fitting.recipes.family_values import FamilyValues
from sinr_viewer.fitting.table import RECIPES
from sinr_viewer.fitting.training import Progress, Run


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
        or recipe not in ("default", "grids")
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
            about = dataclasses.replace(field.about, fit=dataclasses.replace(field.about.fit, stopped=True))
            field = dataclasses.replace(field, about=about)
    return field


def _require_something_to_encode(data: Dataset, *, alone: bool) -> None:
    if isinstance(data, Values) and not (alone and data.pictures):
        raise InputError(
            f"{data.about.name}: an encoder reads a cloud or a picture, so it is only for shapes, "
            "and for one optical flow that is given with its first frame."
        )
    if isinstance(data, Values) and min(data.pictures[0].pixels.shape[:2]) < SMALLEST_FRAME:
        raise InputError(f"{data.about.name}: an encoder needs a frame of at least {SMALLEST_FRAME} pixels a side.")


def _fit_family(members: dict[str, Dataset], run: Run, encoder: bool) -> Field:
    first = next(iter(members.values()))
    if encoder:
        _require_something_to_encode(first, alone=False)
    if first.is_shape:
        run.train(shapes := FamilyShapes(members, run))
        field, withheld = shapes.field(), Errors()
    else:
        values = FamilyValues(members, run, Physics.of(first, False, False))

        def score() -> Errors:
            so_far, held = values.field(), {name: values.withheld_of(name) for name in members}
            return _flat(
                {n: value_errors(so_far.member(n), part, held[n]) for n, part in values.parts.items() if len(held[n])}
            )

        field, withheld = scheduled(values, run, score)
    final = _flat({name: errors_against(field.member(name), part) for name, part in members.items()})
    return _reported(field, run, FitReport(data=f"family of {first.kind}", withheld=withheld, final=final))


def _flat(by_member: dict[str, Errors]) -> Errors:
    return {f"{name}, {what}": one for name, errors in by_member.items() for what, one in errors.items()}


def _fit_one(data: Dataset, run: Run, recipe: str, periodic: bool | str, incompressible: bool, encoder: bool) -> Field:
    if encoder:
        _require_something_to_encode(data, alone=True)
    if incompressible and isinstance(data, Values) and data.files:  # The law is for the velocity alone.
        data = data.only(list(data.channels)[:1])
    if reason := RECIPES[recipe].unsuited(data, physics := Physics.of(data, periodic, incompressible)):
        raise InputError(f"{data.about.name}: the recipe '{recipe}' {reason}.")
    field, withheld = RECIPES[recipe].fit(data, run, physics)
    periods = {
        axis: side for axis, side, on in zip("xyz", field.box.sides.tolist(), physics.periodic, strict=False) if on
    }
    final = errors_against(field, data)
    report = FitReport(
        data=data.kind, periods=periods, incompressible=physics.incompressible, withheld=withheld, final=final
    )
    return _reported(field, run, report)


def _reported(field: Field, run: Run, report: FitReport) -> Field:
    report = dataclasses.replace(
        report,
        recipe=field.network.body.kind,
        seed=int(run.seed),
        steps=run.steps_done,
        seconds=round(run.elapsed, 1),
        device=run.device.type,
        stopped=run.stopped,
    )
    return dataclasses.replace(field, about=dataclasses.replace(field.about, fit=report))
