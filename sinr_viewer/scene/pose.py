"""A pose as the sliders and the command line give it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Transform
from sinr_viewer.model import FieldLike

SCALES = (1e-6, 1e6)


@dataclass(frozen=True, kw_only=True)
class Pose:
    """Mirror x, scale and rotate, all about the field's origin, then move.

    `rotate` is in degrees: about the world's x, then y, then z in 3D, and counter-clockwise on screen in 2D.
    """

    rotate: Sequence[float] | float = ()
    scale: float = 1.0
    move: Sequence[float] = ()
    mirror: bool = False

    def transform(self, field: FieldLike) -> Transform:
        """The g for which `g @ field` is in this pose."""
        dim = field.latent.dim
        angles = _numbers(self.rotate, 1 if dim == 2 else 3, "The rotation", field)
        move = _numbers(self.move, dim, "The move", field)
        if not SCALES[0] <= self.scale <= SCALES[1]:
            raise InputError(f"The scale must be a number from {SCALES[0]:g} to {SCALES[1]:g}, not {self.scale:g}.")
        turn = Transform.rotate_degrees(*angles * _screen_sense(field))
        factors = self.scale * np.array([-1 if self.mirror else 1, 1, 1][:dim])
        return Transform.of_parts(turn, factors, field.latent.origin, move)

    @classmethod
    def of(cls, g: Transform, field: FieldLike) -> Pose:
        """The pose whose transform is g, which must keep angles."""
        turn = g.matrix * [-1 if g.mirrors else 1, 1, 1][: g.dim] / g.mean_scale
        if g.dim == 2:
            angles = [np.arctan2(turn[1, 0], turn[0, 0]) * _screen_sense(field)]
        elif (level := np.hypot(turn[0, 0], turn[1, 0])) > 1e-9:
            angles = np.arctan2([turn[2, 1], -turn[2, 0], turn[1, 0]], [turn[2, 2], level, turn[0, 0]]).tolist()
        else:
            angles = [np.arctan2(-turn[1, 2], turn[1, 1]), np.arctan2(-turn[2, 0], level), 0.0]
        rotate = tuple((np.degrees(angles).round(10) + 0.0).tolist())
        move = tuple((g @ field.latent.origin - field.latent.origin).tolist())
        return cls(rotate=rotate, scale=g.mean_scale, move=move, mirror=g.mirrors)


def _screen_sense(field: FieldLike) -> int:
    return -1 if field.about.y_down and field.latent.dim == 2 else 1


def _numbers(given: Sequence[float] | float, count: int, what: str, field: FieldLike) -> np.ndarray:
    values = np.atleast_1d(np.asarray(given, dtype=np.float64))
    if len(values) not in (0, count):
        raise InputError(
            f"{what} of {field.about.name}, a {field.latent.dim}D field, takes "
            f"{'one number' if count == 1 else f'{count} numbers'}, not {len(values)}."
        )
    if not np.isfinite(values).all():
        raise InputError(f"{what} must be finite, not NaN or infinity.")
    return values if len(values) else np.zeros(count)
