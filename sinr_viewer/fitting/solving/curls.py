"""A flow with no divergence, as the curl of a potential."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from sinr_viewer.fields.networks.spline_body import curl_of
from sinr_viewer.fitting.solving.axes import splines_of
from sinr_viewer.fitting.solving.problems import AtPoints


@dataclass(frozen=True, eq=False, kw_only=True)
class Curls(AtPoints):
    """The table is the potential. `lengths` are those of the axes of space."""

    lengths: tuple[float, ...]
    coupled = True

    @cached_property
    def _slopes(self) -> tuple[Tensor, list[Tensor]]:
        rows, weights = splines_of(self.axes).to(self.places.device).slope_taps(self.places, len(self.lengths))
        return rows.T.contiguous(), [
            each.T.contiguous() / side for each, side in zip(weights, self.lengths, strict=True)
        ]

    def predicted(self, table: Tensor) -> Tensor:
        rows, weights = self._slopes
        return curl_of([self._read(table, rows, each) for each in weights])

    def gathered(self, values: Tensor, power: int = 1) -> Tensor:
        (rows, weights), dim = self._slopes, len(self.lengths)
        values, parts = values.expand(-1, dim, -1), []
        for axis, each in enumerate(weights):
            # How each part of the potential's slope along this axis enters the curl.
            units = torch.eye(2 * dim - 3, device=values.device)
            mixing = curl_of([units * (axis == other) for other in range(dim)]) ** power
            parts.append(self._spread(mixing.T @ values, rows, each**power))
        return torch.stack(parts).sum(0)

    def window(self, most: int) -> "Curls":
        return self
