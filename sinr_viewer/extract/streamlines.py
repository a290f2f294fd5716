"""Curves that follow a vector field. All of them advance together, one batch of the network at a time."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sinr_viewer.errors import InputError
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.channels import velocity_in
from sinr_viewer.fields.surface_quantities import along, spots_on
from sinr_viewer.geometry import Array
from sinr_viewer.geometry.transform import frozen

# From (N, d) points, and how many steps have been taken, to each one's next step.
Slope = Callable[[Array, float], Array]


def flow_channel(field: FieldLike) -> str | None:
    """The first channel of true vectors: only those have curves that follow every transform."""
    return velocity_in(field.channels)


def _flow(field: FieldLike, channel: str, points: Array, time: float | Array | None) -> Array:
    """On a curved surface, its part along that."""
    vectors = field(points, time, channels=[channel])[channel]
    leaves = field.about.surface and not field.channels[channel].along
    return along(vectors, spots_on(field, points).normals) if leaves else vectors


def runge_kutta(slope: Slope, points: Array, done: float, *, rough: bool = False) -> Array:
    """One step, of fourth order, or of second if it may be `rough`."""
    a = slope(points, done)
    b = slope(points + a / 2, done + 0.5)
    if rough:
        return b
    c = slope(points + b / 2, done + 0.5)
    return (a + 2 * b + 2 * c + slope(points + c, done + 1)) / 6


def streamlines(
    field: FieldLike,
    seeds: ArrayLike,
    length: ArrayLike,
    *,
    steps: int = 100,
    time: float | None = None,
    rough: bool = False,
    on_batch: Callable[[int], None] = lambda count: None,
) -> Array:
    """(N, steps + 1, d): from each seed, this `length` along the flow at one time, or against it if negative.

    A line ends where it leaves the support or comes to a standstill, and is NaN from there on.
    """
    if (channel := flow_channel(field)) is None:
        raise InputError(f"{field.about.name} has no vectors to follow: its channels are {', '.join(field.channels)}.")
    points = frozen(seeds, "The seeds")
    points = spots_on(field, points).points if field.about.surface and points.shape[1:] == (3,) else points
    alive = np.flatnonzero(field.covers(points, time))
    strides = np.broadcast_to(frozen(length, "The length") / steps, len(points))[:, None]
    lines = np.full((len(points), steps + 1, points.shape[1]), np.nan)
    lines[alive, 0] = points[alive]

    def slope(at: Array, _: float) -> Array:
        on_batch(len(at))
        vectors = _flow(field, channel, at, time)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-300) * strides[alive]

    for step in range(steps):
        if not len(alive):
            break
        move = runge_kutta(slope, lines[alive, step], step, rough=rough)
        ahead = lines[alive, step] + move
        going = np.linalg.norm(move, axis=1) > 0.8 * np.abs(strides[alive, 0])
        if field.about.surface:  # A step that ends far from the surface has left it over its rim.
            spots = spots_on(field, ahead).points
            ahead, going = spots, going & (np.linalg.norm(spots - ahead, axis=1) < 0.3 * np.abs(strides[alive, 0]))
        going &= field.covers(ahead, time)
        alive = alive[going]
        lines[alive, step + 1] = ahead[going]
    return lines


def pathlines(
    field: FieldLike, seeds: Array, starts: Array, end: float, pace: float, steps: int, *, rough: bool = False
) -> Array:
    """(N, steps + 1, d): where the flow, times `pace`, carries each seed from its own start until the time `end`.

    Before the field's first time, the flow is taken to be as it is then.
    """
    channel, strides, paths = flow_channel(field), (end - starts) / steps, [seeds]
    assert channel is not None

    def slope(at: Array, done: float) -> Array:
        times = (starts + done * strides).clip(min=(field.about.time_range or [-np.inf])[0])
        return _flow(field, channel, at, times) * (pace * strides)[:, None]

    for step in range(steps):
        ahead = paths[-1] + runge_kutta(slope, paths[-1], step, rough=rough)
        paths.append(spots_on(field, ahead).points if field.about.surface else ahead)
    return np.stack(paths, axis=1)
