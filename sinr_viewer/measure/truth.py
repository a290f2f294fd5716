"""The data itself, and a fit's error, as things that can be evaluated and steered like the fit."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from sinr_viewer.data import Cloud, Mesh, Samples
from sinr_viewer.data.surface_points import SurfacePoints
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import FieldLike
from sinr_viewer.model.network import channel_columns

_SURFACE_POINTS = 500_000


class Truth:
    """The nearest sample's value, so that nothing is made up between the samples. A formula is itself."""

    steerable = True
    device = torch.device("cpu")

    def __init__(self, data: Samples, field: FieldLike) -> None:
        from scipy.spatial import KDTree

        self.channels, self.about, self.pictures = data.channels, field.about, field.pictures
        self.latent, self.support = (
            field.latent,
            dataclasses.replace(data.support, box=field.latent.to_world.inverse() @ data.box),
        )
        self._data, self._fit, self._pose = data, field, Transform.identity(data.dim)
        self.quantities, self._subtract = data.channels, False
        self._moments = np.zeros(1) if data.times is None else np.unique(data.times)
        self._tree = None if data.formula else KDTree(self._keys(data.points, data.times), balanced_tree=False)

    def error(self) -> Truth:
        """The fit minus the data, both at the nearest sample."""
        error = copy.copy(self)
        error._subtract, error.pictures = True, ()
        return error

    @property
    def box(self) -> Transform:
        return self.support.placed(self.latent)

    def covers(self, points: Array, time: Any = None) -> Array:
        return self.support.covers(points, self.latent, time)

    def __rmatmul__(self, g: Transform) -> Truth:
        moved = copy.copy(self)
        moved.latent, moved._pose = g @ self.latent, g @ self._pose
        return moved

    def __call__(self, points: Array, time: Any = None, *, channels: Iterable[str] | None = None) -> dict[str, Array]:
        data, points = self._data, self._pose.inverse() @ points
        times = None if data.times is None else np.broadcast_to(self._moments[0] if time is None else time, len(points))
        if data.formula:
            values = data.formula(points, times)
        else:
            assert self._tree is not None
            nearest = self._tree.query(self._keys(points, times), workers=-1)[1]
            points, values = data.points[nearest], data.values[nearest]
            times = None if data.times is None else data.times[nearest]
        results, columns = {}, channel_columns(self.channels)
        for name in channels or self.channels:
            kind = self.channels[name].type
            true = values[:, columns[name]].reshape(len(points), *kind.shape).astype(np.float64)
            shown = self._fit(points, times, channels=[name])[name] - true if self._subtract else true
            results[name] = kind.apply(self._pose.matrix, shown)
        return results

    def _keys(self, points: Array, times: Array | None) -> Array:
        """A series' files are kept far apart, so that the nearest sample is from the nearest file."""
        keys = (points - self._data.points[0]) / self._data.box.sides.max()
        if times is None:
            return keys
        count = len(self._moments)
        is_series = count < len(self._data.points) ** 0.5
        return np.c_[keys, np.interp(times, self._moments, np.linspace(0, 4 * count if is_series else 1, count))]


class TrueSurface:
    """Signed distances to a mesh or a cloud, by the plane of the nearest of many points on it."""

    def __init__(self, shape: Mesh | Cloud) -> None:
        from scipy.spatial import KDTree

        low, high = shape.bounds()
        self._into = Transform.box(low, low + (high - low).max()).inverse()
        if isinstance(shape, Cloud):
            points, self._normals = self._into @ shape.points, shape.normals
            self._spacing = 2 * np.median(shape.radii) * self._into.mean_scale
        else:
            source = SurfacePoints(shape, self._into, torch.device("cpu"))
            points, self._normals = (a.numpy() for a in source.draw(_SURFACE_POINTS, torch.Generator().manual_seed(0)))
            self._spacing = 2 * (source.area / _SURFACE_POINTS) ** 0.5
        self._tree = KDTree(points, balanced_tree=False)

    def distances(self, points: Array) -> Array:
        points = self._into @ points
        gaps, nearest = self._tree.query(points, workers=-1)
        above = ((points - self._tree.data[nearest]) * self._normals[nearest]).sum(axis=1)
        return np.where(gaps < self._spacing, above, np.copysign(gaps, above)) / self._into.mean_scale
