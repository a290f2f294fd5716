"""The box that a shape is fitted in."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from sinr_viewer.fields import Mask, Support
from sinr_viewer.geometry import Array, Latent, Transform

_PADDING = 0.025  # Around the data, as a share of its longest side.
_SUPPORT_CELLS = 64


@dataclass(frozen=True, eq=False)
class ShapeBox:
    """In its own coordinates it has a corner at 0, and these `sides`. The longest is 1, for a true `length`."""

    centre: Array
    length: float
    sides: Array

    @classmethod
    def around(cls, bounds: Array) -> ShapeBox:
        size = np.ptp(bounds, axis=0) + 2 * _PADDING * np.ptp(bounds, axis=0).max()
        return cls(bounds.mean(axis=0), float(size.max()), size / size.max())

    @property
    def into(self) -> Transform:
        """From the data's coordinates to its own."""
        return Transform(np.eye(3) / self.length, self.sides / 2) @ Transform.translate(-self.centre)

    def local(self, latent: Latent) -> Transform:
        """From the unit box to z's coordinates."""
        half = self.sides * self.length / 2
        return Transform.box(self.centre - latent.origin - half, self.centre - latent.origin + half)

    def support(self, points: Tensor, reach: float, latent: Latent) -> Support:
        """The cells within `reach` of (3, N) points, along every axis."""
        cells = np.ceil(self.sides * _SUPPORT_CELLS - 1e-6).astype(int)
        whole, part = divmod(reach * _SUPPORT_CELLS, 1)
        places, last = points * points.new_tensor(cells / self.sides)[:, None], points.new_tensor(cells - 1)[:, None]
        x, y, z = torch.stack([(places + shift).clamp(min=0).minimum(last) for shift in (-part, part)], 1).int()
        mask = torch.zeros(int(cells.prod()), dtype=torch.bool, device=points.device)
        mask[((x[:, None, None] * int(cells[1]) + y[:, None]) * int(cells[2]) + z).flatten()] = True
        return Support(
            Mask(ndimage.maximum_filter(mask.cpu().numpy().reshape(cells), 2 * int(whole) + 1)), self.local(latent)
        )
