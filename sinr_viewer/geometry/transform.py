"""Invertible affine maps."""

from __future__ import annotations

import math
import operator
from functools import reduce
from typing import Any, overload

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from sinr_viewer.errors import InputError

Array = NDArray[Any]


def frozen(values: ArrayLike, what: str) -> Array:
    """A read-only float64 copy of finite numbers."""
    if isinstance(values, torch.Tensor):
        values = values.detach().cpu().numpy()
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers.") from error
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite, but holds NaN or infinity.")
    array.flags.writeable = False
    return array


def floating(tensor: torch.Tensor) -> torch.Tensor:
    """Whole numbers become float64, where the device has that."""
    return tensor if tensor.is_floating_point() else tensor.float() if tensor.is_mps else tensor.double()


def is_live(*parts: object) -> bool:
    """Whether any of them is a tensor that requires a gradient."""
    return any(isinstance(part, torch.Tensor) and part.requires_grad for part in parts)


def tensor_like(values: Any, like: torch.Tensor) -> torch.Tensor:
    return values.to(like) if isinstance(values, torch.Tensor) else like.new_tensor(np.asarray(values))


def _is_singular(matrix: Array) -> bool:
    """Rows and columns are evened out first: axes in very different units are no fault."""
    for axis in (0, 1):
        sizes = np.abs(matrix).max(axis=axis, keepdims=True)
        if not sizes.all():
            return True
        matrix = matrix / sizes
    return bool(np.linalg.cond(matrix) > 1e12)


class Transform:
    """The map x -> Ax + b, as an immutable value. `@` composes, and applies to points, latents and fields.

    One that is made of tensors which require gradients passes those on. `matrix` and `translation` are arrays even so.


    >>> g = Transform.rotate_degrees(0, 0, 20)
    >>> (g @ [0, 1, 0]).round(3).tolist()
    [-0.342, 0.94, 0.0]
    """

    __slots__ = ("_matrix", "_translation")
    __array_ufunc__ = None

    def __new__(cls, matrix: Any = None, translation: Any = None) -> Transform:
        return object.__new__(LiveTransform if is_live(matrix, translation) else cls)

    def __init__(self, matrix: ArrayLike, translation: ArrayLike | None = None) -> None:
        linear = frozen(matrix, "A transform's matrix")
        if linear.ndim != 2 or linear.shape[0] != linear.shape[1] or not linear.size:
            raise InputError(f"A transform's matrix must be square, not of shape {linear.shape}.")
        shift = frozen(np.zeros(len(linear)) if translation is None else translation, "A translation")
        if shift.shape != (len(linear),):
            raise InputError(f"The translation must have {len(linear)} numbers, not shape {shift.shape}.")
        if _is_singular(linear):
            raise InputError("The transform is singular (a scale of 0 is one such), so it has no inverse.")
        self._matrix, self._translation = linear, shift

    @classmethod
    def _derived(cls, matrix: Array, translation: Array) -> Transform:
        """A product or an inverse is invertible already. Checking that again would be most of a tick's work."""
        g = object.__new__(Transform)
        matrix.flags.writeable = translation.flags.writeable = False
        g._matrix, g._translation = matrix, translation
        return g

    @classmethod
    def identity(cls, dim: int) -> Transform:
        """Returns the transform that changes nothing, in `dim` dimensions."""
        return cls._derived(np.eye(dim), np.zeros(dim))

    @classmethod
    def translate(cls, shift: ArrayLike) -> Transform:
        """Returns the transform that moves every point by this vector."""
        return cls(np.eye(len(frozen(shift, "A translation").ravel())), shift)

    @classmethod
    def scale(cls, factors: ArrayLike) -> Transform:
        """One factor for each axis; a negative one mirrors."""
        return cls(factors.diag() if isinstance(factors, torch.Tensor) else np.diag(frozen(factors, "A scale")))

    @classmethod
    def box(cls, low: ArrayLike, high: ArrayLike) -> Transform:
        """The map from the unit box onto the box with these corners."""
        return cls(np.diag(np.subtract(high, low)), low)

    @classmethod
    def rotate_degrees(cls, *angles: float | torch.Tensor) -> Transform:
        """One angle turns x towards y in 2D. Three turn about the world's x, then y, then z."""
        if len(angles) not in (1, 3):
            raise InputError(f"A rotation takes one angle in 2D or three in 3D, not {len(angles)}.")
        dim, planes = (2, [(0, 1)]) if len(angles) == 1 else (3, [(1, 2), (2, 0), (0, 1)])
        turns = []
        for given, (i, j) in zip(angles, planes, strict=True):
            degrees, plane, quarter = frozen(given, "A rotation").item(), np.zeros((dim, dim)), np.zeros((dim, dim))
            plane[i, i], plane[j, j], quarter[i, j], quarter[j, i] = 1, 1, -1, 1
            cos, sin = math.cos(math.radians(degrees % 360)), math.sin(math.radians(degrees % 360))
            if degrees % 90 == 0:  # Quarter turns are exact, so that they map a pixel grid onto itself.
                cos, sin = round(cos), round(sin)
            if isinstance(given, torch.Tensor) and given.requires_grad:
                turns.append(cls((given.deg2rad() * given.new_tensor(quarter)).matrix_exp()))
            else:
                turns.append(cls._derived(np.eye(dim) - plane + cos * plane + sin * quarter, np.zeros(dim)))
        return reduce(operator.matmul, reversed(turns))

    @classmethod
    def of_parts(cls, turn: Transform, triangle: Array, centre: Array, move: Array) -> Transform:
        """A triangular matrix with no 0 on its diagonal, and then a turn, both about `centre`; and then a move."""
        matrix = turn._matrix @ triangle
        return cls._derived(matrix, move + (centre - matrix @ centre))

    @property
    def matrix(self) -> Array:
        return self._matrix

    @property
    def translation(self) -> Array:
        return self._translation

    def tensors(self, like: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The matrix and the translation, with any gradients, in the dtype and on the device of `like`."""
        return like.new_tensor(self._matrix), like.new_tensor(self._translation)

    @property
    def dim(self) -> int:
        return len(self._matrix)

    @property
    def mirrors(self) -> bool:
        return bool(np.linalg.slogdet(self._matrix)[0] < 0)

    @property
    def mean_scale(self) -> float:
        """|det A|^(1/d): the factor on lengths, where it is the same in every direction."""
        return float(np.exp(np.linalg.slogdet(self._matrix)[1] / self.dim))

    @property
    def keeps_angles(self) -> bool:
        """Whether it is in the paper's group, with no stretch or shear."""
        gram = self._matrix.T @ self._matrix
        return bool(np.abs(gram / gram[0, 0] - np.eye(self.dim)).max() < 1e-7)

    @property
    def sides(self) -> Array:
        """The lengths of the unit box's edges after the map."""
        return np.linalg.norm(self._matrix, axis=0)

    def bounds(self) -> Array:
        """The lowest and highest corner, (2, d), of the axis-aligned box around the mapped unit box."""
        spans = [self._matrix.clip(max=0).sum(axis=1), self._matrix.clip(min=0).sum(axis=1)]
        return self._translation + np.array(spans)

    def homogeneous(self) -> Array:
        """Returns the (d + 1, d + 1) matrix that also holds the translation."""
        matrix = np.eye(self.dim + 1)
        matrix[:-1, :-1], matrix[:-1, -1] = self._matrix, self._translation
        return matrix

    def inverse(self) -> Transform:
        """Returns the transform that undoes this one."""
        inverse = np.linalg.inv(self._matrix)
        return self._derived(inverse, -inverse @ self._translation)

    def about(self, centre: ArrayLike) -> Transform:
        """The same map with `centre` as its origin."""
        if isinstance(self, LiveTransform) or is_live(centre):
            return (move := Transform.translate(centre)) @ self @ move.inverse()
        point = np.asarray(centre, dtype=np.float64)
        return self._derived(self._matrix, self._translation + (point - self._matrix @ point))

    @overload
    def __matmul__(self, other: Transform) -> Transform: ...
    @overload
    def __matmul__(self, other: torch.Tensor) -> torch.Tensor: ...
    @overload
    def __matmul__(self, other: Array | list[Any] | tuple[Any, ...]) -> Array: ...
    def __matmul__(self, other: object) -> object:
        if isinstance(other, Transform):
            self.require_dim(other.dim, "a transform")
            if live := [g for g in (self, other) if isinstance(g, LiveTransform)]:
                matrix, translation = other.tensors(live[0].like)
                return Transform(self.tensors(matrix)[0] @ matrix, self @ translation)
            return self._derived(self._matrix @ other._matrix, self @ other._translation)
        if isinstance(other, torch.Tensor):
            self.require_dim(other.shape[-1] if other.ndim else 0, "points")
            tensor = floating(other)
            return torch.nn.functional.linear(tensor, *self.tensors(tensor))
        if isinstance(other, np.ndarray | list | tuple):
            points = np.asarray(other, dtype=np.float64)
            self.require_dim(points.shape[-1] if points.ndim else 0, "points")
            return points @ self._matrix.T + self._translation
        return NotImplemented

    def require_dim(self, dim: int, what: str) -> None:
        if dim != self.dim:
            raise InputError(f"A {self.dim}D transform cannot act on {what} of dimension {dim}.")

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Transform) and np.array_equal(self.homogeneous(), other.homogeneous())
        )

    def __hash__(self) -> int:
        return hash(tuple(self.homogeneous().flat))

    def __repr__(self) -> str:
        return f"Transform({self._matrix.tolist()}, {self._translation.tolist()})"


class LiveTransform(Transform):
    """It holds the tensors that it was given, and so follows an optimiser's steps. `like` is one of them."""

    __slots__ = ("_given", "like")

    def __init__(self, matrix: Any, translation: Any = None) -> None:
        plain = Transform(
            frozen(matrix, "A transform's matrix"), translation if translation is None else _plain(translation)
        )
        self.like: torch.Tensor = matrix if is_live(matrix) else translation
        self._given = (
            matrix if is_live(matrix) else plain.matrix,
            translation if is_live(translation) else plain.translation,
        )

    _matrix = property(lambda self: _plain(self._given[0]))
    _translation = property(lambda self: _plain(self._given[1]))

    def tensors(self, like: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return tensor_like(self._given[0], like), tensor_like(self._given[1], like)

    def inverse(self) -> Transform:
        matrix, translation = self.tensors(self.like)
        return Transform(inverse := torch.linalg.inv(matrix), -inverse @ translation)

    def __reduce__(self) -> tuple[Any, ...]:
        return Transform, self._given


def _plain(values: Any) -> Array:
    return frozen(values, "A transform's numbers")
