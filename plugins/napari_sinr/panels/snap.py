"""Snapping the selected shape onto a scan, or an optical flow onto a picture."""

from __future__ import annotations

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from magicgui import widgets
from napari.layers import Image, Points
from qtpy.QtWidgets import QFileDialog, QWidget

from napari_sinr.from_layers import picture_in, placement_of
from napari_sinr.sync.controller import SceneController
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.controls import button, form, label, row
from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.geometry import Transform
from sinr_viewer.geometry.groups import Group
from sinr_viewer.scene import FieldItem
from sinr_viewer.scene.scene import sight_of

_MOST_SHOWN = 60_000


class SnapPanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller, self.worker = controller, Worker(controller)
        self.destroyed.connect(partial(Worker.close, self.worker))
        self._scale = widgets.CheckBox(text="any scale", tooltip="Find an unknown scale too.")
        self._mirror = widgets.CheckBox(text="or mirrored", tooltip="The scan may be a mirror image.")
        self._scale.native.setObjectName("snap_scale")
        self._note, rows = label("snap_result"), form(self)
        snap = button("Snap", "Onto the selected Points or Image layer, or else the topmost.", self._to_layer)
        rows.addRow(
            row(
                snap,
                button("File…", "Snap onto a scan or a picture in a file.", self._to_file, "snap_file"),
                self._scale.native,
                self._mirror.native,
            )
        )
        rows.addRow(self._note)
        controller.opened.connect(self._on_opened)
        self._on_opened()

    def _on_opened(self) -> None:
        self.worker.cancel()
        self._note.setText("")
        field = self._controller.field_item.field if self._controller.field_item else None
        self._is_shape = field is not None and has_surface(field)
        self._scale.enabled = self._mirror.enabled = self._is_shape
        self.setEnabled(self._is_shape or getattr(field, "follows_pictures", False))

    def _to_layer(self) -> None:
        layers = self._controller.viewer.layers
        kind, dim = (Points, 3) if self._is_shape else (Image, 2)
        theirs = (layer for layer in (*layers, *layers.selection) if not self._controller.layer_set.owns(layer))
        if not (found := [layer for layer in theirs if isinstance(layer, kind) and layer.ndim == dim]):
            raise InputError(f"There is no {dim}D {kind.__name__} layer to snap onto. Add one, or choose a file.")
        if self._is_shape:
            self._snap(placement_of(found[-1]) @ found[-1].data)
        else:
            placed = placement_of(found[-1]) @ Transform([[0, 1], [1, 0]])
            self._snap(picture_in(found[-1], self._controller.viewer.dims.point), placed)

    def _to_file(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Choose a scan" if self._is_shape else "Choose a picture")[0]:
            self._snap(path)

    def _snap(self, seen: Any, placed: Transform | None = None) -> None:
        """`placed` is where a layer puts its picture's pixels."""
        from sinr_viewer.alignment import match

        if item := self._controller.field_item:
            self._note.setText("Searching…")
            search = partial(
                match, item.steered, seen, scale=self._is_shape and self._scale.value, mirror=self._mirror.value
            )
            self.worker.submit(
                lambda _: search(), partial(self._on_found, item, placed or Transform.identity(item.dim))
            )

    def _on_found(self, before: FieldItem, placed: Transform, future: Future[Any]) -> None:
        try:
            found, controller = future.result(), self._controller
        except InputError as error:
            self._note.setText(str(error))
            return
        self._note.setText(str(found))
        item = replace(controller.field_item or before, group=Group()).posed(placed @ found.g @ before.pose)
        controller.update(item)
        if controller.viewer.dims.ndisplay == item.dim:
            controller.axes.look(controller.viewer, sight_of(item.reach(at_rest=False), controller.sight().pixels))
        if controller.viewer.dims.ndisplay == 3:
            self._show(found, item)

    def _show(self, found: Any, item: FieldItem) -> None:
        """As a layer of the user's own, with the normals and the distances as its features."""
        some, there = slice(None, None, len(found.points) // _MOST_SHOWN + 1), self._controller.axes.to_napari
        features = dict(zip(("nx", "ny", "nz", "distance"), np.c_[found.normals, found.distances][some].T, strict=True))
        self._controller.viewer.add_points(
            there @ found.points[some],
            name=f"scan, by distance from {item.name} (blue to red: ±{found.tolerance:.2g})",
            features=features,
            size=0.012 * item.display.radius * item.pose.mean_scale * there.mean_scale,
            border_width=0,
            face_color="distance",
            face_colormap="coolwarm",
            face_contrast_limits=(-found.tolerance, found.tolerance),
        )
