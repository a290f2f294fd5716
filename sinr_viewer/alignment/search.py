"""Finding where a scan lies on a shape, with no starting guess.

One point of the scan is laid on many points of the shape, normal on normal, at many angles. A table of the nearest
surface point scores all of those poses at once, and the best are improved together by Gauss-Newton steps.
A pose here is a (4, 3) matrix on rows (x, y, z, 1): from the scan at unit radius to the shape at unit radius.
"""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor
from torch.nn.functional import normalize, pad

from sinr_viewer.domains.surface import points_on
from sinr_viewer.errors import InputError
from sinr_viewer.extract.previews import preview
from sinr_viewer.extract.spreading import spread
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.encoders.clouds import turn_of
from sinr_viewer.geometry import Array, Transform, TriangleMesh

_VOXELS, _ANCHORS, _ANGLES, _KEPT = 56, 500, 24, 96
_PATCH = 0.22  # The radius over which normals are averaged, in radii of the shape.
SIZES = (0.3, 1.35)  # The radius of a scan of unknown scale, in radii of the shape.


class Target:
    """A shape, centred and at unit radius. `to_world` takes it back."""

    def __init__(self, field: FieldLike) -> None:
        mesh = preview(field, _VOXELS)
        if not len(mesh.faces):
            raise InputError(f"{field.about.name} has no surface yet. Fit it for longer.")
        centre = mesh.vertices.mean(axis=0)
        self.to_world = Transform(np.eye(3) * np.sqrt(((mesh.vertices - centre) ** 2).sum(axis=1).mean()), centre)
        points = self.to_world.inverse() @ mesh.vertices
        self.points, self.normals = torch.tensor(points).float(), torch.tensor(mesh.normals).float()
        self.cell = float(np.ptp(points, axis=0).max() / _VOXELS)
        low = points.min(axis=0) - 6 * self.cell
        index = ((points - low) / self.cell).astype(int)
        owner = np.full(index.max(axis=0) + 7, -1)
        owner[tuple(index.T)] = np.arange(len(points))
        gaps, nearest = ndimage.distance_transform_edt(owner < 0, return_indices=True)
        self.owner, self.gaps = (
            torch.tensor(owner[tuple(nearest)].ravel()),
            torch.tensor(gaps.ravel() * self.cell).float(),
        )
        self.low, self.last = torch.tensor(low).float(), torch.tensor(owner.shape) - 1.0
        self.strides = torch.tensor(owner.strides) / owner.itemsize
        samples = torch.tensor(points_on(TriangleMesh(points, mesh.faces), 6 * _ANCHORS)[0]).float()
        self.anchors = samples[spread(samples.numpy(), _ANCHORS)]
        self.anchor_axes = axes_at(self.anchors, samples, _PATCH)[0]

    def voxels(self, points: Tensor) -> Tensor:
        return (((points - self.low) / self.cell).clamp_(min=0).minimum(self.last).floor_() @ self.strides).int()

    def nearest(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The signed distance to the nearest vertex's plane, that plane's normal, and how far off the point is."""
        owner = self.owner.index_select(0, self.voxels(points).flatten())
        normals = self.normals.index_select(0, owner).view_as(points)
        offsets = points - self.points.index_select(0, owner).view_as(points)
        heights = (offsets * normals) @ points.new_ones(3)
        return heights, normals, heights.abs().maximum((offsets.square() @ points.new_ones(3)).sqrt() - 1.5 * self.cell)


def axes_at(places: Tensor, points: Tensor, radius: float) -> tuple[Tensor, Tensor]:
    """At each place, a rotation whose first column is the normal, and how far the points there are from a plane."""
    distances = torch.cdist(places, points)
    reach = distances.kthvalue(min(8, len(points)), keepdim=True).values.clamp(min=radius)
    weights = normalize((distances <= reach).float(), p=1)
    means, pairs = weights @ points, weights @ (points[:, :, None] * points[:, None]).flatten(1)
    sizes, axes = torch.linalg.eigh(pairs.view(-1, 3, 3) - means[:, :, None] * means[:, None])
    return axes * torch.linalg.det(axes)[:, None, None], sizes[:, 0].clamp(min=0) / sizes[:, 1].clamp(min=1e-12)


def candidates(target: Target, probes: Array, size: float | None, hands: tuple[int, ...]) -> Iterator[Tensor]:
    """Rounds of good poses, the best first, for (N, 3) probes of unit radius whose true radius is `size`, if known."""
    points = torch.tensor(probes).float()
    even, sizes = points[spread(points[:1500].numpy(), 160)], [size] if size else np.geomspace(0.36, 1.15, 6).tolist()
    bent = axes_at(even, points, _PATCH / (size or 0.8))[1]
    # Flat places near the middle make the best pivots: their normals are sure, and their levers are short.
    usable = even[(bent + 0.05 * even.norm(dim=1)).argsort()[: max(len(even) // 3, 1)]]
    for pivots in usable[spread(usable.numpy(), 8)].split(2):
        starts = [
            _voted(target, points, even[:20], pivot, each, hand) for pivot in pivots for each in sizes for hand in hands
        ]
        poses = torch.cat([start[: _KEPT if size else _KEPT // 3] for start in starts])
        for probe_count, steps, reach, kept in ((48, 6, 0.3, 40), (160, 10, 0.12, 8)):
            poses = _improved(target, even[:probe_count], poses, steps, reach, scales=size is None)[:kept]
        yield poses


def _voted(target: Target, points: Tensor, few: Tensor, pivot: Tensor, size: float, hand: int) -> Tensor:
    angles = torch.arange(_ANGLES)[:, None] * torch.tensor([2 * torch.pi / _ANGLES, 0, 0])
    spins = torch.cat([turn_of(angles), turn_of(angles) * torch.tensor([-1, -1, 1])])  # The normal may point in.
    own = axes_at(pivot[None], points, _PATCH / size)[0][0] * torch.tensor([1, 1, hand]) * size
    local = ((few - pivot) @ own @ spins).flatten(0, 1)
    placed = torch.baddbmm(target.anchors[:, None], local.expand(len(target.anchors), -1, -1), target.anchor_axes.mT)
    gaps = target.gaps.index_select(0, target.voxels(placed).flatten()).clamp_(max=0.3 * size).view(-1, len(few))
    best = gaps.sum(1).topk(_KEPT, largest=False).indices
    anchor, linear = best // len(spins), own @ spins[best % len(spins)]
    linear = linear @ target.anchor_axes[anchor].mT
    return torch.cat([linear, (target.anchors[anchor] - pivot @ linear)[:, None]], dim=1)


def _improved(target: Target, points: Tensor, poses: Tensor, steps: int, reach: float, *, scales: bool) -> Tensor:
    """Gaps are counted in radii of the scan, or shrinking it would always pay."""
    rows = pad(points, (0, 1), value=1)
    for step in range(steps + 1):
        placed, sizes = rows @ poses, poses[:, 0].norm(dim=1, keepdim=True)
        heights, normals, gaps = target.nearest(placed)
        if step == steps:
            break
        weights = 1 / (1 + (gaps / (sizes * reach * 0.75**step)).square())
        poses = stepped(poses, placed, heights, normals, weights, damping=3e-3, scales=scales)
    fits = (sizes[:, 0] > SIZES[0]) & (sizes[:, 0] < SIZES[1]) | (not scales)
    return poses[((gaps / sizes).clamp(max=reach / 3).mean(1) + ~fits).argsort()]


def stepped(
    poses: Tensor, placed: Tensor, heights: Tensor, normals: Tensor, weights: Tensor, *, damping: float, scales: bool
) -> Tensor:
    """One Gauss-Newton step on each pose, about the scan's centre, that lowers the weighted squared heights."""
    arms = placed - poses[:, 3:]
    growth = ((arms * normals).sum(2) - heights)[..., None] * scales
    slopes = torch.cat([torch.linalg.cross(arms, normals), normals, growth], dim=2)
    weighted = (slopes * (weights / weights.sum(1, keepdim=True).clamp(min=1e-9))[..., None]).mT
    twist = -torch.linalg.solve(weighted @ slopes + damping * torch.eye(7), weighted @ heights[..., None])[..., 0]
    linear = poses[:, :3] @ turn_of(twist[:, :3]).mT * twist[:, 6:, None].clamp(-0.2, 0.2).exp()
    return torch.cat([linear, poses[:, 3:] + twist[:, None, 3:6]], dim=1)
