"""The training loop: a budget, a schedule, progress reports, and stopping with the best so far."""

import copy
import math
import numbers
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import torch
from torch import Tensor

from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field
from sinr_viewer.fields.devices import MPS_TURN, using
from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.fitting.adam import Adam

DEFAULT_SECONDS = 30.0
_REPORT_EVERY = 0.5  # Seconds.

B = TypeVar("B", bound=Body)


@dataclass(frozen=True)
class Progress:
    """A report from a running fit. `error` is measured on withheld data until `on_all` is set."""

    fraction: float
    seconds: float
    error: float
    unit: str
    on_all: bool
    field: Callable[[], Field]


class Solver(Protocol):
    """Something that is being fitted."""

    @property
    def unit(self) -> str: ...
    def error(self) -> float:
        """A quick error at a few fixed points, in the data's units. It draws no random numbers."""

    def field(self) -> Field:
        """The field as it is now, which further training does not change."""


class Trainer(Solver, Protocol):
    """A body, and the loss that it is to lower."""

    @property
    def body(self) -> Body: ...
    def optimiser(self) -> Adam: ...
    def loss(self, on_all: bool) -> Tensor: ...


@dataclass
class Run:
    """One fit's budget, randomness and audience. With both `seconds` and `steps`, the first to run out ends it."""

    seconds: float | None
    steps: int | None
    seed: int
    device: torch.device
    watch: Callable[[Progress], None] = lambda progress: None
    stop: threading.Event = field(default_factory=threading.Event)
    steps_done: int = 0
    stopped: bool = False

    def __post_init__(self) -> None:
        if self.seconds is not None and not 0 < self.seconds < math.inf:
            raise InputError(f"The time budget must be a positive number of seconds, not {self.seconds}.")
        if self.steps is not None and not (isinstance(self.steps, numbers.Integral) and self.steps > 0):
            raise InputError(f"The number of steps must be a positive whole number, not {self.steps}.")
        if not (isinstance(self.seed, numbers.Integral) and 0 <= self.seed < 2**63):
            raise InputError(f"The seed must be a whole number that is not negative, not {self.seed}.")
        if self.seconds is None and self.steps is None:
            self.seconds = DEFAULT_SECONDS
        self.began: float = time.perf_counter()
        self.generator: torch.Generator = torch.Generator(self.device).manual_seed(int(self.seed))
        self._clock: tuple[float, float] | None = None

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.began

    def expected_steps(self, per_second: float) -> float:
        """About how many steps there will be, given their rate on a laptop. It sizes the network."""
        rate = per_second * (1 if self.device.type == "cpu" else 4)
        return min(self.steps or math.inf, (self.seconds or math.inf) * rate)

    def new_body(self, kind: type[B], **settings: Any) -> B:
        """A body with weights from this run's seed. Torch's global random state is left alone."""
        with torch.device("meta"):
            body = kind(**settings)
        generator, weights = torch.Generator().manual_seed(int(self.seed)), {}
        for name, weight in body.state_dict().items():
            bound = 1e-2 if name.endswith("table") else 0.1 if name.endswith("bias") else (3 / weight.shape[1]) ** 0.5
            weights[name] = (torch.rand(weight.shape, generator=generator) * 2 - 1) * bound
        body.load_state_dict(weights, assign=True)
        return body.to(self.device)

    def train(self, trainer: Trainer, *, until: float = 1.0, on_all: bool = True, pace: float = 1.0) -> None:
        """Train until this share of the budget is spent, lowering the rate from `pace` times its start to 0."""
        optimiser = trainer.optimiser()
        start, first_step, reported = self._fraction(), self.steps_done, -math.inf
        best: tuple[float, dict[str, Tensor]] = (math.inf, {})
        while (fraction := self._fraction()) < until or self.steps_done == first_step:
            if self.elapsed - reported > _REPORT_EVERY and self.steps_done > first_step:
                error = self.report(trainer, fraction, on_all)
                reported = self.elapsed
                best = (error, copy.deepcopy(trainer.body.state_dict())) if error < best[0] else best
            if self.stop.is_set():
                self.stopped = True
                if trainer.error() > best[0]:
                    trainer.body.load_state_dict(best[1])
                return
            share = min((fraction - start) / max(until - start, 1e-9), 1.0)
            warmth = min((self.steps_done - first_step + 1) / 10, 1.0)
            with torch.enable_grad():
                optimiser.step(trainer.loss(on_all), pace * warmth * max((1 - share) ** 2, 1e-4))
            self.steps_done += 1
            with MPS_TURN.given_up():  # A window that waits for the device gets it between steps.
                pass
        self.report(trainer, until, on_all)

    def report(self, trainer: Solver, fraction: float, on_all: bool) -> float:
        with torch.no_grad():
            error = trainer.error()

        def field() -> Field:
            with using(self.device):
                return trainer.field()

        with MPS_TURN.given_up():
            self.watch(Progress(fraction, self.elapsed, error, trainer.unit, on_all, field))
        return error

    def _fraction(self) -> float:
        by_steps = self.steps_done / self.steps if self.steps else 0.0
        if self.seconds is None:
            return by_steps
        if self._clock is None:
            # Setting up counts against the budget, and a little is kept for scoring, but most is for training.
            self._clock = self.elapsed, max(0.97 * self.seconds - self.elapsed, 0.7 * self.seconds)
        return max(by_steps, (self.elapsed - self._clock[0]) / self._clock[1])


def snapshot(body: B) -> B:
    """A copy whose feature grids are rounded to float16, as a file stores them."""
    frozen = copy.deepcopy(body).requires_grad_(False)
    for name, weight in frozen.named_parameters():
        weight.grad = None
        if name.endswith("table"):
            weight.copy_(weight.half())
    return frozen
