"""One dataset's table: solved from all of the data, under the prior that a trial chose, and rounded."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.analysis.accuracy import figures_between
from sinr_viewer.data import Values
from sinr_viewer.fields import Errors
from sinr_viewer.fields.networks.wavelets import analysed, synthesised
from sinr_viewer.fitting.solving.axes import resampled
from sinr_viewer.fitting.solving.curls import WalledCurls
from sinr_viewer.fitting.training import Run
from sinr_viewer.fitting.values.columns import Columns
from sinr_viewer.fitting.values.layouts import Layout
from sinr_viewer.fitting.values.trial import Trial, steps_for
from sinr_viewer.geometry import Array

# Rounding adds this share of the mean error on withheld data, but no less and no more than these of the variation.
_ROUNDING = {"measured": (0.05, 1e-5, 3.6e-3), "sharp": (0.35, 1e-5, 1e-2)}
_USUAL_ROUNDING = (0.1, 1e-5, 3.6e-3)
_DEAD_ZONE = 0.1  # Of a step: small coefficients go to 0 more readily.


class Table:
    """`bands` are its wavelet coefficients, and `steps` those that each feature is usually rounded to.

    Unless the layout is `shared` with other data, it becomes linear if the data has jumps.
    """

    def __init__(self, data: Values, layout: Layout, columns: Columns, run: Run, *, shared: bool) -> None:
        self.data, self.columns = data, columns
        batches = list(layout.batches(data, len(columns.features)))
        fullest, usual = max(batches, key=lambda frames: frames[-1].domain.valid_count), batches[len(batches) // 2]
        tried = usual if 2 * usual[-1].domain.valid_count >= fullest[-1].domain.valid_count else fullest
        self.trial = trial = Trial(whole := layout.problem(data, tried, columns, run.device), data.nature, run)
        self.layout = layout = layout.linear() if trial.has_jumps and layout.lattice and not shared else layout
        tables, self.constants = [], list[Tensor]()
        for frames in batches:
            problem = whole if frames is tried else layout.problem(data, frames, columns, run.device)
            start = trial.table if problem is trial.problem else None
            problem = layout.with_values_between(problem, data, columns)
            table = problem.solve(trial.prior, steps_for(problem, run), start=start, between=run.pause)
            self.constants += [problem.constants(table).cpu()] if isinstance(problem, WalledCurls) else []
            tables.append(resampled(table, problem.axes, layout.axes))
        del whole, problem, table
        self.bands = [
            analysed(layout.over_time(torch.cat([each[:, k] for each in tables]), data.moments)[None])[0]
            for k in range(tables[0].shape[1])
        ]
        # The layout's axes, over the trial's part of the box.
        parts = zip(trial.problem.axes, layout.lattice or layout.axes, layout.axes, strict=True)
        self._axes = tuple(replace(part.scaled(own.cells / whole.cells), order=own.order) for part, whole, own in parts)
        self.steps = self._usual_steps()

    @property
    def head(self) -> Array:
        """From what a body gives to the columns."""
        return self.layout.turn if self.layout.curl else self.columns.head

    def codes(self, scale: float) -> Tensor:
        return torch.stack([_codes(band, step) for band, step in zip(self.bands, self.steps * scale, strict=True)])

    def withheld(self, scale: float) -> tuple[Errors, bool]:
        """The errors of the trial's table, rounded alike; and whether interpolation predicts clearly better."""
        trial, errors, stored = self.trial, {}, resampled(self.trial.table, self.trial.problem.axes, self._axes).clone()
        for k, step in enumerate(self.steps * scale):
            own = stored[:, k].movedim(0, -1)[None]
            stored[:, k] = synthesised(_codes(analysed(own), step) * step, own.shape[1:])[0].movedim(-1, 0)
        found, first = self._predicted(stored), self.columns.features_of(next(iter(self.columns.channels)))
        for name, channel in self.columns.channels.items():
            if (held := trial.withheld(self.columns.features_of(name)[0])).any():
                rows = (each.movedim(1, -1)[held].cpu().double().numpy() for each in (found, trial.problem.values))
                ours, truth = (
                    self.columns.restored(name, each @ self.head[self.columns.spans[name]].T) for each in rows
                )
                variation = np.sqrt(self.data.some(50_000, [name]).values.astype(float).var(axis=0).sum())
                errors[name] = figures_between(ours, truth, channel.unit, variation)
        ours_off, theirs_off = trial.against_interpolation(found, first, self.layout.box.sides)
        return errors, ours_off > 1.3 * theirs_off + 1e-3

    def _predicted(self, stored: Tensor) -> Tensor:
        return self.trial.problem.predicted(resampled(stored, self._axes, self.trial.problem.axes))

    def _usual_steps(self) -> Tensor:
        trial, sizes = self.trial, (1, len(self.bands), *(axis.size for axis in self._axes))
        squares = (trial.problem.predicted(trial.table) - trial.problem.values).square()
        # The error that rounding to whole numbers gives at the data.
        noise = (torch.rand(sizes, generator=torch.Generator().manual_seed(0)) - 0.5).to(squares.device)
        gain, steps = 1.1 * self._predicted(noise).square().mean().sqrt(), []
        for name, channel in self.columns.channels.items():
            own = self.columns.features_of(name)
            error = squares[:, own[0] : own[-1] + 1].sum(1).sqrt()[trial.withheld(own[0])].mean().nan_to_num(1)
            steps += [wanted_rounding(self.data.nature, float(error)) / gain / channel.type.size**0.5] * len(own)
        return torch.stack(steps[: len(self.bands)])


def wanted_rounding(nature: str, withheld_error: float) -> float:
    """Both are shares of the data's variation."""
    share, least, most = _ROUNDING.get(nature, _USUAL_ROUNDING)
    return min(max(share * withheld_error, least), most)


def _codes(bands: Tensor, step: Tensor) -> Tensor:
    scaled = (bands / step).clamp_(-1e9, 1e9)
    return scaled.sub_(scaled.sign(), alpha=_DEAD_ZONE).round_().int()
