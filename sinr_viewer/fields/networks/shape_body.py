"""A shape as a signed distance on sparse grids that hug its surface."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.fields.networks.bricks import HELD, OWNED, Bricks, finest_bricks, level_shapes
from sinr_viewer.fields.networks.decoder import Decoder
from sinr_viewer.fields.networks.grids import blend, corner_weights

MOST_PLACES = 192**3  # For bricks, in the finest level.
COLOUR_STEP = 1 / 40
_TURN = 0.1  # What a decoder's unit adds to a gradient.


class ShapeBody(Body):
    """Each level adds its whole `codes`, times its step, to what it inherits from the level above.

    The finest spans an `extent` of cells, and `counts` are the levels' bricks. Distances are in the cells of the `base`
    level, which covers all of the surface; finer ones hold thin parts, which a mesh `needs` so many cells to keep.
    The codes are each of the `members`' distances, then perhaps colours. If it is `trimmed`, the zero level is a
    surface only in the base level's bricks, and there only away from their `marks`.

    It gives, for each member, the distance as the occupancy reads it, the distance, and its gradient; then any colour.
    """

    kind = "shape"
    splits: Tensor
    codes: Tensor
    marks: Tensor
    table: Tensor
    finest: Tensor
    scales: Tensor
    extent: Tensor
    corners: Tensor

    def __init__(
        self,
        *,
        extent: Sequence[float],
        counts: Sequence[int],
        steps: Sequence[float],
        base: int,
        needs: int = 0,
        members: int = 1,
        coloured: bool = False,
        trimmed: bool = False,
        decoded: bool = False,
    ) -> None:
        super().__init__()
        self.settings: dict[str, Any] = {"extent": list(extent), "counts": list(counts), "steps": list(steps)}
        self.settings |= {"base": base, "needs": needs, "members": members}
        self.settings |= {"coloured": coloured, "trimmed": trimmed, "decoded": decoded}
        if not 0 < math.prod(level_shapes(extent, 1)[0]) <= MOST_PLACES:
            raise ValueError("its grid has an impossible size")
        sizes = {
            "splits": (sum(counts[:-1]),),  # A bit for each eighth of a brick that is a brick of the next level.
            "codes": (members + 3 * coloured, sum(counts), OWNED),
            "marks": (counts[base] * trimmed, OWNED),
        }
        for name, size in sizes.items():
            self.register_buffer(name, torch.zeros(size, dtype=torch.int32))
        self.decoder = Decoder(10, 4) if decoded else None
        self.head = nn.Linear(width := 5 * members + 3 * coloured, width)

    def prepare(self) -> None:
        counts, base, members = (self.settings[key] for key in ("counts", "base", "members"))
        shapes, levels, first = level_shapes(self.settings["extent"], len(counts)), list[Bricks](), 0
        splits = (self.splits[:, None] >> torch.arange(8) & 1).split(counts[:-1])
        width = (
            4 * members + 3 * (self.settings["coloured"] + bool(self.decoder and members)) + self.settings["trimmed"]
        )
        table = torch.empty(sum(counts) * HELD, width + 3 * (members - 1) * bool(self.decoder))
        values = marks = torch.zeros(1)
        for index, (codes, step) in enumerate(zip(self.codes.split(counts, 1), self.settings["steps"], strict=True)):
            level = (
                levels[-1].split(shapes[index], splits[index - 1].flatten())
                if index
                else Bricks.filling(shapes[0], codes.device)
            )
            levels.append(level)
            own = level.shared(codes * steps_of(step, members, len(codes)))
            values = own + level.inherited(values) if index else own
            around, cell = [level.steps_around(values[:members], axis) for axis in range(3)], 2.0 ** (base - index)
            parts = [values, *((before + after).mul_(0.5 / cell) for before, after in around)]
            parts += [(after - before).div_(cell) for before, after in around if self.decoder]
            if self.settings["trimmed"]:
                is_above = torch.ones_like(own[:1]) if index < base else None
                marks = (
                    1 - level.shared(1 - self.marks[None].float())
                    if index == base
                    else level.inherited(marks)
                    if is_above is None
                    else is_above
                )
                parts.append(marks)
            table[first : first + len(level) * HELD] = torch.cat(parts).flatten(1).T
            first += len(level) * HELD
        scales = torch.tensor([2.0 ** (1 - len(counts) + k) for k in range(len(counts))]).repeat_interleave(
            torch.tensor(counts)
        )
        corners = torch.tensor([25 * (k & 1) + 5 * (k >> 1 & 1) + (k >> 2) for k in range(8)], dtype=torch.int32)
        made = {"table": table, "finest": finest_bricks(levels), "scales": scales, "corners": corners}
        for name, tensor in (made | {"extent": torch.tensor(self.settings["extent"])[:, None]}).items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        members, own, (found, context) = self.settings["members"], len(self.codes), self.looked_up(x)
        distances, gradients = found[:members], found[own : own + 3 * members].unflatten(0, (3, members))
        if self.decoder:
            changes = self.decoder(context).T.unflatten(1, (members, -1))
            distances, gradients = (
                distances + changes[0] * self.settings["steps"][self.settings["base"]],
                gradients + _TURN * changes[1:],
            )
        band = distances.abs() + 2 * found[-1:] if self.settings["trimmed"] else distances
        shape = torch.cat([band[None], distances[None], gradients]).transpose(0, 1).flatten(0, 1)
        return (torch.cat([shape, found[members:own].clamp(0, 1)]) if own > members else shape).T

    def lessons(self, x: Tensor, member: int, truth: Tensor) -> tuple[Tensor, Tensor]:
        """What a decoder reads of a member, and what it would have to give for these (N, 4) distances and normals."""
        members, own, (found, context) = self.settings["members"], len(self.codes), self.looked_up(x)
        distances, gradients = found[member, :, None], found[own + member : own + 3 * members : members].T
        changes = (
            (truth[:, :1] - distances) / self.settings["steps"][self.settings["base"]],
            (truth[:, 1:] - gradients) / _TURN,
        )
        return context.unflatten(0, (members, -1))[member], torch.cat(changes, 1)

    def looked_up(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The table's (F, N) features, and what a decoder reads of each member in turn."""
        places, (_, rows, columns) = x.clamp(0, 1 - 1e-6) * self.extent, self.finest.shape
        at = places.detach().int() >> 2
        brick = self.finest.flatten().index_select(0, (at[0] * rows + at[1]) * columns + at[2])
        places = places * self.scales.index_select(0, brick)
        cell, within = places.detach().int() & 3, places.frac().float()
        first = brick * HELD + (cell[0] * 5 + cell[1]) * 5 + cell[2]
        found = blend(self.table, first[:, None] + self.corners, corner_weights(within)).T
        if not self.decoder:
            return found, found[:0]
        members, own = self.settings["members"], len(self.codes)
        slopes, bends = found[own : own + 6 * members].reshape(2, 3, members, -1)
        sag, near = 4 * (within * (1 - within))[:, None], found[None, :members].clamp(-2, 2)
        return found, torch.cat([near, slopes, (bends := 8 * bends.clamp(-2, 2)), bends * sag]).flatten(1).T


def steps_of(step: float, members: int, features: int) -> Tensor:
    """(F, 1, 1): of the distances, and of any colours."""
    return torch.tensor([step] * members + [COLOUR_STEP] * (features - members))[:, None, None]
