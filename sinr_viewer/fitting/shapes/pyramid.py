"""Solving a shape level by level, from coarse to fine. Each level is rounded before the next one corrects it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.fields.networks.bricks import OWNED, Bricks, corners_of, keys_around, level_shapes
from sinr_viewer.fields.networks.shape_body import MOST_PLACES, steps_of
from sinr_viewer.fitting.shapes.distances import Cells, Estimate, estimated, far_from, moved, patches_of, refined
from sinr_viewer.fitting.shapes.samples import Sampler, Samples
from sinr_viewer.fitting.shapes.sides import Sides
from sinr_viewer.fitting.training import Run

_DENSE = 20  # Levels with no more cells along a side have all of their bricks. A family's have twice as many.
_STEPS = 8
_MOST_DETAIL = 3  # Levels.
_MOST_THIN = 900_000  # Cells of a level of detail.
_AGREED, _CLEAR = 0.6, 0.1  # Nodes whose side is so sure stay so many cells from the zero level.
_ACROSS = 0.25  # A distance that rises by less than this along a normal has lost the surface there.


@dataclass(frozen=True, eq=False)
class Colours:
    """(3, N) `colours` at (3, N) `points`, with the longest side as the unit."""

    points: Tensor
    colours: Tensor


class Pyramid:
    """Of surfaces within a box of these `sides`, with `resolution` cells to its unit and distances in this `step`.

    `doubt` is the share of nodes whose side is unclear, as beside a hole or where parts cut through each other.
    `lost` is the share of the area that is too thin even for the last level.
    """

    def __init__(
        self,
        samplers: Sequence[Sampler],
        sides: Sequence[float],
        resolution: float,
        step: float,
        run: Run,
        *,
        detail: bool,
    ) -> None:
        self._samplers, self._run, self.resolution, self._step = samplers, run, resolution, step * resolution
        self._extent, self.base = [float(side * resolution) for side in sides], max(int(math.log2(resolution / 5)), 1)
        self.levels: list[Bricks] = []
        self._codes: list[Tensor] = []
        self._values: list[Tensor] = []
        self.needs, self.lost, self.doubt = 0, 0.0, 0.0
        samples = [sampler(1 / resolution) for sampler in samplers]
        patches = [[patches_of(each) for each in samples]]
        for _ in range(self.base):
            patches.insert(0, [patches_of(each.scaled(0.5)) for each in patches[0]])
        for each in patches[:-1]:
            self._split([one.points for one in each])
        solutions = self._solved(samples, patches[-1])
        self._at_base = solutions[0]
        votes = [Sides(self.levels[-1], each) for each in solutions]
        for index in range(self.base):
            self._add([self._estimated(index, *each) for each in zip(*patches[index : index + 2], strict=True)], votes)
        self._add(solutions, votes)
        self.places = patches[-1][0].points / resolution
        if len(samplers) == 1 and detail:
            self._add_detail(samples[0], patches[-1][0])

    def weights(self, *, trimmed: bool, colours: Colours | None) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """And the settings, of a ShapeBody."""
        codes = torch.cat(self._codes, 1)
        codes = codes if colours is None else torch.cat([codes, self._colour_codes(colours)])
        splits = []
        for above, level in zip(self.levels, self.levels[1:], strict=False):
            assert level.eighths is not None
            splits.append(level.eighths.new_zeros(len(above)).index_add_(0, level.eighths // 8, 1 << level.eighths % 8))
        marks = self._marks() if trimmed else codes.new_zeros(0, OWNED)
        settings = {
            "extent": [side / self._cell(len(self.levels) - 1) for side in self._extent],
            "counts": [len(level) for level in self.levels],
            "steps": [self._step_of(index) for index in range(len(self.levels))],
            "base": self.base,
            "needs": self.needs,
            "members": len(self._samplers),
            "coloured": colours is not None,
            "trimmed": trimmed,
        }
        return {
            "codes": codes.int().cpu(),
            "splits": torch.cat(splits).int().cpu(),
            "marks": marks.int().cpu(),
        }, settings

    def _cell(self, index: int) -> float:
        """In those of the base level."""
        return 2.0 ** (self.base - index)

    def _step_of(self, index: int) -> float:
        return (
            self._step if index >= self.base else self._step * self._cell(index) * (2 if index == self.base - 1 else 3)
        )

    def _shape_of(self, index: int) -> tuple[int, ...]:
        return level_shapes([side / self._cell(index) for side in self._extent], 1)[0]

    def _is_dense(self, index: int) -> bool:
        return max(self._extent) / self._cell(index) <= _DENSE * min(len(self._samplers), 2) and index < self.base

    def _split(self, points: Sequence[Tensor]) -> Bricks:
        """A further level, with all cells beside those of these points."""
        self._run.pause()
        shape = self._shape_of(index := len(self.levels))
        wanted = torch.zeros([side + 1 for side in shape], dtype=torch.bool, device=self._run.device)
        wanted[: shape[0], : shape[1], : shape[2]] = self._is_dense(index)
        for each in points:
            wanted.view(-1)[keys_around(each, shape).flatten()] = True
        if not index:
            self.levels.append(Bricks.filling(shape, self._run.device))
        else:
            above = self.levels[-1]
            self.levels.append(above.split(shape, functional.pad(wanted, [0, 2] * 3)[*above.all_eighths()]))
        return self.levels[-1]

    def _solved(self, samples: list[Samples], patches: list[Samples]) -> list[Estimate]:
        """On a further level."""
        level, solutions = self._split([each.points for each in patches]), []
        for own, patch in zip(samples, patches, strict=True):
            (points, offsets), steps = moved(own, self._run.seed), self._run.affordable(_STEPS)
            solutions.append(refined(Cells(level, points), own.areas, offsets, estimated(level, patch), steps))
        return solutions

    def _estimated(self, index: int, patches: Samples, finer: Samples) -> Estimate:
        near = estimated(level := self.levels[index], finer.scaled(0.5))
        if not self._is_dense(index):
            return near
        distances = near.distances.where(near.known, far_from(patches, level.nodes.float()))
        return replace(near, distances=distances, area=near.area + 1)

    def _add(self, solutions: list[Estimate], sides: list[Sides]) -> None:
        """The next level's codes. Nodes that are not known keep what they inherit, if that is on the right side."""
        level, cell, step = self.levels[index := len(self._codes)], self._cell(index), self._step_of(index)
        inherited = (
            level.inherited(self._values[-1]) if index else solutions[0].area.new_zeros(len(sides), len(level), 5, 5, 5)
        )
        starts, changes = _owned(inherited) / cell, []
        for start, solution, side in zip(starts, solutions, sides, strict=True):
            values = solution.distances.where(known := solution.known, start)
            rows = (~known if index >= self.base else torch.ones_like(known)).nonzero()[:, 0]
            votes, own = side(level.nodes[:, rows] << max(self.base - index, 0)), values[rows]
            is_wrong = (votes.abs() > _AGREED) & (own * votes.sign() < _CLEAR / max(cell, 1))
            values[rows] = (own.abs().clamp(min=2 * _CLEAR / max(cell, 1)) * votes.sign()).where(is_wrong, own)
            changes.append(values - start)
            if index == self.base:
                self.doubt = max(self.doubt, float((votes.abs() < 0.9).float().mean()))
        self._codes.append(codes := (torch.stack(changes) * (cell / step)).round().view(len(starts), len(level), OWNED))
        self._values.append(inherited + level.shared(codes * step))

    def _add_detail(self, samples: Samples, patches: Samples) -> None:
        """Further levels, in the bricks where the last one has lost much of the surface."""
        sampler, whole, (is_thin, area) = self._samplers[0], float(samples.areas.sum()), self._thin_bricks(patches)
        while is_thin.any() and len(self.levels) <= self.base + _MOST_DETAIL and not self._run.is_late:
            level, cell = self.levels[-1], self._cell(len(self.levels) - 1)
            if math.prod(self._shape_of(len(self.levels))) > MOST_PLACES or 4 * area > _MOST_THIN * self._run.effort:
                break
            region = torch.zeros([side + 1 for side in level.shape], dtype=torch.bool, device=is_thin.device)
            around = level.places[:, is_thin, None] + torch.ones(3, 3, 3).nonzero().T.to(region.device)[:, None] - 1
            region[*around.clamp(min=0)] = True

            def within(points: Tensor, scale: float = 0.5, region: Tensor = region) -> Tensor:
                return region[*(points * scale).long() >> 2]

            chosen = within(sampler.centres, self.resolution / cell)
            chosen[samples.pieces[within(samples.points, 1)]] = True
            samples = sampler(cell / 2 / self.resolution, chosen.nonzero()[:, 0], within)
            samples = samples[level.surrounds(samples.points / 2).nonzero()[:, 0]]
            solutions = self._solved([samples], [patches := patches_of(samples)])
            self._add(solutions, [Sides(self.levels[-1], solutions[0], within)])
            before, (is_thin, area) = area, self._thin_bricks(patches)
            self.needs = math.ceil(2 * self.resolution / cell) if area / 4 < 0.35 * before else self.needs
        self.lost = area * self._cell(len(self.levels) - 1) ** 2 / whole

    def _thin_bricks(self, patches: Samples) -> tuple[Tensor, float]:
        """Of the last level, and the area that they have lost."""
        level, cell = self.levels[-1], self._cell(len(self.levels) - 1)
        nodes, cells = _owned(self._values[-1])[0] / cell, Cells(level, patches.points)
        slopes = (2 * corners_of(nodes) - 1) @ nodes.expand(8, -1).gather(1, cells.slots) / 4
        is_lost = ((slopes * patches.normals).sum(0) < _ACROSS) | (cells.read(nodes).abs() > 0.3)
        bricks = level.find(patches.points.long() >> 2)
        lost, area = (nodes.new_zeros(len(level)).index_add_(0, bricks, patches.areas * each) for each in (is_lost, 1))
        is_thin = (lost > (0.5 if len(self.levels) == self.base + 1 else 0.15) * area) & (lost > 1)
        return is_thin, float(lost[is_thin].sum())

    def _marks(self) -> Tensor:
        """The nodes of cells that the zero level crosses, and the surface does not."""
        level, is_inside = self.levels[self.base], (self._values[self.base][:1] < 0).float()
        crossed = (functional.avg_pool3d(is_inside, 2, 1).frac() > 0)[0].nonzero().T
        nodes = (4 * level.places[:, crossed[0]] + crossed[1:])[:, None] + corners_of(crossed)[..., None]
        is_empty, slots = functional.pad(~self._at_base.known, [0, OWNED], value=True), level.slots(nodes)
        marks = torch.zeros_like(is_empty)
        marks[slots[:, is_empty[slots].sum(0) > 1].flatten()] = True
        return (marks[:-OWNED] & (is_empty[:-OWNED] | self._at_base.beyond_a_rim)).view(-1, OWNED)

    def _colour_codes(self, colours: Colours) -> Tensor:
        """Each level's nodes take the mean of the colours around them."""
        parts, values, step = [], torch.zeros(1), steps_of(0, 0, 3).to(colours.points.device)
        for index, level in enumerate(self.levels):
            inherited = level.inherited(values) if index else colours.points.new_zeros(3, len(level), 5, 5, 5)
            changes = start = _owned(inherited)
            if index <= self.base:
                scale, thinned = self.resolution / self._cell(index), slice(None, None, 3 ** (self.base - index))
                points = colours.points[:, thinned] * scale
                is_held = level.surrounds(points)
                cells = Cells(level, points[:, is_held])
                total = cells.spread(weights := cells.weights**2 + 1e-6)
                means = torch.stack([cells.spread(weights * each) for each in colours.colours[:, thinned][:, is_held]])
                changes = (means / total.clamp(min=1e-20)).where(total > 0, start)
            scaled = (changes - start).view(3, len(level), OWNED) / step
            parts.append(codes := (scaled - 0.2 * scaled.sign()).round())
            values = inherited + level.shared(codes * step)
        return torch.cat(parts, 1)


def _owned(held: Tensor) -> Tensor:
    """(F, B, 5, 5, 5) -> (F, 64 B)."""
    return held[:, :, :4, :4, :4].flatten(1)
