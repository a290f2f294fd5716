"""Features on a mesh: a cubic on each of its patches, and a correction at each vertex that the cubic misses."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sinr_viewer.domains.curved.patches import TERMS, Patches
from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.geometry import Array


class PatchBody(Body):
    """Its input is a vertex's number, and perhaps the share of the time range, along which the frames have `knots`.

    Both kinds of whole codes count `steps`, and are stored as their change from the frame before.
    """

    kind = "patches"
    cubics: Tensor
    corrections: Tensor
    steps: Tensor
    table: Tensor
    knots: Tensor

    def __init__(self, *, patches: Patches, features: int, knots: Sequence[Sequence[float]]) -> None:
        super().__init__()
        self.settings, frames = {"features": features, "knots": [list(along) for along in knots]}, len(knots[-1]) or 1
        self._patches: Patches | None = patches
        self.register_buffer("cubics", torch.zeros(frames, features, TERMS, patches.count, dtype=torch.int32))
        self.register_buffer("corrections", torch.zeros(frames, features, len(patches.number), dtype=torch.int32))
        self.register_buffer("steps", torch.ones(features))
        self.head = nn.Linear(features, features)

    def prepare(self) -> None:
        assert self._patches
        table = self.corrections.cumsum(0, dtype=torch.int32).float()
        for frame, cubics in zip(table, self.cubics.cumsum(0).numpy(), strict=True):
            frame += torch.from_numpy(values_of(self._patches, cubics))
        self.register_buffer("table", (table.mT * self.steps).contiguous(), persistent=False)
        self.register_buffer("knots", torch.tensor(self.settings["knots"][-1]), persistent=False)
        self._patches = None  # A copy for a device needs only the table.

    def forward(self, x: Tensor) -> Tensor:
        vertices = x[0].round().long()
        if len(x) == 1:
            return self.table[0, vertices]
        before = (torch.searchsorted(self.knots, x[1].float().contiguous()) - 1).clamp(0, len(self.knots) - 2)
        share = ((x[1].float() - self.knots[before]) / self.knots.diff()[before]).clamp(0, 1)
        return torch.lerp(self.table[before, vertices], self.table[before + 1, vertices], share[:, None])


def values_of(patches: Patches, cubics: Array) -> Array:
    """(features, V), of (features, TERMS, patches) coefficients."""
    return np.array([np.einsum("tv,tv->v", patches.basis, own.take(patches.number, axis=1)) for own in cubics])
