"""A shape's signed distance away from its surface, as labels for a fit."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

_VOXELS = 80
_COARSE = 4  # The winding number is summed at every so many voxels.


class FarDistance:
    """From points on the surface, which has this `area`, and their normals, in a box from 0 to `sides` ≤ 1."""

    def __init__(self, points: Tensor, normals: Tensor, area: float, sides: Tensor) -> None:
        on, facing = points.cpu().numpy(), normals.cpu().numpy()
        shape = (sides.cpu().numpy() * _VOXELS / _COARSE + 1).astype(int) * _COARSE + 1
        voxel = np.ravel_multi_index(tuple((on * _VOXELS).round().astype(int).T), shape, mode="clip")
        counts = np.bincount(voxel, minlength=shape.prod())
        means = (
            np.stack([np.bincount(voxel, column, shape.prod()) for column in np.c_[on, facing].T], 1)
            / counts.clip(min=1)[:, None]
        )
        index = ndimage.distance_transform_edt(counts.reshape(shape) == 0, return_distances=False, return_indices=True)
        nodes, nearest = (
            np.indices(shape).reshape(3, -1).T / _VOXELS,
            means[np.ravel_multi_index(tuple(index), shape).ravel()],
        )
        offsets = nodes - nearest[:, :3]
        lengths, above = np.linalg.norm(offsets, axis=1), (offsets * nearest[:, 3:]).sum(axis=1)
        # Near the surface its normal tells the side. Further off, and at holes and edges, the winding number does.
        sure = (lengths < 1.5 * _COARSE / _VOXELS) & (np.abs(above) > 0.6 * lengths) | (lengths < 1.5 / _VOXELS)
        some = np.flatnonzero(counts)[:: np.count_nonzero(counts) // 5000 + 1]
        outside = np.where(
            sure, above > 0, _winding(means[some], counts[some] * area / counts[some].sum(), shape) < 0.5
        )
        outside = (
            ndimage.uniform_filter(outside.reshape(shape) * 1.0, 3).ravel() * (lengths > 2 / _VOXELS)
            + outside * (lengths <= 2 / _VOXELS)
            > 0.5
        )
        distance = ndimage.gaussian_filter((lengths * (2 * outside - 1)).reshape(shape), 0.8, mode="nearest")
        gradient = np.gradient(ndimage.gaussian_filter(distance, 1.0, mode="nearest"), 1 / _VOXELS)
        self._table = points.new_tensor(np.stack([distance, *gradient]))[None]
        self._extent = points.new_tensor((shape - 1) / _VOXELS)

    def __call__(self, points: Tensor) -> Tensor:
        """(N, 4): the distance and its gradient."""
        places = (2 * points / self._extent - 1).flip(1)[None, None, None]
        return functional.grid_sample(self._table, places, align_corners=True, padding_mode="border")[0, :, 0, 0].T


def _winding(patches: np.ndarray, areas: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """At every voxel: 1 inside, and 0 outside."""
    coarse = (shape - 1) // _COARSE + 1
    nodes = torch.tensor(np.indices(coarse).reshape(3, -1).T * _COARSE / _VOXELS).float()
    on, facing = torch.tensor(patches[:, :3]).float(), torch.tensor(patches[:, 3:] * areas[:, None]).float()
    parts = [
        (((on * facing).sum(1) - x @ facing.T) / (torch.cdist(x, on) ** 3 + 1e-5)).sum(1) for x in nodes.split(256)
    ]
    windings = (torch.cat(parts) / (4 * np.pi)).view(1, 1, *coarse.tolist())
    return functional.interpolate(windings, shape.tolist(), mode="trilinear", align_corners=True).flatten().numpy()
