"""Taking files away. Everything is written as it is posed on screen."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from magicgui import widgets
from napari.utils.notifications import show_info
from qtpy.QtWidgets import QFileDialog, QSpinBox, QWidget

from napari_sinr.lazy_image import add_lazy_image
from napari_sinr.session.tasks import TaskBar
from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import ask_where, button, form, row
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field
from sinr_viewer.files import suffix_of, writable
from sinr_viewer.output.exports import export, suffixes_for
from sinr_viewer.output.writers.meshes import MESH_WRITERS
from sinr_viewer.scene import FieldItem, Scene

_SHOWN, _ALL = "what is shown", "all channels"


class SavePanel(QWidget):
    def __init__(self, controller: SceneController, tasks: TaskBar) -> None:
        super().__init__()
        self._controller, self._tasks = controller, tasks
        self._resolution = QSpinBox(objectName="export_resolution", maximum=1 << 20, specialValueText="automatic")
        self._resolution.setSuffix(" cells")
        self._resolution.setToolTip("Cells along the longest side.")
        self._solid = widgets.CheckBox(text="watertight mesh", tooltip="Close a mesh's holes, and make it watertight.")
        self._solid.native.setObjectName("solid")
        self.export = button("Export…", "Write the scene as one mesh, or the selected field as a grid.", self._export)
        at_points = button(
            "Values at my points…", "Write the values at the points in a file.", self._export_points, "at_points"
        )
        self._what = widgets.ComboBox(choices=self._choices, tooltip="What goes into a grid, or is taken at points.")
        self._what.native.setObjectName("export_what")
        self._embed = widgets.CheckBox(text="with its photographs", tooltip="Store their pixels, not only their paths.")
        self._embed.native.setObjectName("embed_frames")
        rows = form(self)
        rows.addRow("values", self._what.native)
        rows.addRow("resolution", row(self._resolution, self._solid.native))
        tip = "Add the field as an Image layer that is evaluated only where you look."
        rows.addRow(row(at_points, button("Add as a zoomable image", tip, self._add_lazy, "lazy_image")))
        rows.addRow(button("Save field…", "Write the network as a .sinr file.", self._save))
        rows.addRow(self._embed.native)
        controller.opened.connect(self._on_opened)
        self._on_opened()

    def _choices(self, _: object) -> list[str]:
        return [_SHOWN, _ALL, *(self._controller.field_item.field.quantities if self._controller.field_item else ())]

    def _on_opened(self) -> None:
        self._what.reset_choices()
        self._embed.value, self._embed.visible = (
            False,
            bool(self._controller.field_item and self._controller.field_item.field.about.frames),
        )

    def _item(self) -> FieldItem:
        if self._controller.field_item is None:
            raise InputError("There is no field to save. Open or fit one first.")
        return self._controller.field_item

    def _save(self) -> None:
        """At rest, so that it lies on its data."""
        item = self._item()
        if not isinstance(item.started, Field):
            raise InputError(f"{item.name} is not a fitted field, so it has no .sinr file.")
        if path := ask_where(self, item.name, [".sinr"]):
            item.started.save(path, embed_frames=self._embed.value and bool(item.started.pictures))
            self._controller.update(self._controller.scene and self._controller.scene.with_source(item.started, path))
            show_info(f"Saved {path}")

    def _export(self) -> None:
        item, suffixes = self._item(), suffixes_for(self._item().field)
        if path := ask_where(self, item.name, suffixes):
            self._write(
                self._controller.snapshot(), path, resolution=self._resolution.value() or None, solid=self._solid.value
            )

    def _export_points(self) -> None:
        _, points = self._item(), QFileDialog.getOpenFileName(self, "Choose a file of points")[0]
        if points and (path := ask_where(self, f"{Path(points).stem}-values", [".csv", ".npy"])):
            self._write(self._controller.snapshot(), path, points=points)

    def _write(self, scene: Scene, path: Path, **options: Any) -> None:
        # Only shapes can be joined, so of any other scene it is the selected field that is written.
        if path.suffix.lower() in MESH_WRITERS:
            self._tasks.start(partial(export, scene, path, **options), path)
            return
        if path.is_file():
            writable(path, [suffix_of(path)], scene.inputs)
        item, choice = scene.field_item, self._what.value
        channels = {_SHOWN: item.shown_quantities(), _ALL: list(item.field.channels)}.get(choice, [choice])
        self._tasks.start(partial(export, item, path, channels=channels, **options), path)

    def _add_lazy(self) -> None:
        add_lazy_image(self._controller, self._item(), self._resolution.value() or None)
