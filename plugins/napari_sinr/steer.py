"""The Steer dock."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from magicgui import widgets
from qtpy.QtWidgets import QFileDialog, QWidget

from napari_sinr.blend_panel import BlendPanel
from napari_sinr.compare_panel import ComparePanel
from napari_sinr.controls import button, form, label, row, section
from napari_sinr.dock import Dock
from napari_sinr.figure_panel import FigurePanel
from napari_sinr.group_panel import GroupPanel
from napari_sinr.messages import reporting
from napari_sinr.pose_panel import PosePanel
from napari_sinr.readouts import CursorReadout, KeyReadout, LatentReadout, SpeedReadout
from napari_sinr.save_panel import SavePanel
from napari_sinr.scene_panel import ScenePanel
from napari_sinr.snap_panel import SnapPanel
from napari_sinr.view_panel import ViewPanel
from sinr_viewer.model import DEMOS, Field, FieldLike
from sinr_viewer.model.devices import available_devices, choose_device
from sinr_viewer.scene import open_item, open_scene


class SteerDock(Dock):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, 384)
        stage = self.stage
        self.chooser = widgets.ComboBox(
            choices=self._choices, nullable=True, tooltip="A demo, or what was open before."
        )
        self.chooser.native.setObjectName("field")
        self.chooser.native.setMinimumContentsLength(6)
        self.chooser.native.setSizeAdjustPolicy(
            self.chooser.native.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.chooser.changed.connect(self._on_chosen)
        self.device = widgets.ComboBox(choices=available_devices(), tooltip="Where the network runs.")
        self.device.native.setObjectName("device")
        self.device.changed.connect(self._on_device)
        self._credit = label("credit")
        self._credit.setEnabled(False)
        browse = button("Open…", "Open a .sinr file or a scene.", self._browse)
        fit = button("Fit…", "Fit a field to your own data.", lambda: self._open_dock("Fit"), "open_fit")
        inspect = button("Inspect", "See the proof of equivariance.", lambda: self._open_dock("Inspect"))
        lab = button("Lab", "See why steerable CNNs work.", lambda: self._open_dock("Lab"))
        head, foot = QWidget(), QWidget()
        form(head).addRow(row(self.chooser.native, browse, fit, inspect, lab))
        form(foot).addRow(self.device.native, SpeedReadout(stage))
        self._for_fields = compare, snap, files = (
            section("Truth, error and channels", ComparePanel(stage), expanded=False),
            section("Snap onto a scan or a picture", SnapPanel(stage), expanded=False),
            section("Files", SavePanel(stage), expanded=True),
        )
        self.stack(
            head,
            ScenePanel(stage),
            GroupPanel(stage),
            PosePanel(stage),
            BlendPanel(stage),
            LatentReadout(stage),
            KeyReadout(stage),
            section("Views", ViewPanel(stage), expanded=True),
            compare,
            snap,
            section("Pictures and films", FigurePanel(stage), expanded=True),
            files,
            self._credit,
            foot=[CursorReadout(stage), foot],
        )
        stage.opened.connect(self._on_opened)
        self._on_opened()

    def _open_dock(self, name: str) -> None:
        dock = self.stage.viewer.window.add_plugin_dock_widget("sinr-viewer", name)[0]
        dock.show()
        dock.raise_()

    def _choices(self, _: object) -> list[str]:
        shelf, scene = self.stage.shelf, self.stage.scene
        return list(dict.fromkeys([*DEMOS, *shelf.scenes, *([shelf.title(scene)] if scene else [])]))

    def _on_chosen(self, title: str | None) -> None:
        with reporting():
            if title in self.stage.shelf.scenes:
                self.stage.show(self.stage.shelf.take(str(title)))
            else:
                self.stage.show(open_item(title, self.stage.device) if title else None)

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open", "", "Fields and scenes (*.sinr *.json)")[0]:
            self.stage.show(open_scene(path, self.stage.device))

    def _on_device(self, name: str) -> None:
        self.stage.device = name
        if scene := self.stage.scene:
            moved: dict[FieldLike, FieldLike] = {
                item.field: item.field.to(name) for item in scene.items if isinstance(item.field, Field)
            }
            self.stage.update(
                replace(scene, items=[replace(i, field=moved.get(i.field, i.field)) for i in scene.items])
            )

    def _on_opened(self) -> None:
        scene, item = self.stage.scene, self.stage.item
        with self.chooser.changed.blocked(), self.device.changed.blocked():
            self.chooser.reset_choices()
            self.chooser.value = scene and self.stage.shelf.title(scene)
            self.device.value = str(item.field.device if item else choose_device(self.stage.device))
        for part in self._for_fields:
            part.setVisible(item is None or bool(item.field.channels))
        self._credit.setText(item.field.about.credit if item else "")
