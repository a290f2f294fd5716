"""What decides a table where its data does not: a penalty on its differences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb

import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.fitting.solving.axes import Axis, along, spectrum
from sinr_viewer.fitting.solving.gradients import Linear

_EDGE = 0.01  # Of the values' spread: a difference from which on a prior that keeps edges gives way.


@dataclass(frozen=True)
class Prior:
    """Differences of this `order`, with this `weight` against one sample. With no weight, the data is met exactly.

    With `edges`, their sizes are penalised in place of their squares.
    """

    order: int = 2
    weight: float = 0.0
    edges: bool = False

    @property
    def width(self) -> float:
        """Of its smoothing, in cells."""
        return float(self.weight ** (0.5 / self.order))


class Penalty:
    """Of (B, C, *shape) tables. One that keeps edges is linear about the table that it is made `for_table`."""

    def __init__(self, axes: Sequence[Axis], order: int, for_table: Tensor | None = None) -> None:
        self._axes, self._order, dim = axes, order, len(axes)
        # Each term is the axes that it differences along, counted from the end.
        terms = [((k - dim,) * order, 1.0) for k, axis in enumerate(axes) if axis.size > order]
        terms += [((j - dim, k - dim), 2.0) for k in range(dim) for j in range(k) if order == 2]
        self._terms: list[tuple[tuple[int, ...], Tensor | float]] = list(terms)
        if for_table is not None:
            sizes = (differences.square().sum(1, keepdim=True) for differences in self._differences(for_table))
            self._terms = [(term, c * (1 + s / _EDGE**2).rsqrt()) for (term, c), s in zip(terms, sizes, strict=True)]

    def __call__(self, table: Tensor) -> Tensor:
        total = torch.zeros_like(table)
        for (term, weight), part in zip(self._terms, self._differences(table), strict=True):
            part = part * weight if isinstance(weight, Tensor) or weight != 1 else part
            for axis in term[:-1]:
                part = self._spread(part, axis, -1)
            self._spread(part, term[-1], -1, total)
        return total

    def diagonal(self, like: Tensor) -> Tensor:
        """(B or 1, 1, *shape)."""
        ones, total = torch.ones_like(like[:1, :1]), like.new_zeros(())
        for (term, weight), part in zip(self._terms, self._differences(ones), strict=True):
            part = torch.ones_like(part) * weight
            for axis in term:
                part = self._spread(part, axis, 1)
            # Spreading gives the binomial coefficients, and the diagonal has their squares.
            total = total + part * (comb(2 * len(term), len(term)) / 2 ** len(term) if len(set(term)) == 1 else 1)
        return total + torch.zeros_like(ones)

    def preconditioner(self, data: Tensor, weights: Tensor, like: Tensor) -> Linear:
        """For the `data`'s diagonal plus the penalty times (B, 1, …) `weights`.

        Where the penalty is the greater part, dividing by the diagonal does little, and its spectrum helps.
        """
        diagonal, space = (data + weights * self.diagonal(like)).clamp(min=1e-20), tuple(range(2, data.ndim))
        usual = data.square().sum(space, keepdim=True) / data.sum(space, keepdim=True).clamp(min=1e-20)
        centre = len(self._axes) * comb(2 * self._order, self._order)
        if max(axis.size for axis in self._axes) > 2048 or not (weights * centre > 0.5 * usual).any():
            return lambda residual: residual / diagonal
        values, vectors = zip(*(spectrum(axis, self._order) for axis in self._axes), strict=True)
        vectors = tuple(matrix.to(like.device) for matrix in vectors)
        sizes = sum(torch.meshgrid(*(each.to(like.device) for each in values), indexing="ij"))
        gains, scale = 1 / (usual + weights * sizes + 1e-20), ((usual + weights * centre) / diagonal).sqrt()
        scale = scale.where(data < 0.1 * usual, 1).clamp(min=1)
        return lambda residual: scale * along(gains * along(scale * residual, [v.T for v in vectors]), vectors)

    def _differences(self, table: Tensor) -> Iterator[Tensor]:
        known: dict[tuple[int, ...], Tensor] = {(): table}
        for term, _ in self._terms:
            for count in range(1, len(term) + 1):
                if term[:count] not in known:
                    last, axis = known[term[: count - 1]], term[count - 1]
                    known[term[:count]] = last.roll(-1, axis) - last if self._axes[axis].wraps else last.diff(dim=axis)
            yield known[term]

    def _spread(self, part: Tensor, axis: int, sign: int, onto: Tensor | None = None) -> Tensor:
        """With a `sign` of −1, the transpose of a difference."""
        if self._axes[axis].wraps:
            spread = part.roll(1, axis).add_(part, alpha=sign)
            return spread if onto is None else onto.add_(spread)
        if onto is None:
            onto = functional.pad(part, [0, 0] * (-axis - 1) + [1, 0])
        else:
            onto.narrow(axis, 1, part.shape[axis]).add_(part)
        onto.narrow(axis, 0, part.shape[axis]).add_(part, alpha=sign)
        return onto
