"""The one equivariance check."""

from collections.abc import Iterable

import numpy as np

from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform


def equivariance_error(
    field: FieldLike, g: Transform, points: Array | None = None, time: float | None = None
) -> dict[str, float]:
    """For each channel, the largest gap between f(gx; g·z) and ρ(g) f(x; z), over the latter's largest value.

    Both sides are evaluated. The points x are random points of the support unless they are given.
    """
    points = field.random_points(2000) if points is None else points
    before, after = field(points, time), (g @ field)(g @ points, time)
    errors = {}
    for name, channel in field.channels.items():
        expected = channel.type.apply(g.matrix, before[name])
        errors[name] = float(np.abs(after[name] - expected).max() / (np.abs(expected).max() or 1.0))
    return errors


def error_by_angle(field: FieldLike, angles: Iterable[float], time: float | None = None) -> list[float]:
    """The largest of the channels' errors under a turn by each angle, in degrees about z through the origin."""
    points, flat = field.random_points(500), field.latent.dim == 2
    turns = (Transform.rotate_degrees(*[0, 0, angle][2 * flat :]).about(field.latent.origin) for angle in angles)
    return [max(equivariance_error(field, g, points, time).values()) for g in turns]


def worst_equivariance(field: FieldLike, poses: int = 8) -> dict[str, float]:
    """The largest errors over random rotations, mirrors, moves, and scales from 0.01 to 100."""
    rng, dim, span = np.random.default_rng(0), field.latent.dim, field.about.time_range
    errors = []
    for index in range(poses):
        stretch = Transform.scale(10 ** rng.uniform(-2, 2) * np.array([(-1) ** index, 1, 1][:dim]))
        turn = Transform.rotate_degrees(*rng.uniform(-180, 180, 1 if dim == 2 else 3))
        move = Transform.translate(rng.normal(size=dim) * field.box.sides.max())
        g = move @ (turn @ stretch).about(field.latent.origin)
        errors.append(equivariance_error(field, g, time=rng.uniform(*span) if span else None))
    return {name: max(error[name] for error in errors) for name in field.channels}
