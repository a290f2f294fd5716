"""Training a forecaster, and scoring it many steps ahead on what it has not seen."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.analysis.accuracy import figures_between
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field, FitReport, Mask, Network, Support
from sinr_viewer.fields.forecasting.forecaster import Forecaster, State
from sinr_viewer.fields.forecasting.waves import Waves
from sinr_viewer.fields.networks.bodies import SineBody
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.forecasting.forecasts import filled, forecast_of_maps, measures
from sinr_viewer.fitting.forecasting.series import Series, series_of
from sinr_viewer.fitting.training import Progress, Run
from sinr_viewer.fitting.values.layouts import with_time
from sinr_viewer.geometry import Latent, Transform

_WITH_GAPS = 3
_USUAL_STEPS, _BATCH, _AHEAD, _WITHHELD = 2000, 2, 20, 0.125


def train_forecast(
    source: Any,
    *,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    bounds: Any = None,
    watch: Callable[[Progress], None] = lambda progress: None,
    stop: threading.Event | None = None,
    **reading: Any,
) -> Field:
    """Returns a model for `forecast`, from one series of a 2D flow or a list of them, each as `read` accepts it.

    An array of ([series,] times, rows, columns, 2) takes `bounds` and a `time_step`. The last series, or the last
    frames of a few, are withheld. The model is itself the forecast from the first state of those.
    """
    run = Run(
        seconds, steps or (_USUAL_STEPS if seconds is None else None), seed, watch=watch, stop=stop or threading.Event()
    )
    run.train(trainer := ForecastTrainer(series_of(source, bounds, reading), run))
    field = trainer.field()
    report = replace(
        field.about.fit, seed=seed, steps=run.steps_done, seconds=round(run.elapsed, 1), stopped=run.stopped
    )
    return replace(field, about=replace(field.about, fit=report))


class ForecastTrainer:
    def __init__(self, series: Series, run: Run) -> None:
        self._series, self._run, self.unit, runs = series, run, series.channel[1].unit, series.runs
        if len(runs) >= 4:
            seen, self._unseen = runs[: -(count := max(round(_WITHHELD * len(runs)), 1))], runs[-count:]
        else:
            cuts = [len(each) - max(min(len(each) // 4, _AHEAD), 1) for each in runs]
            seen = [each[:cut] for each, cut in zip(runs, cuts, strict=True)]
            self._unseen = [each[cut - 1 :] for each, cut in zip(runs, cuts, strict=True)]
        maps, ends = torch.cat(seen), np.cumsum([len(each) for each in seen])
        self._known, self._firsts = maps.isfinite(), torch.tensor(np.setdiff1d(np.arange(len(maps)), ends - 1))
        if not (self._known.flatten(1).any(1).all() and maps.nan_to_num().std((2, 3)).any()):
            raise InputError(f"{series.about.name}: has an empty frame, or no motion to learn from.")
        self._has_gaps = not self._known.all()
        maps, waves = filled(maps, self._known), Waves(maps.shape[2:])
        self._states = State(waves.vorticity(maps), maps.mean((2, 3), keepdim=True))
        self.body = body = Forecaster(shape=waves.shape, time_step=series.time_step, **self._settings(waves))
        power = self._states.vorticity.abs().square().mean((0, 1))[waves.kept]
        body.spectrum.zero_().scatter_reduce_(0, body.rings[waves.kept], power, "mean", include_self=False)
        lost = ((body.velocity(self._states) - maps) * self._known).flatten(1).norm(dim=1)
        most = measures(body, self._states) | {
            "lost": lost / (maps * self._known).flatten(1).norm(dim=1).clamp(min=1e-30)
        }
        body.settings["most"] = {name: float(each.max()) for name, each in most.items()}

    def _settings(self, waves: Waves) -> dict[str, Any]:
        """The pace is read from how quickly the vorticity changes, so the data's units need not agree."""
        (vorticity, mean), firsts = self._states, self._firsts
        flow, energy = waves.velocity(vorticity) + mean, waves.energy(vorticity).flatten()
        sizes = [
            each.square().mean().sqrt() for each in (flow, waves.maps(vorticity), waves.maps(vorticity * waves.turned))
        ]
        smooth = vorticity * (-waves.squares).exp()
        carried = (flow * waves.maps(1j * waves.k * smooth)).sum(1)[firsts].norm()
        pace = waves.maps(smooth[firsts + 1] - smooth[firsts]).norm() / carried.clamp(min=1e-30)
        growth = (energy[firsts + 1] / energy[firsts].clamp(min=1e-30)).max().clamp(1, 4)
        return {
            "sizes": [max(float(size), 1e-30) for size in sizes],
            "pace": 1.1 * float(pace),
            "growth": float(growth),
        }

    def optimiser(self) -> Adam:
        return Adam(self.body, rate=0.04, longest=0.1)

    def loss(self, on_all: bool) -> Tensor:
        body, (vorticity, mean) = self.body, self._states
        rows = self._firsts[torch.randint(len(self._firsts), (_BATCH,), generator=self._run.generator)]
        # What is made up for gaps and margins has to last, so those are trained several steps ahead.
        ahead = torch.arange(1, (_WITH_GAPS if self._has_gaps else 1) + 1)
        later = (rows[:, None] + ahead).clamp(max=len(vorticity) - 1)
        counts = self._known[later] & torch.isin(later - 1, self._firsts).cummin(1).values[..., None, None, None]
        found = body(State(vorticity[rows], mean[rows]), len(ahead)).vorticity[:, 1:, None]
        errors = body.waves.velocity(found - vorticity[later]) * counts / body.settings["sizes"][0]
        return (errors.square().mean((1, 2, 3, 4)) + 1e-12).sqrt().mean()

    def _ahead(self, runs: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """(N, 2) each: the forecasts, the truth, and the initial states, where those are known."""
        steps = min(_AHEAD, *(len(each) - 1 for each in runs))
        first, last = (torch.stack([each[at] for each in runs]) for at in (0, steps))
        with torch.no_grad():
            future = self.body(self.body.encoded(first := filled(first, first.isfinite())), steps)
        found, known = self.body.velocity(State(future.vorticity[:, -1:], future.mean)), last[:, 0].isfinite()
        return found.movedim(1, 3)[known], last.movedim(1, 3)[known], first.movedim(1, 3)[known]

    def error(self) -> float:
        found, truth, _ = self._ahead(self._unseen[:1])
        return float((found - truth).square().sum(1).mean().sqrt())

    def field(self) -> Field:
        series, (name, channel), first = self._series, self._series.channel, self._unseen[0][0]
        found, truth, still = (each.double().numpy() for each in self._ahead(self._unseen))
        count = min(_AHEAD, *(len(each) - 1 for each in self._unseen))
        steps = f"{count} step{'s' * (count > 1)}"
        report = FitReport(
            recipe="forecast",
            data=f"forecast. The error is that of its model, after {steps}",
            periods={
                axis: float(side) for axis, side, on in zip("xy", series.box.sides, series.repeats, strict=True) if on
            },
            incompressible=True,
            withheld={name: figures_between(found, truth, channel.unit, float(np.sqrt(truth.var(axis=0).sum())))},
        )
        latent = Latent(series.box.matrix / series.box.sides, series.box @ np.full(2, 0.5))
        local, span = latent.to_world.inverse(), (0.0, 1.0)
        body = self._run.new_body(SineBody, inputs=3, width=1, outputs=2)  # Only its box counts, until it is replaced.
        network = Network(
            body, with_time(local @ series.period, span).inverse(), Transform.identity(2), {name: channel}
        )
        covered = (
            first[0]
            .isfinite()
            .T.numpy()[
                tuple(map(slice, np.round(first.shape[:0:-1] * series.box.sides / series.period.sides).astype(int)))
            ]
        )
        (forecaster := Forecaster(**self.body.settings)).load_state_dict(self.body.state_dict())
        about = replace(series.about, fit=report, voxels=None, frames=())
        model = Field(
            network,
            latent,
            Support(Mask(covered), local @ series.box, span),
            about,
            encoder=forecaster.requires_grad_(False).eval(),
        )
        field = forecast_of_maps(model, first.nan_to_num(), _AHEAD, first[0].isfinite())
        is_useless = np.linalg.norm(found - truth) >= np.linalg.norm(still - truth)
        notes = [f"After {steps}, the forecast is no nearer to the truth than its initial state is."] * bool(is_useless)
        return replace(field, about=replace(field.about, fit=replace(report, warnings=notes)))
