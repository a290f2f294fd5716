"""Values as one table of B-spline features, which is stored as rounded wavelet coefficients."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.fields.networks.decoder import Decoder
from sinr_viewer.fields.networks.grids import Warp, blend
from sinr_viewer.fields.networks.splines import Splines
from sinr_viewer.fields.networks.walls import Walls
from sinr_viewer.fields.networks.wavelets import synthesised


class SplineBody(Body):
    """Each feature's coefficients are its whole `codes` times its `step`. The first `dim` axes are space.

    An axis that has `knots` is stretched first, so that they are evenly spaced. With the lengths of a `curl`'s axes,
    the features are a potential, and the body gives its curl, whose divergence is 0 whatever the weights.
    With `walls`, the features that are `held` are multiplied by their gate, and a potential by its square.
    """

    kind = "splines"
    codes: Tensor
    steps: Tensor
    table: Tensor
    held: Tensor

    def __init__(
        self,
        *,
        levels: Sequence[Sequence[int]],
        dim: int,
        order: Sequence[int],
        periodic: Sequence[bool],
        knots: Sequence[Sequence[float]],
        features: int,
        outputs: int,
        curl: Sequence[float] = (),
        decoded: bool = False,
        walls: Mapping[str, Any] | None = None,
        held: Sequence[int] = (),
    ) -> None:
        super().__init__()
        self.settings = {
            "levels": [[int(count) for count in levels[0]]],
            "dim": dim,
            "order": list(order),
            "periodic": list(periodic),
            "knots": [list(along) for along in knots],
            "features": features,
            "outputs": outputs,
            "curl": list(curl),
            "decoded": decoded,
        } | ({"walls": dict(walls), "held": list(held)} if walls else {})
        self.walls = Walls(**walls) if walls else None
        self.warps = nn.ModuleList(Warp(at, k > 1) if at else nn.Identity() for at, k in zip(knots, order, strict=True))
        self.splines = Splines(levels[0], order, periodic)
        self.register_buffer("codes", torch.zeros(features, math.prod(self.splines.shape), dtype=torch.int32))
        self.register_buffer("steps", torch.ones(features))
        self.decoder = Decoder(features * (2 + dim), features) if decoded else None
        self.head = nn.Linear(dim if curl else features, outputs)
        if walls:  # A bias would move the walls, so it is no weight.
            del self.head.bias
            self.head.register_buffer("bias", torch.zeros(outputs))
            self.register_buffer("held", torch.from_numpy(np.isin(np.arange(features), held)), persistent=False)

    def prepare(self) -> None:
        if self.walls:
            self.walls.prepare()
        shape, features = self.splines.shape, len(self.codes)
        table = self.steps.new_empty(math.prod(shape), features * (3 + self.settings["dim"] if self.decoder else 1))
        for index, (codes, step) in enumerate(zip(self.codes, self.steps, strict=True)):
            own = synthesised(codes[None].float(), shape)[0]
            parts = [own * step, *(self._surroundings(own) if self.decoder else ())]
            table[:, index::features] = torch.stack([part.flatten() for part in parts], dim=1)
        self.register_buffer("table", table, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        if lengths := self.settings["curl"]:
            rows, weights = self.splines.slope_taps(warped := self._warped(x), len(lengths))
            slopes = [blend(self.table, rows, each).T for each in weights]
            if self.walls:
                square, rises, owners = self.walls.squared(x)
                potential = (self.looked_up(x)[0] - self.walls.constants_at(owners, warped[-1])).T
                slopes = [square * slope + rise * potential for slope, rise in zip(slopes, rises, strict=True)]
            return curl_of([slope / side for slope, side in zip(slopes, lengths, strict=True)]).T
        features, context = self.looked_up(x)
        if self.walls:
            return features * torch.where(self.held, self.walls(x).relu()[:, None], 1)
        return features.addcmul(self.decoder(context), self.steps) if self.decoder else features

    def looked_up(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The features before any decoder, and what that reads."""
        found = blend(self.table, *self.splines.taps(self._warped(x)))
        return found[:, : len(self.codes)], found[:, len(self.codes) :]

    def _warped(self, x: Tensor) -> Tensor:
        is_warped = any(self.settings["knots"])
        return torch.stack([warp(along) for warp, along in zip(self.warps, x, strict=True)]) if is_warped else x

    def _surroundings(self, table: Tensor) -> list[Tensor]:
        """In steps: its bend along each axis, its bend at a larger scale, and how rough it is."""

        def bends(table: Tensor) -> list[Tensor]:
            return [_bend(table, axis, self.settings["periodic"][axis]) for axis in range(self.settings["dim"])]

        def blurred(table: Tensor) -> Tensor:
            for axis in range(self.settings["dim"]):
                table = table + _bend(table, axis, self.settings["periodic"][axis]) / 4
            return table

        own, wider = bends(table), torch.stack(bends(blurred(table))).sum(0)
        return [part.asinh() for part in (*own, wider, blurred(torch.stack(own).abs().sum(0)))]


def curl_of(slopes: Sequence[Tensor]) -> Tensor:
    """(…, d, N), from a potential's (…, 1 or 3, N) derivatives along each axis."""
    if len(slopes) == 2:
        return torch.cat([slopes[1], -slopes[0]], dim=-2)
    return torch.stack([slopes[j][..., k, :] - slopes[k][..., j, :] for j, k in ((1, 2), (2, 0), (0, 1))], dim=-2)


def _bend(table: Tensor, axis: int, wraps: bool) -> Tensor:
    if wraps:
        return table.roll(1, axis) + table.roll(-1, axis) - 2 * table
    edge = torch.zeros_like(table.narrow(axis, 0, 1))
    return torch.cat([edge, table.diff(n=2, dim=axis), edge], axis) if table.shape[axis] > 2 else 0 * table
