"""A switch for each view, and under it a control for each of its settings."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QVBoxLayout, QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import NumberControl, button, combo_box, form, label, row
from napari_sinr.widgets.messages import reporting
from sinr_viewer.extract import has_surface
from sinr_viewer.fields.channels import velocity_in
from sinr_viewer.scene import FieldItem, SceneItem
from sinr_viewer.scene.looks import LOOKS, in_look
from sinr_viewer.views import ColouredView, FrameView, View
from sinr_viewer.views.kinds.levels import LevelView
from sinr_viewer.views.kinds.observer import ObserverView

_OF_COLOURS = ("colormap", "limits", "scale")
_COLORMAPS = ("viridis", "magma", "inferno", "plasma", "cividis", "turbo", "gray", "coolwarm", "RdBu_r", "PiYG")


class ViewPanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller = controller
        self._rows: list[tuple[QCheckBox, ViewSettings]] = []
        self._views: tuple[View, ...] = ()
        self._body = QWidget()
        QVBoxLayout(self).setContentsMargins(0, 0, 0, 0)
        controller.opened.connect(self._rebuild)
        controller.changed.connect(self._display)
        self._rebuild()

    def _rebuild(self) -> None:
        self._body.setParent(None)
        self._body.deleteLater()
        self._body, self._rows, self._views = QWidget(), [], ()
        self.layout().addWidget(self._body)
        rows, switches = form(self._body), QGridLayout()
        switches.setVerticalSpacing(0)
        if (field := self._controller.field_item) and has_surface(field.field):
            looks = (button(look, "One of the paper's views.", partial(self._look, look)) for look in LOOKS)
            rows.addRow(row(*looks))
        rows.addRow(switches)
        item = self._controller.item
        for index, view in enumerate(item.views if item else ()):
            assert item
            switch = QCheckBox(title_of(view), objectName=f"{view.name}_shown", toolTip=view.tip)
            settings = ViewSettings(self._controller, item, view)
            switch.toggled.connect(partial(settings.set, "shown"))
            switches.addWidget(switch, *divmod(index, 3))
            rows.addRow(settings)
            self._rows.append((switch, settings))
        self._display()

    def _look(self, look: str) -> None:
        if item := self._controller.field_item:
            self._controller.update(in_look(item, look))

    def _display(self) -> None:
        if (item := self._controller.item) and item.views is not self._views:
            old, self._views = self._views, item.views
            for view, (switch, settings) in zip(item.views, self._rows, strict=False):
                if not any(view is each for each in old):
                    with QSignalBlocker(switch):
                        switch.setChecked(view.shown)
                    settings.display(item, view)


def title_of(view: View) -> str:
    return "latent's arrows" if isinstance(view, FrameView) else view.name


class ViewSettings(QWidget):
    def __init__(self, controller: SceneController, item: SceneItem, view: View) -> None:
        super().__init__()
        self._controller, self._name, self._rows = controller, view.name, form(self)
        self._rows.addRow(heading := label())
        heading.setText(title_of(view))
        heading.setStyleSheet("font-style: italic")
        self._controls: dict[str, tuple[QWidget, Callable[[Any], None]]] = {}
        for setting in sorted(dataclasses.fields(view), key=lambda setting: setting.name in _OF_COLOURS):
            tip, span, among, kind = (setting.metadata.get(key) for key in ("tip", "span", "among", "control"))
            choices, name = among(item.subject) if among else (), f"{view.name}_{setting.name}"
            if setting.metadata.get("dim") not in (None, item.dim) or not (span or kind or len(choices) > 1):
                continue
            change = partial(self.set, setting.name)
            if span or kind in ("level", "speed"):
                control = _number(name, change, span or (0.0, 1.0))
            else:
                control = _text(name, change) if kind == "limits" else _choice(name, change, choices)
            control[0].setToolTip(tip)
            self._controls[setting.name] = control
            self._rows.addRow(setting.name, control[0])

    def set(self, setting: str, value: object) -> None:
        if item := self._controller.item:
            # An observer sets out at the time that is shown, so that the field stays in sight.
            more = {"since": item.time} if self._name == ObserverView.name and setting != "shown" else {}
            with reporting():
                self._controller.update(item.with_view(self._name, **{setting: value}, **more))

    def display(self, item: SceneItem, view: View) -> None:
        self.setVisible(view.shown and bool(self._controls))
        if not view.shown:
            return
        values: dict[str, Any] = {name: getattr(view, name) for name in self._controls}
        if isinstance(view, ColouredView) and isinstance(item, FieldItem):
            scale = view.colour_scale(*item.drawn_from(view))
            for name in _OF_COLOURS:
                self._rows.setRowVisible(
                    self._controls[name][0], bool(scale and (scale.is_bar or (scale.wheel and name == "limits")))
                )
            values["limits"] = view.limits, scale and scale.limits
        if isinstance(view, LevelView) and isinstance(item, FieldItem):
            field, display = item.drawn_from(view)
            slider: Any = self._controls["level"][0]
            if (slider.minimum(), slider.maximum()) != (span := display.ranges[view.channel]):
                slider.setRange(*span)
            values["level"] = view.usual_level(field, display)
        if isinstance(view, ObserverView) and isinstance(item, FieldItem):
            fastest = item.display.ranges[str(velocity_in(item.field.channels))][1]
            for control in (each[0] for each in self._controls.values()):
                if isinstance(control, NumberControl) and control.maximum() != fastest:
                    control.setRange(-fastest, fastest)
        for name, value in values.items():
            self._controls[name][1](value)


Control = tuple[QWidget, Callable[[Any], None]]  # With what shows a value in it.


def _number(name: str, change: Callable[[Any], None], span: tuple[float, float]) -> Control:
    control = NumberControl(name, "", change, logarithmic=span[0] > 0, whole=isinstance(span[0], int))
    control.setRange(*span)
    return control, control.display


def _choice(name: str, change: Callable[[Any], None], choices: Sequence[str]) -> Control:
    """With no choices it is for a colormap, and any of Matplotlib's can be typed."""
    box: QComboBox = combo_box(name, choices or ("auto", *_COLORMAPS))
    if choices:
        box.currentTextChanged.connect(change)
    else:
        box.setEditable(True)
        box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        box.currentIndexChanged.connect(lambda _: change(box.currentText()))
        box.lineEdit().returnPressed.connect(lambda: change(box.currentText()))

    def display(value: str) -> None:
        with QSignalBlocker(box):
            box.setCurrentIndex(box.findText(value or "auto"))
            box.setCurrentText(value or "auto")

    return box, display


def _text(name: str, change: Callable[[Any], None]) -> Control:
    """For the limits. While they are automatic it is empty, and shows them faintly."""
    line = QLineEdit(objectName=name)
    line.editingFinished.connect(lambda: change(line.text()))

    def display(limits: tuple[tuple[float, float] | None, ...]) -> None:
        chosen, found = ("" if ends is None else "{:.8g}, {:.8g}".format(*ends) for ends in limits)
        line.setText(chosen)
        line.setPlaceholderText(f"auto: {found}")

    return line, display
