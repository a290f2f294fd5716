"""Which side of a surface a node is on, as the nearest known nodes along the grid's lines say."""

from collections.abc import Callable

import torch
from torch import Tensor

from sinr_viewer.fields.networks.bricks import Bricks, corners_of
from sinr_viewer.fitting.shapes.distances import Estimate

_BITS = 14
_NEAR = 5  # Cells.
_UNSEEN = 1 / 40  # The vote of a line that leaves the box, as if it had met the outside so many cells away.


class Sides:
    """From the known nodes of a level. A line that meets none of them leads outside.

    If they are only `within` a region, so are the nodes that get a vote, and only near ones count.
    """

    def __init__(self, level: Bricks, solution: Estimate, within: Callable[[Tensor], Tensor] | None = None) -> None:
        nodes, distances = level.nodes[:, solution.known], solution.sides[solution.known]
        self._reach, self._unseen = _NEAR if within else 1 << (_BITS - 1), 0.0 if within else _UNSEEN
        self._within, self._lines = within, []
        for axis in range(3):
            keys, order = _keys(nodes, axis).sort()
            ends = keys.new_tensor([1 << 60])
            # A node that is nearly on the surface says little.
            signs = (4 * distances[order]).clamp(-1, 1)
            self._lines.append((torch.cat([-ends, keys, ends]), torch.nn.functional.pad(signs, [1, 1])))

    def __call__(self, nodes: Tensor) -> Tensor:
        """From −1, if all say that it is inside, to 1."""
        votes, total = (nodes.new_zeros(nodes.shape[1:], dtype=torch.float32) for _ in range(2))
        for axis, (keys, signs) in enumerate(self._lines):
            after = torch.searchsorted(keys, own := _keys(nodes, axis))
            for rows in (after - 1, after):
                gaps = (keys.index_select(0, rows) - own).abs_().float()
                vote = (signs.index_select(0, rows) / (gaps + 0.05)).where(gaps < self._reach, self._unseen)
                votes, total = votes.add_(vote), total.add_(vote.abs_())
        if self._within:
            for corner in corners_of(nodes).T:
                votes *= self._within((nodes + 2 * corner[:, None] - 1).clamp(min=0))
        return votes / total.clamp(min=1e-20)


def _keys(nodes: Tensor, axis: int) -> Tensor:
    """In their order, the nodes of a line along this axis follow each other."""
    return (nodes[axis - 2] << _BITS | nodes[axis - 1]) << _BITS | nodes[axis]
