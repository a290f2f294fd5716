"""From an initial state to a field over time. A model is a forecast itself, which keeps its forecaster.

Maps are (2, rows, columns) velocities in z's frame, at even nodes from the corner of the periodic box.
"""

import numbers
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.data import Values, read
from sinr_viewer.data.readers.python import numbers as numbers_in
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field, FieldLike, Network
from sinr_viewer.fields.channels import velocity_in
from sinr_viewer.fields.forecasting.forecaster import Forecaster, State
from sinr_viewer.fields.forecasting.waves import Waves
from sinr_viewer.fields.networks.spline_body import SplineBody
from sinr_viewer.fields.threads import on_all_cores
from sinr_viewer.fitting.solving.axes import Axis, resampled
from sinr_viewer.fitting.training import Run
from sinr_viewer.fitting.values.layouts import with_time
from sinr_viewer.geometry import Array, Transform

MOST_STEPS = 2000
_DENSE, _MARGIN = 0.6, 1.3


def forecast(model: Field, source: Any, values: Any = None, *, steps: int = 20, **reading: Any) -> Field:
    """Returns the flow that follows from an initial state, as a field over so many of the model's time steps.

    The state is a field, whatever `read` accepts, (N, 2) points with their (N, 2) `values`, or a (rows, columns, 2)
    array over the model's box. It warns of one that is unlike the training data.
    """
    if not isinstance(forecaster := getattr(model, "encoder", None), Forecaster):
        raise InputError(f"{model.about.name} cannot forecast. Use the turbulence demo, or train one on your series.")
    if not (isinstance(steps, numbers.Integral) and 0 < steps <= MOST_STEPS):
        raise InputError(f"A forecast has from 1 to {MOST_STEPS:,} steps, not {steps!r}.")
    result = _forecast(model, forecaster, source, values, int(steps), reading)
    for line in result.about.fit.warnings:
        warnings.warn(line, stacklevel=2)
    return result


def _forecast(model: Field, forecaster: Forecaster, source: Any, values: Any, steps: int, reading: Any) -> Field:
    shape, start = forecaster.waves.shape, 0.0
    if values is None and hasattr(source, "__array__") and not hasattr(source, "dims") and np.ndim(source) == 3:
        source = _on_nodes(model, numbers_in(source, "The initial state", "it"))
        if isinstance(source, Tensor):
            return forecast_of_maps(model, source, steps)
    elif values is not None and len(source) < _DENSE * np.prod(shape):
        points, values = (numbers_in(each, "The initial state", "its samples") for each in (source, values))
        if points.shape != values.shape or points.shape[1:] != (2,) or not np.isfinite([points, values]).all():
            raise InputError("The initial state's points and velocities must be finite, and both of the shape (N, 2).")
        return _of_samples(model, forecaster, points, values, steps, start)
    if not hasattr(source, "quantities"):
        source = read(source, values, **reading)
    if not (name := velocity_in(getattr(source, "channels", {}))) or source.box.dim != 2:
        raise InputError(f"{source.about.name}: is not a 2D velocity.")
    start = (source.about.time_range or [start])[0]
    if isinstance(source, Values):
        domain = source.frames[0].domain
        if not source.formula and domain.valid_count < _DENSE * np.prod(shape):
            points, values = domain.nodes(domain.rows), source.frames[0].arrays[name][domain.rows]
            return _of_samples(model, forecaster, points, values, steps, start)
        source = source.as_field()
    maps, known = maps_of(source, model, shape)
    if known.float().mean() < 0.1:
        raise InputError(
            f"{source.about.name}: lies outside of the model's box, {model.box.bounds().round(6).tolist()}."
        )
    return forecast_of_maps(model, maps, steps, known, start)


def _on_nodes(model: Field, array: Array) -> Any:
    """Maps, or if the model's box is not its period, data."""
    if array.shape[2] != 2 or min(array.shape[:2]) < 4:
        raise InputError(f"An initial state on a grid has the shape (rows, columns, 2), not {array.shape}.")
    if len(model.about.fit.periods) == 2 and np.isfinite(array).all():
        return torch.tensor(array @ np.linalg.inv(model.latent.frame).T, dtype=torch.float32).permute(2, 0, 1)
    ends = [axis not in model.about.fit.periods for axis in "xy"]
    lines = [np.linspace(0, 1, count, endpoint=end) for count, end in zip(array.shape[1::-1], ends, strict=True)]
    return read(model.box @ np.stack(np.meshgrid(*lines), axis=2).reshape(-1, 2), array.reshape(-1, 2))


def period_of(model: Field) -> Transform:
    """From the unit box to the periodic one, in local coordinates."""
    back = model.network.inputs.inverse()
    return Transform(back.matrix[:2, :2], back.translation[:2])


def nodes_of(box: Transform, shape: tuple[int, ...]) -> Array:
    return box @ (np.indices(shape)[::-1].reshape(2, -1).T / shape[::-1])


def maps_of(field: FieldLike, model: Field, shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    """A field's velocity, and where that is known."""
    points, name = nodes_of(model.latent.to_world @ period_of(model), shape), str(velocity_in(field.channels))
    known = field.covers(points) & model.support.covers(points, model.latent)
    local = field(points, channels=[name])[name] @ np.linalg.inv(model.latent.frame).T * known[:, None]
    return torch.tensor(local.T, dtype=torch.float32).view(2, *shape), torch.from_numpy(known).view(shape)


def filled(maps: Tensor, known: Tensor) -> Tensor:
    """(…, 2, ·, ·) maps whose gaps hold a smooth flow that leaves as little divergence as may be."""
    waves, mean = (
        Waves(maps.shape[-2:]),
        maps.where(known, 0).sum((-2, -1), keepdim=True) / known.sum((-2, -1), keepdim=True),
    )
    own = maps.where(known, mean)
    for blur in () if known.all() else np.geomspace(8, 0.05, 40):
        smooth = waves.velocity(waves.vorticity(own) * (-blur * waves.squares).exp()) + own.mean((-2, -1), keepdim=True)
        own = maps.where(known, smooth)
    return own


def forecast_of_maps(model: Field, maps: Tensor, steps: int, known: Tensor | None = None, start: float = 0.0) -> Field:
    forecaster = model.encoder
    assert isinstance(forecaster, Forecaster)
    state = forecaster.encoded((whole := maps if known is None else filled(maps, known))[None])
    back = (own := Waves(maps.shape[1:])).maps(
        own.taken(forecaster.waves.of(forecaster.velocity(state)[0]))
    ) + state.mean[0]
    lost = ((back - whole) * (1 if known is None else known)).norm() / maps.norm().clamp(min=1e-30)
    return _of_state(model, forecaster, state, steps, start, float(lost))


def _of_samples(model: Field, forecaster: Forecaster, points: Array, values: Array, steps: int, start: float) -> Field:
    unit = (model.latent.to_world @ period_of(model)).inverse() @ points
    if np.mean(np.abs(unit - 0.5).max(axis=1) < 1.5) < 0.9:
        raise InputError(f"The samples lie outside of the model's box, {model.box.bounds().round(6).tolist()}.")
    local = torch.tensor(values @ np.linalg.inv(model.latent.frame).T)
    state = forecaster.encoded_samples(torch.tensor(unit * forecaster.waves.shape[::-1]), local)
    return _of_state(model, forecaster, state, steps, start, 0)


def measures(forecaster: Forecaster, state: State) -> dict[str, Tensor]:
    """For each of a batch: what tells whether it is like the training data."""
    vorticity = forecaster.waves.maps(state.vorticity).flatten(1)
    speeds = forecaster.velocity(state).norm(dim=1).flatten(1)
    fineness = vorticity.square().mean(1) / forecaster.waves.energy(state.vorticity).flatten().clamp(min=1e-30)
    return {"speed": speeds.amax(1), "vorticity": vorticity.abs().amax(1), "fineness": fineness.sqrt()}


def _of_state(model: Field, forecaster: Forecaster, state: State, steps: int, start: float, lost: float) -> Field:
    (future,) = on_all_cores(lambda first: forecaster(first, steps), [state])  # Its operations are too small to spread.
    if not future.vorticity.isfinite().all():
        raise InputError("The forecast has diverged: the initial state is far faster than the training data.")
    most = forecaster.settings["most"]
    ratios = {name: float(own) / most[name] for name, own in measures(forecaster, state).items()}
    unlike = [f"its {name} is {ratio:.1f} times the largest there" for name, ratio in ratios.items() if ratio > _MARGIN]
    unlike += [f"{100 * lost:.0f} % of it is divergent or too fine, and is left out"] * (
        lost > 0.03 + _MARGIN * most["lost"]
    )
    notes = [f"The initial state is unlike the training data: {'; '.join(unlike)}."] * bool(unlike)
    field = decoded(model, forecaster.velocity(State(future.vorticity[0, :, None], state.mean)), start)
    return replace(field, about=replace(field.about, fit=replace(field.about.fit, warnings=notes, demo="", final={})))


def decoded(model: Field, velocities: Tensor, start: float = 0.0) -> Field:
    """The curl of a spline through the stream functions of (T, 2, ·, ·) maps, in the model's box and time steps."""
    assert isinstance(model.encoder, Forecaster)
    given, steps, period = Waves(velocities.shape[-2:]), len(velocities) - 1, period_of(model)
    fine = Waves([count * (2 if max(given.shape) <= 48 else 1) for count in given.shape])
    # A spline's coefficients are its values, sharpened. The first lies two cells before the box.
    stream = fine.taken(given.vorticity(velocities)[:, 0] * given.inverse_squares) / ((2 + fine.k.cos()) / 3).prod(0)
    table = resampled(
        fine.maps(stream).roll((2, 2), (1, 2)).permute(2, 1, 0).contiguous(), [Axis(steps)], [Axis(steps, 2)]
    )
    cell = (period.sides / given.shape[::-1]).mean()
    settings: dict[str, Any] = {"levels": [[*fine.shape[::-1], steps]], "order": [3, 3, 2], "knots": [[], [], []]}
    settings |= {"periodic": [True, True, False], "curl": (period.sides / cell).tolist()}
    weights = {"codes": torch.zeros(1, table.numel(), dtype=torch.int32), "steps": torch.ones(1)}
    weights |= {"head.weight": torch.eye(2), "head.bias": velocities[0].mean((1, 2))}
    (body := Run().new_body(SplineBody, weights, dim=2, features=1, outputs=2, **settings)).thaw()
    body.table.data = table.reshape(-1, 1)
    span = start, start + steps * model.encoder.settings["time_step"]
    network = Network(body, with_time(period, span).inverse(), Transform.identity(2), model.channels)
    support, about = replace(model.support, times=span), replace(model.about, time_range=span)
    return replace(model, network=network, support=support, about=about)
