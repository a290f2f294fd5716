"""A pose as the sliders and the command line give it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Latent, Transform
from sinr_viewer.geometry.groups import Group

SCALES = (1e-6, 1e6)
_MOST_DISTORTION = 1e6  # The ratio of the longest axis to the shortest.


class Posable(Protocol):
    """A field or an item."""

    @property
    def about(self) -> About: ...

    @property
    def latent(self) -> Latent: ...


@dataclass(frozen=True, kw_only=True)
class Pose:
    """Mirror x, scale, stretch, shear and rotate, all about the field's origin, then move.

    `rotate` is in degrees: about the world's x, then y, then z in 3D, and counter-clockwise on screen in 2D.
    `stretch` has a factor for each axis. `shear` adds y to x, and in 3D also z to x and z to y, in these shares.
    """

    rotate: Sequence[float] | float = ()
    scale: float = 1.0
    move: Sequence[float] = ()
    mirror: bool = False
    stretch: Sequence[float] | float = ()
    shear: Sequence[float] | float = ()

    def transform(self, field: Posable) -> Transform:
        """The g for which `g @ field` is in this pose."""
        dim = field.latent.dim
        angles = _numbers(self.rotate, 1 if dim == 2 else 3, "The rotation", field)
        move = _numbers(self.move, dim, "The move", field)
        if not SCALES[0] <= self.scale <= SCALES[1]:
            raise InputError(f"The scale must be a number from {SCALES[0]:g} to {SCALES[1]:g}, not {self.scale:g}.")
        turn = Transform.rotate_degrees(*angles * _screen_sense(field))
        triangle = self._distortion(field) * self.scale * np.array([-1 if self.mirror else 1, 1, 1][:dim])
        return Transform.of_parts(turn, triangle, field.latent.origin, move)

    def _distortion(self, field: Posable) -> np.ndarray:
        """One number alone is the stretch of x, or the shear of x by y."""
        dim, triangle = field.latent.dim, np.eye(field.latent.dim)
        if not (np.size(self.stretch) or np.size(self.shear)):
            return triangle
        stretch = (
            np.r_[self.stretch, [1] * (dim - 1) * (np.size(self.stretch) == 1)] if np.size(self.stretch) else [1] * dim
        )
        shear = np.r_[self.shear, [0, 0] * (dim == 3 and np.size(self.shear) == 1)]
        factors = _numbers(stretch, dim, "The stretch", field)
        triangle[np.triu_indices(dim, 1)] = _numbers(shear, 2 * dim - 3, "The shear", field)
        if not (factors > 0).all() or np.linalg.cond(triangle * factors) > _MOST_DISTORTION:
            raise InputError(
                "The stretch must be positive, and with the shear it must not flatten the field (singular)."
            )
        return triangle * factors

    def within(self, group: Group) -> Pose:
        """The pose without what the group lacks."""
        angles = np.atleast_1d(self.rotate).tolist()
        angles = [a * group.allows(f"rotate_{axis}") for a, axis in zip(angles, "xyz"[-len(angles) :], strict=False)]
        if group.discrete:
            angles = [round(angle * group.order / 360) * 360 / group.order for angle in angles]
        fixed = {
            name: getattr(Pose(), name) for name in ("mirror", "scale", "stretch", "shear") if not group.allows(name)
        }
        return replace(self, rotate=tuple(angles), **fixed)

    @classmethod
    def of(cls, g: Transform, field: Posable) -> Pose:
        """The pose whose transform is g, with a stretch that keeps the volume."""
        turn, triangle = np.linalg.qr(g.matrix * [-1 if g.mirrors else 1, 1, 1][: g.dim] / g.mean_scale)
        signs = np.sign(triangle.diagonal())
        turn, triangle = turn * signs, triangle * signs[:, None]
        stretch = tuple(triangle.diagonal().round(12).tolist())
        shear = tuple(((triangle / triangle.diagonal())[np.triu_indices(g.dim, 1)].round(12) + 0.0).tolist())
        if g.dim == 2:
            angles = [np.arctan2(turn[1, 0], turn[0, 0]) * _screen_sense(field)]
        elif (level := np.hypot(turn[0, 0], turn[1, 0])) > 1e-9:
            angles = np.arctan2([turn[2, 1], -turn[2, 0], turn[1, 0]], [turn[2, 2], level, turn[0, 0]]).tolist()
        else:
            angles = [np.arctan2(-turn[1, 2], turn[1, 1]), np.arctan2(-turn[2, 0], level), 0.0]
        rotate = tuple((np.degrees(angles).round(10) + 0.0).tolist())
        move = tuple((g @ field.latent.origin - field.latent.origin).tolist())
        return cls(
            rotate=rotate,
            scale=g.mean_scale,
            move=move,
            mirror=g.mirrors,
            **{} if g.keeps_angles else {"stretch": stretch, "shear": shear},
        )


def _screen_sense(field: Posable) -> int:
    return -1 if field.about.y_down and field.latent.dim == 2 else 1


def _numbers(given: ArrayLike, count: int, what: str, field: Posable) -> np.ndarray:
    values = np.atleast_1d(np.asarray(given, dtype=np.float64))
    if len(values) not in (0, count):
        raise InputError(
            f"{what} of {field.about.name}, a {field.latent.dim}D field, takes "
            f"{'one number' if count == 1 else f'{count} numbers'}, not {len(values)}."
        )
    if not np.isfinite(values).all():
        raise InputError(f"{what} must be finite, not NaN or infinity.")
    return values if len(values) else np.zeros(count)
