"""Snapping a field onto a scan: a search, then steps on z against the field itself, then a verdict."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from sinr_viewer.alignment.pictures import PictureMatch, match_picture
from sinr_viewer.alignment.scans import Scan
from sinr_viewer.alignment.search import SIZES, Target, candidates, stepped
from sinr_viewer.errors import InputError, NoMatch
from sinr_viewer.extract import has_surface
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform

_ENOUGH, _PLENTY = 0.7, 0.95  # Shares of the points that are not stray: for a match, and to stop searching.
_MOST_REFINED = 12_000


@dataclass(frozen=True, eq=False)
class Match:
    """`g @ field` lies on the scan. Each of its `points` has a signed distance from that surface, and a normal.

    `share` of them are within the `tolerance`, and `residual` is their RMS distance. All are in the scan's units.
    """

    g: Transform
    points: Array
    distances: Array
    normals: Array
    tolerance: float

    @property
    def share(self) -> float:
        return float(np.mean(np.abs(self.distances) <= self.tolerance))

    @property
    def residual(self) -> float:
        return float(np.sqrt(np.mean(self.distances[np.abs(self.distances) <= self.tolerance] ** 2)))

    def __str__(self) -> str:
        near = f"{self.share:.1%} of the points are within {self.tolerance:.2g} of the surface"
        return f"{near}, at an RMS distance of {self.residual:.2g}."


def align(field: FieldLike, observation: Any, *, scale: bool = False, mirror: bool = False) -> Transform:
    """The g for which `g @ field` lies on a scan: (N, 3) points, a file, or a trimesh or PyVista object.

    g is rigid, unless the `scale` or a `mirror` is to be found too. A scan of something else raises `NoMatch`.

    An optical flow with an encoder takes a picture instead, as a file or an array: its first frame, turned about its
    centre and perhaps mirrored. `g @ field` is then that picture's flow, in its pixels.
    """
    return match(field, observation, scale=scale, mirror=mirror).g


def match(field: FieldLike, observation: Any, *, scale: bool = False, mirror: bool = False) -> Match | PictureMatch:
    """Takes what `align` takes. It returns the transform as `.g`, with how well it fits, and for a scan each point's
    distance and normal.
    """
    if not has_surface(field):
        if scale:
            raise InputError(f"{field.about.name} is not a shape, and only a scan's scale can be found.")
        return match_picture(field, observation)
    scan, target = Scan.of(observation), Target(field)
    to_scan = Transform(np.eye(3) * scan.radius, scan.centre)
    probes, unit = to_scan.inverse() @ scan.probes, target.to_world.inverse() @ field
    size = None if scale else scan.radius / target.to_world.mean_scale
    tolerance = float(np.clip(3 * scan.noise / scan.radius, 0.022, 0.06))
    if np.linalg.eigvalsh(np.cov(probes.T))[0] < (tolerance / 2) ** 2 and target.points.T.cov().det() > 1e-3:
        raise NoMatch(f"{scan.name}: is flat, so it does not tell where on {field.about.name} it would lie.")
    share, cost, pose = 0.0, np.inf, torch.zeros(4, 3)
    for poses in candidates(target, probes, size, (1, -1) if mirror else (1,)) if (size or 1) < 2 else ():
        poses, gaps = _refined(unit, target, probes[:500], poses.double(), tolerance, scale)
        if (costs := gaps.clamp(max=tolerance).mean(1)).min() < cost:
            best = int(costs.argmin())
            share, cost, pose = float((gaps[best] < tolerance).double().mean()), float(costs[best]), poses[best]
        if share > _PLENTY:
            break
    if share < _ENOUGH:
        hint = "" if scale and mirror else " If its unit or its hand may differ, allow a scale or a mirror."
        raise NoMatch(f"{scan.name}: is no match for {field.about.name}: at best {share:.0%} of its points fit.{hint}")
    many = to_scan.inverse() @ scan.points[:: len(scan.points) // _MOST_REFINED + 1]
    final = _refined(unit, target, many, pose[None], tolerance, scale, last=True)[0][0].numpy()
    # Float32 has been at it, so it is made a similarity again.
    left, sizes, right = np.linalg.svd(final[:3].T)
    onto_shape = Transform(left @ right * (size or sizes.mean()), final[3])
    g = to_scan @ onto_shape.inverse() @ target.to_world.inverse()
    heights, normals, gaps = _measured(unit, target, torch.from_numpy((onto_shape @ to_scan.inverse()) @ scan.points))
    distances = gaps.copysign(heights).numpy() * scan.radius / onto_shape.mean_scale
    return Match(g, scan.points, distances, normals.numpy() @ left @ right, tolerance * scan.radius)


def _measured(unit: FieldLike, target: Target, points: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """As `target.nearest`, but from the network, wherever its distance is valid."""
    heights, normals, gaps = (part.double() for part in target.nearest(points.float()))
    if "distance" in unit.channels:
        near = gaps < target.cell
        near[near.clone()] = torch.from_numpy(unit.covers(points[near].numpy()))
        values = unit(points[near].numpy(), channels=["distance", "normal"])
        heights[near], normals[near] = torch.from_numpy(values["distance"]), torch.from_numpy(values["normal"])
        gaps[near] = heights[near].abs().maximum(gaps[near] - target.cell / 2)
    return heights, normals, gaps


def _refined(
    unit: FieldLike,
    target: Target,
    points: Array,
    poses: torch.Tensor,
    tolerance: float,
    scales: bool,
    last: bool = False,
) -> tuple[torch.Tensor, torch.Tensor]:
    """The poses after steps down the field's distance, whose gradient is its normal, and the points' gaps."""
    rows = torch.from_numpy(np.c_[points, np.ones(len(points))])
    for step in range(7):
        sizes = poses[:, 0].norm(dim=1, keepdim=True)
        heights, normals, gaps = _measured(unit, target, placed := rows @ poses)
        if step < 6:
            width = (3 * gaps.median()).clamp(min=1e-6).minimum(sizes * tolerance) if last else sizes * tolerance
            weights = (gaps < 3 * sizes * tolerance) / (1 + (gaps / width).square())
            poses = stepped(poses, placed, heights, normals, weights, damping=1e-5, scales=scales)
    return poses, gaps / sizes + scales * ((sizes < SIZES[0]) | (sizes > SIZES[1]))
