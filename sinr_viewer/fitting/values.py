"""Learning values at points: optical flow, measured flow, simulations and formulas."""

import os
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.data.dataset import Samples
from sinr_viewer.fitting.training import Run, adam, snapshot
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import Field, Network
from sinr_viewer.model.bodies import Body, GridBody, PaperBody
from sinr_viewer.model.network import channel_columns

P = lambda k, d: type(d)(os.environ.get(k, d))
_WITHHELD_SHARE = 0.05
_MOST_WITHHELD = 50_000
_MOST_NODES = 1_500_000


class ValueLesson:
    """Splits the data, and brings it to the body's units: the unit box, and values of about 1."""

    body: Body

    def __init__(self, data: Samples, run: Run) -> None:
        self.data, self.run = data, run
        self.unit = next(iter(data.channels.values())).unit
        order = np.random.default_rng(run.seed).permutation(len(data.points))
        self.held = int(np.clip(len(order) * _WITHHELD_SHARE, 1, _MOST_WITHHELD))
        self.withheld = order[: self.held]
        self.inputs = self.input_map()
        self.centre, self.spread = _normalisation(data, order[:200_000])
        self.x = torch.empty(self.inputs.dim, len(order), device=run.device)
        self.y = torch.empty(len(self.centre), len(order), device=run.device)
        to_local = data.latent.to_world.inverse().matrix
        for start in range(0, len(order), 1 << 20):
            part, columns = order[start : start + (1 << 20)], slice(start, start + (1 << 20))
            local = (data.points[part] - data.latent.origin) @ to_local.T
            coordinates = local if data.times is None else np.c_[local, data.times[part]]
            self.x[:, columns] = torch.from_numpy((self.inputs @ coordinates).T).float()
            self.y[:, columns] = torch.from_numpy(((data.values[part] - self.centre) / self.spread).T).float()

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
        first, count = 0 if on_all else self.held, self.x.shape[1]
        if count - first <= size:
            return self.x[:, first:], self.y[:, first:]
        picks = torch.randint(first, count, (size,), generator=self.run.generator, device=self.run.device)
        return self.x.index_select(1, picks), self.y.index_select(1, picks)

    def error(self) -> float:
        """The first channel's mean error."""
        count, size = min(self.held, 8192), next(iter(self.data.channels.values())).type.size
        wrong = self.predict(self.x[:, :count]).detach() - self.y[:, :count]
        return float(wrong[:size].norm(dim=0).mean()) * float(self.spread[0])

    def field(self) -> Field:
        data, size = self.data, len(self.centre)
        to_frame = np.zeros((size, size))
        for name, columns in channel_columns(data.channels).items():
            to_frame[columns, columns] = data.channels[name].type.rho(np.linalg.inv(data.latent.frame))
        outputs = Transform(to_frame) @ Transform(np.diag(self.spread), self.centre)
        network = Network(snapshot(self.body), self.inputs, outputs, data.channels)
        return Field(network, data.latent, data.support, data.about, data.pictures, self.run.device)


def _normalisation(data: Samples, some: Array) -> tuple[Array, Array]:
    """Each column's centre and spread. A channel's components share a spread, so that errors stay isotropic."""
    values = data.values[some].astype(np.float64)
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
    "sharp": _Style(cell=P("CELL", 2.0), squared=P("SQ", 10.0), smoothing=P("SM", 0.01)),
    "measured": _Style(cell=P("CELL", 1.0), squared=0.0, smoothing=P("SM", 0.1)),
    "simulated": _Style(cell=P("CELL", 1.0), squared=P("SQ", 3.0), smoothing=P("SM", 0.003)),
}


class GridValues(ValueLesson):
    """Feature grids, each half as fine as the last, and a small MLP."""

    def __init__(self, data: Samples, run: Run) -> None:
        super().__init__(data, run)
        self.style = _STYLES.get(data.nature, _STYLES["simulated"])
        self.size = P("BATCH", 8192) * (1 if run.device.type == "cpu" else 8)
        moments = [] if data.times is None else [len(np.unique(data.times)) - 1]
        cells = np.array(data.cells) / self.style.cell
        room = np.clip(run.expected_steps(100) * 400, 20_000, _MOST_NODES) / np.prod(np.add(moments, 1))
        cells *= min((room / cells.prod()) ** (1 / len(cells)), 1)
        count = int(np.clip(np.log(cells.max() / 3) / np.log(P("RATIO", 2.0)), 1, P("LEVELS", 5)))
        levels = [[*np.ceil(cells / P("RATIO", 2.0) ** level), *moments] for level in reversed(range(count))]
        self.body = self.grid_body = run.new_body(
            GridBody, levels=levels, features=P("F", 4), hidden=[P("H", 64)] * 2, outputs=len(self.centre)
        )

    def optimiser(self) -> torch.optim.Optimizer:
        return adam(self.body, grids=P("LRG", 0.02), layers=P("LR", 0.005))

    def loss(self, on_all: bool) -> Tensor:
        x, y = self.batch(self.size, on_all)
        squares = (self.predict(x) - y).square().sum(0)
        return (
            (squares + 1e-8).sqrt() + self.style.squared * squares
        ).mean() + self.style.smoothing * self.roughness()

    def roughness(self) -> Tensor:
        """The differences between neighbouring features. It decides what the gaps between the data hold."""
        total, finest = self.x.new_zeros(()), len(self.grid_body.grids[-1].table)
        for grid in self.grid_body.grids:
            nodes = grid.table.view(*grid.shape, -1)
            for axis in range(self.data.dim):
                d = nodes.diff(dim=axis)
                total = total + (d.abs() if P("PW", 1) == 1 else d.square()).sum() / finest
        return total


class PaperValues(ValueLesson):
    """The paper's method: a plain MLP gives the coefficients in z's frame, under a squared loss."""

    def __init__(self, data: Samples, run: Run) -> None:
        super().__init__(data, run)
        self.body = run.new_body(
            PaperBody, inputs=self.inputs.dim, dim=data.dim, hidden=[128] * 4, outputs=len(self.centre)
        )

    def input_map(self) -> Transform:
        """One scale for all of space, about t, so that the body's norm is that of the local coordinates."""
        radius = np.full(self.data.dim, np.abs(self.data.support.box.bounds()).max())
        return self.with_time(Transform.scale(radius)).inverse()

    def optimiser(self) -> torch.optim.Optimizer:
        return adam(self.body, grids=0, layers=4e-3)

    def loss(self, on_all: bool) -> Tensor:
        x, y = self.batch(2048, on_all)
        return (self.predict(x) - y).square().mean()
