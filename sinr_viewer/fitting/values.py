"""Learning values at points: optical flow, measured flow, simulations and formulas."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.data.dataset import Samples
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.training import Run, snapshot
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import Field, Network
from sinr_viewer.model.bodies import Body, GridBody, PaperBody
from sinr_viewer.model.grids import FeatureGrid
from sinr_viewer.model.network import channel_columns
from sinr_viewer.model.splines import SplineGrid

_WITHHELD_SHARE = 0.05
_MOST_WITHHELD = 50_000
_MOST_NODES = 1_500_000
_RIPPLE = 0.004
_TIME_CELLS = 24  # Where the times are scattered.


class ValueLesson:
    """Splits the data, and brings it to the body's units: the unit box, and values of about 1."""

    body: Body

    def __init__(self, data: Samples, run: Run, physics: Physics) -> None:
        self.data, self.run, self.physics = data, run, physics
        self.unit = next(iter(data.channels.values())).unit
        order = np.random.default_rng(run.seed).permutation(len(data.points))
        self.held = int(np.clip(len(order) * _WITHHELD_SHARE, 1, _MOST_WITHHELD))
        self.order, self.withheld = order, order[: self.held]
        self.inputs = self.input_map()
        self.centre, self.spread = _normalisation(data, order[:200_000])
        self.x, self.y = self.normalised(data.points, data.times, data.values, order)

    def normalised(self, points: Array, times: Array | None, values: Array, order: Array) -> tuple[Tensor, Tensor]:
        """The body's (k, N) inputs and (C, N) outputs, in this order."""
        latent, device = self.data.latent, self.run.device
        x, y = (torch.empty(rows, len(order), device=device) for rows in (self.inputs.dim, len(self.centre)))
        for start in range(0, len(order), 1 << 20):
            columns = slice(start, start + (1 << 20))
            local = (points[order[columns]] - latent.origin) @ np.linalg.inv(latent.frame).T
            coordinates = local if times is None else np.c_[local, times[order[columns]]]
            x[:, columns] = torch.from_numpy((self.inputs @ coordinates).T).float()
            y[:, columns] = torch.from_numpy(
                ((_roots(self.data, values[order[columns]]) - self.centre) / self.spread).T
            ).float()
        return x, y

    def input_map(self) -> Transform:
        """From local coordinates and time to the unit box."""
        return self.with_time(self.data.support.box).inverse()

    def with_time(self, box: Transform) -> Transform:
        if self.data.about.time_range is None:
            return box
        (first, last), matrix = self.data.about.time_range, np.eye(box.dim + 1)
        matrix[:-1, :-1], matrix[-1, -1] = box.matrix, last - first
        return Transform(matrix, [*box.translation, first])

    def predict(self, x: Tensor) -> Tensor:
        return torch.addmm(self.body.head.bias[:, None], self.body.head.weight, self.body(x).T)

    def batch(self, size: int, on_all: bool) -> tuple[Tensor, Tensor]:
        return self.picked(self.x, self.y, size, 0 if on_all else self.held)

    def picked(self, x: Tensor, y: Tensor, size: int, first: int = 0) -> tuple[Tensor, Tensor]:
        if x.shape[1] - first <= size:
            return x[:, first:], y[:, first:]
        picks = torch.randint(first, x.shape[1], (size,), generator=self.run.generator, device=self.run.device)
        return x.index_select(1, picks), y.index_select(1, picks)

    def error(self) -> float:
        """The first channel's mean error."""
        count, size = min(self.held, 8192), next(iter(self.data.channels.values())).type.size
        both = torch.stack([self.predict(self.x[:, :count]).detach(), self.y[:, :count]])[:, :size].mT.cpu().numpy()
        if next(iter(self.data.channels.values())).positive:
            roots = (both * self.spread[0] + self.centre[:size]).reshape(2, count, self.data.dim, -1)
            both = (roots @ roots).reshape(both.shape) / self.spread[0]
        return float(np.linalg.norm(both[0] - both[1], axis=1).mean() * self.spread[0])

    def trained_body(self) -> Body:
        return self.body

    def field(self) -> Field:
        data, size = self.data, len(self.centre)
        to_frame = np.zeros((size, size))
        for name, columns in channel_columns(data.channels).items():
            to_frame[columns, columns] = data.channels[name].type.rho(np.linalg.inv(data.latent.frame))
        outputs = Transform(to_frame) @ Transform(np.diag(self.spread), self.centre)
        network = Network(snapshot(self.trained_body()), self.inputs, outputs, data.channels)
        return Field(network, data.latent, data.support, data.about, data.pictures, self.run.device)


def _roots(data: Samples, values: Array) -> Array:
    """What the body learns: of a positive tensor, its square root. Noise can make an eigenvalue negative."""
    for name, columns in channel_columns(data.channels).items():
        if data.channels[name].positive:
            sizes, axes = np.linalg.eigh(values[:, columns].reshape(-1, data.dim, data.dim))
            values = values.copy()
            values[:, columns] = (axes * np.sqrt(sizes.clip(min=0))[:, None] @ axes.mT).reshape(len(values), -1)
    return values


def _normalisation(data: Samples, some: Array) -> tuple[Array, Array]:
    """Each column's centre and spread. A channel's components share a spread, so that errors stay isotropic."""
    values = _roots(data, data.values[some].astype(np.float64))
    centre, spread = np.median(values, axis=0), np.ones(values.shape[1])
    for columns in channel_columns(data.channels).values():
        sizes = np.linalg.norm(values[:, columns] - centre[columns], axis=1)
        if data.nature == "measured":
            sizes = sizes.clip(max=np.quantile(sizes, 0.98) or None)
        # A constant is its centre alone: the body's share of it is made negligible.
        spread[columns] = np.sqrt(np.mean(sizes**2)) or 1e-9 * (np.abs(centre[columns]).max() or 1e-9)
    return centre, spread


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


class GridValues(ValueLesson):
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


class PaperValues(ValueLesson):
    """The paper's method: a plain MLP gives the coefficients in z's frame, under a squared loss."""

    def __init__(self, data: Samples, run: Run, physics: Physics) -> None:
        super().__init__(data, run, physics)
        self.body = run.new_body(
            PaperBody, inputs=self.inputs.dim, dim=data.dim, hidden=[128] * 4, outputs=len(self.centre)
        )

    def input_map(self) -> Transform:
        """One scale for all of space, about t, so that the body's norm is that of the local coordinates."""
        radius = np.full(self.data.dim, np.abs(self.data.support.box.bounds()).max())
        return self.with_time(Transform.scale(radius)).inverse()

    def optimiser(self) -> Adam:
        return Adam(self.body, grids=0, layers=4e-3)

    def loss(self, on_all: bool) -> Tensor:
        x, y = self.batch(2048, on_all)
        return (self.predict(x) - y).square().mean()
