"""The chooser for the group that the sliders stay in."""

from __future__ import annotations

from magicgui import widgets
from qtpy.QtWidgets import QWidget

from napari_sinr.controls import form, label, row, spin_box
from napari_sinr.messages import reporting
from napari_sinr.stage import Stage
from sinr_viewer.scene.groups import FAMILIES, Group, why_no_shear


class GroupPanel(QWidget):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage = stage
        self._shown: Group | None = None
        self._family = widgets.ComboBox(choices=self._families, tooltip="Every group has the translations.")
        self._family.native.setObjectName("group")
        self._order = spin_box("group_order", 4, (1, 360), "N: how many turns there are. In 3D they are about z.")
        self._scales = widgets.CheckBox(text="scaling", tooltip="Add uniform scaling to the group.")
        self._scales.native.setObjectName("group_scales")
        self._note = label("group_note")
        self._inputs = (self._family, self._order, self._scales)
        rows = form(self)
        rows.addRow("group", row(*(widget.native for widget in self._inputs)))
        rows.addRow(self._note)
        for widget in self._inputs:
            widget.changed.connect(self._on_chosen)
        stage.opened.connect(self._on_opened)
        stage.changed.connect(self._display)
        self._on_opened()

    def _families(self, _: object) -> tuple[str, ...]:
        return FAMILIES[:-1] if self._stage.item and why_no_shear(self._stage.item.field) else FAMILIES

    def _on_chosen(self) -> None:
        if item := self._stage.item:
            with reporting():
                self._stage.update(item.within(Group(*(widget.value for widget in self._inputs))))

    def _on_opened(self) -> None:
        self._shown, reason = None, why_no_shear(self._stage.item.field) if self._stage.item else ""
        self.setEnabled(self._stage.item is not None)
        self._note.setText(reason)
        self._note.setVisible(bool(reason))
        with self._family.changed.blocked():
            self._family.reset_choices()
        self._display()

    def _display(self) -> None:
        if (group := self._stage.item.group if self._stage.item else Group()) != self._shown:
            self._shown = group
            for widget, value in zip(self._inputs, (group.family, group.order, group.scales), strict=True):
                with widget.changed.blocked():
                    widget.value = value
            self._order.visible, self._scales.visible = group.discrete, not group.allows("shear")
