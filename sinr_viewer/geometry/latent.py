"""The latent z = (s, v, t)."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from sinr_viewer.geometry.transform import Array, LiveTransform, Transform, floating, frozen, is_live, tensor_like


class LatentTensors(NamedTuple):
    """z as a module gets it: a (d, d) `frame` whose columns are the vectors, a (d,) `origin`, and `scalars`.

    In a batch, each has further axes in front.
    """

    frame: Tensor
    origin: Tensor
    scalars: Tensor

    def __rmatmul__(self, g: Transform) -> LatentTensors:  # type: ignore[misc]
        return LatentTensors(g.tensors(self.frame)[0] @ self.frame, g @ self.origin, self.scalars)


class Latent:
    """Scalars s, a frame V whose columns are z's d vectors, and an origin t.

    V is any invertible matrix: it may be left-handed, and its vectors may differ in length.
    Tensors that require gradients are held as they are, and get them. A (B, d, d) frame makes a batch, for a `SINR`.
    """

    __slots__ = ("_scalars", "_to_world")

    def __new__(cls, frame: Any = None, origin: Any = None, scalars: Any = ()) -> Any:
        given = [part for part in (frame, origin, scalars) if isinstance(part, Tensor)]
        if given and (np.ndim(frame) > 2 or np.ndim(origin) > 1):
            return LatentTensors(*(tensor_like(part, floating(given[0])) for part in (frame, origin, scalars)))
        return object.__new__(cls)

    def __init__(self, frame: ArrayLike, origin: ArrayLike, scalars: ArrayLike = ()) -> None:
        self._to_world, plain = Transform(frame, origin), frozen(scalars, "A latent's scalars").reshape(-1)
        self._scalars: Any = scalars if is_live(scalars) else plain

    @property
    def frame(self) -> Array:
        return self._to_world.matrix

    @property
    def origin(self) -> Array:
        return self._to_world.translation

    @property
    def scalars(self) -> Array:
        return frozen(self._scalars, "A latent's scalars").reshape(-1) if is_live(self._scalars) else self._scalars

    @property
    def is_live(self) -> bool:
        """Whether gradients are to reach it."""
        return isinstance(self._to_world, LiveTransform) or is_live(self._scalars)

    def tensors(self, like: Tensor) -> LatentTensors:
        """With any gradients, in the dtype and on the device of `like`."""
        return LatentTensors(*self._to_world.tensors(like), tensor_like(self._scalars, like).reshape(-1))

    def detached(self) -> Latent:
        """As it is now, with no gradients."""
        return Latent(self.frame, self.origin, self.scalars) if self.is_live else self

    @property
    def dim(self) -> int:
        return self._to_world.dim

    @property
    def to_world(self) -> Transform:
        """From local coordinates, V⁻¹(x − t), to x."""
        return self._to_world

    def __rmatmul__(self, g: Transform) -> Latent:
        if not isinstance(g, Transform):
            return NotImplemented
        g.require_dim(self.dim, "a field")
        moved = object.__new__(Latent)
        moved._to_world, moved._scalars = g @ self._to_world, self._scalars
        return moved

    def __repr__(self) -> str:
        return f"Latent({self.frame.tolist()}, {self.origin.tolist()}, {self.scalars.tolist()})"
