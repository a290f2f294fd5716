"""A switch for each view, and under it a control for each of its settings."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

from magicgui import widgets
from qtpy.QtWidgets import QVBoxLayout, QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import NumberControl, form
from sinr_viewer.scene import SceneItem
from sinr_viewer.views import View


class ViewPanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller = controller
        self._displays: list[Callable[[SceneItem], None]] = []
        self._views: tuple[View, ...] = ()
        self._body = QWidget()
        QVBoxLayout(self).setContentsMargins(0, 0, 0, 0)
        controller.opened.connect(self._rebuild)
        controller.changed.connect(self._display)
        self._rebuild()

    def _rebuild(self) -> None:
        self._body.setParent(None)
        self._body.deleteLater()
        self._body, self._displays, self._views = QWidget(), [], ()
        self.layout().addWidget(self._body)
        rows = form(self._body)
        if item := self._controller.item:
            for view in item.views:
                rows.addRow(self._choice(widgets.CheckBox(text=view.name, tooltip=view.tip), view, "shown"))
                rows.addRow(self._settings(item, view))
        self._display()

    def _settings(self, item: SceneItem, view: View) -> QWidget:
        box = QWidget()
        rows = form(box)
        rows.setContentsMargins(22, 0, 0, 0)
        for setting in dataclasses.fields(view):
            tip, span, among = (setting.metadata.get(key) for key in ("tip", "span", "among"))
            if setting.metadata.get("dim") not in (None, item.dim) or (among and len(among(item.subject)) < 2):
                continue
            if among:
                combo = widgets.ComboBox(choices=list(among(item.subject)), tooltip=tip)
                rows.addRow(setting.name, self._choice(combo, view, setting.name))
            elif span:
                rows.addRow(setting.name, self._number(view, setting.name, str(tip), span))
        self._displays.append(lambda item: box.setVisible(item.view(view.name).shown and rows.rowCount() > 0))
        return box

    def _number(self, view: View, setting: str, tip: str, span: tuple[float, float]) -> QWidget:
        change, whole = partial(self._set, view.name, setting), isinstance(span[0], int)
        control = NumberControl(f"{view.name}_{setting}", tip, change, logarithmic=span[0] > 0, whole=whole)
        control.setRange(*span)
        self._displays.append(lambda item: control.display(getattr(item.view(view.name), setting)))
        return control

    def _choice(self, widget: Any, view: View, setting: str) -> QWidget:
        def display(item: SceneItem) -> None:
            with widget.changed.blocked():
                widget.value = getattr(item.view(view.name), setting)

        widget.native.setObjectName(f"{view.name}_{setting}")
        widget.changed.connect(lambda value: self._set(view.name, setting, value))
        self._displays.append(display)
        return widget.native

    def _set(self, view: str, setting: str, value: object) -> None:
        if item := self._controller.item:
            self._controller.update(item.with_view(view, **{setting: value}))

    def _display(self) -> None:
        if (item := self._controller.item) and item.views is not self._views:
            self._views = item.views
            for display in self._displays:
                display(item)
