"""The fields of a scene: adding, copying, removing and colouring them, undoing that, and keeping it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from napari.utils.notifications import show_info
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QColorDialog, QComboBox, QFileDialog, QMenu, QWidget

from napari_sinr.closing import agrees_to_drop
from napari_sinr.controls import ask_where, button, form, row
from napari_sinr.messages import reporting
from napari_sinr.stage import Stage
from sinr_viewer.model import DEMOS
from sinr_viewer.scene import Item, Scene, open_item, save_scene
from sinr_viewer.scene.storage import SCENE_SUFFIX


class ScenePanel(QWidget):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage = stage
        self._listed: list[tuple[str, str]] = []
        self.list = QComboBox(objectName="selected", toolTip="The field that the sliders steer. Or click on it.")
        self.list.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.list.setMinimumContentsLength(12)
        self.list.currentIndexChanged.connect(self._select)
        add, menu = button("Add…", "Add a demo or a .sinr file to the scene.", lambda: None), QMenu(self)
        for source in (*DEMOS, ""):
            menu.addAction(source or "a file…", partial(self.add, source))
        add.clicked.connect(lambda: menu.popup(add.mapToGlobal(add.rect().bottomLeft())))
        self._undo = button("Undo", "Take back the last change (Ctrl+Z).", stage.history.undo)
        self._redo = button("Redo", "Make it again (Ctrl+Shift+Z).", stage.history.redo)
        colour = button("Colour…", "The selected field's colour.", self._recolour)
        duplicate = button("Duplicate", "Add a copy, with its own z. It shares the network.", self._duplicate)
        self._remove = button("Remove", "Take the selected field out of the scene.", self._drop)
        keep = button("Save scene…", "Write the fields' poses and views, and the camera.", self._save)
        rows = form(self)
        rows.addRow(row(self.list, colour, self._undo, self._redo))
        rows.addRow(row(add, duplicate, self._remove, keep))
        stage.changed.connect(self._display)
        self._display()

    def add(self, source: str) -> None:
        with reporting():
            if source := source or QFileDialog.getOpenFileName(self, "Add a field", "", "Fields (*.sinr)")[0]:
                self._add(open_item(source, self._stage.device))

    def _add(self, item: Item) -> None:
        if self._stage.scene:
            self._stage.update(self._stage.scene.added(item))
            self._stage.go_home(turning=False)

    def _duplicate(self) -> None:
        if item := self._stage.item:
            self._add(item)

    def _drop(self) -> None:
        if (scene := self._stage.scene) and len(scene.items) > 1:
            rest = scene.removed()
            is_lost = Scene([scene.item]).unsaved and all(item.field is not scene.item.field for item in rest.items)
            if not is_lost or agrees_to_drop(self, [scene.item.name]):
                self._stage.update(rest)

    def _select(self, index: int) -> None:
        if (scene := self._stage.scene) and index >= 0:
            self._stage.update(replace(scene, selected=index))

    def _recolour(self) -> None:
        if self._stage.item and (colour := QColorDialog.getColor(QColor(self._stage.item.colour), self)).isValid():
            self._stage.update(self._stage.item.coloured(colour.name()))

    def _save(self) -> None:
        scene = self._stage.scene
        if scene and (
            path := ask_where(
                self, scene.stored[0] if scene.stored else scene.item.name, [SCENE_SUFFIX], again=bool(scene.stored)
            )
        ):
            saved, scene = save_scene(self._stage.snapshot(), path), self._stage.scene or scene
            items = tuple(
                replace(old, source=new.source, stored=new.stored) if old.stored is not new.stored else old
                for old, new in zip(scene.items, saved.items, strict=True)
            )
            self._stage.update(replace(scene, items=items, stored=(str(Path(path).resolve()), items)))
            show_info(f"Saved {path}")

    def _display(self) -> None:
        scene, history = self._stage.scene, self._stage.history
        self.setEnabled(scene is not None)
        self._undo.setEnabled(bool(history.past))
        self._redo.setEnabled(bool(history.future))
        self._remove.setEnabled(scene is not None and len(scene.items) > 1)
        self.list.blockSignals(True)
        if (listed := [(item.name, item.colour) for item in scene.items] if scene else []) != self._listed:
            self._listed = listed
            self.list.clear()
            for index, (name, colour) in enumerate(listed):
                swatch = QPixmap(12, 12)
                swatch.fill(QColor(colour))
                self.list.addItem(QIcon(swatch), f"{index + 1}: {name}")
        self.list.setCurrentIndex(scene.selected if scene else -1)
        self.list.blockSignals(False)
