"""Training a solved field's decoder, which wins back some of what rounding and the grid have lost."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from sinr_viewer.fields import Field, Network
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.training import Run

_BATCH = 2048


@dataclass(frozen=True, eq=False)
class Lessons:
    """What a decoder reads at N places, in no order, and the `changes` that it should make there.

    Its errors are `squared`, or else a few large ones count for little.
    """

    context: Tensor
    changes: Tensor
    squared: bool


class DecoderTrainer:
    """The features stay as they are, so what the decoder reads is looked up only once."""

    def __init__(self, field: Field, lessons: Lessons, run: Run, error_of: Callable[[Field], float], unit: str) -> None:
        self._field, self._run, self._error_of, self.unit, self._squared = field, run, error_of, unit, lessons.squared
        self._context, self._changes = (each.contiguous().to(run.device) for each in (lessons.context, lessons.changes))
        self.body: nn.Module = (
            copy.deepcopy(field.network.body.get_submodule("decoder")).to(run.device).requires_grad_()
        )

    def optimiser(self) -> Adam:
        return Adam(self.body, rate=0.01)

    def loss(self, on_all: bool) -> Tensor:
        rows = torch.randint(len(self._context), (_BATCH,), generator=self._run.generator, device=self._run.device)
        squares = (self.body(self._context.index_select(0, rows)) - self._changes.index_select(0, rows)).square()
        return (squares if self._squared else (squares + 0.01).sqrt()).mean()

    def error(self) -> float:
        return self._error_of(self.field())

    def field(self) -> Field:
        """With weights of float16, as a file stores them."""
        old = self._field.network
        body = copy.deepcopy(old.body, {id(table): table for table in old.body.buffers()})
        rounded = {name: weight.cpu().half() for name, weight in self.body.state_dict().items()}
        body.get_submodule("decoder").load_state_dict(rounded)
        return replace(self._field, network=Network(body, old.inputs, old.outputs, old.channels, old.limits))
