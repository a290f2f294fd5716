"""Weighted sums over each vertex's neighbours, whose features are transported first. It is one sparse product."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.domains.curved.neighbours import Framed, Neighbours
from sinr_viewer.geometry import Array, FieldType
from sinr_viewer.geometry.groups import PlaneGroup
from sinr_viewer.steerable.fields import Kind, Regular

T = TypeVar("T")
_KEPT: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()


def kept_for(surface: Framed, key: Hashable, make: Callable[[], T]) -> T:
    """It is made once for each surface, and goes when that does."""
    if key not in (known := _KEPT.setdefault(surface, {})):
        with torch.inference_mode(False):
            known[key] = make()
    found: T = known[key]
    return found


def neighbours_on(surface: Framed, rings: int) -> Neighbours:
    return kept_for(surface, rings, lambda: Neighbours.of(surface, rings))


def transport_taps(kind: Kind, group: PlaneGroup, matrices: Array) -> tuple[Array, Array]:
    """ρ of (E, 2, 2) transports, as the (E, size, T) columns and values of its entries.

    A type that only the group's own elements act on gets a mix of the two that are nearest.
    """
    if isinstance(kind, FieldType):
        values = kind.rho(matrices)
        return np.broadcast_to(np.arange(kind.size), values.shape), values
    is_mirror = matrices[:, 0, 0] * matrices[:, 1, 1] < matrices[:, 0, 1] * matrices[:, 1, 0]
    angles = np.arctan2(-matrices[:, 0, 1], matrices[:, 1, 1])  # Of the turn that follows any mirror of x.
    assert group.turns
    before, share = np.divmod(angles * group.turns / (2 * np.pi), 1)
    nearest = (before.astype(int)[:, None] + [0, 1]) % group.turns + (group.turns * is_mirror * group.mirrors)[:, None]
    rhos = np.array([kind.rho(g) for g in group.elements()])
    columns, signs = np.abs(rhos).argmax(axis=2), rhos.sum(axis=2)
    values = (signs[nearest] * np.c_[1 - share, share][..., None]).mT
    if isinstance(kind, Regular) and group.turns > 1:
        # A group with no mirror has a channel for each direction, and a mirror swaps those too.
        signs = np.where(is_mirror & (not group.mirrors), -1, 1)[:, None, None]
        return signs * columns[nearest].mT % kind.size, values
    return columns[nearest[:, :1]].mT, values.sum(axis=2, keepdims=True)


class Gathering:
    """From (V × size, n) features to (rows × J × size, n): J sums for each row, with the (E, J) `weights`.

    `rows` has the sorted number of each pair's row, and `others` its vertex.
    """

    def __init__(
        self, rows: Array, others: Array, weights: Array, taps: tuple[Array, Array], count: int, like: Tensor
    ) -> None:
        (columns, values), sums = taps, weights.shape[1]
        size, each = values.shape[1:]
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        degrees = np.diff(firsts, append=len(rows))
        starts = (firsts[:, None] * sums * size + degrees[:, None] * np.arange(sums * size)).ravel() * each
        places, strides = np.arange(len(rows)) + (firsts * (sums * size - 1)).repeat(degrees), degrees.repeat(degrees)
        whole = np.int32 if len(rows) * sums * size * each < 2**31 else np.int64
        entries = np.empty((len(rows) * sums * size, each), whole)
        numbers = np.empty(entries.shape, np.float64 if like.dtype == torch.float64 else np.float32)
        for index, (j, a) in enumerate(np.ndindex(sums, size)):
            at = places + index * strides
            entries[at], numbers[at] = others[:, None] * size + columns[:, a], weights[:, j, None] * values[:, a]
        self._columns = count * size
        self._parts = tuple(
            torch.from_numpy(a).to(like.device) for a in (entries.ravel(), starts.astype(whole), numbers.ravel())
        )

    def __call__(self, features: Tensor) -> Tensor:
        found: Tensor = _Product.apply(features.to(self._parts[2].dtype), self, False)
        return found

    def product(self, features: Tensor, transposed: bool) -> Tensor:
        entries, starts, numbers = self._transposed if transposed else self._parts
        return functional.embedding_bag(entries, features.contiguous(), starts, mode="sum", per_sample_weights=numbers)

    @cached_property
    def _transposed(self) -> tuple[Tensor, ...]:
        entries, starts, numbers = (part.cpu() for part in self._parts)
        columns, order = entries.sort(stable=True)
        rows = torch.arange(len(starts), dtype=entries.dtype).repeat_interleave(
            starts.diff(append=starts.new_tensor([len(entries)]))
        )
        firsts = torch.searchsorted(columns, torch.arange(self._columns, dtype=entries.dtype)).to(entries.dtype)
        return tuple(part.to(self._parts[0].device) for part in (rows[order], firsts, numbers[order]))


class _Product(torch.autograd.Function):
    """Torch's own gradient would sort the entries at every step."""

    @staticmethod
    def forward(context: Any, features: Tensor, gathering: Gathering, transposed: bool) -> Tensor:
        context.gathering, context.transposed = gathering, transposed
        return gathering.product(features.detach(), transposed)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _Product.apply(gradient, context.gathering, not context.transposed), None, None


def by_vertex(run: Tensor) -> Tensor:
    """(B, fields, size, V) features as a Gathering takes them: (V × size, B × fields)."""
    return run.permute(3, 2, 0, 1).reshape(run.shape[3] * run.shape[2], -1)
