"""The sliders on z's scalars: a family's shares, or any numbers."""

from __future__ import annotations

from functools import partial

import numpy as np
from qtpy.QtWidgets import QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import NumberControl, form, label
from sinr_viewer.errors import InputError

_MOST = 16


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
        item = self._controller.field_item
        self._members, scalars = list(getattr(item and item.field, "members", ())), item.latent.scalars if item else ()
        for index, name in enumerate(self._members or [f"scalar {k + 1}" for k in range(min(len(scalars), _MOST))]):
            tip = "This member's share." if self._members else "One of z's scalars."
            control, title = NumberControl(f"s_{index + 1}", tip, partial(self._set, index)), label()
            reach = 2 * max(1.0, *np.abs(scalars))
            control.setRange(*(0, 1) if self._members else (-reach, reach))
            title.setText(name if len(name) < 16 else name[:14] + "…")
            self._rows.addRow(title, control)
            self._controls.append(control)
        self.setVisible(bool(self._controls))
        self._display()

    def _set(self, index: int, share: float) -> None:
        """In a family, the others keep their proportions, and make up the rest."""
        if not self._members and (item := self._controller.field_item):
            self._controller.update(item.blended(np.where(np.arange(len(s := item.latent.scalars)) == index, share, s)))
            return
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
