"""The shortest line between two points of a field's surface, and where a line of sight meets it."""

from functools import lru_cache
from typing import Any

import numpy as np

from sinr_viewer.domains.curved.base import CurvedSurface
from sinr_viewer.domains.curved.tangents import any_frames
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.surface_quantities import spots_on, surface_of
from sinr_viewer.geometry import Array


def geodesic_on(field: FieldLike, start: Array, end: Array, count: int) -> tuple[Array, Array]:
    """So many evenly spaced points, and how far along each is."""
    g = field.latent.to_world
    line = g @ _manifold(surface_of(field)).geodesic(g.inverse() @ np.array([start, end]))
    far = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    along = np.linspace(0, far[-1], count)
    return spots_on(field, np.stack([np.interp(along, far, axis) for axis in line.T], axis=1)).points, along


@lru_cache(maxsize=1)
def _manifold(surface: CurvedSurface) -> Any:
    from sinr_viewer.domains.curved.manifold import Manifold

    return Manifold.sphere(1) if surface.is_globe else Manifold.of_mesh(surface.nodes, surface.mesh.faces)


def first_hit(vertices: Array, faces: Array, start: Array, forward: Array) -> Array | None:
    """Where the whole line through `start` first meets the mesh."""
    flat = (vertices - start) @ any_frames(forward[None] / np.linalg.norm(forward))[0]
    sides = ((flat[:, 0] > 0) + 4 * (flat[:, 1] > 0)).astype(np.uint8)
    sums = sides[faces[:, 0]] + sides[faces[:, 1]] + sides[faces[:, 2]]
    near = faces[(sums % 4 % 3 > 0) & (sums // 4 % 3 > 0)]
    one, other = flat[near[:, [1, 2, 0]]], flat[near[:, [2, 0, 1]]]
    shares = one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]
    inside = ((shares >= 0).all(axis=1) | (shares <= 0).all(axis=1)) & shares.any(axis=1)
    shares = shares[inside] / shares[inside].sum(axis=1, keepdims=True)
    hits = np.einsum("nk,nkd->nd", shares, vertices[near[inside]])
    return hits[(hits @ forward).argmin()] if len(hits) else None
