"""The paper's method, which is the baseline: a plain MLP."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.analysis import shape_errors
from sinr_viewer.data import Dataset, Shape, Values
from sinr_viewer.domains.surface import Discs
from sinr_viewer.domains.surface_points import SurfacePoints
from sinr_viewer.fields import Errors, Field, Network
from sinr_viewer.fields.channels import shape_channels
from sinr_viewer.fields.networks.bodies import PaperBody
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.recipes.samples import RowLearner
from sinr_viewer.fitting.shapes.boxes import ShapeBox
from sinr_viewer.fitting.training import Fitted, Run, snapshot
from sinr_viewer.fitting.values.layouts import with_time
from sinr_viewer.geometry import Latent, Transform

_USUAL_STEPS, _BATCH, _HIDDEN, _RATE = 3000, 2048, [128] * 4, 4e-3
_BEFORE_SCORING = 0.45  # The share of the budget that is spent without the withheld data.
_MOST_WITHHELD = 4096


def paper(data: Dataset, run: Run, physics: Physics) -> Fitted:
    run.steps = run.steps if run.trains else _USUAL_STEPS
    assert isinstance(data, Shape | Values)
    trainer = PaperShape(data, run) if isinstance(data, Shape) else PaperValues(data, run, physics)
    if isinstance(data, Shape) and not data.is_cloud:
        # A mesh has no end of points, so those that were drawn to be withheld are never needed for training.
        run.train(trainer, on_all=False)
        return Fitted(trainer.field(), trainer.withheld_errors())
    run.train(trainer, until=_BEFORE_SCORING, on_all=False)
    withheld = trainer.withheld_errors()
    if not run.stopped:
        run.train(trainer, pace=0.6)
    return Fitted(trainer.field(), withheld)


class PaperValues(RowLearner):
    """It gives the coefficients in z's frame, under a squared loss."""

    def __init__(self, data: Values, run: Run, physics: Physics) -> None:
        super().__init__(data, run, physics)
        settings = {"inputs": self.inputs.dim, "dim": data.dim, "hidden": _HIDDEN, "outputs": len(self.y)}
        self.body = run.new_body(PaperBody, **settings).to(run.device)

    def input_map(self) -> Transform:
        """One scale for all of space, about t, so that the body's norm is that of the local coordinates."""
        radius = np.full(self.data.dim, np.abs(self.support.box.bounds()).max())
        return with_time(Transform.scale(radius), self.data.about.time_range).inverse()

    def optimiser(self) -> Adam:
        return Adam(self.body, rate=_RATE)

    def loss(self, on_all: bool) -> Tensor:
        first, count, run = 0 if on_all else self.held, self.x.shape[1], self.run
        if count - first <= _BATCH:
            return (self.predict(self.x[:, first:]) - self.y[:, first:]).square().mean()
        picks = torch.randint(first, count, (_BATCH,), generator=run.generator, device=run.device)
        return (self.predict(self.x.index_select(1, picks)) - self.y.index_select(1, picks)).square().mean()


class PaperShape:
    """It tells points of the surface from points of the cube from −1 to 1, and gives the normals."""

    unit = "in occupancy"

    def __init__(self, data: Shape, run: Run) -> None:
        self._about, self._run, shape, box = data.about, run, data.surface, ShapeBox.around(data.bounds())
        self._latent, self._inputs = Latent(np.eye(3), box.centre), Transform.scale(np.full(3, 2 / box.length))
        self._into = self._inputs @ self._latent.to_world.inverse()
        self._surface = self._training = SurfacePoints(shape, self._into, run.device)
        if isinstance(shape, Discs):
            order = np.random.default_rng(run.seed).permutation(len(shape.vertices))
            held, rest = np.split(order, [np.clip(len(order) // 20, 1, _MOST_WITHHELD)])
            self._withheld = torch.tensor(self._into @ shape.vertices[held], dtype=torch.float32, device=run.device)
            self._training = SurfacePoints(shape[rest], self._into, run.device)
        else:
            self._withheld = self._surface.draw(_MOST_WITHHELD, run.generator)[0]
        # This classifier's band is thick, and both of its walls are meshed.
        drawn = self._surface.draw(200_000, run.generator)[0] / 2 + self._withheld.new_tensor(box.sides / 2)
        self._support = box.support(drawn.T, 3.2 / 64, self._latent)
        self.body = run.new_body(PaperBody, inputs=3, dim=3, hidden=_HIDDEN, outputs=4).to(run.device)

    def optimiser(self) -> Adam:
        return Adam(self.body, rate=_RATE)

    def loss(self, on_all: bool) -> Tensor:
        points, normals = (self._surface if on_all else self._training).draw(_BATCH, self._run.generator)
        anywhere = 2 * torch.rand(points.shape, generator=self._run.generator, device=points.device) - 1
        predicted = self.body.head(self.body(torch.cat([points, anywhere]).T))
        labels = (torch.arange(2 * _BATCH, device=points.device) < _BATCH).float()
        occupancy = functional.binary_cross_entropy_with_logits(predicted[:, 0], labels)
        return occupancy + (predicted[:_BATCH, 1:] - normals).square().mean()

    def error(self) -> float:
        logits = self.body.head(self.body(self._withheld.T))[:, 0].detach()
        anywhere = torch.rand(_BATCH, 3, generator=torch.Generator().manual_seed(0)).to(logits.device) * 2 - 1
        elsewhere = self.body.head(self.body(anywhere.T))[:, 0].detach()
        return float((-logits).sigmoid().mean() + elsewhere.sigmoid().mean()) / 2

    def withheld_errors(self) -> Errors:
        return shape_errors(self.field(), self._into.inverse() @ self._withheld.cpu().double().numpy())

    def field(self) -> Field:
        channels = {name: channel for name, channel in shape_channels("").items() if name != "distance"}
        network = Network(snapshot(self.body), self._inputs, Transform.identity(4), channels)
        return Field(network, self._latent, self._support, self._about, device=self._run.device)
