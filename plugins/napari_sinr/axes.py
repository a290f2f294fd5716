"""napari's coordinates. Nothing else knows its axis order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sinr_viewer.geometry import Transform
from sinr_viewer.scene import Scene
from sinr_viewer.views import Sight


@dataclass(frozen=True)
class Axes:
    """`to_napari` takes the world to (…, row, column): (z, −y, x) where y is up, which is no mirror on screen."""

    to_napari: Transform

    @classmethod
    def none(cls) -> Axes:
        return cls(Transform.identity(2))

    @classmethod
    def of(cls, scene: Scene, dim: int) -> Axes:
        """The data's own coordinates, so that the user's layers line up, unless float32 could not draw them."""
        item = scene.items[0]
        origin, radius = item.gauge.origin[:dim], item.gauge.radius
        signs = np.array([1, 1 if item.field.about.y_down else -1, 1][:dim])
        zoom = 1.0 if 1e-2 < radius < 1e5 else 10.0 ** -np.floor(np.log10(radius))
        shift = -origin if np.abs(origin).max() > 1e3 * radius else 0 * origin
        return cls(Transform(np.diag(signs * zoom)[::-1]) @ Transform.translate(shift))

    @cached_property
    def _back(self) -> tuple[Transform, float]:
        return self.to_napari.inverse(), 1 / self.to_napari.mean_scale

    def sight(self, viewer: Any) -> Sight:
        """What the viewer's camera shows."""
        camera, (back, scale), dim = viewer.scene.camera, self._back, self.to_napari.dim
        height, width = (max(int(side), 1) for side in viewer.canvas.size)
        order = _order(viewer, dim)
        centre = back @ np.array(camera.center)[-dim:][order]
        extent = height / camera.zoom * scale
        if dim == 2:
            return Sight(centre, extent, (width, height))
        turn = back.matrix / scale
        forward, up = (turn @ np.array(vector)[order] for vector in (camera.view_direction, camera.up_direction))
        return Sight(centre, extent, (width, height), forward, up)

    def look(self, viewer: Any, sight: Sight) -> None:
        """Set the viewer's camera."""
        camera, there, dim = viewer.scene.camera, self.to_napari, self.to_napari.dim
        order = np.argsort(_order(viewer, dim))
        if dim == 3:
            turn = there.matrix / there.mean_scale
            camera.set_view_direction(tuple((turn @ sight.forward)[order]), tuple((turn @ sight.up)[order]))
        camera.center = tuple((there @ sight.centre[:dim])[order])
        camera.zoom = viewer.canvas.size[0] / sight.height / there.mean_scale


def _order(viewer: Any, dim: int) -> np.ndarray:
    """The camera counts its axes as they are displayed, which the user may have rolled or transposed."""
    shown = viewer.dims.displayed[-dim:]
    return np.argsort(shown) if len(shown) == dim else np.arange(dim)
