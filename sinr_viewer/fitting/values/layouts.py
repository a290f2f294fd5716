"""Where a table's coefficients lie in a dataset, and the dataset as problems to solve for them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import torch

from sinr_viewer.data import Values
from sinr_viewer.data.values import Frame
from sinr_viewer.domains.grid import Grid
from sinr_viewer.domains.lattices import at_most, is_even
from sinr_viewer.domains.points import Points
from sinr_viewer.fields.networks.grids import Warp
from sinr_viewer.fields.networks.walls import Walls
from sinr_viewer.fitting.physics import Physics, one_period
from sinr_viewer.fitting.solving.axes import Axis
from sinr_viewer.fitting.solving.curls import Curls, WalledCurls
from sinr_viewer.fitting.solving.problems import AtNodes, AtPoints, Problem
from sinr_viewer.fitting.values.columns import Columns
from sinr_viewer.geometry import Array, Latent, Transform

_MOST_NUMBERS = 24_000_000  # In a table.
_MOST_SOLVED = 1_200_000  # In one frame's table, if its values are scattered.
_LONGEST = 4096  # Cells along an axis.
_MOST_TAPS = 12_000_000  # Samples times the coefficients that each one reads.
_BATCH = 4_000_000  # Numbers that are solved for at once.
_TIME_CELLS = 24  # Where the times are scattered.
_BETWEEN = 0.3  # The trust in all the values that are interpolated inside cells, over that in the nodes'.


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout:
    """The `axes` span the `box`, and the time too if that is scattered. Each may be stretched to its `knots`.

    If the data is a `lattice`, those are its own axes, and it is solved on them. A series has a table for each of the
    `moments`. An incompressible flow is the `curl` of a potential, over axes of those lengths. `walls` hold some
    features at 0.
    """

    box: Transform
    axes: tuple[Axis, ...]
    knots: tuple[list[float], ...]
    lattice: tuple[Axis, ...] | None = None
    moments: tuple[float, ...] = ()
    curl: tuple[float, ...] = ()
    walls: Walls | None = None
    held: tuple[int, ...] = ()

    @classmethod
    def of(cls, data: Values, physics: Physics, features: int) -> Layout:
        grid, dim = data.frames[0].domain, data.dim
        room = _MOST_NUMBERS // (features * len(data.frames))
        is_lattice = isinstance(grid, Grid) and 1 < min(grid.shape) <= max(grid.shape) <= 4 * _LONGEST
        is_lattice = is_lattice and all(grid.lies_as(frame.domain) for frame in data.frames)
        box, cells, knots = data.box, np.array(data.cells), [list[float]() for _ in range(dim)]
        if is_lattice and isinstance(grid, Grid):
            box, cells = one_period(data, grid, physics)
            for k, line in enumerate(grid.lines):
                is_lattice &= is_even(line) or not physics.periodic[k]
                knots[k] = [] if is_even(line) or physics.periodic[k] else ((line - line[0]) / np.ptp(line)).tolist()
        lattice = tuple(Axis(int(n), 1, wraps) for n, wraps in zip(cells, physics.periodic, strict=False))
        if not is_lattice or physics.incompressible:
            count = max(frame.domain.valid_count for frame in data.frames)
            room = min(room, _MOST_SOLVED // features, 3 * count if data.nature == "measured" else room)
        if grid.times is not None:
            cells, knots = np.r_[cells, _TIME_CELLS], [*knots, []]
            room = min(room, 8 * grid.valid_count)
        cells = np.minimum(at_most(cells, max(room, 16)) if cells.prod(dtype=float) > room else cells, _LONGEST)
        orders = [1 if data.nature == "sharp" else 2] * dim + [2]
        axes = tuple(map(Axis, cells.tolist(), orders, physics.periodic))
        if physics.incompressible:
            axes = tuple(replace(axis, order=3) for axis in axes[:dim]) + axes[dim:]
            lengths = box.sides / (box.sides / cells[:dim]).mean()  # In cells, so that slopes are of about 1.
            return cls(
                box=box, axes=axes, knots=tuple([] for _ in axes), moments=data.moments, curl=tuple(lengths.tolist())
            )
        return cls(
            box=box, axes=axes, knots=tuple(knots), lattice=lattice if is_lattice else None, moments=data.moments
        )

    @property
    def turn(self) -> Array:
        """From a curl's components to the world's."""
        return self.box.matrix / self.box.sides

    def walled(self, data: Values, physics: Physics, columns: Columns) -> Layout:
        if not (channel := physics.held(data)):
            return self
        from sinr_viewer.fitting.walls.gate import gate_for

        walls = gate_for(physics.walls, data, channel, self.box, physics.periodic, bool(self.curl))
        cells = at_most(np.array([axis.cells for axis in self.axes]), _MOST_SOLVED // len(columns.features))
        axes = tuple(replace(axis, cells=min(axis.cells, int(n))) for axis, n in zip(self.axes, cells, strict=True))
        return replace(self, axes=axes, lattice=None, walls=walls, held=tuple(columns.features_of(channel).tolist()))

    def linear(self) -> Layout:
        return replace(self, axes=tuple(replace(axis, order=1) for axis in self.axes))

    @property
    def settings(self) -> dict[str, Any]:
        """Those of a SplineBody."""
        axes, knots = self.axes, self.knots
        if len(moments := np.array(self.moments)):
            axes, knots = (*axes, Axis(len(moments) - 1)), (*knots, ((moments - moments[0]) / np.ptp(moments)).tolist())
        cells, order, periodic = zip(*((axis.cells, axis.order, axis.wraps) for axis in axes), strict=True)
        return {
            "levels": [cells],
            "dim": self.box.dim,
            "order": order,
            "periodic": periodic,
            "knots": knots,
            "curl": self.curl,
        } | ({"walls": self.walls.settings, "held": self.held} if self.walls else {})

    def inputs(self, latent: Latent, span: tuple[float, float] | None) -> Transform:
        """From local coordinates and time to the unit box."""
        return with_time(latent.to_world.inverse() @ self.box, span).inverse()

    def over_time(self, tables: torch.Tensor, moments: tuple[float, ...]) -> torch.Tensor:
        """One table, from one for each of these moments."""
        if moments == self.moments:
            return tables.movedim(0, -1) if moments else tables[0]
        shares = np.array([np.interp(self.moments, moments, one) for one in np.eye(len(moments))])
        return tables.movedim(0, -1) @ tables.new_tensor(shares)

    def batches(self, data: Values, features: int) -> Iterator[list[Frame]]:
        """Runs of frames that have the same nodes."""
        first, start, runs = data.frames[0].domain, 0, []
        for index, frame in enumerate(data.frames):
            if not (index and (frame.domain is first or frame.domain.lies_as(first))):
                first, start = frame.domain, index
            runs.append(start)
        size = features * max(math.prod(axis.size for axis in self.lattice or self.axes), data.frames[0].domain.count)
        for _, run in groupby(range(len(runs)), lambda k: (runs[k], k // max(_BATCH // size, 1))):
            yield [data.frames[k] for k in run]

    def problem(self, data: Values, frames: list[Frame], columns: Columns, device: torch.device) -> Problem:
        domain, rows = frames[0].domain, slice(None) if self.lattice else self._rows(frames)
        values, trust = (torch.from_numpy(each).to(device) for each in _numbers(frames, rows, columns))
        if self.lattice and isinstance(domain, Grid):
            # x runs fastest in the data, and slowest in a table. A period may repeat its first nodes.
            order, kept = (0, 1, *range(domain.dim + 1, 1, -1)), [slice(axis.size) for axis in self.lattice]
            values, trust = (
                each.unflatten(2, domain.shape[::-1]).permute(order)[:, :, *kept].contiguous()
                for each in (values, trust)
            )
            return AtNodes(axes=self.lattice, values=values, trust=trust)
        times = None if domain.times is None else domain.times[rows]
        return self._at(domain.nodes(rows), times, data, values, trust)

    def with_values_between(self, problem: Problem, data: Values, columns: Columns) -> Problem:
        """Cells say what lies between their nodes, where a table is finer than they are."""
        if self.lattice or data.nature != "simulated" or data.moments or not isinstance(problem, AtPoints):
            return problem
        if (points := data.frames[0].domain.between()) is None or not len(points):
            return problem
        points = points[: max(_MOST_TAPS // self._taps // 8, 1)]
        frame = Frame(Points(points=points), data.values_at(points, None, list(data.channels)))
        values = torch.from_numpy(_numbers([frame], slice(None), columns)[0]).to(problem.values.device)
        more = self._at(points, None, data, values, torch.ones_like(values[:, :1]))
        share = min(_BETWEEN * problem.places.shape[1] / len(points), 0.1)
        trust = torch.cat([problem.trust, share * more.trust.expand(*problem.trust.shape[:2], -1)], 2)
        places, values = torch.cat([problem.places, more.places], 1), torch.cat([problem.values, more.values], 2)
        gates = None if problem.gates is None or more.gates is None else torch.cat([problem.gates, more.gates], 1)
        return replace(problem, places=places, values=values, trust=trust, gates=gates)

    def unit_places(self, points: Array, times: Array | None, data: Values) -> torch.Tensor:
        """(k, N), stretched as the body will."""
        box = self.box if times is None else with_time(self.box, data.about.time_range)
        places = torch.from_numpy(box.inverse() @ (points if times is None else np.c_[points, times])).T
        stretched = (
            Warp(at, a.order > 1)(x) if at else x for at, a, x in zip(self.knots, self.axes, places, strict=True)
        )
        return torch.stack(list(stretched)).float()

    @property
    def _taps(self) -> int:
        return int(np.prod([axis.order + 1 for axis in self.axes])) * max(len(self.curl) ** 2 - 2, 1)

    def _rows(self, frames: list[Frame]) -> Array:
        """Those with a value in some frame, or a fair sample of them."""
        valid = [frame.domain.valid for frame in frames]
        rows = np.flatnonzero(
            np.any([np.ones(frames[0].domain.count, bool) if v is None else v for v in valid], axis=0)
        )
        most = _MOST_TAPS // self._taps
        return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))

    def _at(
        self, points: Array, times: Array | None, data: Values, values: torch.Tensor, trust: torch.Tensor
    ) -> AtPoints:
        own: dict[str, Any] = {"axes": self.axes, "places": self.unit_places(points, times, data).to(values.device)}
        if self.walls:
            parts = torch.from_numpy(self.box.inverse() @ points).T.split(1 << 15, dim=1)
            trust = trust * torch.cat([self.walls.is_open(x) for x in parts]).to(trust.device)
            own["gates"] = torch.cat([self._gates(self.walls, x, values.shape[1]) for x in parts], 1).to(trust.device)
        if not self.curl:
            return AtPoints(values=values, trust=trust, **own)
        own |= {"values": values.new_tensor(np.linalg.inv(self.turn)) @ values, "trust": trust, "lengths": self.curl}
        return WalledCurls(walls=self.walls.settings["parts"], **own) if self.walls else Curls(**own)

    def _gates(self, walls: Walls, x: torch.Tensor, features: int) -> torch.Tensor:
        if self.curl:
            square, slopes, owners = walls.squared(x)
            return torch.stack([square, *slopes, owners])
        return torch.where(torch.from_numpy(np.isin(np.arange(features), self.held))[:, None], walls(x).relu(), 1)


def shared_layouts(parts: list[Values], layouts: list[Layout], latents: list[Latent]) -> list[Layout]:
    """For the members of a family: the same in each one's local coordinates."""
    first, moments = layouts[0], tuple(sorted({moment for part in parts for moment in part.moments}))
    boxes = [latent.to_world.inverse() @ layout.box for latent, layout in zip(latents, layouts, strict=True)]
    gap = max(np.abs(box.homogeneous() - boxes[0].homogeneous()).max() for box in boxes) / boxes[0].sides.max()
    if gap < 1e-9 and all((layout.axes, layout.knots) == (first.axes, first.knots) for layout in layouts):
        return [replace(layout, moments=moments) for layout in layouts]
    corners = np.concatenate([box.bounds() for box in boxes])
    box = Transform.box(corners.min(axis=0), corners.max(axis=0))
    cells = at_most(np.max([[axis.cells for axis in layout.axes] for layout in layouts], axis=0), _MOST_SOLVED // 3)
    axes = tuple(replace(axis, cells=count) for axis, count in zip(first.axes, cells, strict=True))
    return [Layout(box=z.to_world @ box, axes=axes, knots=tuple([] for _ in axes), moments=moments) for z in latents]


def with_time(box: Transform, span: tuple[float, float] | None) -> Transform:
    if span is None:
        return box
    matrix = np.eye(box.dim + 1)
    matrix[:-1, :-1], matrix[-1, -1] = box.matrix, span[1] - span[0]
    return Transform(matrix, [*box.translation, span[0]])


def _numbers(frames: list[Frame], rows: Array | slice, columns: Columns) -> tuple[Array, Array]:
    """(B, F, N) features, and the trust in them, which is (B, 1, N) unless the channels' gaps differ."""
    count, features = len(frames[0].arrays[next(iter(columns.channels))][rows]), len(columns.features)
    differ = any(frame.domain_of(name) is not frame.domain for frame in frames for name in columns.channels)
    values, trust = (np.ones((len(frames), each, count), np.float32) for each in (features, features if differ else 1))
    for index, frame in enumerate(frames):
        for name, span in columns.spans.items():
            own, valid = columns.features_of(name), frame.domain_of(name).valid
            numbers = columns.normalised(name, frame.arrays[name][rows])
            for feature, column in zip(own, columns.features[own] - span.start, strict=True):
                values[index, feature] = (
                    numbers[:, column] if valid is None else np.where(valid[rows], numbers[:, column], 0)
                )
            trust[index, own if differ else 0] = 1 if valid is None else valid[rows]
    return values, trust
