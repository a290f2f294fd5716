"""The fields of a scene: adding, copying, removing and colouring them, undoing that, and keeping it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from napari.utils.notifications import show_info
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QColorDialog, QComboBox, QFileDialog, QMenu, QWidget

from napari_sinr.session.closing import agrees_to_drop
from napari_sinr.session.session import Session
from napari_sinr.widgets.controls import ask_where, button, form, row
from napari_sinr.widgets.messages import reporting
from sinr_viewer.demos import DEMOS
from sinr_viewer.scene import FieldItem, Scene, open_item, save_scene
from sinr_viewer.scene.storage import SCENE_SUFFIX


class ScenePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        controller = self._controller = session.controller
        self._history = session.history
        self._listed: list[tuple[str, str]] = []
        self.list = QComboBox(objectName="selected", toolTip="The field that the sliders steer. Or click on it.")
        self.list.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.list.setMinimumContentsLength(12)
        self.list.currentIndexChanged.connect(self._select)
        add, menu = button("Add…", "Add a demo, a .sinr file or data to the scene.", lambda: None), QMenu(self)
        for source in (*DEMOS, ""):
            menu.addAction(source or "a file…", partial(self.add, source))
        add.clicked.connect(lambda: menu.popup(add.mapToGlobal(add.rect().bottomLeft())))
        self._undo = button("Undo", "Take back the last change (Ctrl+Z).", session.history.undo)
        self._redo = button("Redo", "Make it again (Ctrl+Shift+Z).", session.history.redo)
        colour = button("Colour…", "The selected field's colour.", self._recolour)
        duplicate = button("Duplicate", "Add a copy, with its own z. It shares the network.", self._duplicate)
        self._remove = button("Remove", "Take the selected field out of the scene.", self._drop)
        keep = button("Save scene…", "Write the fields' poses and views, and the camera.", self._save)
        rows = form(self)
        rows.addRow(row(self.list, colour, self._undo, self._redo))
        rows.addRow(row(add, duplicate, self._remove, keep))
        controller.changed.connect(self._display)
        self._display()

    def add(self, source: str) -> None:
        with reporting():
            if source := source or QFileDialog.getOpenFileName(self, "Add a field or data")[0]:
                self._add(open_item(source, self._controller.device))

    def _add(self, item: FieldItem) -> None:
        if self._controller.scene:
            self._controller.update(self._controller.scene.added(item))
            self._controller.go_home(turning=False)

    def _duplicate(self) -> None:
        if item := self._controller.field_item:
            self._add(item)

    def _drop(self) -> None:
        if (scene := self._controller.scene) and len(scene.items) > 1:
            rest = scene.removed()
            is_lost = Scene([scene.item]).unsaved and all(item.subject is not scene.item.subject for item in rest.items)
            if not is_lost or agrees_to_drop(self, [scene.item.name]):
                self._controller.update(rest)

    def _select(self, index: int) -> None:
        if (scene := self._controller.scene) and index >= 0:
            self._controller.update(replace(scene, selected=index))

    def _recolour(self) -> None:
        if (
            self._controller.item
            and (colour := QColorDialog.getColor(QColor(self._controller.item.colour), self)).isValid()
        ):
            self._controller.update(self._controller.item.coloured(colour.name()))

    def _save(self) -> None:
        scene = self._controller.scene
        if scene and (
            path := ask_where(
                self, scene.stored[0] if scene.stored else scene.item.name, [SCENE_SUFFIX], again=bool(scene.stored)
            )
        ):
            saved, scene = save_scene(self._controller.snapshot(), path), self._controller.scene or scene
            items = tuple(
                replace(old, source=new.source, stored=new.stored) if old.stored is not new.stored else old
                for old, new in zip(scene.fields, saved.fields, strict=True)
            )
            self._controller.update(replace(scene, items=items, stored=(str(Path(path).resolve()), items)))
            show_info(f"Saved {path}")

    def _display(self) -> None:
        scene, history = self._controller.scene, self._history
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
