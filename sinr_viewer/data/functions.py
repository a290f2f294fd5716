"""A Python function, sampled over a box."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sinr_viewer.data.arrays import MATRICES, named_values, numbers
from sinr_viewer.data.dataset import Samples
from sinr_viewer.data.gaps import full_mask, mask_for
from sinr_viewer.data.samples import Readings, channels_of
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import About

_SAMPLES = 60_000


def sample_function(
    function: Callable[..., Any], bounds: ArrayLike, time_range: tuple[float, float] | None, about: About
) -> Samples:
    """`function(points[, times])` gives (N,) scalars, (N, d) vectors, other (N, …) values, or a dict of those."""
    low, high = _ends(bounds, about.name, "bounds", ((2, 2), (2, 3)))
    if time_range is not None:
        first, last = _ends(time_range, about.name, "time_range", ((2,),)).tolist()
        time_range = (first, last)
    dim = len(low)
    # Denser towards the faces of the box, where a fit has data on one side only.
    unit = np.random.default_rng(0).beta(0.7, 0.7, (_SAMPLES, dim + 1))
    points = low + unit[:, :dim] * (high - low)
    times = None if time_range is None else time_range[0] + unit[:, dim] * (time_range[1] - time_range[0])

    def named(points: Array, times: Array | None) -> dict[str, Array]:
        answer = function(points.copy()) if times is None else function(points.copy(), times.copy())
        return named_values(answer, points, about.name)

    readings = Readings(about.name, points, named(points, times), times).finite()
    return Samples(
        kind="function",
        about=About(about.name, time_range=time_range, credit=about.credit),
        points=readings.points,
        times=readings.times,
        values=np.column_stack(list(readings.values.values())),
        channels=channels_of(readings.values, list(range(dim)), {}, MATRICES),
        box=Transform.box(low, high),
        mask=mask_for(readings.points, None, np.array([low, high])) if readings.left_out else full_mask(dim),
        left_out=readings.left_out,
        cells=(40,) * dim,
        nature="smooth",
        formula=lambda points, times: np.nan_to_num(np.column_stack(list(named(points, times).values()))),
    )


def _ends(given: Any, name: str, what: str, shapes: tuple[tuple[int, ...], ...]) -> Array:
    ends = numbers(given, name, what)
    if ends.shape not in shapes or not (np.isfinite(ends).all() and (ends[0] < ends[1]).all()):
        corners = ", two corners in 2D or 3D" if len(shapes) > 1 else ""
        raise InputError(f"{name}: {what} must be [low, high]{corners}, finite and with low below high.")
    return ends
