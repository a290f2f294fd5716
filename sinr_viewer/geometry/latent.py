"""The latent z = (s, v, t)."""

from __future__ import annotations

from numpy.typing import ArrayLike

from sinr_viewer.geometry.transform import Array, Transform, frozen


class Latent:
    """Scalars s, a frame V whose columns are z's d vectors, and an origin t.

    V is any invertible matrix: it may be left-handed, and its vectors may differ in length.
    """

    __slots__ = ("_scalars", "_to_world")

    def __init__(self, frame: ArrayLike, origin: ArrayLike, scalars: ArrayLike = ()) -> None:
        self._to_world = Transform(frame, origin)
        self._scalars = frozen(scalars, "A latent's scalars").reshape(-1)

    @property
    def frame(self) -> Array:
        return self._to_world.matrix

    @property
    def origin(self) -> Array:
        return self._to_world.translation

    @property
    def scalars(self) -> Array:
        return self._scalars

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
