"""Differential operators, as layers with nothing to learn. Lengths are in pixels.

The 3 × 3 stencils are those whose leading error is the same in every direction. The border's values are repeated.
"""

import numpy as np
from torch import Tensor
from torch.nn import functional

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType
from sinr_viewer.steerable.fields import SIGN_FLIP, TRIVIAL, VECTOR, Fields, action_of
from sinr_viewer.steerable.layer import Layer

_BY_X = np.outer([1, 4, 1], [-1, 0, 1]) / 12
_BY_Y = _BY_X.T
_LAPLACIAN = np.array([[1, 4, 1], [4, -20, 4], [1, 4, 1]]) / 6
_PSEUDO_VECTOR = FieldType(2, upper=1, odd=True)


class _Stencil(Layer):
    """One (out, in, 3, 3) stencil for each field."""

    stencil: Tensor

    def __init__(self, takes: Fields, gives: Fields, stencil: list[list[Array]]) -> None:
        super().__init__(takes, gives)
        self._copies = takes.size // len(stencil[0])
        self.keep("stencil", np.tile(stencil, (self._copies, 1, 1, 1)))

    def map(self, maps: Tensor) -> Tensor:
        return functional.conv2d(functional.pad(maps, [1] * 4, "replicate"), self.stencil, groups=self._copies)


def _results(name: str, fields: Fields, rules: dict[FieldType, FieldType]) -> Fields:
    """Under a group with no mirror, two rules are one, and the first holds."""
    known = {action_of(kind, fields.group): result for kind, result in reversed(rules.items())}
    if not all(action_of(kind, fields.group) in known for kind in fields.kinds):
        raise InputError(f"The {name} is of {'scalars' if TRIVIAL in rules else 'vectors'}, not of {fields}.")
    return Fields(fields.group, tuple(known[action_of(kind, fields.group)] for kind in fields.kinds))


class Gradient(_Stencil):
    def __init__(self, fields: Fields) -> None:
        gives = _results("gradient", fields, {TRIVIAL: VECTOR, SIGN_FLIP: _PSEUDO_VECTOR})
        super().__init__(fields, gives, [[_BY_X], [_BY_Y]])


class Divergence(_Stencil):
    def __init__(self, fields: Fields) -> None:
        gives = _results("divergence", fields, {VECTOR: TRIVIAL, _PSEUDO_VECTOR: SIGN_FLIP})
        super().__init__(fields, gives, [[_BY_X, _BY_Y]])


class Curl(_Stencil):
    """∂v/∂x − ∂u/∂y. A mirror changes its sign."""

    def __init__(self, fields: Fields) -> None:
        gives = _results("curl", fields, {VECTOR: SIGN_FLIP, _PSEUDO_VECTOR: TRIVIAL})
        super().__init__(fields, gives, [[-_BY_Y, _BY_X]])


class Laplacian(_Stencil):
    def __init__(self, fields: Fields) -> None:
        super().__init__(fields, fields, [[_LAPLACIAN]])
