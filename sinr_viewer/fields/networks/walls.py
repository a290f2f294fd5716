"""The gate that holds a velocity at 0 on walls: a spline that is 0 or less on them, and 1 from a little way off."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from sinr_viewer.fields.networks.grids import blend
from sinr_viewer.fields.networks.splines import Splines

LEVELS = 1 << 18


class Walls(nn.Module):
    """Its `cells` span so many `sides` from a `corner` of a body's unit box. It has no weight to train.

    Near a wall it rises by about `rise` in a cell. Each node has the number of its nearest wall, of so many `parts`,
    in `owners`. A potential has one of the `constants` on each, at each of so many `moments`.
    """

    codes: Tensor
    owners: Tensor
    constants: Tensor
    table: Tensor

    def __init__(
        self,
        *,
        cells: Sequence[int],
        corner: Sequence[float],
        sides: Sequence[float],
        periodic: Sequence[bool],
        rise: float,
        parts: int,
        moments: int,
    ) -> None:
        super().__init__()
        self.settings: dict[str, Any] = {"cells": list(cells), "corner": list(corner), "sides": list(sides)}
        self.settings |= {"periodic": list(periodic), "rise": rise, "parts": parts, "moments": moments}
        self.dim = dim = len(cells)
        self.splines, self.over_time = Splines(cells, [3] * dim, [False] * dim), Splines([moments - 1], [1], [False])
        for name in ("codes", "owners"):
            self.register_buffer(name, torch.zeros(math.prod(self.splines.shape), dtype=torch.int32))
        self.register_buffer("constants", torch.zeros(parts * moments, 2 * dim - 3))

    def prepare(self) -> None:
        """The table holds what the gate lacks of 1, so that far from the walls its slopes are exactly 0."""
        self.register_buffer("table", -self.codes[:, None] / LEVELS, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        """(N,), at a body's (k, N) inputs. It is negative in the solid."""
        return 1 + blend(self.table, *self.splines.taps(self._own(x)))[:, 0]

    def is_open(self, x: Tensor) -> Tensor:
        """The wall itself is, and the solid is not."""
        return self(x) > -self.settings["rise"] / 2

    def squared(self, x: Tensor) -> tuple[Tensor, list[Tensor], Tensor]:
        """The square of the gate, that one's slopes along each axis, and the number of the nearest wall."""
        (rows, weights), gate = self.splines.slope_taps(self._own(x), self.dim), self(x).relu()
        # Beyond its grid it is constant.
        within = [(own > 0) & (own < 1) for own in self._own(x)]
        parts = zip(weights, self.settings["sides"], within, strict=True)
        slopes = [2 * gate * blend(self.table, rows, each)[:, 0] * (inside / side) for each, side, inside in parts]
        return gate.square(), slopes, self.owners[rows[:, (4**self.dim - 1) // 3]]

    def constants_at(self, owners: Tensor, times: Tensor) -> Tensor:
        """(N, 1 or 3), at times from 0 to 1."""
        if (moments := self.settings["moments"]) == 1:
            return self.constants[owners]
        rows, weights = self.over_time.taps(times[None])
        return blend(self.constants, rows + moments * owners[:, None], weights)

    def _own(self, x: Tensor) -> Tensor:
        axes = zip(x, *(self.settings[key] for key in ("periodic", "corner", "sides")), strict=False)
        return torch.stack([((each % 1 if wraps else each) - low) / side for each, wraps, low, side in axes]).clamp(
            0, 1
        )
