"""Contouring a function on a lattice while evaluating it only near its zero level, on its own device."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.extract.cubes import CORNERS, triangle_table
from sinr_viewer.geometry import Array

# From (N, 3) positions, counted in cells of the lattice, to (N,) values.
Level = Callable[[Tensor], Tensor]

_BLOCK = 128  # Cells along a block's side. One block's values are held at a time.
_SIDE = _BLOCK + 2  # Its points, and a layer that stays unknown, so that a neighbour never wraps around.
_MARGIN = 1.05  # A learnt distance may be too large by this factor.
_ROUNDS = 4  # How often the surface is followed into cells that the search had passed over.


@dataclass(frozen=True)
class Contour:
    """Each vertex lies on the edge that leaves `starts` along `axes`, between the two values in `ends`."""

    starts: Tensor
    axes: Tensor
    ends: Tensor
    faces: Tensor

    def positions(self) -> Tensor:
        return along(self.starts, self.axes, zero_between(self.ends))


def zero_between(ends: Tensor) -> Tensor:
    """How far along an edge a straight line through its two values is zero. Never quite at an end."""
    return (ends[:, 0] / (ends[:, 0] - ends[:, 1])).clamp(1e-3, 1 - 1e-3)


def along(starts: Tensor, axes: Tensor, share: Tensor) -> Tensor:
    return starts.float().scatter_add_(1, axes[:, None], share[:, None])


def contour(
    level: Level, cubes: Array, size: int, shape: Sequence[int], device: torch.device, *, is_distance: bool
) -> Contour:
    """Marching cubes on a lattice of `shape` points, in those of its cubes of `size`³ points that are marked.

    If `level` is a distance, counted in cells, the search goes from coarse to fine.
    """
    block = _Block(level, device)
    parts = []
    for corner, firsts in _by_block(cubes, size, shape):
        start = torch.tensor(corner, device=device)
        last = (start.new_tensor(shape) - 1 - start).clamp(max=_BLOCK)
        parts.append(block.contour(start, last, torch.as_tensor(firsts, device=device), size, is_distance))
    return _joined(parts, shape, device)


def _by_block(cubes: Array, size: int, shape: Sequence[int]) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Each block's corner, and the first point of each marked cube in it, relative to that corner."""
    for corner in product(*(range(0, count - 1, _BLOCK) for count in shape)):
        firsts = np.argwhere(cubes[tuple(slice(c // size, (c + _BLOCK) // size + 1) for c in corner)])
        if len(firsts):
            yield corner, np.ascontiguousarray(firsts * size)


class _Block:
    """Scratch space for one block: dense arrays that are written and read only near the surface."""

    def __init__(self, level: Level, device: torch.device) -> None:
        self.level = level
        self.values = torch.empty(_SIDE**3, device=device)
        self.slots = torch.empty(3 * _SIDE**3, dtype=torch.int32, device=device)
        strides = np.array([_SIDE**2, _SIDE, 1])
        self.strides = torch.as_tensor(strides, device=device)
        self.corners = torch.as_tensor(CORNERS @ strides, device=device)
        # The four cells around an edge, for each of its axes, as steps back from the edge's start.
        self.around = torch.as_tensor(np.stack([CORNERS[CORNERS[:, a] == 0] @ strides for a in range(3)]))
        self.around = self.around.to(device)
        table = torch.as_tensor(triangle_table(), device=device)
        self.has_triangle = table[..., 0] >= 0
        self.edge_steps = (3 * self.corners[table // 3] + table % 3).view(-1, 3)
        self.bits = 2.0 ** torch.arange(8, device=device)

    def contour(self, start: Tensor, last: Tensor, firsts: Tensor, size: int, is_distance: bool) -> Contour:
        self.start = start.float()
        nodes = self._narrow((firsts * self.strides).sum(1), size, is_distance)
        nodes = nodes[(self._unravel(nodes) <= last).all(1)]
        self.values.fill_(torch.nan)
        cells, cases = self._cut_cells(nodes, last)
        cell, triangle = self.has_triangle.index_select(0, cases).nonzero(as_tuple=True)
        edges = self.edge_steps.index_select(0, cases.take(cell) * 5 + triangle) + 3 * cells.take(cell)[:, None]
        vertices = self._distinct(edges.flatten())
        self.slots[vertices] = torch.arange(len(vertices), dtype=torch.int32, device=vertices.device)
        starts, axes = vertices // 3, vertices % 3
        ends = self.values.take(torch.stack([starts, starts + self.strides.take(axes)], dim=1))
        return Contour(self._unravel(starts).long() + start, axes, ends, self.slots.take(edges).long())

    def _narrow(self, nodes: Tensor, size: int, is_distance: bool) -> Tensor:
        """Halve cubes down to single points, dropping those that the surface is far from.

        A point within one cell of the surface is always kept, and every edge that the surface cuts has two
        such ends. Signs play no part here, so a part that is thinner than a coarse cube is not lost.
        """
        while size > 1:
            if is_distance:
                reach = ((size - 1) * 3**0.5 / 2 + 1) * _MARGIN
                nodes = nodes[self.level(self._unravel(nodes) + (self.start + (size - 1) / 2)).abs() <= reach]
            size //= 2
            children = (nodes[:, None] + self.corners * size).flatten()
            # Cubes on the block's far faces reach into the next block, which sees to those points.
            beyond = (self._unravel(nodes) == _BLOCK).float() @ nodes.new_tensor(CORNERS.T).float()
            nodes = children[beyond.flatten() == 0]
        return nodes

    def _cut_cells(self, nodes: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        """The cells that the surface cuts, and their cases. Their missing corners are evaluated on the way."""
        found = []
        for round_ in range(_ROUNDS):
            self._evaluate(nodes)
            cells = self._cells_at_cut_edges(nodes, last, backwards=round_ > 0)
            found.append(cells)
            corners = (cells[:, None] + self.corners).flatten()
            nodes = self._distinct(corners[self.values.take(corners).isnan()])
            if not len(nodes):
                break
        self._evaluate(nodes)
        cells = self._distinct(torch.cat(found))
        inside = self.values.take(cells[:, None] + self.corners) < 0
        return cells, (inside.float() @ self.bits).long()

    def _cells_at_cut_edges(self, nodes: Tensor, last: Tensor, *, backwards: bool) -> Tensor:
        if backwards:
            nodes = torch.cat([nodes, (nodes[:, None] - self.strides).flatten().clamp(min=0)])
        here, there = self.values.take(nodes), self.values.take(self.strides[:, None] + nodes)
        axis, node = (((here < 0) & (there >= 0)) | ((here >= 0) & (there < 0))).nonzero(as_tuple=True)
        cells = (nodes.take(node)[:, None] - self.around.index_select(0, axis)).flatten()
        cells = self._distinct(cells.remainder(_SIDE**3))
        return cells[(self._unravel(cells) < last).all(1)]

    def _evaluate(self, nodes: Tensor) -> None:
        if len(nodes):
            self.values.index_copy_(0, nodes, self.level(self._unravel(nodes) + self.start))

    def _distinct(self, keys: Tensor) -> Tensor:
        """`torch.unique` without its sort."""
        order = torch.arange(len(keys), dtype=torch.int32, device=keys.device)
        self.slots.scatter_(0, keys, order)
        return keys[self.slots.take(keys) == order]

    def _unravel(self, nodes: Tensor) -> Tensor:
        """(N, 3) indices, as floats: those divide faster than integers, and are exact at this size."""
        whole = nodes.float()
        row = (whole / _SIDE).floor()
        plane = (row / _SIDE).floor()
        return torch.stack([plane, row - plane * _SIDE, whole - row * _SIDE]).T


def _joined(parts: list[Contour], shape: Sequence[int], device: torch.device) -> Contour:
    """One contour, in which the blocks share the vertices on their common faces."""
    none = torch.zeros(0, 3, dtype=torch.long, device=device)
    parts = parts or [Contour(none, none[:, 0], none[:, :2].float(), none)]
    offsets = np.cumsum([0] + [len(part.axes) for part in parts]).tolist()
    faces = torch.cat([part.faces + offset for part, offset in zip(parts, offsets, strict=False)])
    starts, axes, ends = (torch.cat([getattr(p, name) for p in parts]) for name in ("starts", "axes", "ends"))
    seam = ((starts & (_BLOCK - 1)) == 0).any(1).nonzero()[:, 0]
    keys = ((starts[seam, 0] * shape[1] + starts[seam, 1]) * shape[2] + starts[seam, 2]) * 3 + axes[seam]
    distinct, which = keys.unique(return_inverse=True)
    twin = torch.arange(len(axes), device=device)
    twin[seam] = torch.zeros_like(distinct).scatter_reduce(0, which, seam, "amax")[which]
    return Contour(starts, axes, ends, twin.take(faces))
