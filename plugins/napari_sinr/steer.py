"""The Steer dock."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from magicgui import widgets
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import QFileDialog, QFrame, QMainWindow, QScrollArea, QVBoxLayout, QWidget
from superqt import QCollapsible

from napari_sinr.controls import button, form, label, row
from napari_sinr.messages import reporting
from napari_sinr.pose_panel import PosePanel
from napari_sinr.readouts import KeyReadout, LatentReadout
from napari_sinr.save_panel import SavePanel
from napari_sinr.stage import stage_of
from napari_sinr.view_panel import ViewPanel
from sinr_viewer.model import DEMOS, Field
from sinr_viewer.model.devices import available_devices, choose_device, describe_device
from sinr_viewer.scene import Item, open_item


class SteerDock(QScrollArea):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(360)
        self.stage = stage = stage_of(napari_viewer)
        self._opened: dict[str, Item] = {}
        self.chooser = widgets.ComboBox(
            choices=self._choices, nullable=True, tooltip="A demo, or a file opened before."
        )
        self.chooser.native.setObjectName("field")
        self.chooser.changed.connect(self._on_chosen)
        self.device = widgets.ComboBox(choices=available_devices(), tooltip="Where the network runs.")
        self.device.native.setObjectName("device")
        self.device.changed.connect(self._on_device)
        self._status = label("status")
        self._credit = label("credit")
        self._credit.setEnabled(False)

        head, foot = QWidget(), QWidget()
        form(head).addRow(
            "field", row(self.chooser.native, button("Open…", "Open a .sinr file.", self._browse))
        )
        form(foot).addRow(self.device.native, self._status)
        self.setWidget(QWidget())
        column = QVBoxLayout(self.widget())
        for part in (head, PosePanel(stage), LatentReadout(stage), KeyReadout(stage)):
            column.addWidget(part)
        column.addWidget(section("Views", ViewPanel(stage), expanded=True))
        column.addWidget(SavePanel(stage))
        column.addStretch()
        column.addWidget(self._credit)
        column.addWidget(foot)
        stage.opened.connect(self._on_opened)
        self._on_opened()

    def sizeHint(self) -> QSize:
        return QSize(380, 900)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Polish, QEvent.Type.Show) and isinstance(self.window(), QMainWindow):
            self.stage.watch(self.window())
        return bool(super().event(event))

    def offer(self, item: Item) -> str:
        """Add an item to the chooser."""
        name = item.source or item.name
        if name not in DEMOS:
            self._opened[name] = item
            with self.chooser.changed.blocked():
                self.chooser.reset_choices()
        return name

    def _choices(self, _: object) -> list[tuple[str, str]]:
        return [
            *((name, name) for name in DEMOS),
            *((item.name, name) for name, item in self._opened.items()),
        ]

    def _on_chosen(self, name: str | None) -> None:
        with reporting():
            self.stage.show(self._opened.get(name) or open_item(name, self.stage.device) if name else None)

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open a field", "", "Fields (*.sinr)")[0]:
            self.stage.show(open_item(path, self.stage.device))

    def _on_device(self, name: str) -> None:
        self.stage.device = name
        if (item := self.stage.item) and isinstance(item.field, Field):
            self.stage.update(replace(item, field=item.field.to(name)))
        self._on_opened()

    def _on_opened(self) -> None:
        item = self.stage.item
        device = item.field.device if item else choose_device(self.stage.device)
        with self.chooser.changed.blocked(), self.device.changed.blocked():
            self.chooser.value = item and self.offer(item)
            self.device.value = str(device)
        self._status.setText(describe_device(device))
        self._credit.setText(item.field.about.credit if item else "")


def section(title: str, content: QWidget, *, expanded: bool) -> QWidget:
    folder = QCollapsible(title)
    folder.layout().setContentsMargins(0, 0, 0, 0)
    folder.addWidget(content)
    if expanded:
        folder.expand(animate=False)
        folder.content().setMaximumHeight(1 << 20)
    return folder
