"""Values to be met by a table of coefficients: at the table's own nodes, or anywhere."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import torch
from torch import Tensor

from sinr_viewer.fitting.solving.axes import Axis, along, resampled, splines_of
from sinr_viewer.fitting.solving.gradients import solved
from sinr_viewer.fitting.solving.priors import Penalty, Prior

_COARSEST = 200  # Nodes.
_FAINT = 1e-4  # The weight of a prior that only fills gaps.
_HOLD = 1e-5  # That of the pull of a potential toward its start.


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem(ABC):
    """(B, C, …) `values`: B sets, such as frames, of C numbers. Their `trust` is (B, 1 or C, …), and 0 in a gap."""

    axes: tuple[Axis, ...]
    values: Tensor
    trust: Tensor
    coupled: ClassVar[bool] = False  # Whether a set's numbers have to be solved for together.

    @property
    def nodes(self) -> int:
        return math.prod(axis.size for axis in self.axes)

    @abstractmethod
    def predicted(self, table: Tensor) -> Tensor:
        """The values that a (B, C, *sizes) table gives."""

    def linear(self, table: Tensor) -> Tensor:
        """The part of those that is linear in the table."""
        return self.predicted(table)

    @abstractmethod
    def gathered(self, values: Tensor, power: int = 1) -> Tensor:
        """The transpose of that, with its entries to a `power`."""

    @abstractmethod
    def coarser(self) -> Self: ...

    @abstractmethod
    def window(self, most: int) -> Self:
        """A part in the midst of its data, with about so many nodes."""

    def solve(
        self,
        prior: Prior,
        steps: int,
        *,
        start: Tensor | None = None,
        weights: Tensor | None = None,
        between: Callable[[], None] = lambda: None,
    ) -> Tensor:
        """From a `start`, or from coarse to fine. The sets may have (B,) `weights` in place of the prior's."""
        if weights is None:
            weights = self.values.new_full((len(self.values),), prior.weight)
        if start is None:
            start = self._start(prior, steps, weights, between)
        for _ in range(3 if prior.edges else 1):
            between()
            penalty = Penalty(self.axes, prior.order, start if prior.edges else None)
            start = self._solve(penalty, weights.view(-1, 1, *[1] * len(self.axes)), start, steps // (1 + prior.edges))
        return start

    def _start(self, prior: Prior, steps: int, weights: Tensor, between: Callable[[], None]) -> Tensor:
        if self.nodes <= _COARSEST or (coarse := self.coarser()).nodes == self.nodes:
            return torch.zeros_like(self.gathered(self.values))
        # The same penalty, counted in cells that are twice as large.
        weights = (weights * 2.0 ** (len(self.axes) - 2 * prior.order)).clamp(min=10 * _FAINT)
        table = coarse.solve(Prior(prior.order), steps, weights=weights, between=between)
        return resampled(table, coarse.axes, self.axes)

    def _solve(self, penalty: Penalty, weights: Tensor, start: Tensor, steps: int) -> Tensor:
        weights = weights.clamp(min=_FAINT)

        def matrix(table: Tensor) -> Tensor:
            return self.gathered(self.trust * self.linear(table)).addcmul_(penalty(table), weights)

        residual = self.gathered(self.trust * self.values) - matrix(start)
        precondition = penalty.preconditioner(self.gathered(self.trust, 2), weights, start)
        if not self.coupled:
            return solved(matrix, residual, start, precondition, steps, systems=2)
        # A constant added to a potential changes nothing, so rounding would carry it away.
        change = solved(
            lambda step: matrix(step).add_(step, alpha=_HOLD), residual, 0 * start, precondition, steps, systems=1
        )
        return start + change - change.mean(tuple(range(2, start.ndim)), keepdim=True)

    def _window_cells(self, most: int) -> list[int]:
        """Short axes stay whole."""
        cells, room = [axis.cells for axis in self.axes], float(most)
        for done, k in enumerate(sorted(range(len(cells)), key=cells.__getitem__)):
            cells[k] = min(cells[k], max(int(room ** (1 / (len(cells) - done))), 8))
            room /= cells[k] + 1
        return cells


@dataclass(frozen=True, eq=False, kw_only=True)
class AtNodes(Problem):
    """The table holds the values at the nodes themselves."""

    def predicted(self, table: Tensor) -> Tensor:
        return table

    def gathered(self, values: Tensor, power: int = 1) -> Tensor:
        return values

    def coarser(self) -> Self:
        axes = tuple(axis.scaled(0.5) for axis in self.axes)
        pooling = [
            torch.from_numpy(new.basis(old.places()).T.toarray()).float()
            for old, new in zip(self.axes, axes, strict=True)
        ]
        trust = along(self.trust, pooling)
        return replace(self, axes=axes, trust=trust, values=along(self.trust * self.values, pooling) / (trust + 1e-9))

    def window(self, most: int) -> Self:
        if self.nodes <= most:
            return self
        axes, cuts, known = [], [], self.trust[0, 0] > 0
        for k, (axis, cells) in enumerate(zip(self.axes, self._window_cells(most), strict=True)):
            counts = known.sum([other for other in range(known.ndim) if other != k]).cumsum(0)
            first = min(max(int((counts < counts[-1] / 2).sum()) - cells // 2, 0), max(axis.size - cells - 1, 0))
            axes.append(axis if cells == axis.cells else Axis(cells))
            cuts.append(slice(first, first + axes[-1].size))
            known = known.narrow(k, first, axes[-1].size)
        part = (slice(None), slice(None), *cuts)
        return replace(self, axes=tuple(axes), values=self.values[part], trust=self.trust[part])

    def _start(self, prior: Prior, steps: int, weights: Tensor, between: Callable[[], None]) -> Tensor:
        if not weights.any() and self.trust.all():
            return self.values
        return super()._start(prior, steps, weights, between)

    def _solve(self, penalty: Penalty, weights: Tensor, start: Tensor, steps: int) -> Tensor:
        if weights.any():
            return super()._solve(penalty, weights, start, steps)
        if (known := self.trust > 0).all():
            return self.values
        start, free = self.values.where(known, start), ~known / penalty.diagonal(start).clamp(min=1e-20)
        return solved(penalty, -penalty(start), start, lambda residual: residual * free, steps, systems=2)


@dataclass(frozen=True, eq=False, kw_only=True)
class AtPoints(Problem):
    """The values lie at (k, N) `places` in the unit box. With walls, the table is multiplied by (C, N) `gates`."""

    places: Tensor
    gates: Tensor | None = None

    @cached_property
    def _taps(self) -> tuple[Tensor, Tensor]:
        """(taps, N) rows and weights."""
        rows, weights = splines_of(self.axes).to(self.places.device).taps(self.places)
        return rows.T.contiguous(), weights.T.contiguous()

    def predicted(self, table: Tensor) -> Tensor:
        return self._read(table, *self._taps) * (1 if self.gates is None else self.gates)

    def gathered(self, values: Tensor, power: int = 1) -> Tensor:
        values = values if self.gates is None else values * self.gates**power
        return self._spread(values, self._taps[0], self._taps[1] if power == 1 else self._taps[1] ** power)

    def _read(self, table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
        flat = table.flatten(2).flatten(0, 1)
        total = flat.new_zeros(len(flat), rows.shape[1])
        for row, weight in zip(rows, weights, strict=True):
            total.addcmul_(flat.gather(1, row.long().expand_as(total)), weight)
        return total.view(*table.shape[:2], -1)

    def _spread(self, values: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
        flat = values.flatten(0, 1)
        total = flat.new_zeros(len(flat), self.nodes)
        for row, weight in zip(rows, weights, strict=True):
            total.scatter_add_(1, row.long().expand_as(flat), flat * weight)
        return total.view(*values.shape[:2], *(axis.size for axis in self.axes))

    def coarser(self) -> Self:
        return replace(self, axes=tuple(axis.scaled(0.5) for axis in self.axes))

    def window(self, most: int) -> Self:
        if self.nodes <= most:
            return self
        cells, places = self._window_cells(most), self.places
        shares = places.new_tensor([count / axis.cells for count, axis in zip(cells, self.axes, strict=True)])[:, None]
        middle = places[:, (places - places.median(1, keepdim=True).values).abs().sum(0).argmin(), None]
        places = (places - (middle - shares / 2).clamp(min=0).minimum(1 - shares)) / shares
        kept = ((places - 0.5).abs() <= 0.5001).all(0)
        axes = tuple(a if n == a.cells else Axis(n, a.order) for n, a in zip(cells, self.axes, strict=True))
        return replace(
            self,
            axes=axes,
            places=places[:, kept],
            gates=None if self.gates is None else self.gates[:, kept],
            values=self.values[..., kept],
            trust=self.trust[..., kept],
        )
