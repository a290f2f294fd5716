"""The one equivariance check."""

import numpy as np

from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import FieldLike


def points_in_support(field: FieldLike, count: int, seed: int = 0) -> Array:
    """Random points of the field's support, in the world."""
    rng, mask = np.random.default_rng(seed), field.support.mask
    cells = np.stack(np.unravel_index(rng.choice(np.flatnonzero(mask), count), mask.shape), axis=1)
    return field.box @ ((cells + rng.random(cells.shape)) / mask.shape)


def equivariance_error(
    field: FieldLike, g: Transform, points: Array | None = None, time: float | None = None
) -> dict[str, float]:
    """For each channel, the largest gap between f(gx; g·z) and ρ(g) f(x; z), over the latter's largest value.

    Both sides are evaluated. The points x are random points of the support unless they are given.
    """
    points = points_in_support(field, 2000) if points is None else points
    before, after = field(points, time), (g @ field)(g @ points, time)
    errors = {}
    for name, channel in field.channels.items():
        expected = channel.type.apply(g.matrix, before[name])
        errors[name] = float(np.abs(after[name] - expected).max() / (np.abs(expected).max() or 1.0))
    return errors
