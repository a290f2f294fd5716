"""Sparse grids, as bricks of 4³ cells. Each level has cells half the size of the last, and lies inside its bricks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

OWNED, HELD = 4**3, 5**3  # A brick's own nodes, and those with its neighbours' on three of its faces.
_HALFWAY = [[1, 0, 0], [0.5, 0.5, 0], [0, 1, 0], [0, 0.5, 0.5], [0, 0, 1]]


def corners_of(like: Tensor) -> Tensor:
    """(3, 8), with z running fastest."""
    return like.new_tensor([[corner >> shift & 1 for corner in range(8)] for shift in (2, 1, 0)])


def level_shapes(extent: Sequence[float], count: int) -> list[tuple[int, ...]]:
    """How many bricks each level has room for along each axis, if the finest spans an `extent` of cells."""
    return [tuple(int(side / 2**halvings + 1) // 4 + 1 for side in extent) for halvings in reversed(range(count))]


@dataclass(frozen=True, eq=False)
class Bricks:
    """The bricks of one level, at (3, B) `places` in a grid of this `shape`.

    Each is one eighth of a brick of the level above: `eighths` counts those, and is None for the first level.
    """

    shape: tuple[int, ...]
    places: Tensor
    eighths: Tensor | None = None

    @classmethod
    def filling(cls, shape: tuple[int, ...], device: torch.device) -> Bricks:
        return cls(shape, torch.ones(shape, device=device).nonzero().T)

    def __len__(self) -> int:
        return self.places.shape[1]

    @cached_property
    def nodes(self) -> Tensor:
        """(3, 64 B): the bricks' own."""
        return (4 * self.places[:, :, None] + self.places.new_ones(4, 4, 4).nonzero().T[:, None]).flatten(1)

    def all_eighths(self) -> Tensor:
        """(3, 8 B) places, in the next level."""
        return (2 * self.places[:, :, None] + corners_of(self.places)[:, None]).flatten(1)

    def split(self, shape: tuple[int, ...], kept: Tensor) -> Bricks:
        """The next level, of the (8 B,) eighths that are `kept`."""
        return Bricks(shape, self.all_eighths()[:, eighths := kept.nonzero()[:, 0]], eighths)

    def find(self, places: Tensor) -> Tensor:
        """The bricks at (3, …) places, which may be one beyond the grid. Where there is none, it is B."""
        keys = (places[0] * (self.shape[1] + 1) + places[1]) * (self.shape[2] + 1) + places[2]
        return self._index.flatten().index_select(0, keys.flatten()).view(keys.shape).long()

    def surrounds(self, points: Tensor) -> Tensor:
        """Whether it has the cell of each of (3, N) points, and all cells beside that."""
        return (self._index.flatten()[keys_around(points, self.shape)] < len(self)).all(0)

    def slots(self, nodes: Tensor) -> Tensor:
        """Where (3, …) nodes are among all bricks' own."""
        within = nodes & 3
        return self.find(nodes >> 2) * OWNED + (within[0] * 4 + within[1]) * 4 + within[2]

    @cached_property
    def neighbours(self) -> Tensor:
        """(3, B): the next brick along each axis."""
        return self.find(self.places[:, None] + torch.eye(3, dtype=torch.long, device=self.places.device)[..., None])

    def inherited(self, above: Tensor) -> Tensor:
        """(F, B, 5, 5, 5) values, interpolated from those of the level above."""
        assert self.eighths is not None
        thirds = above.unfold(2, 3, 2).unfold(3, 3, 2).unfold(4, 3, 2).reshape(len(above), -1, 27)
        halfway = above.new_tensor(_HALFWAY)
        return (thirds[:, self.eighths] @ torch.kron(torch.kron(halfway, halfway), halfway).T).unflatten(2, (5, 5, 5))

    def shared(self, owned: Tensor) -> Tensor:
        """(F, B, 64) values of the bricks' own nodes, as (F, B, 5, 5, 5). A missing neighbour's are 0."""
        held = owned.new_zeros(len(owned), len(self) + 1, 5, 5, 5)
        held[:, :-1, :4, :4, :4] = owned.unflatten(2, (4, 4, 4))
        for axis, onward in enumerate(self.neighbours):
            held.select(2 + axis, 4)[:, :-1] = held.select(2 + axis, 0).index_select(1, onward)
        return held[:, :-1]

    def steps_around(self, values: Tensor, axis: int) -> tuple[Tensor, Tensor]:
        """The differences before and after each node along an axis. At the edge of the level they are the same."""
        steps, onward = values.diff(dim=2 + axis), self.neighbours[axis]
        first, last = (steps.narrow(2 + axis, at, 1) for at in (0, 3))
        before, after, rows = first.clone(), last.clone(), (onward < len(self)).nonzero()[:, 0]
        before[:, onward[rows]], after[:, rows] = last[:, rows], first[:, onward[rows]]
        whole = torch.cat([before, steps, after], 2 + axis)
        return whole.narrow(2 + axis, 0, 5), whole.narrow(2 + axis, 1, 5)

    @cached_property
    def _index(self) -> Tensor:
        index = self.places.new_full([side + 1 for side in self.shape], len(self), dtype=torch.int32)
        index[*self.places] = torch.arange(len(self), dtype=torch.int32, device=index.device)
        return index


def keys_around(points: Tensor, shape: Sequence[int]) -> Tensor:
    """(8, N): the bricks that hold the cells beside each point's, in a grid that is one larger than this `shape`."""
    cells = points.int()
    x, y, z = torch.stack([(cells - 1).clamp(min=0), cells + 1], 1) >> 2
    return ((x[:, None, None] * (shape[1] + 1) + y[:, None]) * (shape[2] + 1) + z).flatten(0, 2)


def finest_bricks(levels: Sequence[Bricks]) -> Tensor:
    """For each place of the last level, the finest brick that holds it. Bricks are counted through all levels."""
    found, first = torch.zeros(levels[0].shape, dtype=torch.int32), 0
    for index, level in enumerate(levels):
        if index:
            x, y, z = found.shape
            found = found[:, None, :, None, :, None].expand(x, 2, y, 2, z, 2).reshape(2 * x, 2 * y, 2 * z)
            found = found[: level.shape[0], : level.shape[1], : level.shape[2]]
        found[*level.places] = torch.arange(first, first := first + len(level), dtype=torch.int32)
    return found.contiguous()
