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
        return self._plain_slopes()

    def _plain_slopes(self) -> tuple[Tensor, list[Tensor]]:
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


@dataclass(frozen=True, eq=False, kw_only=True)
class WalledCurls(Curls):
    """The curl of m² (ψ − c), with c a constant for each of the walls. So any flux may pass between two of them.

    The `gates` are m², its slopes, and each place's wall. For any table, the constants are those that fit best.
    """

    gates: Tensor
    walls: int

    @cached_property
    def _slopes(self) -> tuple[Tensor, list[Tensor]]:
        rows, weights = self._plain_slopes()
        parts = zip(weights, self.gates[1:-1], self.lengths, strict=True)
        return rows, [self.gates[0] * each + rise / side * self._taps[1] for each, rise, side in parts]

    @cached_property
    def _flows(self) -> Tensor:
        """(1 or 3, d, N): what each part of a constant gives."""
        units = torch.eye(2 * len(self.lengths) - 3, device=self.gates.device)[..., None]
        return curl_of([-units * rise / side for rise, side in zip(self.gates[1:-1], self.lengths, strict=True)])

    @cached_property
    def _inverses(self) -> Tensor:
        products = (self._flows[:, None] * self._flows).sum(2) * self.trust[:, :1, None]
        gram = self._by_wall(products).movedim(-1, 1)
        return torch.linalg.inv(gram.cpu() + 1e-6 * torch.eye(len(self._flows))).to(gram.device)

    def _by_wall(self, values: Tensor) -> Tensor:
        return values.new_zeros(*values.shape[:-1], self.walls).index_add_(-1, self.gates[-1].long(), values)

    def _best(self, weighted: Tensor) -> Tensor:
        return (self._inverses @ self._by_wall((self._flows * weighted[:, None]).sum(2)).mT[..., None])[..., 0]

    def _flow(self, constants: Tensor) -> Tensor:
        return (constants[:, self.gates[-1].long()].mT[:, :, None] * self._flows).sum(1)

    def constants(self, table: Tensor) -> Tensor:
        """(B, walls, 1 or 3)."""
        return self._best(self.trust * (self.values - self.linear(table)))

    def linear(self, table: Tensor) -> Tensor:
        return super().predicted(table)

    def predicted(self, table: Tensor) -> Tensor:
        return self.linear(table) + self._flow(self.constants(table))

    def gathered(self, values: Tensor, power: int = 1) -> Tensor:
        return super().gathered(values - self.trust * self._flow(self._best(values)) if power == 1 else values, power)
