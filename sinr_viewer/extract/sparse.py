"""Contouring a function on a lattice while evaluating it only near its zero level, on its own device."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.extract.cubes import CORNERS, triangle_table
from sinr_viewer.fields.threads import on_all_cores
from sinr_viewer.geometry import Array

# From (N, 3) positions, counted in cells of the lattice, to (N,) values.
Level = Callable[[Tensor], Tensor]

_BLOCK = 128  # Cells along a block's side. One block's values are held at a time.
_SIDE = _BLOCK + 3  # Its points, the other half of its last cubes, and a layer that stays unknown between rows.
_MARGIN = 1.05  # A learnt distance may be too large by this factor.
_ONLY_A_SIGN = 2.0**60
_ROUNDS = 3  # How often the surface is followed into cells that the search had passed over.


@dataclass(frozen=True)
class Contour:
    """Each vertex is on the edge that leaves (3, V) `starts` along `axes`, with (2, V) values at its `ends`."""

    starts: Tensor
    axes: Tensor
    ends: Tensor
    faces: Tensor

    def positions(self) -> Tensor:
        return along(self.starts, self.axes, zero_between(self.ends))


def zero_between(ends: Tensor) -> Tensor:
    """How far along an edge a straight line through its two values is zero. Never quite at an end."""
    return (ends[0] / (ends[0] - ends[1])).clamp(1e-3, 1 - 1e-3)


def along(starts: Tensor, axes: Tensor, share: Tensor) -> Tensor:
    return starts.scatter_add(0, axes[None], share[None]).T


def contour(
    level: Level, cubes: Array, size: int, shape: Sequence[int], device: torch.device, *, is_distance: bool
) -> Contour:
    """Marching cubes on a lattice of `shape` points, in those of its cubes of `size`³ points that are marked.

    If `level` is a distance, counted in cells, the search goes from coarse to fine.
    """
    scratch = threading.local()

    def contour_block(block: tuple[tuple[int, ...], Array]) -> Contour:
        if not hasattr(scratch, "block"):
            scratch.block = _Block(level, device)
        start = torch.tensor(block[0], device=device)
        last = (start.new_tensor(shape) - 1 - start).clamp(max=_BLOCK)
        return scratch.block.contour(start, last, torch.as_tensor(block[1], device=device), size, is_distance)

    blocks = sorted(_by_block(cubes, size, shape), key=lambda block: -len(block[1]))
    in_parallel = device.type == "cpu" and len(blocks) > 2
    parts = on_all_cores(contour_block, blocks) if in_parallel else [contour_block(block) for block in blocks]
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
        def whole(array: Array) -> Tensor:
            return torch.tensor(array, dtype=torch.int32, device=device)

        self.level = level
        self.values, self.slots = _empty(_SIDE**3, device).view(torch.float32), _empty(3 * _SIDE**3, device)
        strides, table = np.array([_SIDE**2, _SIDE, 1]), triangle_table()
        self.strides, self.corners = whole(strides), whole(CORNERS @ strides)
        # The four cells around an edge, for each of its axes, as steps back from the edge's start.
        self.around = whole(np.stack([CORNERS[CORNERS[:, axis] == 0] @ strides for axis in range(3)]))
        self.has_triangle = whole(table[..., 0]) >= 0
        self.edge_steps = whole(3 * (CORNERS @ strides)[table // 3] + table % 3).view(-1, 3)
        self.offsets, self.bits = whole(CORNERS).float(), whole(2 ** np.arange(8)).float()

    def contour(self, start: Tensor, last: Tensor, firsts: Tensor, size: int, is_distance: bool) -> Contour:
        self.start, self.last = start.float()[:, None], last.float()[:, None]
        self.values.fill_(torch.nan)
        cells, cases = self._cut_cells(self._narrow((firsts * self.strides).sum(1).int(), size, is_distance))
        cell, triangle = at(self.has_triangle, cases).nonzero(as_tuple=True)
        edges = at(self.edge_steps, at(cases, cell) * 5 + triangle) + at(3 * cells, cell)[:, None]
        vertices = self._distinct(edges.flatten())
        self.slots.scatter_(0, vertices.long(), torch.arange(len(vertices), dtype=torch.int32, device=cell.device))
        faces, starts = at(self.slots, edges), vertices // 3
        axes = vertices - 3 * starts
        ends = self._ends(torch.stack([starts, starts + at(self.strides, axes)]))
        return Contour(self._unravel(starts) + self.start, axes.long(), ends, faces)

    def _narrow(self, nodes: Tensor, size: int, is_distance: bool) -> Tensor:
        """Halve cubes down to single points, dropping those that the surface is far from, and give those values.

        A point within one cell of the surface is always kept, and every edge that the surface cuts has two
        such ends. Signs play no part in that, so a part that is thinner than a coarse cube is not lost.
        """
        while size > 1:
            radius, centres = (size - 1) * 3**0.5 / 2, self._unravel(nodes) + (self.start + (size - 1) / 2)
            distances = self.level(centres.T) if is_distance else centres.new_zeros(len(nodes))
            near, size = distances.abs() <= (radius + 1) * _MARGIN, size // 2
            if size == 1:
                # A cube that the surface misses is all on one side. Its points need no values unless edges are cut.
                missed = distances.abs() > radius * _MARGIN
                sides = _where(distances.sign() * _ONLY_A_SIGN, missed).repeat_interleave(8)
                self.values.scatter_(0, (_where(nodes, missed)[:, None] + self.corners).flatten().long(), sides)
                self._evaluate(crossed := self._halves(_where(nodes, ~missed), 1))
                return torch.cat([crossed, self._halves(_where(nodes, near & missed), 1)])
            nodes = self._halves(_where(nodes, near), size)
        self._evaluate(nodes)
        return nodes

    def _halves(self, nodes: Tensor, size: int) -> Tensor:
        """The eight cubes of this size in each cube, but for those that begin in the next block."""
        beyond = (self._unravel(nodes) + size > self.last).float().T @ self.offsets.T
        return _where((nodes[:, None] + self.corners * size).flatten(), beyond.flatten() == 0)

    def _ends(self, nodes: Tensor) -> Tensor:
        """The values at cut edges' ends. A sign that the triangles were made from is kept, come what may."""
        before = at(self.values, nodes)
        self._evaluate(self._distinct(_where(nodes.flatten(), before.flatten().abs() == _ONLY_A_SIGN)))
        return at(self.values, nodes).copysign(before)

    def _cut_cells(self, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """The cells that the surface cuts, and their cases. Their missing corners are evaluated on the way."""
        rounds = [self._cells_at_cut_edges(nodes)]
        while True:
            corners = (rounds[-1][:, None] + self.corners).flatten()
            self._evaluate(nodes := self._distinct(_where(corners, at(self.values, corners).isnan())))
            if not len(nodes) or len(rounds) == _ROUNDS:
                break
            before = (nodes[:, None] - self.strides).flatten().clamp(min=0)
            rounds.append(self._cells_at_cut_edges(torch.cat([nodes, before])))
        cells = self._distinct(torch.cat(rounds))
        return cells, (self.bits @ (at(self.values, self.corners[:, None] + cells) < 0).float()).int()

    def _cells_at_cut_edges(self, nodes: Tensor) -> Tensor:
        # No value is 0, and a product with an unknown one is not negative.
        cut = at(self.values, nodes).sign() * at(self.values, self.strides[:, None] + nodes) < 0
        axis, node = cut.nonzero(as_tuple=True)
        cells = (at(nodes, node)[:, None] - at(self.around, axis)).flatten()
        cells = self._distinct(cells.where(cells >= 0, _SIDE**3 - 1))
        return _where(cells, (self._unravel(cells) - self.last).amax(0) < 0)

    def _evaluate(self, nodes: Tensor) -> None:
        if len(nodes):
            values = self.level((self._unravel(nodes) + self.start).T)
            self.values.scatter_(0, nodes.long(), values.where(values != 0, 1e-30))

    def _distinct(self, keys: Tensor) -> Tensor:
        """`torch.unique` without its sort."""
        order = torch.arange(len(keys), dtype=torch.int32, device=keys.device)
        self.slots.scatter_(0, keys.long(), order)
        return _where(keys, at(self.slots, keys) == order)

    def _unravel(self, nodes: Tensor) -> Tensor:
        """(3, N) indices, as floats: those divide faster than integers, and are exact at this size."""
        whole = nodes.float()
        row = ((whole + 0.5) / _SIDE).floor()
        plane = ((row + 0.5) / _SIDE).floor()
        return torch.stack([plane, row.sub(plane, alpha=_SIDE), whole.sub(row, alpha=_SIDE)])


def _empty(count: int, device: torch.device) -> Tensor:
    """Of int32. NumPy asks the system for large pages, which makes scattered look-ups quicker."""
    if device.type == "cpu":
        return torch.from_numpy(np.empty(count, np.int32))
    return torch.empty(count, dtype=torch.int32, device=device)


def at(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, several times faster."""
    return table.index_select(0, index.flatten()).view(*index.shape, *table.shape[1:])


def _where(values: Tensor, keep: Tensor) -> Tensor:
    return values.index_select(0, keep.nonzero()[:, 0])


def _joined(parts: list[Contour], shape: Sequence[int], device: torch.device) -> Contour:
    """One contour, in which the blocks share the vertices on their common faces."""
    none = torch.zeros(3, 0, device=device)
    parts = parts or [Contour(none, none[0].long(), none[:2], none.T.int())]
    offsets = np.cumsum([0] + [len(part.axes) for part in parts]).tolist()
    faces = torch.cat([part.faces + offset for part, offset in zip(parts, offsets, strict=False)])
    starts, axes, ends = (torch.cat([getattr(p, name) for p in parts], -1) for name in ("starts", "axes", "ends"))
    seam = ((starts / _BLOCK).frac().amin(0) == 0).nonzero()[:, 0]
    x, y, z = starts[:, seam].long()
    distinct, which = (((x * shape[1] + y) * shape[2] + z) * 3 + axes[seam]).unique(return_inverse=True)
    twin = torch.arange(len(axes), dtype=torch.int32, device=device)
    twin[seam] = torch.zeros_like(distinct).scatter_reduce(0, which, seam, "amax")[which].int()
    return Contour(starts, axes, ends, at(twin, faces))
