"""The sliders on a family's scalars s."""

from __future__ import annotations

from functools import partial

import numpy as np
from qtpy.QtWidgets import QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import NumberControl, form, label
from sinr_viewer.errors import InputError


class BlendPanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller, self._rows = controller, form(self)
        self._controls: list[NumberControl] = []
        controller.opened.connect(self._rebuild)
        controller.changed.connect(self._display)
        self._rebuild()

    def _rebuild(self) -> None:
        while self._rows.rowCount():
            self._rows.removeRow(0)
        self._controls = []
        for index, name in enumerate(
            getattr(self._controller.field_item and self._controller.field_item.field, "members", ())
        ):
            control, title = NumberControl(f"s_{index + 1}", "This member's share.", partial(self._set, index)), label()
            control.setRange(0, 1)
            title.setText(name if len(name) < 16 else name[:14] + "…")
            self._rows.addRow(title, control)
            self._controls.append(control)
        self.setVisible(bool(self._controls))
        self._display()

    def _set(self, index: int, share: float) -> None:
        """The others keep their proportions, and make up the rest."""
        if not 0 <= share <= 1:
            raise InputError(f"A member's share is from 0 to 1, not {share:g}.")
        if item := self._controller.field_item:
            others = np.delete(item.latent.scalars, index)
            others = others if others.any() else np.eye(len(others))[0]
            self._controller.update(item.blended(np.insert(others / others.sum() * (1 - share), index, share)))

    def _display(self) -> None:
        for control, share in zip(
            self._controls,
            self._controller.field_item.latent.scalars if self._controller.field_item else (),
            strict=False,
        ):
            control.display(float(share))
