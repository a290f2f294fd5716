"""What a transform does to a field. Only doing both halves is steering; the others are there to teach that."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform

ACTIONS = ("both", "points only", "vectors only", "passive", "move the cloud", "turn the picture")
BOTH, POINTS, VECTORS, PASSIVE, CLOUD, PICTURE = ACTIONS
ENCODED = (CLOUD, PICTURE)


@dataclass(frozen=True, eq=False)
class HalfSteered:
    """f(g⁻¹x), whose vectors are not turned, or else ρ(g) f(x), whose points are not moved."""

    field: FieldLike
    g: Transform
    moves_points: bool

    steerable = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._placed, name)

    @property
    def _placed(self) -> FieldLike:
        return self.g @ self.field if self.moves_points else self.field

    def __rmatmul__(self, g: Transform) -> HalfSteered:
        return HalfSteered(self.field, g @ self.g, self.moves_points)

    def __call__(self, points: Array, time: Any = None, *, channels: Iterable[str] | None = None) -> dict[str, Array]:
        values = self._placed(points, time, channels=channels)
        matrix = (self.g.inverse() if self.moves_points else self.g).matrix
        types = {name: self.field.quantities[name].type for name in values}
        return {name: kind.apply(matrix, values[name]) if kind.shape else values[name] for name, kind in types.items()}


@lru_cache(maxsize=8)  # A drawing is known by its field, which must therefore stay the same object.
def _half_steered(field: FieldLike, moves_points: bool) -> Any:
    return HalfSteered(field, Transform.identity(field.latent.dim), moves_points)


def acted_on(field: FieldLike, action: str) -> FieldLike:
    """The field for which `g @` is this action. A passive g never reaches the field."""
    return _half_steered(field, action == POINTS) if action in (POINTS, VECTORS) else field
