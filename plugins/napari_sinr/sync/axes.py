"""napari's coordinates. Nothing else knows its axis order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from sinr_viewer.fields.units import METRES, factor_between, symbol_of
from sinr_viewer.geometry import Transform
from sinr_viewer.scene import Scene
from sinr_viewer.views import Sight

_FLIPS = {
    (y_down, tuple(Sight(np.zeros(2), 1, (1, 1), mirrored=mirrored, turns=turns).screen(y_down).flat)): (
        mirrored,
        turns,
    )
    for y_down, mirrored, turns in product((False, True), (False, True), range(4))
}


@dataclass(frozen=True)
class Axes:
    """`to_napari` takes the world to (…, row, column): (z, −y, x) where y is up, which is no mirror on screen.

    There, lengths are in the `unit`, or in napari's pixels if that is empty.
    """

    to_napari: Transform
    unit: str = ""

    @property
    def units(self) -> tuple[str, ...]:
        return (self.unit or "pixel",) * self.to_napari.dim

    @classmethod
    def none(cls) -> Axes:
        return cls(Transform.identity(2))

    @classmethod
    def of(cls, scene: Scene, dim: int, theirs: str | None = None) -> Axes:
        """The data's own coordinates, so that the user's layers line up, unless float32 could not draw them.

        If the user has layers, the unit is `theirs`, so that their scale bar stays as it is.
        """
        item = scene.items[0]
        origin, radius = item.display.origin[:dim], item.display.radius
        signs = np.array([1, 1 if item.y_down else -1, 1][:dim])
        own = symbol_of(item.about.position_unit)
        units = [theirs] if theirs is not None else [own, *METRES] if own in METRES else []
        # A unit in which it can be drawn keeps the scale bar true.
        zooms = ((factor_between(own, unit) or 1.0, unit) for unit in units)
        usual = (1.0 if 1e-2 < radius < 1e5 else 10.0 ** -np.floor(np.log10(radius))), theirs or ""
        zoom, unit = next((each for each in zooms if theirs or 1e-2 < radius * each[0] < 1e5), usual)
        shift = -origin if np.abs(origin).max() > 1e3 * radius else 0 * origin
        return cls(Transform(np.diag(signs * zoom)[::-1]) @ Transform.translate(shift), unit)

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
            mirrored, turns = self._flips(*_screen_of(viewer))
            return Sight(centre, extent, (width, height), mirrored=mirrored, turns=turns)
        turn = back.matrix / scale
        forward, up = (turn @ np.array(vector)[order] for vector in (camera.view_direction, camera.up_direction))
        return Sight(centre, extent, (width, height), forward, up, mirrored=_is_mirrored(viewer))

    def orient(self, viewer: Any, sight: Sight) -> None:
        """Flip and transpose the viewer's axes as the sight has them."""
        camera, order = viewer.scene.camera, viewer.dims.order
        if not sight.flat:
            if _is_mirrored(viewer) != sight.mirrored:
                camera.orientation2d = camera.orientation[1], "left" if camera.orientation[2] == "right" else "right"
            return
        ways = product((False, True), ("down", "up"), ("right", "left"))
        transposed, *orientation = next(way for way in ways if self._flips(*way) == (sight.mirrored, sight.turns % 4))
        viewer.dims.order = (*order[:-2], *sorted(order[-2:], reverse=transposed))
        camera.orientation2d = tuple(orientation)

    def _flips(self, transposed: bool, vertical: str, horizontal: str) -> tuple[bool, int]:
        """A sight's `mirrored` and `turns` for such a screen."""
        down, right = np.sign(self.to_napari.matrix)[:: -1 if transposed else 1]
        screen = np.array([right if horizontal == "right" else -right, -down if vertical == "down" else down])
        return _FLIPS[bool(self.to_napari.matrix[0, 1] > 0), tuple(screen.ravel().tolist())]

    def look(self, viewer: Any, sight: Sight) -> None:
        """Set the viewer's camera."""
        camera, there, dim = viewer.scene.camera, self.to_napari, self.to_napari.dim
        order = np.argsort(_order(viewer, dim))
        if dim == 3:
            turn = there.matrix / there.mean_scale
            camera.set_view_direction(tuple((turn @ sight.forward)[order]), tuple((turn @ sight.up)[order]))
        camera.center = tuple((there @ sight.centre[:dim])[order])
        camera.zoom = viewer.canvas.size[0] / sight.height / there.mean_scale


def _screen_of(viewer: Any) -> tuple[bool, str, str]:
    vertical, horizontal = viewer.scene.camera.orientation2d
    return bool(_order(viewer, 2)[0]), vertical, horizontal


def _is_mirrored(viewer: Any) -> bool:
    swapped = np.linalg.det(np.eye(3)[_order(viewer, 3)]) < 0
    return bool(swapped) != (viewer.scene.camera.handedness == "left")


def _order(viewer: Any, dim: int) -> np.ndarray:
    """The camera counts its axes as they are displayed, which the user may have rolled or transposed."""
    shown = viewer.dims.displayed[-dim:]
    return np.argsort(shown) if len(shown) == dim else np.arange(dim)
