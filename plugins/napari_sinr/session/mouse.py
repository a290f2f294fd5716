"""The mouse on the canvas: a click selects a field, Alt+click pins a point, and z and probes can be dragged.

All else is left to napari.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from napari_sinr.sync.controller import SceneController
from sinr_viewer.geometry import Array
from sinr_viewer.scene import FieldItem, Item, SceneItem
from sinr_viewer.scene.handles import grip, item_under, with_vortex
from sinr_viewer.scene.probe import place_under

_CLICK = 4  # Pixels that the mouse may slip during a click.


def on_press(controller: SceneController, viewer: Any, event: Any) -> Iterator[None]:
    """napari runs it on at each move, until the button is let go."""
    active, camera = viewer.layers.selection.active, viewer.scene.camera
    if controller.item is None or controller.pending or event.button != 1:
        return
    if active is not None and active.mode != "pan_zoom":  # The user is painting or picking in a layer.
        return
    if event.modifiers:
        if event.modifiers == ("Alt",) and (field := controller.field_item):
            _pin(controller, field, _cursor(controller, event))
        elif event.modifiers == ("Shift",) and any(view.rests for view in controller.item.views):
            controller.update(with_vortex(controller.item, controller.sight(), _cursor(controller, event)))
        return
    start, held = np.array(event.pos), grip(controller.item, controller.sight(), _cursor(controller, event))
    pans, dragged = camera.mouse_pan, False
    camera.mouse_pan = pans and held is None
    try:
        yield
        while event.type == "mouse_move":
            dragged = dragged or bool(np.linalg.norm(event.pos - start) > _CLICK)
            if held and dragged and controller.item:
                moved = held(_cursor(controller, event))
                item = replace(
                    controller.item, pose=moved.pose, views=moved.views
                )  # A fit may have renewed it meanwhile.
                item = _with_trail(controller.item, item)
                if isinstance(item, Item) and isinstance(moved, Item):
                    item = replace(item, mark=moved.mark)
                controller.update(item)
            yield
    finally:
        camera.mouse_pan = pans
    if not dragged and (scene := controller.scene) and len(scene.items) > 1:
        index = item_under(scene, controller.sight(), _cursor(controller, event))
        if index is not None and index != scene.selected:
            controller.update(replace(scene, selected=index))


def _with_trail(before: SceneItem, item: SceneItem) -> SceneItem:
    """A brush goes on from where it last was, and not from where the drag began."""
    for view in (view for view in item.views if "brush" in view.handles):
        if (brush := view.settings()["brush"]) != before.view(view.name).settings()["brush"]:
            return before.with_view(view.name, brush=brush)
    return item


def _pin(controller: SceneController, item: FieldItem, cursor: Array) -> None:
    if (place := place_under(item, controller.sight(), cursor)) is not None:
        controller.update(item.with_view("probes", pins=[*item.view("probes").settings()["pins"], place]))
        controller.viewer.window.add_plugin_dock_widget("sinr-viewer", "Measure")


def _cursor(controller: SceneController, event: Any) -> Array:
    back = controller.axes.to_napari.inverse()
    return back @ np.r_[0, event.position][-back.dim :]
