"""From pixels and frames to lengths and seconds."""

import math
import re
from dataclasses import replace

import numpy as np

from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.shapes import Shape
from sinr_viewer.data.values import Frame, Values
from sinr_viewer.domains.base import Domain
from sinr_viewer.errors import InputError
from sinr_viewer.fields.about import Voxels
from sinr_viewer.fields.units import METRES, SECONDS, rate_of
from sinr_viewer.geometry import FieldType, Transform

_AMOUNT = re.compile(r"\s*(\d*[.,]?\d+(?:e[+-]?\d+)?)\s*(.*)", re.IGNORECASE)
_IN_PIXELS = (("", ""), ("px", ""), ("px", "frame"))


def time_step_of(given: float | str) -> tuple[float, str]:
    """In seconds, if it has a unit.

    >>> time_step_of("2,5 ms"), time_step_of("50 Hz"), time_step_of(3)
    ((0.0025, 's'), (0.02, 's'), (3.0, ''))
    """
    number, unit, per = _amount(given)
    if number and not per and (unit in ("", *SECONDS) or unit.lower() in ("hz", "fps")):
        return (number * SECONDS[unit], "s") if unit in SECONDS else (1 / number, "s") if unit else (number, "")
    raise InputError(f"The time step must be a positive number, or like '2 ms' or '15 Hz', not {given!r}.")


def calibration_of(given: str) -> tuple[float, str]:
    """The length of one pixel.

    >>> calibration_of("0.05 mm/px"), calibration_of("20 px/mm")
    ((0.05, 'mm'), (0.05, 'mm'))
    """
    number, unit, per = _amount(given)
    if number and unit in METRES and per in ("", "px"):
        return number, unit
    if number and unit == "px" and per in METRES:
        return 1 / number, per
    raise InputError(f"The calibration must be a pixel's length, like '0.05 mm' or '20 px/mm', not {given!r}.")


def calibrated(data: Dataset, calibration: str) -> Dataset:
    """Its places, and its vectors if they are in pixels or have no unit."""
    (length, unit), about = calibration_of(calibration), data.about
    if rate_of(about.position_unit) not in _IN_PIXELS:
        raise InputError(f"{about.name}: is in {about.position_unit} already, so it takes no calibration.")
    g = Transform.scale([length] * data.dim)
    about = replace(
        about,
        position_unit=unit,
        plane=about.plane and replace(about.plane, offset=about.plane.offset * length),
        voxels=about.voxels and Voxels.of(about.voxels.shape, g @ about.voxels.placement),
        labels=tuple((number, *(length * x for x in place)) for number, *place in about.labels),
    )
    if isinstance(data, Shape):
        paint = data.paint and replace(data.paint, mesh=g @ data.paint.mesh)
        return replace(data, about=about, raw=g @ data.raw, paint=paint)
    assert isinstance(data, Values)
    domains = {domain: _scaled(domain, g, data) for domain in dict.fromkeys(frame.domain for frame in data.frames)}
    data = replace(data, about=about, frames=tuple(Frame(domains[f.domain], f.arrays) for f in data.frames))
    for name in _vectors(data):
        if (rate := rate_of(data.channels[name].unit)) in _IN_PIXELS:
            data = _converted(data, name, length, unit + "/frame" * (name == "velocity" or bool(rate[1])))
    return data


def retimed(data: Dataset, step: float) -> Dataset:
    """With its frames a step apart, from 0 on."""
    if not (isinstance(data, Values) and data.moments):
        return data
    moments = tuple((np.arange(len(data.moments)) * step).tolist())
    return replace(data, moments=moments, about=replace(data.about, time_range=(0.0, moments[-1]), time_unit=""))


def timed(data: Dataset, seconds: float) -> Dataset:
    """With its frames so many seconds apart. Motions from one frame to the next become speeds."""
    if not isinstance(data, Values):
        return data
    steps = np.diff(data.moments) / seconds
    if len(steps) and not data.about.time_unit and np.allclose(steps, steps.round()):
        data = replace(data, about=replace(data.about, time_unit="s"))
    for name in _vectors(data):
        length, per = rate_of(data.channels[name].unit)
        if length in (*METRES, "px") and (per == "frame" or (not per and name in ("velocity", "flow"))):
            data = _converted(data, name, 1 / seconds, f"{length}/s")
    return data


def _amount(given: float | str) -> tuple[float, str, str]:
    found = _AMOUNT.fullmatch(str(given))
    number = float(found[1].replace(",", ".")) if found else 0
    return (number, *rate_of(found[2])) if found and number < math.inf else (0, "", "")


def _vectors(data: Values) -> list[str]:
    return [name for name, channel in data.channels.items() if channel.type == FieldType.vector(data.dim)]


def _scaled(domain: Domain, g: Transform, data: Values) -> Domain:
    from sinr_viewer.domains.grid import Grid
    from sinr_viewer.domains.points import Points

    if isinstance(domain, Grid) and not data.formula:
        return replace(domain, placement=g @ domain.placement)
    if isinstance(domain, Points) and not data.formula:
        return replace(domain, points=g @ domain.points)
    raise InputError(f"{data.about.name}: is a simulation or a formula, which has no pixels to calibrate.")


def _converted(data: Values, name: str, factor: float, unit: str) -> Values:
    old = data.channels[name]
    return replace(
        data,
        frames=tuple(Frame(f.domain, {**f.arrays, name: f.arrays[name] * factor}) for f in data.frames),
        channels={**data.channels, name: replace(old, unit=unit)},
        notes=(*data.notes, f"'{name}' was taken to be in {old.unit or 'px/frame'}, and is now in {unit}."),
    )
