"""A Python function, sampled over a box."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sinr_viewer.data.dataset import Samples
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import FieldType, Transform
from sinr_viewer.model import About, Channel

_SAMPLES = 60_000


def sample_function(
    function: Callable[..., Any], bounds: ArrayLike, time_range: tuple[float, float] | None, about: About
) -> Samples:
    low, high = np.asarray(bounds, dtype=np.float64)
    dim = len(low)
    # Denser towards the faces of the box, where a fit has data on one side only.
    unit = np.random.default_rng(0).beta(0.7, 0.7, (_SAMPLES, dim + 1))
    points = low + unit[:, :dim] * (high - low)
    times = None if time_range is None else time_range[0] + unit[:, dim] * (time_range[1] - time_range[0])
    values = np.asarray(function(points) if times is None else function(points, times))
    if values.shape != points.shape:
        raise InputError("shape")
    return Samples(
        kind="function",
        about=About(about.name, time_range=time_range, credit=about.credit),
        points=points,
        times=times,
        values=values,
        channels={"velocity": Channel(FieldType.vector(dim))},
        box=Transform.box(low, high),
        mask=np.ones((1,) * dim, dtype=bool),
        cells=(40,) * dim,
        nature="smooth",
    )
