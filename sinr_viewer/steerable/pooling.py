"""Pooling over the plane and over the group."""

import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.steerable.fields import TRIVIAL, Fields, permutes
from sinr_viewer.steerable.layer import Layer
from sinr_viewer.steerable.nonlinearities import norms
from sinr_viewer.steerable.resampling import offsets

_BLURS = ([1 / 8, 3 / 8, 3 / 8, 1 / 8], [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16])


def halved(maps: Tensor) -> Tensor:
    """Blurred, and with half as many pixels. The blur is even or odd like the side, so the centre stays the centre."""
    down, across = (maps.new_tensor(_BLURS[side % 2]) for side in maps.shape[2:])
    # A copy for each channel, because MPS misreads a weight that is not contiguous (pytorch#192212).
    kernel = torch.outer(down, across).repeat(maps.shape[1], 1, 1, 1)
    padding = (len(down) - 1) // 2, (len(across) - 1) // 2
    return functional.conv2d(maps, kernel, stride=2, padding=padding, groups=maps.shape[1])


class SpatialPool(Layer):
    """Half the width and height, by a nearly round blur. A mean suits every type, which a maximum would not."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields, fields)

    def map(self, maps: Tensor) -> Tensor:
        return halved(maps)


class GlobalPool(Layer):
    """One pixel: the mean over the central disc, which turns keep. Its edge is soft."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields, fields)

    def map(self, maps: Tensor) -> Tensor:
        height, width = maps.shape[2:]
        disc = ((min(height, width) + 1) / 2 - offsets(height, width).norm(dim=-1)).clamp(0, 1)
        return (maps * (disc / disc.sum()).to(maps)).sum((2, 3), keepdim=True)


class GroupPool(Layer):
    """A scalar for each field: the largest channel of a regular or trivial one, and the length of any other."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields, Fields(fields.group, (TRIVIAL,) * len(fields.kinds)))

    def map(self, maps: Tensor) -> Tensor:
        runs = zip(self.takes.split(maps), self.takes.runs, strict=True)
        pooled = [run.amax(2) if permutes(kind, self.takes.group) else norms(run)[:, :, 0] for run, (kind, _) in runs]
        return torch.cat(pooled, dim=1)
