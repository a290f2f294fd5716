"""Taking pictures and files away. Everything is written as it is posed on screen."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from magicgui import widgets
from napari.utils.notifications import show_info
from qtpy.QtWidgets import QFileDialog, QSpinBox, QWidget

from napari_sinr.controls import ask_where, button, form, row, spin_box
from napari_sinr.lazy_image import add_lazy_image
from napari_sinr.messages import reporting
from napari_sinr.screenshot import save_screenshot
from napari_sinr.stage import Stage
from napari_sinr.worker import Worker
from sinr_viewer.errors import InputError
from sinr_viewer.files import writable
from sinr_viewer.model import Field
from sinr_viewer.output.exports import export, suffixes_for
from sinr_viewer.output.pictures import LARGEST_SIDE
from sinr_viewer.scene import Item


class SavePanel(QWidget):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage, self.worker = stage, Worker(stage)
        self._width = spin_box("screenshot_width", 1600, (16, LARGEST_SIDE), "The width, in pixels.")
        self._height = spin_box("screenshot_height", 1200, (16, LARGEST_SIDE), "The height, in pixels.")
        self._resolution = QSpinBox(objectName="export_resolution", maximum=1 << 20, specialValueText="usual cells")
        self._resolution.setToolTip("Cells along the longest side.")
        self._solid = widgets.CheckBox(text="solid", tooltip="Close a mesh's holes, and make it watertight.")
        self._solid.native.setObjectName("solid")
        self._writers = [
            button("Export…", "Write a mesh or a grid.", self._export),
            button("At points…", "Write the values at the points in a file of yours.", self._export_points),
        ]
        rows = form(self)
        shoot = button("Screenshot…", "Save the canvas as a PNG of this size.", self._screenshot)
        rows.addRow(shoot, row(self._width.native, self._height.native))
        rows.addRow(self._writers[0], row(self._resolution, self._solid.native))
        lazy = button("Lazy image", "Add the field as a multiscale image, evaluated where you look.", self._add_lazy)
        rows.addRow(button("Save field…", "Write a .sinr file.", self._save), row(self._writers[1], lazy))

    def _item(self) -> Item:
        if self._stage.item is None:
            raise InputError("There is no field to save. Open or fit one first.")
        return self._stage.item

    def _screenshot(self) -> None:
        if path := ask_where(self, self._stage.item.name if self._stage.item else "screenshot", [".png"]):
            show_info(f"Saved {save_screenshot(self._stage, path, (self._width.value, self._height.value))}")

    def _save(self) -> None:
        """At rest, so that it lies on its data."""
        item = self._item()
        if not isinstance(item.field, Field):
            raise InputError(f"{item.name} is not a fitted field, so it has no .sinr file.")
        if path := ask_where(self, item.name, [".sinr"]):
            item.field.save(path)
            self._stage.update(replace(self._item(), source=str(path)))
            show_info(f"Saved {path}")

    def _export(self) -> None:
        item, suffixes = self._item(), suffixes_for(self._item().field)
        if path := ask_where(self, item.name, suffixes):
            self._write(item, path, resolution=self._resolution.value() or None, solid=self._solid.value)

    def _export_points(self) -> None:
        item, points = self._item(), QFileDialog.getOpenFileName(self, "Choose a file of points")[0]
        if points and (path := ask_where(self, f"{Path(points).stem}-values", [".csv", ".npy"])):
            self._write(item, path, points=points)

    def _write(self, item: Item, path: Path, **options: Any) -> None:
        if path.is_file():
            writable(path, [path.suffix.lower()], item.data.files if item.data else ())
        self.in_background(partial(export, item.steered, path, time=item.time, **options))

    def in_background(self, write: Callable[[], Path]) -> None:
        for widget in self._writers:
            widget.setEnabled(False)
        self.worker.submit(lambda _: write(), self._on_written)

    def _on_written(self, future: Future[Path]) -> None:
        with reporting():
            show_info(f"Saved {future.result()}")
        for widget in self._writers:
            widget.setEnabled(True)

    def _add_lazy(self) -> None:
        add_lazy_image(self._stage, self._item(), self._resolution.value() or None)
