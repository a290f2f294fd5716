"""Signed distances at a level's nodes, in its cells: estimated from patches of the surface, and then solved for."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from sinr_viewer.fields.networks.bricks import OWNED, Bricks, corners_of
from sinr_viewer.fields.networks.grids import corner_weights
from sinr_viewer.fitting.shapes.samples import Samples
from sinr_viewer.fitting.solving.gradients import solved

_REACH = 0.3  # Cells that a sample is moved along its normal, at most.
_PULL = 0.02  # Towards the estimate, against a cell's worth of samples.


def patches_of(samples: Samples) -> Samples:
    """The means of those that are in one cell and face the same way."""
    cells, (x, y, z) = samples.points.int().long(), samples.normals.abs()
    axis = (y > x).long().where(z <= torch.maximum(x, y), 2)
    facing = 2 * axis + (samples.normals.gather(0, axis[None])[0] > 0)
    keys, which = (((cells[0] << 14 | cells[1]) << 14 | cells[2]) << 3 | facing).unique(return_inverse=True)
    rows = torch.cat([samples.points - cells, samples.normals, torch.ones_like(samples.areas)[None]]) * samples.areas
    sums = rows.new_zeros(7, len(keys)).scatter_add_(1, which.expand_as(rows), rows)
    corner = torch.stack([keys >> 31, keys >> 17 & 16383, keys >> 3 & 16383])
    normals = sums[3:6] / sums[3:6].square().sum(0).sqrt().clamp(min=1e-30)
    return Samples(corner + (sums[:3] / sums[6].clamp(min=1e-30)).clamp(0, 0.999), normals, sums[6], keys)


def moved(samples: Samples, seed: int) -> tuple[Tensor, Tensor]:
    """Their points, a little off the surface but in their cells, and how far: evenly, by the golden ratio."""
    turns = (torch.arange(len(samples), device=samples.areas.device) + seed % 2**20) * 40503 % 65536
    cells = samples.points.floor()
    points = samples.points.addcmul(samples.normals, (turns / 32768 - 1) * _REACH).clamp(cells, cells + 0.999)
    return points, ((points - samples.points) * samples.normals).sum(0)


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of a level that some `points` lie in. The level's bricks hold all of their nodes."""

    level: Bricks
    points: Tensor

    @cached_property
    def slots(self) -> Tensor:
        """(8, N): the nodes around each point, with z running fastest."""
        cells = self.points.int().long()
        own = self.level.slots(cells)
        first = own.new_full((len(self.level) * OWNED,), -1).scatter_(0, own, torch.arange(len(own), device=own.device))
        is_used = first >= 0
        corners = self.level.slots(cells[:, None, first[is_used]] + corners_of(cells)[..., None])
        return corners.gather(1, (is_used.cumsum(0) - 1)[own].expand(8, -1))

    @cached_property
    def weights(self) -> Tensor:
        return corner_weights(self.points.frac().flip(0)).T.contiguous()

    def read(self, nodes: Tensor) -> Tensor:
        return (nodes.expand(8, -1).gather(1, self.slots) * self.weights).sum(0)

    def spread(self, values: Tensor) -> Tensor:
        """Sums of (8, N) values at the nodes."""
        halves = values.new_zeros(2, len(self.level) * OWNED)  # One for each of two cores.
        return halves.scatter_add_(1, self.slots.view(2, -1), values.view(2, -1)).sum(0)


@dataclass(frozen=True, eq=False)
class Estimate:
    """At a level's nodes: the `distances`, the `area` around each, and how `flat` that is, from 0 to 1.

    Least squares keep an edge sharp by giving nodes beside it the wrong sign, so `sides` are the distances before that.
    """

    distances: Tensor
    area: Tensor
    flat: Tensor
    sides: Tensor

    @property
    def known(self) -> Tensor:
        return self.area > 0

    @property
    def beyond_a_rim(self) -> Tensor:
        """With much less of a flat surface around them than its distance would leave room for."""
        return (self.flat > 0.9) & (self.area < 0.35 * (1 - self.distances.abs()))


def estimated(level: Bricks, patches: Samples) -> Estimate:
    """At each node, the mean of the distances from its patches' planes.

    Beside an edge or a thin wall the planes disagree. A node is then outside a convex part if any plane says so, and
    inside a concave one if any says so.
    """
    cells = Cells(level, patches.points)
    offsets = corners_of(patches.points)[..., None] - patches.points.frac()[:, None]
    heights, weights = (
        (offsets * patches.normals[:, None]).sum(0),
        (cells.weights + 1e-3) * patches.areas.clamp(min=1e-9),
    )
    total, outside = cells.spread(weights), cells.spread(weights * (heights > 0))

    def mean(values: Tensor, of: Tensor = total) -> Tensor:
        return cells.spread(weights * values) / of.clamp(min=1e-30)

    height, above = mean(heights), mean(heights.clamp(min=0), outside)
    below = (height * total - above * outside) / (total - outside).clamp(min=1e-30)
    normal, offset = (torch.stack([mean(each) for each in rows]) for rows in (patches.normals, offsets))
    is_convex, flatness = (normal * offset).sum(0) > height, normal.square().sum(0)
    is_mixed = (outside > 1e-4 * total) & (outside < 0.9999 * total)
    decided = above.where(is_convex, below).where(is_mixed, height)
    return Estimate(height.lerp(decided, ((0.98 - flatness) * 8).clamp(0, 1)), total, flatness, decided)


def refined(cells: Cells, trust: Tensor, offsets: Tensor, estimate: Estimate, steps: int) -> Estimate:
    """The least-squares distances. Two sides of a wall within one cell would cancel, so there the estimate holds."""
    weighted, start = cells.weights * trust, estimate.distances
    pull = _PULL + 5 * (1 - 3 * estimate.flat).clamp(min=0)

    def matrix(nodes: Tensor) -> Tensor:
        return cells.spread(weighted * cells.read(nodes)).addcmul_(nodes, pull)

    residual, diagonal = cells.spread(weighted * (offsets - cells.read(start))), cells.spread(weighted * cells.weights)
    return replace(estimate, distances=solved(matrix, residual, start, (diagonal + pull).reciprocal().mul, steps))


def far_from(patches: Samples, nodes: Tensor) -> Tensor:
    """At (3, M) nodes. Far from the surface, and beyond its holes, the winding number tells the side."""
    places, facing, parts = patches.points.T, (patches.normals * patches.areas).T, []
    for some in nodes.T.split(max(2**21 // len(places), 1)):
        gaps = torch.cdist(some, places)
        winding = (((places * facing).sum(1) - some @ facing.T) / (gaps**3 + 1e-3)).sum(1) / (4 * torch.pi)
        gap, nearest = gaps.min(1)
        height = ((some - places[nearest]) * patches.normals.T[nearest]).sum(1)
        size = ((gap**2 - height**2).clamp(min=0).sqrt() - 0.4).clamp(min=0).hypot(height)
        parts.append(size.copysign(height.where((gap < 1.5) & (height.abs() > 0.7 * gap), 0.5 - winding)))
    return torch.cat(parts)
