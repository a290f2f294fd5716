"""Learnt features on a regular grid, interpolated linearly."""

import math
from collections.abc import Sequence
from functools import cache, reduce

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


class FeatureGrid(nn.Module):
    """`features` numbers at each node of a grid with `cells` cells over the unit box.

    A sparse grid holds features only at the nodes that `active` marks, and zeros at the others.
    """

    cells: Tensor
    corners: Tensor
    row_of_node: Tensor | None

    def __init__(self, cells: Sequence[int], features: int, active: Tensor | None = None) -> None:
        super().__init__()
        self.shape = tuple(count + 1 for count in cells)
        strides = [math.prod(self.shape[axis + 1 :]) for axis in range(len(cells))]
        corners: np.ndarray = np.zeros(1)
        for stride in strides:
            corners = np.concatenate([corners, corners + stride])
        self.register_buffer("corners", torch.from_numpy(corners).int(), persistent=False)
        self.strides = strides[:-1]
        self.register_buffer("cells", torch.from_numpy(np.array(cells)).float()[:, None], persistent=False)
        row_of_node = None
        if active is not None:
            # NumPy asks the system for large pages, which makes scattered look-ups quicker.
            flags = active.flatten().cpu().numpy()
            row_of_node = torch.from_numpy(np.zeros(len(flags), np.int32))
            row_of_node.numpy()[flags] = np.arange(1, flags.sum() + 1)
        self.register_buffer("row_of_node", row_of_node, persistent=False)
        # Row 0 of a sparse table is shared by all of the inactive nodes.
        rows = math.prod(self.shape) if active is None else int(active.sum()) + 1
        self.table = nn.Parameter(torch.zeros(rows, features))

    def forward(self, x: Tensor) -> Tensor:
        """(k, N) coordinates in [0, 1) -> (N, features)."""
        scaled = x * self.cells
        cell = scaled.detach().int()
        node = cell[-1]
        for index, stride in zip(cell[:-1], self.strides, strict=True):
            node = node.add(index, alpha=stride)
        rows = node[:, None] + self.corners
        if self.row_of_node is not None:
            rows = self.row_of_node.index_select(0, rows.flatten()).view(rows.shape)
        return blend(self.table, rows, corner_weights(scaled.frac().float()))


def blend(table: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """For each of N points, the sum of its (N, taps) rows of the table, times their weights."""
    if weights.requires_grad or not table.is_cpu:
        return (table[rows] * weights[..., None]).sum(1)
    return functional.embedding_bag(rows, table, per_sample_weights=weights, mode="sum")


def corner_weights(fractions: Tensor) -> Tensor:
    """(N, 2ᵏ), for (k, N) places in a cell. Along the corners, the first axis runs fastest."""
    return _monomials(fractions).T @ _corner_basis(len(fractions), fractions.device)


@cache
def _corner_basis(count: int, device: torch.device) -> Tensor:
    """From the monomials to the corners' weights."""
    with torch.inference_mode(False):
        return torch.tensor(reduce(np.kron, [np.array([[1, 0], [-1, 1]])] * count), dtype=torch.float32, device=device)


def _monomials(fractions: Tensor) -> Tensor:
    """The rows 1, x, y, xy, z, … of (k, N) fractions."""
    monomials = fractions.new_ones(2 ** len(fractions), fractions.shape[1])
    for axis, fraction in enumerate(fractions):
        known = monomials[: 2**axis]
        if fractions.requires_grad:
            monomials = torch.cat([known, known * fraction])
        else:
            torch.mul(known, fraction, out=monomials[2**axis : 2 ** (axis + 1)])
    return monomials


class Warp(nn.Module):
    """The map of [0, 1] onto itself that spaces rising `knots` evenly: linear between them, or `smooth`."""

    knots: Tensor

    def __init__(self, knots: Sequence[float], smooth: bool) -> None:
        super().__init__()
        self.smooth = smooth
        self.register_buffer("knots", torch.from_numpy(np.array(knots, dtype=np.float32)), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        knots = self.knots.to(x.dtype)
        piece, widths = torch.searchsorted(knots[1:-1], x.detach().contiguous()), knots.diff()
        share = (x - knots[piece]) / widths[piece]
        if self.smooth:
            # A cubic whose slope at a knot is that of the chord over both pieces. It never falls.
            around, t = torch.cat([widths[:1], widths, widths[-1:]]), share.clamp(0, 1)
            start, end = (2 * widths[piece] / (widths[piece] + around[piece + side]) - 1 for side in (0, 2))
            share = share + t * (1 - t) * (start * (1 - t) - end * t)
        return (piece + share) / (len(knots) - 1)
