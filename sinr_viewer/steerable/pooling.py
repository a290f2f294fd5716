"""Pooling over the plane, over a surface and over the group."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.domains.curved.neighbours import Framed
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import TriangleMesh
from sinr_viewer.steerable.fields import TRIVIAL, Fields, Kind, permutes
from sinr_viewer.steerable.gathering import Gathering, by_vertex, kept_for, neighbours_on, transport_taps
from sinr_viewer.steerable.layer import AtEachPoint, Layer
from sinr_viewer.steerable.nonlinearities import norms
from sinr_viewer.steerable.padding import ZEROS, mirror_for, padded
from sinr_viewer.steerable.resampling import offsets

_BLURS = ([1 / 8, 3 / 8, 3 / 8, 1 / 8], [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16])


def halved(maps: Tensor, mode: str = ZEROS, mirror: Tensor | None = None) -> Tensor:
    """Blurred, and with half as many pixels. The blur is even or odd like the side, so the centre stays the centre."""
    down, across = (maps.new_tensor(_BLURS[side % 2]) for side in maps.shape[2:])
    # A copy for each channel, because MPS misreads a weight that is not contiguous (pytorch#192212).
    kernel = torch.outer(down, across).repeat(maps.shape[1], 1, 1, 1)
    maps, padding = padded(
        maps, (len(down) - 1) // 2, (len(across) - 1) // 2, mode, kernel if mirror is None else mirror
    )
    return functional.conv2d(maps, kernel, stride=2, padding=padding, groups=maps.shape[1])


class SpatialPool(Layer):
    """Half the width and height, by a nearly round blur. A mean suits every type, which a maximum would not.

    On a surface, each vertex of `manifold.coarser()` gets a mean of its own and its neighbours' transported features.
    """

    mirror: Tensor

    def __init__(self, fields: Fields, *, padding_mode: str = ZEROS) -> None:
        super().__init__(fields, fields)
        self.padding_mode = padding_mode
        self.keep("mirror", mirror_for(fields, padding_mode))

    def map(self, maps: Tensor) -> Tensor:
        return halved(maps, self.padding_mode, self.mirror)

    def on_surface(self, features: Tensor, surface: Framed | None) -> Tensor:
        surface, parts = self.checked(features, surface), []
        for run, (kind, fields) in zip(self.takes.split(features), self.takes.runs, strict=True):
            means = self._means(surface, kind)(by_vertex(run))
            parts.append(means.view(-1, kind.size, len(features), fields).permute(2, 3, 1, 0).flatten(1, 2))
        return torch.cat(parts, dim=1)

    def after(self, surface: Framed) -> Framed:
        return surface.coarser()

    def _means(self, surface: Framed, kind: Kind) -> Gathering:
        def make() -> Gathering:
            near, count = neighbours_on(surface, 1), len(surface.vertices)
            weights = 1.0 + (near.centres == near.others)
            weights, own = weights / near.sums(weights)[near.centres], np.isin(near.centres, surface.coarser().source)
            taps = transport_taps(kind, self.takes.group, near.transports[own])
            return Gathering(near.centres[own], near.others[own], weights[own, None], taps, count, self.mirror)

        return kept_for(surface, ("means", kind, self.takes.group, self.mirror.device, self.mirror.dtype), make)


class MaxPool(Layer):
    """The largest of each 2 × 2 pixels, for trivial and regular fields. On even sides it keeps the centre."""

    def __init__(self, fields: Fields) -> None:
        if not all(permutes(kind, fields.group) for kind, _ in fields.runs):
            raise InputError(f"A maximum is not steerable for {fields}. Use SpatialPool.")
        super().__init__(fields, fields)

    def map(self, maps: Tensor) -> Tensor:
        return functional.max_pool2d(maps, 2)


class GlobalPool(Layer):
    """One pixel: the mean over the central disc, which turns keep. Its edge is soft.

    On a surface it is the mean by area, of scalars alone: other values have no frame in common.
    """

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields, fields)

    def map(self, maps: Tensor) -> Tensor:
        height, width = maps.shape[2:]
        disc = ((min(height, width) + 1) / 2 - offsets(height, width).norm(dim=-1)).clamp(0, 1)
        return (maps * (disc / disc.sum()).to(maps)).sum((2, 3), keepdim=True)

    def on_surface(self, features: Tensor, surface: Framed | None) -> Tensor:
        if self.takes != Fields(self.takes.group, (TRIVIAL,) * self.takes.size):
            raise InputError(f"A surface has no mean of {self.takes}. Put a GroupPool first.")
        own = self.checked(features, surface)

        def shares() -> Tensor:
            areas = np.bincount(
                own.faces.ravel(), TriangleMesh(own.vertices, own.faces).areas.repeat(3), len(own.vertices)
            )
            return torch.from_numpy(areas / areas.sum() if areas.any() else np.full(len(areas), 1 / len(areas))).to(
                features
            )

        return features @ kept_for(own, ("shares", features.device, features.dtype), shares)[:, None]


class GroupPool(AtEachPoint):
    """A scalar for each field: the largest channel of a regular or trivial one, and the length of any other."""

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields, Fields(fields.group, (TRIVIAL,) * len(fields.kinds)))

    def map(self, maps: Tensor) -> Tensor:
        runs = zip(self.takes.split(maps), self.takes.runs, strict=True)
        pooled = [run.amax(2) if permutes(kind, self.takes.group) else norms(run)[:, :, 0] for run, (kind, _) in runs]
        return torch.cat(pooled, dim=1)
