"""Which side of a surface a node is on, as the nearest known nodes along the grid's lines say."""

import torch
from torch import Tensor

from sinr_viewer.fields.networks.bricks import Bricks
from sinr_viewer.fitting.shapes.distances import Estimate

_BITS = 14
_UNSEEN = 1 / 40  # The vote of a line that leaves the box, as if it had met the outside so many cells away.


class Sides:
    """From the known nodes of a level. With no `reach`, in its cells, a line that meets none of them leads outside."""

    def __init__(self, level: Bricks, solution: Estimate, reach: int | None = None) -> None:
        nodes, distances = level.nodes[:, solution.known], solution.sides[solution.known]
        self._reach, self._unseen, self._lines = reach or 1 << (_BITS - 1), _UNSEEN * (reach is None), []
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
        return votes / total.clamp(min=1e-20)


def _keys(nodes: Tensor, axis: int) -> Tensor:
    """In their order, the nodes of a line along this axis follow each other."""
    return (nodes[axis - 2] << _BITS | nodes[axis - 1]) << _BITS | nodes[axis]
