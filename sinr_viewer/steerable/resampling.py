"""Moving the pixels of a map, with no regard to its types."""

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional


def offsets(height: int, width: int) -> Tensor:
    """(H, W, 2): each pixel's x and y, from the centre of the map."""
    rows, columns = (torch.arange(count, dtype=torch.float64) - (count - 1) / 2 for count in (height, width))
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1)


def squared_radii(height: int, width: int) -> Tensor:
    """(H, W) float32: of the same offsets."""
    rows, columns = ((torch.arange(count) - (count - 1) / 2).square() for count in (height, width))
    return rows[:, None] + columns


def sampled(maps: Tensor, places: Tensor) -> Tensor:
    """Bicubic values at (B, H, W, 2) or (H, W, 2) offsets from the maps' centre. Outside a map they are 0."""
    grid = places * places.new_tensor([2 / maps.shape[-1], 2 / maps.shape[-2]])
    return functional.grid_sample(maps, grid.to(maps).expand(len(maps), -1, -1, -1), "bicubic", align_corners=False)


def moved(maps: Tensor, matrices: ArrayLike | Tensor) -> Tensor:
    """f(g⁻¹x), for one 2 × 2 matrix or one for each map."""
    inverses = torch.linalg.inv(torch.asarray(matrices, dtype=torch.float64, device="cpu", copy=True))
    places = offsets(*maps.shape[-2:]) @ inverses.mT[..., None, :, :]
    return sampled(maps.double(), places).to(maps) if maps.is_cpu else sampled(maps, places)
