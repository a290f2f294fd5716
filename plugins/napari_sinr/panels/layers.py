"""Between a field and the user's own layers: seeds from them, and samples onto their grids."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
from magicgui import widgets
from napari import layers
from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QCheckBox, QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.sync.worker import Worker
from napari_sinr.to_layers import KINDS, layer_data
from napari_sinr.widgets.controls import button, combo_box, form, set_choices
from napari_sinr.widgets.messages import reporting
from sinr_viewer.scene.probe import middle_line
from sinr_viewer.views.coloured import numbers_of


class _WithLayers(QWidget):
    """It has a `choice` among the user's layers of some kinds."""

    def __init__(self, controller: SceneController, name: str, kinds: tuple[Any, ...], tip: str) -> None:
        super().__init__()
        self._controller, self._kinds = controller, kinds
        self.choice = widgets.ComboBox(choices=self._layers, nullable=True, tooltip=tip)
        self.choice.native.setObjectName(name)
        for event in (controller.viewer.layers.events.inserted, controller.viewer.layers.events.removed):
            event.connect(self._on_layers_changed)

    def _layers(self, _: object) -> list[tuple[str, Any]]:
        own = self._controller.layer_set.owns
        return [
            (each.name, each)
            for each in self._controller.viewer.layers
            if isinstance(each, self._kinds) and not own(each)
        ]

    def _on_layers_changed(self) -> None:
        with self.choice.changed.blocked():
            self.choice.reset_choices()


class SeedPanel(_WithLayers):
    def __init__(self, controller: SceneController) -> None:
        super().__init__(controller, "seed_layer", (layers.Points,), "Streamlines pass through its points.")
        self._line = QCheckBox("a line", objectName="seed_line", toolTip="Its ends and its middle can be dragged.")
        self._watched: Any = None
        rows = form(self)
        rows.addRow(self._line)
        rows.addRow("points", self.choice.native)
        self._line.toggled.connect(self._toggle_line)
        self.choice.changed.connect(self._on_chosen)
        controller.opened.connect(self._on_opened)
        self._on_opened()

    def _on_opened(self) -> None:
        item = self._controller.field_item
        views = {view.name: view for view in item.views} if item else {}
        self.setEnabled("streamlines" in views)
        with QSignalBlocker(self._line):
            self._line.setChecked("streamlines" in views and bool(views["streamlines"].settings()["line"]))

    def _toggle_line(self, shown: bool) -> None:
        if item := self._controller.field_item:
            line = middle_line(item, self._controller.sight(), upright=True) if shown else ()
            self._controller.update(item.with_view("streamlines", line=line))

    def _on_chosen(self, layer: Any) -> None:
        if self._watched is not None:
            self._watched.events.data.disconnect(self._seed)
        self._watched = layer
        if layer is not None:
            layer.events.data.connect(self._seed)
        self._seed()

    def _seed(self) -> None:
        if (item := self._controller.field_item) and self.isEnabled():
            layer, back = self._watched, self._controller.axes_for(item.dim).to_napari.inverse()
            places = [
                np.r_[0, layer.data_to_world(point)][-item.dim :] for point in (() if layer is None else layer.data)
            ]
            with reporting():
                self._controller.update(item.with_view("streamlines", seeds=back @ np.reshape(places, (-1, item.dim))))


class SamplePanel(_WithLayers):
    def __init__(self, controller: SceneController) -> None:
        super().__init__(controller, "grid_layer", (layers.Image, layers.Labels), "The layer whose grid is used.")
        self.worker = Worker(controller)
        self.destroyed.connect(partial(Worker.close, self.worker))
        self._kind = combo_box("layer_kind", KINDS, "A warped image is that layer, moved by a displacement.")
        self._quantity = combo_box("layer_quantity", [], "Of an Image or Vectors layer.")
        rows = form(self)
        rows.addRow("grid", self.choice.native)
        rows.addRow("as", self._kind)
        rows.addRow("quantity", self._quantity)
        rows.addRow(button("Add layer", "The field as it is posed now. The layer is yours.", self._add))
        controller.opened.connect(self._on_opened)
        self._on_opened()

    def _on_opened(self) -> None:
        item = self._controller.field_item
        set_choices(self._quantity, numbers_of(item.subject) if item else [])

    def _add(self) -> None:
        if item := self._controller.field_item:
            like = self.choice.value or next((layer for _, layer in self._layers(None)), None)
            wanted = item, self._kind.currentText(), self._quantity.currentText(), like
            axes, point = self._controller.axes_for(item.dim), self._controller.viewer.dims.point
            self.worker.submit(lambda _: layer_data(*wanted, axes, point), self._on_sampled)

    def _on_sampled(self, future: Future[tuple[Any, dict[str, Any], str]]) -> None:
        with reporting():
            self._controller.viewer.add_layer(layers.Layer.create(*future.result()))
