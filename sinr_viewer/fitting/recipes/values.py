"""Learning values at points: optical flow, measured flow, simulations and formulas."""

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.fields import Field, Network
from sinr_viewer.fields.channels import channel_columns
from sinr_viewer.fields.networks.bodies import Body, PaperBody
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.samples import Samples
from sinr_viewer.fitting.training import Run, snapshot
from sinr_viewer.geometry import Array, Transform

_WITHHELD_SHARE = 0.05
_MOST_WITHHELD = 50_000


class ValueTrainer:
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


class PaperValues(ValueTrainer):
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
