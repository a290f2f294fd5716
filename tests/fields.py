"""Small fields for tests."""

import dataclasses
from functools import cache

import numpy as np
import torch
import trimesh

import sinr_viewer as sv
from sinr_viewer.data.assembling import finished
from sinr_viewer.data.contents import Options
from sinr_viewer.data.readers.images.frames import flow_contents

demo = cache(sv.load)


def points_in_support(field, count):
    return field.random_points(count)


def helix_mesh():
    """A tube along a right-handed helix about the y axis."""
    turn, ring = np.meshgrid(np.linspace(0, 4 * np.pi, 120), np.arange(12) * np.pi / 6, indexing="ij")
    radius = 1 + 0.25 * np.cos(ring)
    points = np.stack([radius * np.sin(turn), turn / 4 + 0.25 * np.sin(ring), radius * np.cos(turn)], axis=2)
    a = np.arange(120 * 12).reshape(120, 12)
    b = np.roll(a, -1, axis=1)
    faces = np.r_[np.stack([a[:-1], a[1:], b[1:]], 2), np.stack([a[:-1], b[1:], b[:-1]], 2)].reshape(-1, 3)
    return trimesh.Trimesh(points.reshape(-1, 3), faces)


def handedness(points):
    """About +1 for points on a right-handed helix of that pitch about y, and below 0.3 for its mirror image."""
    x, y, z = (points - points.mean(axis=0)).T
    return abs(np.exp(1j * (np.arctan2(x, z) - 4 * y)).mean())


@cache
def helix():
    return sv.fit(helix_mesh(), name="helix")


@cache
def patch():
    """Optical flow that is known only in the top right of its 120 × 80 frame, where it points to the right."""
    flow = np.full((80, 120, 2), np.nan)
    flow[5:30, 80:115] = [3, 0]
    return sv.fit(flow, name="patch")


def flow_with_frames(flow, frames, name):
    return finished(flow_contents(flow, name, frames), Options())


@dataclasses.dataclass(frozen=True)
class Unsteered:
    """A control for the equivariance check: it takes a new latent, and ignores it."""

    field: sv.Field

    def __getattr__(self, name):
        return getattr(self.field, name)

    def __call__(self, *arguments, **options):
        return self.field(*arguments, **options)

    def __rmatmul__(self, g):
        return self


class Swirl(torch.nn.Module):
    """A rigid rotation about z's origin, from its first vector towards its second. It is steerable if `honest`."""

    def __init__(self, honest=True):
        super().__init__()
        self.honest = honest

    def forward(self, x, z):
        local = torch.linalg.solve(z.frame, (x - z.origin).T).T
        turned = torch.stack([-local[:, 1], local[:, 0]], dim=1)
        return turned @ z.frame.T if self.honest else turned
