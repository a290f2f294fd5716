"""The Lab dock: a group's kernel basis, and a steerable CNN beside a conventional one while a picture turns."""

from __future__ import annotations

import re
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from magicgui import widgets
from napari.layers import Image
from qtpy.QtCore import QSignalBlocker, QTimer
from qtpy.QtWidgets import QComboBox, QFileDialog, QWidget

from napari_sinr.docks.dock import Dock
from napari_sinr.from_layers import picture_in
from napari_sinr.panels.surfaces import SurfacePanel
from napari_sinr.widgets.controls import NumberControl, button, form, label, named, row, section, spin_box
from napari_sinr.widgets.messages import reporting
from sinr_viewer.errors import InputError
from sinr_viewer.lab import LabItem, lab_features, lab_kernels
from sinr_viewer.lab.features import PICTURES, errors_now
from sinr_viewer.lab.item import MOST_TURNS
from sinr_viewer.scene import Item, Pose, SceneItem, open_item
from sinr_viewer.scene.items.actions import PICTURE
from sinr_viewer.scene.proof import marked_values
from sinr_viewer.steerable import Fields, PlaneGroup
from sinr_viewer.steerable.fields import type_names
from sinr_viewer.views.kinds.images import FRAMES

_FAMILIES = ("mirror", "C_N", "D_N", "SO(2)", "O(2)")
_FEATURES = "Turned back, steerable features stay still. Neither network is trained: the law holds for any weights."
_ENCODER = "The slider turns only the picture. A steerable CNN reads z from it, and the flow follows."
_KERNELS = (
    "Each block is one kernel of the basis, with a row for each channel out and a column for each channel in. "
    "Turning it is the same as mixing its channels: that is the constraint."
)


class LabDock(Dock):
    """Its pictures are a scene's items, so the Steer dock steers them too, and makes their figures and films."""

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, 290)
        controller = self.controller
        self._files: list[str] = []
        self.family = named("lab_group", widgets.ComboBox(choices=_FAMILIES, value="O(2)"), self._on_group)
        self.family.tooltip = "The turns and mirrors that the steerable kernels follow."
        self.order = named("lab_order", spin_box("", 8, (1, MOST_TURNS), "N: how many turns."), self._on_group)
        self.angle = NumberControl("lab_angle", "Degrees, counter-clockwise.", lambda angle: self._pose(rotate=angle))
        self.angle.setRange(-180, 180)
        self.mirror = named("lab_mirror", widgets.CheckBox(text="mirror"), lambda: self._pose(mirror=self.mirror.value))
        self.mirror.tooltip = "Flip x, before turning."
        self.picture = named("lab_picture", widgets.ComboBox(choices=self._pictures), self.show_features)
        self.picture.tooltip = "A demo's photograph, one of your Image layers, or a file."
        self.takes, self.gives = (self._type_box(name) for name in ("takes", "gives"))
        self.page = named("lab_page", spin_box("", 1, (1, 1), "A large basis has several pages."), self.show_kernels)
        self.errors, self.meaning = label("lab_errors"), label()
        self.errors.setToolTip("The RMS change of the turned-back features, over their RMS at rest.")
        self.stack(*self._parts(), self.meaning)
        self._timer = QTimer(self, singleShot=True, interval=100)
        self._timer.timeout.connect(self._display_errors)
        self._timer.timeout.connect(self._display_pose)  # Again, because a finite group may have moved the angle.
        for event in (controller.viewer.layers.events.inserted, controller.viewer.layers.events.removed):
            event.connect(self._on_layers)
        controller.changed.connect(self._display)
        controller.opened.connect(self._on_opened)
        self._offer_types()
        self._on_opened()
        if not isinstance(controller.item, LabItem):
            self.show_features()

    def _parts(self) -> list[QWidget]:
        common, features, kernels, encoder = (form(QWidget(self)) for _ in range(4))
        common.addRow("group", row(self.family.native, self.order.native))
        common.addRow("turn", self.angle)
        common.addRow("", self.mirror.native)
        features.addRow(
            "picture", row(self.picture.native, button("File…", "Choose a picture.", self._browse, "lab_file"))
        )
        features.addRow(button("Show features", "A steerable CNN beside a conventional one.", self.show_features))
        features.addRow(self.errors)
        kernels.addRow("from", self.takes)
        kernels.addRow("to", self.gives)
        kernels.addRow("page", self.page.native)
        kernels.addRow(button("Show kernels", "The basis between these two types.", self.show_kernels))
        encoder.addRow(button("Turn the picture", "The flow follows through the encoder.", self.show_encoder))
        titled = {"Features of a turning picture": features, "Kernel basis": kernels, "z from a picture": encoder}
        flat = [section(title, rows.parentWidget(), expanded=True) for title, rows in titled.items()]
        self._flat = [common.parentWidget(), *flat]
        self._back = button("Back to the plane", "Features, kernels and the encoder.", self.show_features, "lab_back")
        return [*self._flat, section("Gauges on a surface", SurfacePanel(self.controller), expanded=True), self._back]

    def _type_box(self, name: str) -> QComboBox:
        box = QComboBox(objectName=f"lab_{name}", editable=True, toolTip="A type, or a sum such as trivial + irrep(2).")
        box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        box.currentIndexChanged.connect(lambda _: self.show_kernels(page=1))
        box.lineEdit().returnPressed.connect(lambda: self.show_kernels(page=1))
        return box

    @property
    def _item(self) -> LabItem | None:
        """The picture of the plane, if one is shown."""
        return item if isinstance(item := self.controller.item, LabItem) and item.dim == 2 else None

    @property
    def _steered(self) -> SceneItem | None:
        """What this dock's own slider turns."""
        return item if isinstance(item := self.controller.item, Item) and item.action == PICTURE else self._item

    @property
    def _group(self) -> PlaneGroup:
        return PlaneGroup.of(self.family.value.replace("N", str(self.order.value)))

    def show_features(self) -> None:
        with reporting():
            if isinstance(picture := self.picture.value, Image):
                picture = picture_in(picture, self.controller.viewer.dims.point, fewest=512)
            self._show(lab_features(picture, self._group))

    def show_kernels(self, *, page: int | None = None) -> None:
        with reporting():
            types = self.takes.currentText(), self.gives.currentText()
            self._show(lab_kernels(self._group, *types, page or self.page.value))

    def show_encoder(self) -> None:
        """On the open field if it has such an encoder, and else on a demo."""
        if not ((item := self.controller.field_item) and getattr(item.field, "follows_pictures", False)):
            demo = self.picture.value if self.picture.value in PICTURES else PICTURES[0]
            self.controller.show(item := open_item(demo, self.controller.device))
        self.controller.update(item.acting(PICTURE).with_view("background", shown=True, show=FRAMES[0]))

    def _show(self, item: LabItem) -> None:
        """In the pose that the Lab has, as far as the new picture's group allows."""
        if before := self._item:
            self.controller.update(replace(item, pose=before.pose).within(item.group))
            self._on_opened()
            if before.corners != item.corners:
                self.controller.go_home()
        else:
            self.controller.show(item)

    def _on_group(self) -> None:
        self._offer_types()
        self.show_kernels(page=1) if self._item and self._item.maker == lab_kernels.__name__ else self.show_features()

    def _offer_types(self) -> None:
        """A type that the group has too stays chosen."""
        self.order.visible, names = "N" in self.family.value, type_names(self._group)
        for box in (self.takes, self.gives):
            with QSignalBlocker(box):
                chosen = box.currentText() or "irrep(1)"
                box.clear()
                box.addItems(names)
                try:
                    Fields.of(self._group, chosen)
                except InputError:
                    chosen = "regular" if self._group.turns else "irrep(1)"
                box.setCurrentIndex(box.findText(chosen))
                box.setEditText(chosen)

    def _pictures(self, _: object) -> list[tuple[str, Any]]:
        layers = (
            x for x in self.controller.viewer.layers if isinstance(x, Image) and not self.controller.layer_set.owns(x)
        )
        files = [(Path(file).name, file) for file in self._files]
        return [*((name, name) for name in PICTURES), *files, *((layer.name, layer) for layer in layers)]

    def _on_layers(self) -> None:
        with self.picture.changed.blocked():
            self.picture.reset_choices()

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Choose a picture")[0]:
            self._show(lab_features(path, self._group))

    def _pose(self, **change: Any) -> None:
        if self._steered is None:
            self.show_features()
        if item := self._steered:
            pose = replace(Pose.of(item.pose, item), **change).within(item.group)
            self.controller.update(item.posed(pose.transform(item)))

    def _on_opened(self) -> None:
        """A script or the command line may have made the picture."""
        is_curved = isinstance(self.controller.item, LabItem) and self._item is None
        for part in (*self._flat, self._back):
            part.setVisible(is_curved == (part is self._back))
        if not (item := self._item):
            return
        options, group = item.options, PlaneGroup.of(item.options["group"])
        with ExitStack() as quiet:
            for widget in (self.family, self.order, self.page, self.picture):
                quiet.enter_context(widget.changed.blocked())
            if group != self._group:
                self.family.value = re.sub(r"_\d+", "_N", str(group))
                self.order.value = group.turns or self.order.value
                self._offer_types()
            if isinstance(picture := options.get("picture"), str):
                self._files += [picture] * (picture not in (*PICTURES, *self._files))
                self.picture.reset_choices()
                self.picture.value = picture
            if "page" in options:
                self.page.max, self.page.value = item.pages, options["page"]
                self.takes.setEditText(options["takes"])
                self.gives.setEditText(options["gives"])
        self._display()

    def _display(self) -> None:
        self._display_pose()
        if not self._timer.isActive():
            self._timer.start()

    def _display_pose(self) -> None:
        if item := self._steered:
            pose = Pose.of(item.pose, item)
            self.angle.display(float(np.ravel(pose.rotate)[0]))
            with self.mirror.changed.blocked():
                self.mirror.value = pose.mirror

    def _display_errors(self) -> None:
        if item := self._item:
            self.meaning.setText(_KERNELS if "page" in item.options else _FEATURES)
        else:
            self.meaning.setText(f"{_ENCODER} {marked_values(self._steered)}" if self._steered else "")
        errors = errors_now(self._item) if self._item else {}
        lines = ["Errors of the scalar and the vector"] * bool(errors)
        self.errors.setText("\n".join(lines + [f"{name}: {s:.1%}, {v:.1%}" for name, (s, v) in errors.items()]))
