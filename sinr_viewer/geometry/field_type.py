"""How one channel's values transform."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeVar, cast

import numpy as np
import torch

from sinr_viewer.errors import InputError
from sinr_viewer.geometry.transform import Array

MOST_INDICES = 6
M = TypeVar("M", Array, torch.Tensor)


@dataclass(frozen=True)
class FieldType:
    """The representation ρ(A) = sign(det A)^odd · |det A|^weight · A ⊗ … ⊗ A⁻ᵀ ⊗ … of GL(d).

    There are `upper` factors A and `lower` factors A⁻ᵀ. A `normalised` value keeps only its direction, and a
    `symmetric` one equals its transpose. Two kinds have something else in place of the product: a `multivector`
    has all the exterior powers of A, and a type of `frequency` k in 2D turns k times as fast as the plane does.
    A `colour` is red, green and blue, which no transformation changes.

    >>> FieldType.vector(2).apply(np.array([[0.0, -1], [1, 0]]), np.array([[1.0, 0]])).tolist()
    [[0.0, 1.0]]
    """

    dim: int
    upper: int = 0
    lower: int = 0
    odd: bool = False
    weight: float = 0.0
    normalised: bool = False
    symmetric: bool = False
    multivector: bool = False
    frequency: int = 0
    colour: bool = False

    def __post_init__(self) -> None:
        if min(self.upper, self.lower, self.frequency) < 0 or self.rank > MOST_INDICES:
            raise InputError(f"A tensor has from 0 to {MOST_INDICES} indices, and a frequency is not negative.")
        if bool(self.rank) + self.multivector + bool(self.frequency) + self.colour > 1 or (
            self.frequency and self.dim != 2
        ):
            raise InputError("A type is one of a tensor, a multivector, or in 2D only an irreducible type of O(2).")
        if self.symmetric and (self.upper, self.lower) not in ((2, 0), (0, 2)):
            raise InputError("Only a tensor with two upper or two lower indices stays symmetric.")

    @classmethod
    def scalar(cls, dim: int) -> FieldType:
        """Returns the type of a number that no transform changes."""
        return cls(dim)

    @classmethod
    def length(cls, dim: int) -> FieldType:
        """Returns the type of a number that grows with the scale, such as a distance."""
        return cls(dim, weight=1 / dim)

    @classmethod
    def vector(cls, dim: int) -> FieldType:
        """Returns the type of a vector that turns and scales with the field, such as a velocity."""
        return cls(dim, upper=1)

    @classmethod
    def normal(cls, dim: int) -> FieldType:
        """Returns the type of a unit vector that stays at right angles to a surface."""
        return cls(dim, lower=1, normalised=True)

    @classmethod
    def tensor(cls, dim: int) -> FieldType:
        """Diffusion and stress: RTRᵀ on the paper's group, and still symmetric under shear."""
        return cls(dim, upper=2, weight=-2 / dim, symmetric=True)

    @property
    def rank(self) -> int:
        """The number of indices. A value with one is drawn as an arrow."""
        return self.upper + self.lower

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one value: () for a scalar, (d,) for a vector."""
        if self.colour:
            return (3,)
        return (2**self.dim,) if self.multivector else (2,) if self.frequency else (self.dim,) * self.rank

    @property
    def size(self) -> int:
        return self.shape[0] ** len(self.shape) if self.shape else 1

    @property
    def components(self) -> list[str]:
        """Their names, in the order of a flattened value."""
        if self.colour:
            return ["red", "green", "blue"]
        if self.multivector:
            return ["".join("xyz"[axis] for axis in blade) or "1" for blade in self._blades]
        return (
            ["cos", "sin"] if self.frequency else ["".join("xyz"[a] for a in index) for index in np.ndindex(self.shape)]
        )

    @property
    def shears(self) -> bool:
        """Whether ρ is defined for every A. If not, it takes A's orthogonal factor, and is a law only for those."""
        return not self.frequency

    @property
    def rule(self) -> str:
        """ρ(A), in symbols."""
        volume = {0: "", 1: "|det A| ", -1: "|det A|⁻¹ "}.get(self.weight, f"|det A|^{self.weight:.3g} ")  # type: ignore[call-overload]
        product = " ⊗ ".join(["A"] * self.upper + ["A⁻ᵀ"] * self.lower)
        action = {0: "f", 1: f"{product} f"}.get(self.rank, f"({product}) f")
        action = "A f Aᵀ" if self.upper == self.rank == 2 else "Λ(A) f" if self.multivector else action
        return "sign(det A) " * self.odd + volume + (f"f, turned by {self.frequency}θ" if self.frequency else action)

    def rho(self, matrix: M) -> M:
        """ρ(A), as a (size, size) matrix on flattened values. A may be a tensor, and there may be a batch of them."""
        xp: Any = torch if isinstance(matrix, torch.Tensor) else np
        product = xp.ones_like(matrix[..., :1, :1])
        if self.frequency:
            product = _faster(xp, matrix, self.frequency)
        elif self.multivector:
            product = _table(xp, [[_minor(xp, matrix, a, b) for b in self._blades] for a in self._blades])
        elif self.colour:
            product = _table(xp, [[product[..., 0, 0] * (i == j) for j in range(3)] for i in range(3)])
        for factor in [matrix] * self.upper + ([xp.linalg.inv(matrix).mT] * self.lower if self.lower else []):
            product = product[..., :, None, :, None] * factor[..., None, :, None, :]
            product = product.reshape(*matrix.shape[:-2], *[product.shape[-4] * self.dim] * 2)
        if self.odd or self.weight:
            sign, log_volume = xp.linalg.slogdet(matrix)
            product = (sign ** int(self.odd) * xp.exp(log_volume * self.weight))[..., None, None] * product
        return cast(M, product)

    def projected(self, rows: Array) -> Array:
        """(size, …) numbers, made into values of this type."""
        return (rows + rows[np.arange(self.size).reshape(self.shape).T.ravel()]) / 2 if self.symmetric else rows

    def apply(self, matrix: Array, values: Array) -> Array:
        """Values of shape (N, *shape), transformed by ρ(A)."""
        moved = values.reshape(len(values), self.size) @ self.rho(matrix).T
        if self.normalised:
            moved /= np.sqrt(np.einsum("ij,ij->i", moved, moved)).clip(min=1e-300)[:, None]
        return moved.reshape(values.shape)

    def profile(self, values: Array, directions: Array) -> Array:
        """(N, M): how much of each value lies along each of (M, d) unit directions. It turns as the values do."""
        if self.frequency:
            angles = self.frequency * np.arctan2(directions[:, 1], directions[:, 0])
            return values @ np.array([np.cos(angles), np.sin(angles)])
        powers = np.ones((len(directions), 1))
        for _ in range(self.rank):
            powers = (powers[:, :, None] * directions[:, None]).reshape(len(directions), -1)
        return values.reshape(len(values), self.size) @ powers.T

    @property
    def _blades(self) -> list[tuple[int, ...]]:
        return [blade for grade in range(self.dim + 1) for blade in combinations(range(self.dim), grade)]


def _table(xp: Any, rows: list[list[Any]]) -> Any:
    return xp.stack([xp.stack(row, -1) for row in rows], -2)


def _minor(xp: Any, matrix: Any, rows: tuple[int, ...], columns: tuple[int, ...]) -> Any:
    if len(rows) != len(columns) or not rows:
        return xp.ones_like(matrix[..., 0, 0]) * (rows == columns)
    return xp.linalg.det(matrix[..., list(rows), :][..., list(columns)])


def _faster(xp: Any, matrix: Any, frequency: int) -> Any:
    """The orthogonal factor of a 2 × 2 matrix, with its angle multiplied."""
    sign = xp.sign(xp.linalg.det(matrix))
    across, along = matrix[..., 1, 0] - sign * matrix[..., 0, 1], matrix[..., 0, 0] + sign * matrix[..., 1, 1]
    angle = frequency * xp.arctan2(across, along)
    return _table(xp, [[xp.cos(angle), -sign * xp.sin(angle)], [xp.sin(angle), sign * xp.cos(angle)]])
