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


def shrunk(greys: Tensor, cell: float, shape: tuple[int, int], *, blur: float = 0.5) -> Tensor:
    """(…, H, W) maps on a grid of another `shape` with the same centre, whose `cell` is this many pixels.

    Each value is a Gaussian mean. Its `blur` is in cells or in pixels, whichever are larger.
    """
    down, across = (
        (torch.arange(cells)[:, None] - (cells - 1) / 2) * cell - (torch.arange(pixels) - (pixels - 1) / 2)
        for cells, pixels in zip(shape, greys.shape[-2:], strict=True)
    )
    down, across = ((-(gaps / (blur * max(cell, 1))).square() / 2).softmax(1).to(greys) for gaps in (down, across))
    # Products with the far tails would be denormal numbers, which are very slow.
    return functional.threshold(down, 1e-9, 0) @ greys @ functional.threshold(across, 1e-9, 0).T
