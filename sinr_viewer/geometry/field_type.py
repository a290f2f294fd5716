"""How one channel's values transform."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import numpy as np

from sinr_viewer.geometry.transform import Array


@dataclass(frozen=True)
class FieldType:
    """The representation ρ(A) = sign(det A)^odd · |det A|^weight · A ⊗ … ⊗ A⁻ᵀ ⊗ … of GL(d).

    There are `upper` factors A and `lower` factors A⁻ᵀ. A `normalised` value keeps only its direction.

    >>> FieldType.vector(2).apply(np.array([[0.0, -1], [1, 0]]), np.array([[1.0, 0]])).tolist()
    [[0.0, 1.0]]
    """

    dim: int
    upper: int = 0
    lower: int = 0
    odd: bool = False
    weight: float = 0.0
    normalised: bool = False

    @classmethod
    def scalar(cls, dim: int) -> FieldType:
        return cls(dim)

    @classmethod
    def length(cls, dim: int) -> FieldType:
        return cls(dim, weight=1 / dim)

    @classmethod
    def vector(cls, dim: int) -> FieldType:
        return cls(dim, upper=1)

    @classmethod
    def normal(cls, dim: int) -> FieldType:
        return cls(dim, lower=1, normalised=True)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of one value: () for a scalar, (d,) for a vector."""
        return (self.dim,) * (self.upper + self.lower)

    @property
    def size(self) -> int:
        return int(self.dim ** (self.upper + self.lower))

    def rho(self, matrix: Array) -> Array:
        """ρ(A), as a (size, size) matrix on flattened values."""
        factors = [matrix] * self.upper + ([np.linalg.inv(matrix).T] * self.lower if self.lower else [])
        product = reduce(np.kron, factors) if factors else np.ones((1, 1))
        if not (self.odd or self.weight):
            return product
        sign, log_volume = np.linalg.slogdet(matrix)
        return sign**self.odd * np.exp(log_volume * self.weight) * product

    def apply(self, matrix: Array, values: Array) -> Array:
        """Values of shape (N, *shape), transformed by ρ(A)."""
        moved = values.reshape(len(values), self.size) @ self.rho(matrix).T
        if self.normalised:
            moved /= np.sqrt(np.einsum("ij,ij->i", moved, moved)).clip(min=1e-300)[:, None]
        return moved.reshape(values.shape)
