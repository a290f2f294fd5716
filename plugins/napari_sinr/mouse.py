"""The mouse on the canvas: a click selects a field, and z can be dragged. All else is left to napari."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from sinr_viewer.geometry import Array
from sinr_viewer.scene.handles import grip, item_under

if TYPE_CHECKING:
    from napari_sinr.stage import Stage

_CLICK = 4  # Pixels that the mouse may slip during a click.


def on_press(stage: Stage, viewer: Any, event: Any) -> Iterator[None]:
    """napari runs it on at each move, until the button is let go."""
    active, camera = viewer.layers.selection.active, viewer.scene.camera
    if stage.item is None or stage.pending or event.button != 1 or event.modifiers:
        return
    if active is not None and active.mode != "pan_zoom":  # The user is painting or picking in a layer.
        return
    start, held = np.array(event.pos), grip(stage.item, stage.sight(), _cursor(stage, event))
    pans, dragged = camera.mouse_pan, False
    camera.mouse_pan = pans and held is None
    try:
        yield
        while event.type == "mouse_move":
            dragged = dragged or bool(np.linalg.norm(event.pos - start) > _CLICK)
            if held and dragged and stage.item:
                moved = held(_cursor(stage, event))
                stage.update(replace(stage.item, pose=moved.pose, mark=moved.mark))
            yield
    finally:
        camera.mouse_pan = pans
    if not dragged and (scene := stage.scene) and len(scene.items) > 1:
        index = item_under(scene, stage.sight(), _cursor(stage, event))
        if index is not None and index != scene.selected:
            stage.update(replace(scene, selected=index))


def _cursor(stage: Stage, event: Any) -> Array:
    back = stage.axes.to_napari.inverse()
    return back @ np.r_[0, event.position][-back.dim :]
