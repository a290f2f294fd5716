"""Fitting a smooth function: one layer of random sines, whose head is solved for by ridge regression."""

import copy

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from sinr_viewer.data import Dataset, Values
from sinr_viewer.fields.networks.bodies import SineBody
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.recipes.samples import RowLearner
from sinr_viewer.fitting.training import Fitted, Run
from sinr_viewer.fitting.values.layouts import with_time
from sinr_viewer.geometry import Transform

_WIDTH = 1024
_BANDWIDTHS = (2.0, 1.0, 4.0, 8.0, 16.0)  # Radians over half of the box, the likeliest first.
_EXACT = 1e-6  # Of the values' spread: the rounding of float32.
_MOST_ROWS = 100_000  # More random rows would not change a thousand weights.
_RIDGES = (1e-13, 1e-11, 1e-9, 1e-6, 1e-3)


def sines(data: Dataset, run: Run, physics: Physics) -> Fitted:
    assert isinstance(data, Values)
    (solver := Sines(data, run, physics)).search()
    withheld = solver.withheld_errors()
    solver.finish()
    return Fitted(solver.field(), withheld)


class Sines(RowLearner):
    """The bandwidth and the ridge are those that do best on the withheld data, evaluated in float32."""

    body: SineBody

    def __init__(self, data: Values, run: Run, physics: Physics) -> None:
        super().__init__(data, run, physics)
        self.body = run.new_body(SineBody, inputs=self.inputs.dim, width=_WIDTH, outputs=len(self.y))
        self.body.requires_grad_(False).to(run.device)
        self.ridge = _RIDGES[-1]

    def input_map(self) -> Transform:
        """To [−1, 1]: small phases lose the least in float32."""
        unit = with_time(self.support.box, self.data.about.time_range).inverse()
        return Transform(2 * unit.matrix, 2 * unit.translation - 1)

    def search(self) -> None:
        generator = torch.Generator().manual_seed(self.run.seed)
        directions = torch.randn(_WIDTH, self.inputs.dim, generator=generator)
        self.body.waves.bias.copy_((torch.rand(_WIDTH, generator=generator) * 2 - 1) * torch.pi)
        best = (torch.inf, self.ridge, copy.deepcopy(self.body.state_dict()))
        for tried, bandwidth in enumerate(_BANDWIDTHS, start=1):
            waves = directions * bandwidth  # A whole number of them must fit into a period.
            self.body.waves.weight.copy_(
                waves.where(~torch.tensor(self.physics.periodic), (waves / torch.pi).round() * torch.pi)
            )
            equations = self._normal_equations(slice(self.held, self.held + 12 * _WIDTH))
            for ridge in _RIDGES:
                self._solve(*equations, ridge)
                if (error := self.error()) < best[0]:
                    best = (error, ridge, copy.deepcopy(self.body.state_dict()))
            self.ridge = best[1]
            self.body.load_state_dict(best[2])
            self.run.report(self, 0.7 * tried / len(_BANDWIDTHS), on_all=False)
            self.run.stopped = self.run.stop.is_set()
            if (
                self.run.stopped
                or best[0] < _EXACT * self.columns.spread[0]
                or self.run.elapsed > 0.5 * (self.run.seconds or torch.inf)
            ):
                return

    def finish(self) -> None:
        self._solve(*self._normal_equations(slice(_MOST_ROWS)), self.ridge)
        self.run.report(self, 1.0, on_all=True)

    def _normal_equations(self, part: slice) -> tuple[Tensor, Tensor]:
        """AᵀA and Aᵀy, in float64 on the CPU, where A is the sines and a column of ones."""
        x, y = self.x[:, part].cpu().double(), self.y[:, part].cpu().double()
        weight, bias = self.body.waves.weight.cpu().double(), self.body.waves.bias.cpu().double()
        gram, moments = x.new_zeros(_WIDTH + 1, _WIDTH + 1), x.new_zeros(_WIDTH + 1, len(y))
        for xs, ys in zip(x.split(4096, dim=1), y.split(4096, dim=1), strict=True):
            features = torch.cat([torch.addmm(bias[:, None], weight, xs).sin(), torch.ones_like(xs[:1])])
            gram += features @ features.T
            moments += features @ ys.T
        return gram / x.shape[1], moments / x.shape[1]

    def _solve(self, gram: Tensor, moments: Tensor, ridge: float) -> None:
        if self.physics.incompressible:
            # A wave has no divergence if it swings across its own direction. The constant is free on each axis.
            swings, rows = self._swings(), torch.arange(_WIDTH + self.data.dim).clamp(max=_WIDTH)
            gram, moments = gram[rows][:, rows] * (swings @ swings.T), (moments[rows] * swings).sum(1, keepdim=True)
        solution = torch.linalg.solve(gram + ridge * torch.eye(len(gram), dtype=gram.dtype), moments)
        if self.physics.incompressible:
            solution = torch.cat([(solution * swings)[:_WIDTH], solution[_WIDTH:].T])
        self.body.head.weight.copy_(solution[:-1].T)
        self.body.head.bias.copy_(solution[-1])

    def _swings(self) -> Tensor:
        """A unit vector across each wave, in the world, and then the world's axes."""
        dim, generator = self.data.dim, torch.Generator().manual_seed(self.run.seed + 1)
        waves = self.body.waves.weight.cpu().double()[:, :dim] @ torch.from_numpy(
            np.linalg.inv(self.support.placed(self.data.latent).matrix)
        )
        along, swings = normalize(waves, eps=1e-300), torch.randn(_WIDTH, dim, generator=generator, dtype=waves.dtype)
        return torch.cat([normalize(swings - along * (swings * along).sum(1, keepdim=True)), torch.eye(dim)])


def looks_smooth(data: Values) -> bool:
    """Whether sines are worth a try: a polynomial nearly fits the data, which is dense along every axis.

    Between a few planes or times, sines could swing wildly, and no withheld point would show it.
    """
    some = data.some(2000)
    x = some.points if some.times is None else np.c_[some.points, some.times]
    x = (x - x.mean(axis=0)) / np.ptp(x, axis=0).clip(min=1e-300)
    if data.nature == "sharp" or len(x) < 300 or not np.isfinite(some.values).all():
        return False
    if min(len(np.unique(axis.round(3))) for axis in x.T) < 10:
        return False
    powers = [power for power in np.ndindex(*[7] * x.shape[1]) if sum(power) <= 6]
    terms, values = np.prod(x[:, None] ** np.array(powers), axis=2), some.values.astype(np.float64)
    left = values - terms @ np.linalg.lstsq(terms, values)[0]
    return bool(np.linalg.norm(left) < 0.02 * np.linalg.norm(values - values.mean(axis=0)))
