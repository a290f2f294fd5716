"""The chooser for the group that the sliders stay in."""

from __future__ import annotations

from magicgui import widgets
from qtpy.QtWidgets import QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import form, label, row, spin_box
from napari_sinr.widgets.messages import reporting
from sinr_viewer.geometry.groups import FAMILIES, Group


class GroupPanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller = controller
        self._shown: Group | None = None
        self._family = widgets.ComboBox(choices=self._families, tooltip="Every group has the translations.")
        self._family.native.setObjectName("group")
        self._order = spin_box("group_order", 4, (1, 360), "N: how many turns there are. In 3D they are about z.")
        self._scales = widgets.CheckBox(text="scaling", tooltip="Add uniform scaling to the group.")
        self._scales.native.setObjectName("group_scales")
        self._note = label("group_note")
        self._inputs = (self._family, self._order, self._scales)
        rows = form(self)
        self._order_label = label()
        self._order_label.setText("N =")
        rows.addRow("group", row(self._family.native, self._order_label, self._order.native, self._scales.native))
        rows.addRow(self._note)
        for widget in self._inputs:
            widget.changed.connect(self._on_chosen)
        controller.opened.connect(self._on_opened)
        controller.changed.connect(self._display)
        self._on_opened()

    def _families(self, _: object) -> tuple[str, ...]:
        return FAMILIES[:-1] if self._controller.item and self._controller.item.why_no_shear else FAMILIES

    def _on_chosen(self) -> None:
        if item := self._controller.item:
            with reporting():
                self._controller.update(item.within(Group(*(widget.value for widget in self._inputs))))

    def _on_opened(self) -> None:
        self._shown, reason = None, self._controller.item.why_no_shear if self._controller.item else ""
        self.setEnabled(self._controller.item is not None)
        self._note.setText(reason)
        self._note.setVisible(bool(reason))
        with self._family.changed.blocked():
            self._family.reset_choices()
        self._display()

    def _display(self) -> None:
        if (group := self._controller.item.group if self._controller.item else Group()) != self._shown:
            self._shown = group
            for widget, value in zip(self._inputs, (group.family, group.order, group.scales), strict=True):
                with widget.changed.blocked():
                    widget.value = value
            self._order_label.setVisible(group.discrete)
            self._order.visible, self._scales.visible = group.discrete, not group.allows("shear")
