"""Series of a 2D flow, as maps on square cells. An axis along which it does not repeat gets a margin, which does."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.data import Values, read
from sinr_viewer.data.readers.python import numbers
from sinr_viewer.domains.grid import Grid
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About, Channel
from sinr_viewer.fields.channels import velocity_in
from sinr_viewer.fields.forecasting.forecaster import MOST_CELLS
from sinr_viewer.fields.regions import corners_of
from sinr_viewer.files import is_path
from sinr_viewer.fitting.forecasting.forecasts import nodes_of
from sinr_viewer.geometry import FieldType, Transform

_CELLS, _MARGIN, _FEWEST = 64, 0.25, 4  # Finer data is sampled at so many cells a side.


@dataclass(frozen=True, eq=False)
class Series:
    """Each of the `runs` is (T, 2, ·, ·) over the `period`, and NaN where it is not known. The data is in the `box`."""

    runs: list[Tensor]
    period: Transform
    box: Transform
    repeats: list[bool]
    time_step: float
    about: About
    channel: tuple[str, Channel]


def series_of(source: Any, bounds: Any, reading: dict[str, Any]) -> Series:
    """Of one series or a list of them. A list of files is one series, unless each is a series itself."""
    if hasattr(source, "__array__") and not hasattr(source, "dims") and np.ndim(source) in (4, 5):
        return _of_array(numbers(source, "The series", "it"), bounds, reading.get("time_step") or 1.0)
    parts = list(source) if isinstance(source, list | tuple) else [source]
    if parts and all(isinstance(each, np.ndarray | Tensor) for each in parts):
        return series_of(np.array([numbers(each, "The series", "each") for each in parts]), bounds, reading)
    first = read(parts[0] if parts else parts, **reading)
    is_one = is_path(parts[0]) and len(parts) > 1 and not first.about.time_range
    found = [read(parts, **reading)] if is_one else [first, *(read(each, **reading) for each in parts[1:])]
    return _of_data([_checked(data, found[0]) for data in found])


def _checked(data: Any, first: Any) -> Values:
    name = data.about.name
    if not (isinstance(data, Values) and data.dim == 2 and velocity_in(data.channels)):
        raise InputError(f"{name}: a forecast is learnt from a 2D velocity, and this is a {data.kind}.")
    if len(data.moments) < _FEWEST:
        raise InputError(f"{name}: a forecast is learnt from a series of {_FEWEST} frames or more.")
    if not np.allclose(np.diff(data.moments), np.diff(first.moments).mean(), rtol=0.03, atol=0):
        raise InputError(f"{name}: a forecast needs one time step throughout, and these frames are unevenly spaced.")
    if np.abs((first.box.inverse() @ data.box).bounds() - [[0], [1]]).max() > 0.01:
        raise InputError(f"{name}: covers another region than {first.about.name}.")
    return data


def _of_array(array: np.ndarray, bounds: Any, time_step: Any) -> Series:
    """([S,] T, rows, columns, 2), at nodes from the low corner of the bounds to one cell before the high one."""
    runs = array.reshape(-1, *array.shape[-4:])
    if runs.shape[-1] != 2 or min(runs.shape[1:4]) < _FEWEST:
        raise InputError(f"A series is (times, rows, columns, 2), with {_FEWEST} or more of each, not {array.shape}.")
    box = Transform.box(*corners_of([[0, 0], runs.shape[3:1:-1]] if bounds is None else bounds))
    points, count = nodes_of(box, runs.shape[2:4]), runs.shape[1]
    times, points = np.arange(count).repeat(len(points)), np.tile(points, (count, 1))
    data = [read(read(points, run.reshape(-1, 2), times=times, name="series"), time_step=time_step) for run in runs]
    return _of_data([_checked(each, data[0]) for each in data])


def _of_data(found: list[Values]) -> Series:
    first, name = found[0], str(velocity_in(found[0].channels))
    grid, box, counts, repeats = first.frames[0].domain, first.box, np.array(first.cells), [False, False]
    if isinstance(grid, Grid) and grid.is_even:
        box, counts = (
            grid.placement @ Transform.box(*np.array([line[[0, -1]] for line in grid.lines]).T),
            np.array(grid.shape) - 1,
        )
        frames = np.array([f.arrays[name] for data in found for f in data.frames[::4] if grid.lies_as(f.domain)])
        for axis in range(2):
            own = np.moveaxis(frames.reshape(len(frames), *grid.shape[::-1], 2), 2 - axis, 0)
            seam, usual = np.nanmean((own[0] - own[-1]) ** 2), np.nanmean((own[[1, -1]] - own[[0, -2]]) ** 2)
            repeats[axis] = bool(seam <= 2 * usual and seam <= 4 * np.nanmean(np.diff(own, axis=0) ** 2))
            if repeats[axis] and seam > 0.01 * usual:  # Its last nodes are not its first ones again.
                box, counts[axis] = box @ Transform.scale(1 + np.eye(2)[axis] / counts[axis]), counts[axis] + 1
    cell = (box.sides / counts).min()
    if box.sides.max() / cell > (MOST_CELLS if all(repeats) else _CELLS) + 0.5:
        cell = box.sides.max() / _CELLS
    counts = np.maximum(np.round(box.sides / cell), _FEWEST)
    whole = np.where(repeats, counts, 2 * np.ceil(counts * (1 + _MARGIN) / 2 + 1)).astype(int)
    period, shape, runs = box @ Transform.scale(whole / counts), tuple(whole[::-1].tolist()), []
    points, turn = nodes_of(period, shape), np.linalg.inv(box.matrix / box.sides)
    inside = (box.inverse() @ points <= 1 + 1e-6).all(axis=1)
    for data in found:
        field, key = data.as_field(), str(velocity_in(data.channels))
        maps = np.full((len(data.moments), len(points), 2), np.nan)
        for each, time in zip(maps, data.moments, strict=True):
            known = inside & field.covers(points, time)
            each[known] = field(points[known], time, channels=[key])[key] @ turn.T
        runs.append(torch.tensor(maps, dtype=torch.float32).mT.reshape(-1, 2, *shape))
    channel = name, Channel(FieldType.vector(2), first.channels[name].unit)
    return Series(runs, period, box, repeats, float(np.diff(first.moments).mean()), first.about, channel)
