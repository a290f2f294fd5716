"""The Steer dock: a sentence, the sliders, the views, and saving. All else is folded away."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from magicgui import widgets
from qtpy.QtWidgets import QFileDialog, QVBoxLayout, QWidget

from napari_sinr.docks.dock import Dock
from napari_sinr.panels.blend import BlendPanel
from napari_sinr.panels.compare import ComparePanel
from napari_sinr.panels.data import DataPanel
from napari_sinr.panels.figure import FigurePanel
from napari_sinr.panels.gallery import Gallery
from napari_sinr.panels.group import GroupPanel
from napari_sinr.panels.intro import IntroPanel
from napari_sinr.panels.pose import PosePanel
from napari_sinr.panels.readouts import ErrorReadout, LatentReadout, SpeedReadout
from napari_sinr.panels.save import SavePanel
from napari_sinr.panels.scene import ScenePanel
from napari_sinr.panels.snap import SnapPanel
from napari_sinr.panels.view import ViewPanel
from napari_sinr.session.napari_docks import show_layer_docks
from napari_sinr.session.tasks import TaskBar
from napari_sinr.widgets.controls import button, form, kinds_of_file, label, row, section
from napari_sinr.widgets.messages import reporting
from sinr_viewer.data import SUFFIXES
from sinr_viewer.demos import DEMOS
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.fields.devices import available_devices, choose_device
from sinr_viewer.scene import Scene, open_item
from sinr_viewer.scene.looks import introduced

_DOCKS = {
    "Fit": ("open_fit", "Fit a field to your own data, with a smoothing or a budget."),
    "Measure": ("measure", "Profiles, histories, means, and layers."),
    "Inspect": ("inspect", "See the proof that it is the network that follows."),
    "Lab": ("lab", "See why steerable CNNs work."),
}


class SteerDock(Dock):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, 384)
        controller = self.controller
        self.chooser = widgets.ComboBox(
            choices=self._choices, nullable=True, tooltip="A demo, or what was open before."
        )
        self.chooser.native.setObjectName("field")
        self.chooser.native.setMinimumContentsLength(10)
        self.chooser.native.setSizeAdjustPolicy(
            self.chooser.native.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.chooser.changed.connect(self._on_chosen)
        self.device = widgets.ComboBox(choices=available_devices(), tooltip="Where the network runs.")
        self.device.native.setObjectName("device")
        self.device.changed.connect(self._on_device)
        self._credit = label("credit")
        self._credit.setEnabled(False)
        self.tasks, intro, pose = TaskBar(controller), IntroPanel(controller), PosePanel(controller)
        figures, files = FigurePanel(controller, self.tasks), SavePanel(controller, self.tasks)
        head = row(
            self.chooser.native,
            button("Open…", "Open data, a series of files, a .sinr file or a scene.", self._browse),
            button("Demos…", "See the demos.", lambda: Gallery(self, self._on_chosen).open()),
            button("Tour", "Go through the paper's three experiments.", intro.start_tour),
        )
        self._for_fields = compare, snap, saving = (
            section("Compare with the data", ComparePanel(controller), expanded=False),
            section("Snap onto a scan or a picture", SnapPanel(controller), expanded=False),
            section("Exports and saved fields", files, expanded=False),
        )
        steering = _column(LatentReadout(controller), GroupPanel(controller), pose.turns)
        form(status := QWidget()).addRow(self.device.native, SpeedReadout(controller))
        tools = [button(name, tip, lambda name=name: self._open_dock(name), key) for name, (key, tip) in _DOCKS.items()]  # type: ignore[misc]
        tools.append(button("Layers", "Show or hide napari's list of layers.", lambda: show_layer_docks(self.window())))
        self.stack(
            head,
            intro,
            pose,
            BlendPanel(controller),
            DataPanel(self.session),
            section("Views", ViewPanel(controller), expanded=True),
            section("Size and style of pictures", figures, expanded=False),
            saving,
            compare,
            section("The latent z, and its group", steering, expanded=False),
            section("Several fields, and undo", ScenePanel(self.session), expanded=False),
            snap,
            self._credit,
            foot=[ErrorReadout(controller), self.tasks, row(*figures.buttons, files.export), row(*tools), status],
        )
        controller.opened.connect(self._on_opened)
        self._on_opened()

    def _open_dock(self, name: str) -> None:
        dock = self.controller.viewer.window.add_plugin_dock_widget("sinr-viewer", name)[0]
        dock.show()
        dock.raise_()

    def _choices(self, _: object) -> list[str]:
        recent, scene = self.controller.recent, self.controller.scene
        return list(dict.fromkeys([*DEMOS, *recent.scenes, *([recent.title(scene)] if scene else [])]))

    def _on_chosen(self, title: str | None) -> None:
        with reporting():
            if title in self.controller.recent.scenes:
                self.controller.show(self.controller.recent.take(str(title)))
            else:
                self.controller.show(introduced(Scene([open_item(title, self.controller.device)])) if title else None)

    def _browse(self) -> None:
        if paths := QFileDialog.getOpenFileNames(self, "Open", "", kinds_of_file(".sinr", ".json", *SUFFIXES))[0]:
            self.session.opener.open(paths)

    def _on_device(self, name: str) -> None:
        self.controller.device = name
        if (scene := self.controller.scene) and self.controller.field_item:
            moved: dict[FieldLike, FieldLike] = {
                item.field: item.field.to(name) for item in scene.fields if isinstance(item.field, Field)
            }
            self.controller.update(
                replace(scene, items=[replace(i, field=moved.get(i.field, i.field)) for i in scene.fields])
            )

    def _on_opened(self) -> None:
        scene, item = self.controller.scene, self.controller.field_item
        with self.chooser.changed.blocked(), self.device.changed.blocked():
            self.chooser.reset_choices()
            self.chooser.value = scene and self.controller.recent.title(scene)
            self.device.value = str(
                item.field.device if item and not item.is_data else choose_device(self.controller.device)
            )
        for part in self._for_fields:
            part.setVisible(scene is None or item is not None)
        self._credit.setText(item.field.about.credit if item else "")


def _column(*parts: QWidget) -> QWidget:
    layout = QVBoxLayout(whole := QWidget())
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        layout.addWidget(part)
    return whole
