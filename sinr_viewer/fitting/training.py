"""The training loop: a budget, a schedule, progress reports, and stopping with the best so far."""

import copy
import math
import numbers
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, Protocol, TypeVar

import torch
from torch import Tensor, nn

from sinr_viewer.errors import InputError
from sinr_viewer.fields import Errors, Field
from sinr_viewer.fields.devices import CPU, MPS_TURN, using
from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.fitting.adam import Adam

MOST_SMOOTHING = 16
ENCODER_STEPS = 1500
_REPORT_EVERY, _CHECKING_AN_ENCODER = 0.5, 0.6  # Seconds.

B = TypeVar("B", bound=Body)
Stage = Literal["fitting", "scoring", "encoder"]


@dataclass(frozen=True)
class Progress:
    """A report from a running fit. `error` is an RMS, on withheld data until `on_all` is set.

    At the `stage` "scoring" the field is final. At the stage "encoder" the error is the encoder's loss.
    """

    fraction: float
    seconds: float
    error: float
    unit: str
    on_all: bool
    field: Callable[[], Field]
    stage: Stage = "fitting"


@dataclass(frozen=True)
class Fitted:
    """What a recipe gives. It has no `withheld` errors if those against the data are at unseen points anyway."""

    field: Field
    withheld: Errors | None
    warnings: Sequence[str] = ()
    smoothing: float = 0.0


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
    def body(self) -> nn.Module: ...
    def optimiser(self) -> Adam: ...
    def loss(self, on_all: bool) -> Tensor: ...


@dataclass
class Run:
    """One fit's budget, wishes, randomness and audience.

    With both `seconds` and `steps`, the first to run out ends it. With neither, nothing is trained but an
    encoder. If one is wanted, the budget is `for_encoder`.
    """

    seconds: float | None = None
    steps: int | None = None
    seed: int = 0
    device: torch.device = CPU
    watch: Callable[[Progress], None] = lambda progress: None
    stop: threading.Event = field(default_factory=threading.Event)
    _: KW_ONLY
    tolerance: float | None = None
    size: float | None = None
    smoothing: float | None = None
    for_encoder: bool = False
    steps_done: int = 0
    stopped: bool = False

    def __post_init__(self) -> None:
        if self.seconds is not None and not 0 < self.seconds < math.inf:
            raise InputError(f"The time budget must be a positive number of seconds, not {self.seconds}.")
        if self.steps is not None and not (isinstance(self.steps, numbers.Integral) and self.steps > 0):
            raise InputError(f"The number of steps must be a positive whole number, not {self.steps}.")
        if not (isinstance(self.seed, numbers.Integral) and 0 <= self.seed < 2**63):
            raise InputError(f"The seed must be a whole number that is not negative, not {self.seed}.")
        if self.tolerance is not None and not (
            isinstance(self.tolerance, numbers.Real) and 0 < self.tolerance < math.inf
        ):
            raise InputError(f"The tolerance must be a positive number, in the data's units, not {self.tolerance!r}.")
        if self.smoothing is not None and not (
            isinstance(self.smoothing, numbers.Real) and 0 <= self.smoothing <= MOST_SMOOTHING
        ):
            raise InputError(f"The smoothing must be from 0 to {MOST_SMOOTHING} spacings, not {self.smoothing!r}.")
        self.seed = int(self.seed)
        self.began: float = time.perf_counter()
        self.generator: torch.Generator = torch.Generator(self.device).manual_seed(self.seed)
        self._clock: tuple[float, float] | None = None
        self._kept: float = 0.1 * (self.seconds or 0)

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.began

    @property
    def left(self) -> float:
        """Seconds."""
        return math.inf if self.seconds is None else self.seconds - self.elapsed

    @property
    def trains(self) -> bool:
        return (self.seconds is not None or self.steps is not None) and not self.for_encoder

    @property
    def is_particular(self) -> bool:
        return (self.tolerance, self.size, self.smoothing) != (None, None, None)

    def has_time_to_train(self) -> bool:
        """Preparing for that and scoring take about as long as all before them did."""
        self.pause()
        self._kept = 0.1 + 0.8 * min(self.elapsed, 3)
        return self.trains and not self.stopped and self.left > 2 * self._kept + 0.3

    @property
    def effort(self) -> float:
        """How much more than usual a solve may cost, in time and in precision: from 1 to 4, for a large budget."""
        shares = [budget / unit for budget, unit in ((self.seconds, 2.5), (self.steps, 1000)) if budget]
        return min(max(min(shares, default=1), 1), 4) if self.trains else 1

    @property
    def is_late(self) -> bool:
        return self.stopped or self.left < 0.25 * (self.seconds or 0)

    def affordable(self, steps: int) -> int:
        """Of a solver's steps."""
        return max(steps // 4, 2) if self.is_late else steps

    def pause(self) -> None:
        """Between pieces of work: a window that waits for the device gets it, and a request to stop is heard."""
        self.stopped = self.stop.is_set()
        with MPS_TURN.given_up():
            pass

    def new_body(self, kind: type[B], given: Mapping[str, Tensor] | None = None, /, **settings: Any) -> B:
        """A body on the CPU, whose weights are `given` or from this run's seed. Torch's random state is left alone."""
        with torch.device("meta"):
            body = kind(**settings)
        generator, weights = torch.Generator().manual_seed(self.seed), dict(given or {})
        for name, weight in body.state_dict().items():
            if name not in weights:
                # A decoder starts by changing nothing.
                bound = 0 if "decoder.last" in name else 0.1 if name.endswith("bias") else (3 / weight.shape[1]) ** 0.5
                weights[name] = ((torch.rand(weight.shape, generator=generator) * 2 - 1) * bound).half().float()
        body.load_state_dict(weights, assign=True)
        body.prepare()
        return body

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

    def tell(self, field: Field, error: float, unit: str, fraction: float, stage: Stage = "fitting") -> None:
        with MPS_TURN.given_up():
            self.watch(Progress(fraction, self.elapsed, error, unit, True, lambda: field, stage))

    def train_encoder(self, field: Field, optimiser: Adam, loss: Callable[[], Tensor]) -> None:
        """In the steps and in what is left of the seconds, or else in the usual steps."""
        steps, began, reported = self.steps or (math.inf if self.seconds else ENCODER_STEPS), self.elapsed, -math.inf
        seconds, done = max(self.left - _CHECKING_AN_ENCODER, 0.1), 0
        while (share := max(done / steps, (self.elapsed - began) / seconds)) < 1 and not self.stopped:
            with torch.enable_grad():
                optimiser.step(error := loss(), min((done := done + 1) / 20, 1 - share))
            if self.elapsed - reported > _REPORT_EVERY:
                self.tell(field, float(error.detach()), "encoder's loss", share, "encoder")
                reported = self.elapsed
            self.stopped = self.stop.is_set()
        self.steps_done += done

    def _fraction(self) -> float:
        by_steps = self.steps_done / self.steps if self.steps else 0.0
        if self.seconds is None:
            return by_steps
        if self._clock is None:
            self._clock = self.elapsed, max(self.left - self._kept, 0.1 * self.seconds)
        return max(by_steps, (self.elapsed - self._clock[0]) / self._clock[1])


def snapshot(body: B) -> B:
    """A copy that further training does not change."""
    frozen = copy.deepcopy(body).requires_grad_(False)
    frozen.zero_grad()
    return frozen
