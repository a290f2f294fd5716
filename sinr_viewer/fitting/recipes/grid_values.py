"""Learning values with feature grids, and how smooth each kind of data should be."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.fields.networks.bodies import Body, GridBody
from sinr_viewer.fields.networks.grids import FeatureGrid
from sinr_viewer.fields.networks.splines import SplineGrid
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.recipes.values import ValueTrainer
from sinr_viewer.fitting.samples import Samples
from sinr_viewer.fitting.training import Run
from sinr_viewer.geometry import Array

_MOST_NODES = 1_500_000
_RIPPLE = 0.004
_TIME_CELLS = 24  # Where the times are scattered.


@dataclass(frozen=True)
class _Style:
    """`cell` is the finest cell, in spacings of the data. The loss is |e| + `squared`·e² + `smoothing`·|∇f|."""

    cell: float
    squared: float
    smoothing: float


_STYLES = {
    "sharp": _Style(cell=2.0, squared=10.0, smoothing=0.01),
    "measured": _Style(cell=1.0, squared=0.0, smoothing=0.05),
    "simulated": _Style(cell=1.0, squared=3.0, smoothing=0.003),
}


class GridValues(ValueTrainer):
    """Feature grids, each half as fine as the last, and a small MLP, which has `sets` of outputs."""

    sets = 1

    def __init__(self, data: Samples, run: Run, physics: Physics) -> None:
        super().__init__(data, run, physics)
        self.style = _STYLES.get(data.nature, _STYLES["simulated"])
        self.size = 8192 * (1 if run.device.type == "cpu" else 8)
        # Users take the derivatives of scalars and vectors. Pictures have edges.
        self.is_smooth = data.nature != "sharp" and any(channel.type.rank < 2 for channel in data.channels.values())
        extra, self.at_nodes = data.between, False
        self.between = extra and self.normalised(extra[0], None, extra[1], np.arange(len(extra[0])))
        lines = _lattice_lines(self.x.cpu().numpy(), data)
        cells = np.array([len(at) - 1 if at else count for at, count in zip(lines, data.cells, strict=False)])
        moments = [] if data.times is None else [len(lines[-1]) - 1 if lines[-1] else _TIME_CELLS]
        room = np.clip(run.expected_steps(100) * 400, 20_000, _MOST_NODES) / np.prod(np.add(moments, 1))
        finest = cells * min((max(room, 16) / cells.prod()) ** (1 / len(cells)), 1 / self.style.cell)
        count = int(np.clip(np.log2(finest.max() / 3), 1, 5))
        levels = [[*np.ceil(finest / 2**level), *moments] for level in reversed(range(count))]
        self.body = self.new_body(levels, [at if _is_uneven(at) else [] for at in lines])

    def new_body(self, levels: list[list[float]], knots: list[list[float]]) -> Body:
        types, dim = [channel.type for channel in self.data.channels.values()], self.data.dim
        numbers = sum(dim * (dim + 1) // 2 if kind.symmetric else kind.size for kind in types)
        body = self.run.new_body(
            GridBody,
            levels=levels,
            knots=[[] if wraps else along for along, wraps in zip(knots, self.physics.periodic, strict=True)],
            order=[1 + self.is_smooth] * dim + [1] * (len(knots) - dim),
            periodic=self.physics.periodic,
            features=int(np.clip(4 * np.ceil(self.sets * numbers / 4), 4, 16)),
            hidden=[64, 64],
            outputs=self.sets * len(self.centre),
        )
        on_nodes = (self.x[:dim].T * self.x.new_tensor(levels[-1][:dim]) + 0.5).frac().sub(0.5).abs().max() < 1e-3
        if self.is_smooth and on_nodes and not (self.between or any(knots) or any(self.physics.periodic)):
            # Where each value has a node of its own, linear features learn it far sooner, and splines can then
            # be put through them.
            linear = SplineGrid(
                body.settings["levels"][-1], body.settings["features"], [1] * len(knots), [False] * len(knots)
            )
            self.at_nodes, body.grids[-1] = True, linear.to(self.run.device)
            body.levels[-1] = linear
        self.grids: Sequence[FeatureGrid | SplineGrid] = body.grids
        return body

    def optimiser(self) -> Adam:
        """A spline shares a node's value among its neighbours, so each has further to go."""
        return Adam(
            self.body, grids=0.02 * (self.data.dim if self.is_smooth and not self.at_nodes else 1), layers=0.005
        )

    def loss(self, on_all: bool) -> Tensor:
        parts = [self.batch(self.size, on_all)]
        if on_all and self.between:  # They are made from the withheld values too, so they wait for those.
            parts.append(self.picked(*self.between, self.size // 3))
        x, y = (torch.cat(each, dim=1) for each in zip(*parts, strict=True))
        squares = (self.predict(x) - y).square().sum(0)
        misfit = ((squares + 1e-8).sqrt() + self.style.squared * squares).mean()
        # The penalties cost as much as the data does, so a smooth body has one axis of them at each step.
        axes = [self.run.steps_done % self.data.dim] if self.is_smooth else range(self.data.dim)
        penalty = sum(self.roughness(grid, axis) for grid in self.grids for axis in axes)
        return misfit + penalty * (self.data.dim / len(axes) / len(self.grids[-1].table))

    def roughness(self, grid: FeatureGrid | SplineGrid, axis: int) -> Tensor:
        """The steps between neighbouring features decide what the gaps in the data hold. Their ripple is what
        the data does not see and a derivative would."""
        steps = grid.table.view(*grid.shape, -1).diff(dim=axis)
        total = self.style.smoothing * steps.abs().sum()
        return total + _RIPPLE * steps.diff(n=2, dim=axis).abs().sum() if self.is_smooth else total

    def trained_body(self) -> Body:
        body = copy.deepcopy(self.body)
        if self.at_nodes:
            assert isinstance(body, GridBody)
            assert isinstance(body.grids[-1], SplineGrid)
            body.grids[-1] = body.levels[-1] = body.grids[-1].made_quadratic(self.data.dim)
        return body


def _lattice_lines(x: Array, data: Samples) -> list[list[float]]:
    """For each axis of the unit box, the planes that the points lie on. Empty where they lie on none.

    Space counts only for a simulation's grid, whose lines may crowd where it needs detail.
    """
    lines: list[list[float]] = [[] for _ in x]
    for axis in range(0 if data.nature == "simulated" else data.dim, len(x)):
        planes = np.unique(np.r_[0, x[axis].astype(np.float64).clip(0, 1).round(5), 1])
        lines[axis] = planes.tolist() if len(planes) <= 2 * len(x[axis]) ** 0.5 else []
    if not all(lines[: data.dim]) or np.prod([len(at) for at in lines[: data.dim]], dtype=float) > 4 * x.shape[1]:
        lines[: data.dim] = [[] for _ in range(data.dim)]
    return lines


def _is_uneven(planes: list[float]) -> bool:
    return bool(planes and np.ptp(np.diff(planes)) > 0.05 / len(planes))
