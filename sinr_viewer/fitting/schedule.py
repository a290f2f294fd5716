"""`fit`: reading, choosing a recipe, and reporting."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from sinr_viewer.analysis import errors_against
from sinr_viewer.data import Dataset, Values, read
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field, FitReport
from sinr_viewer.fields.devices import CPU, choose_device, using
from sinr_viewer.fields.encoders.pictures import SMALLEST_FRAME
from sinr_viewer.fitting.cloud_encoder import with_encoder
from sinr_viewer.fitting.families import by_member, named_members
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.picture_encoder import with_picture_encoder
from sinr_viewer.fitting.recipes.grids import finished, solved
from sinr_viewer.fitting.table import RECIPES
from sinr_viewer.fitting.trading import bytes_in
from sinr_viewer.fitting.training import Fitted, Progress, Run
from sinr_viewer.fitting.verdicts import verdicts_on

_FEWEST = 4


def fit(
    source: Any,
    values: Any = None,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    tolerance: float | None = None,
    size: float | str | None = None,
    smoothing: float | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    recipe: str | None = None,
    periodic: bool | str = False,
    incompressible: bool = False,
    walls: Any = None,
    family: bool = False,
    encoder: bool = False,
    watch: Callable[[Progress], None] = lambda progress: None,
    stop: threading.Event | None = None,
    **reading: Any,
) -> Field:
    """Fit a field to whatever `read` accepts; `values` and further keywords go to `read`.

    A fit ends by itself, and is reproducible. `seconds`, for the whole call, or `steps` also train a decoder, or the
    `encoder` if one is wanted. `tolerance` is the RMS error to allow, in the data's units, and `size` the bytes, as
    in "100kB". `smoothing` is in the data's spacings; by default measured data gets what cross-validation supports.
    A `periodic` field repeats along all axes, or along those named, as in "xy". An `incompressible` flow has
    no divergence. The velocity is 0 on `walls`: a polyline, a mesh, a function that is negative in the solid, or True
    for a simulation's own. `watch` gets a `Progress` now and then. Once `stop` is set, the best field so far is
    returned. With `family`, the source is a list of members.
    """
    recipe = (recipe or "default").lower()
    if recipe not in RECIPES:
        raise InputError(f"There is no recipe '{recipe}'. The recipes are: {', '.join(RECIPES)}.")
    walls = None if walls is False else walls
    has_law, is_list = (
        periodic or incompressible or walls is not None,
        isinstance(source, list | tuple) and values is None,
    )
    if family and (has_law or not is_list or not RECIPES[recipe].has_grids):
        raise InputError("A family is a list of members, fitted with grids and with no built-in law.")
    with using(chosen := choose_device(device)):
        wishes: dict[str, Any] = {
            "tolerance": tolerance,
            "size": None if size is None else bytes_in(size),
            "smoothing": smoothing,
        }
        run = Run(seconds, steps, seed, chosen, watch, stop or threading.Event(), for_encoder=encoder, **wishes)
        if run.is_particular and not RECIPES[recipe].has_grids:
            raise InputError(f"The recipe '{recipe}' has a fixed size, and takes no tolerance, size or smoothing.")
        if family:
            parts = named_members([read(member, **reading) for member in source])
        else:
            data = read(source, values, **reading)
            if incompressible and isinstance(data, Values) and data.files:  # The law is for the velocity alone.
                data = data.only(list(data.channels)[:1])
            parts = {data.about.name: data}
        for data in parts.values():
            _require_fittable(data, run, alone=not family)
            if data.about.surface and (family or has_law or not RECIPES[recipe].has_grids):
                raise InputError(
                    f"{data.about.name}: lies on a curved surface, where a fit has no family, no other recipe, and is "
                    "not periodic, incompressible or walled. Read it without its surface: --flat (flat=True in Python)."
                )
        if reason := RECIPES[recipe].unsuited(data, physics := Physics.of(data, periodic, incompressible, walls)):
            raise InputError(f"{data.about.name}: the recipe '{recipe}' {reason}.")
        fitted = finished(solved(parts, physics, run), run) if family else RECIPES[recipe].fit(data, run, physics)
        field = _reported(fitted, parts, physics, run)
    if encoder and not run.stopped:
        with using(CPU):
            field = (with_picture_encoder if field.dim == 2 else with_encoder)(field, run)
    report = replace(field.about.fit, steps=run.steps_done, seconds=round(run.elapsed, 1), stopped=run.stopped)
    return replace(field, about=replace(field.about, fit=report))


def _require_fittable(data: Dataset, run: Run, *, alone: bool) -> None:
    if not isinstance(data, Values):
        if run.smoothing:
            raise InputError(f"{data.about.name}: is a {data.kind}, and only values can be smoothed.")
        return
    if (count := sum(frame.domain.valid_count for frame in data.frames)) < _FEWEST:
        raise InputError(f"{data.about.name}: has only {count} valid values, too few to fit.")
    if run.for_encoder and not (alone and data.pictures):
        raise InputError(
            f"{data.about.name}: an encoder reads a cloud or a picture, so it is only for shapes, "
            "and for one optical flow that is given with its first frame."
        )
    if run.for_encoder and min(data.pictures[0].pixels.shape[:2]) < SMALLEST_FRAME:
        raise InputError(f"{data.about.name}: an encoder needs a frame of at least {SMALLEST_FRAME} pixels a side.")


def _reported(fitted: Fitted, parts: dict[str, Dataset], physics: Physics, run: Run) -> Field:
    field, kind = fitted.field, next(iter(parts.values())).kind
    final = {name: errors_against(field.member(name) if field.members else field, part) for name, part in parts.items()}
    meshes = (
        {name: {"surface": errors["surface"]} if "normal" in errors else {} for name, errors in final.items()}
        if fitted.withheld is None
        else {}
    )
    sides = zip("xyz", field.box.sides.tolist(), physics.periodic, strict=False)
    report = FitReport(
        recipe=_recipe_of(field),
        seed=run.seed,
        device=run.device.type,
        data=f"family of {kind}" if field.members else kind,
        periods={axis: side for axis, side, repeats in sides if repeats},
        incompressible=physics.incompressible,
        walls=physics.walls is not None,
        smoothing=fitted.smoothing,
        warnings=[
            *fitted.warnings,
            *(line for name in parts for line in verdicts_on(parts[name], final[name], fitted)),
        ],
        withheld=by_member(meshes) if fitted.withheld is None else fitted.withheld,
        final=by_member(final),
    )
    return replace(field, about=replace(field.about, fit=report))


def _recipe_of(field: Field) -> str:
    return kind if (kind := field.network.body.kind) in RECIPES else "grids"
