"""Thin walls, which a lattice misses if both of their sides lie within one cell."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from sinr_viewer.fields import Field, FieldLike, Network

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
        wanted = max(np.ceil(1.1 / thickness), field.network.body.settings.get("needs", 0))
        known[blend] = int(min(wanted, _FINEST, (_MOST_VERTICES / max(area, 1e-9)) ** 0.5))
    return known[blend]


def _thickness(field: Field) -> tuple[float, float]:
    """Of the thin parts, and about the area, for a longest side of 1. Short rays cross the surface along its normal."""
    size, starts = field.box.sides.max(), field.random_points(_RAYS)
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
