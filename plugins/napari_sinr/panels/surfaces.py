"""The Lab's pictures of curved surfaces. The Steer dock has their views' controls."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import button, combo_box, form, row
from napari_sinr.widgets.messages import reporting
from sinr_viewer.lab import lab_convolution, lab_gauges
from sinr_viewer.lab.curved.item import StructureItem
from sinr_viewer.lab.curved.structures import STRUCTURES

Maker = Callable[[str], StructureItem]


class SurfacePanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller, self._rows = controller, form(self)
        self._maker: Maker = lab_gauges
        self._structure = combo_box("lab_structure", list(STRUCTURES), "A surface, and which of its frames count.")
        self._structure.setCurrentText("sphere")
        self._structure.currentTextChanged.connect(lambda _: self._show(self._maker))
        self._rows.addRow("structure", self._structure)
        gauges = button("Show gauges", "Frames and transport.", partial(self._show, lab_gauges))
        kernels = button("Show convolutions", "Kernels and features on it.", partial(self._show, lab_convolution))
        self._rows.addRow(row(gauges, kernels))
        controller.opened.connect(self._on_opened)
        self._on_opened()

    def _show(self, maker: Maker) -> None:
        self._maker = maker
        with reporting():
            self._controller.show(maker(self._structure.currentText()))

    def _on_opened(self) -> None:
        if isinstance(item := self._controller.item, StructureItem):
            with QSignalBlocker(self._structure):
                self._structure.setCurrentText(item.options["structure"])
