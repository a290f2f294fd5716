"""Thin walls, which a lattice misses if both of their sides lie within one cell."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from sinr_viewer.geometry import Array
from sinr_viewer.model import Field, FieldLike, Network

_FINEST = 1024
_RAYS, _SAMPLES = 4000, 33  # Each ray has steps of 1 / _FINEST of the longest side.
_RARE = 0.004  # Of the surface. A sharp edge is thinner than any cell, but only on so little of it.
_MOST_VERTICES = 4e6
_NEEDED: WeakKeyDictionary[Network, dict[bytes, int]] = WeakKeyDictionary()


def needed_resolution(field: FieldLike, on_batch: Callable[[int], None] = lambda count: None) -> int:
    """The fewest cells along the longest side that keep the walls of a fitted shape, and the slits between them."""
    if not isinstance(field, Field) or "distance" not in field.channels:
        return 0
    known, blend = _NEEDED.setdefault(field.network, {}), field.latent.scalars.tobytes()
    if blend not in known:
        on_batch(_RAYS * _SAMPLES)
        thickness, area = _thickness(field.latent.to_world.inverse() @ field)
        known[blend] = int(min(np.ceil(1.1 / thickness), _FINEST, (_MOST_VERTICES / max(area, 1e-9)) ** 0.5))
    return known[blend]


def _thickness(field: Field) -> tuple[float, float]:
    """Of the thin parts, and about the area, for a longest side of 1. Short rays cross the surface along its normal."""
    size, starts = field.box.sides.max(), field.support.random_points(field.latent, _RAYS)
    directions, steps = field(starts, channels=["normal"])["normal"], np.arange(_SAMPLES) - _SAMPLES // 2
    points = starts[:, None] + directions[:, None] * (steps * size / _FINEST)[:, None]
    distances = field(points.reshape(-1, 3), channels=["distance"])["distance"].reshape(_RAYS, -1)
    ray, step = np.nonzero(np.diff(distances < 0, axis=1))
    share = distances[ray, step] / (distances[ray, step] - distances[ray, step + 1])
    values = field(points[ray, step] + directions[ray] * (share * size / _FINEST)[:, None])
    facing = np.vecdot(values["normal"], directions[ray])
    real = (values["occupancy"] > 0.5) & (np.abs(facing) > 0.5) & (facing * np.diff(distances)[ray, step] > 0)
    ray, places = ray[real], (step + share)[real]
    walls = np.sort(np.diff(places)[np.diff(ray) == 0]) / _FINEST
    volume = field.support.mask.mean() * np.prod(field.box.sides / size)
    rare = max(round(_RARE * len(ray)), 3)
    return float(walls[rare]) if len(walls) > rare else 1.0, volume * len(ray) / _RAYS * _FINEST / (_SAMPLES - 1)


def clustered(vertices: Array, faces: Array, normals: Array, cell: float) -> tuple[Array, Array, Array]:
    """A lighter mesh, with a vertex for each cell and each way that the surface faces in it: walls keep both sides."""
    cells, axis = ((vertices - vertices.min(axis=0)) / cell).astype(np.int64), np.abs(normals).argmax(axis=1)
    facing = 2 * axis + (np.take_along_axis(normals, axis[:, None], 1)[:, 0] > 0)
    _, cluster, counts = np.unique(
        np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1) * 6 + facing,
        return_inverse=True,
        return_counts=True,
    )
    places, sums = (np.stack([np.bincount(cluster, part) for part in rows.T], axis=1) for rows in (vertices, normals))
    faces = cluster[faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return places / counts[:, None], faces, sums / np.linalg.norm(sums, axis=1, keepdims=True)
