"""A scan, and what it tells of its own size and noise."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from sinr_viewer.data import Dataset, Shape, read, read_points
from sinr_viewer.data.readers.python import numbers
from sinr_viewer.errors import InputError
from sinr_viewer.fields.encoders.clouds import require_surface
from sinr_viewer.files import suffix_of
from sinr_viewer.geometry import Array

_MOST_POINTS = 50_000
_PROBES = 3000


@dataclass(frozen=True, eq=False)
class Scan:
    """All of its `points`, and a random few, the `probes`, that are not stray.

    `radius` is the probes' RMS distance from their `centre`, and `noise` their usual distance from the surface.
    """

    name: str
    points: Array
    probes: Array
    centre: Array
    radius: float
    noise: float

    @classmethod
    def of(cls, observation: Any) -> "Scan":
        name, points = _points_of(observation)
        if points.ndim != 2 or points.shape[1] != 3:
            raise InputError(f"{name}: must be points of shape (N, 3), not {points.shape}.")
        if not np.isfinite(points).all():
            raise InputError(f"{name}: holds NaN or infinity. Leave those points out.")
        require_surface(points, name)
        some = points[np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS]]
        gaps, near = KDTree(some, balanced_tree=False).query(some[:_PROBES], 10)
        dense = gaps[:, -1] <= 2.2 * np.median(gaps[:, -1])
        probes, patches = some[:_PROBES][dense], some[near[dense]]
        patches -= patches.mean(axis=1, keepdims=True)
        noise = float(np.sqrt(np.median(np.linalg.eigvalsh(patches.mT @ patches)[:, 0]).clip(min=0) / 6))
        centre = probes.mean(axis=0)
        if not (radius := float(np.sqrt(((probes - centre) ** 2).sum(axis=1).mean()))):
            raise InputError(f"{name}: most of its points are at one place.")
        return cls(name, points, probes, centre, radius, noise)


def _points_of(observation: Any) -> tuple[str, Array]:
    """A mesh's vertices may be few and uneven, so it is its triangles that are sampled."""
    is_path = isinstance(observation, str | os.PathLike)
    if is_path and suffix_of(observation) == ".ply":
        from sinr_viewer.data.readers.shapes.ply import raw_ply
        from sinr_viewer.files import readable

        if not len((raw := raw_ply(readable(observation))[0]).faces):
            return Path(observation).name, np.asarray(raw.vertices, dtype=np.float64)
    elif is_path and suffix_of(observation) in (".npy", ".csv", ".txt", ".tsv", ".xyz", ".pts"):
        return Path(observation).name, read_points(observation, 3)
    elif isinstance(observation, list | tuple) or hasattr(observation, "__array__"):
        return "The scan", numbers(observation, "The scan", "the points")
    data: Dataset = read(observation)
    if not isinstance(data, Shape):
        raise InputError(f"{data.about.name}: is {data.kind}, and a scan is a cloud of points or a mesh.")
    return data.about.name, data.points if data.is_cloud else data.random_points(30_000)
