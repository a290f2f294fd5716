"""napari's own sliders, which a user's layers bring: its plane moves our slice, and its time is ours."""

from __future__ import annotations

import numpy as np
from qtpy.QtCore import QObject

from napari_sinr.sync.controller import SceneController


class SliderLink(QObject):
    """The axis just before a field's own is time."""

    def __init__(self, controller: SceneController) -> None:
        super().__init__(controller)
        self._controller, self._dims = controller, controller.viewer.dims
        self._time: float | None = None
        self._point: float | None = None
        for event in (self._dims.events.point, self._dims.events.ndisplay):
            event.connect(self._on_slid)
        controller.changed.connect(self._on_changed)
        controller.replaced.connect(self._forget)

    def close(self) -> None:
        for event in (self._dims.events.point, self._dims.events.ndisplay):
            event.disconnect(self._on_slid)

    def _time_axis(self) -> int | None:
        item = self._controller.field_item
        if item is None or not item.about.time_range or (axis := self._dims.ndim - item.dim - 1) < 0:
            return None
        return axis if axis not in self._dims.displayed else None

    def _forget(self) -> None:
        self._time = self._point = None

    def _on_slid(self, *_: object) -> None:
        controller, dims = self._controller, self._dims
        if (scene := controller.scene) is None or controller.field_item is None:
            return
        if (axis := self._time_axis()) is not None and dims.point[axis] != self._point:
            self._point = dims.point[axis]
            self._time = float(np.clip(dims.point[axis], *scene.item.time_range or (0, 0)))
            scene = scene.at(self._time)
        is_sliced = scene.dim == 3 and not scene.is_curved and dims.ndisplay == 2
        if is_sliced and dims.ndim >= 3 and dims.ndim - 3 not in dims.displayed:
            z = (controller.axes_for(3).to_napari.inverse() @ np.array(dims.point[-3:]))[2]
            for index, item in enumerate(scene.fields):
                offset = float(np.clip((z - item.display.origin[2]) / item.display.radius, -1, 1))
                if offset != item.view("slice").settings()["offset"]:
                    scene = scene.with_item(item.with_view("slice", offset=offset), index)
        if scene is not controller.scene:
            controller.update(scene)

    def _on_changed(self) -> None:
        item = self._controller.field_item
        if (axis := self._time_axis()) is None or item is None or item.time in (None, self._time):
            return
        if self._time is None:
            self._on_slid()
            return
        self._time, (start, stop, _) = item.time, self._dims.range[axis]
        self._point = float(np.clip(item.time or 0, start, stop))
        self._dims.set_point(axis, self._point)
