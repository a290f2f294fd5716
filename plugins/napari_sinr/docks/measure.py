"""The Measure dock."""

from typing import Any

from qtpy.QtCore import QSize

from napari_sinr.docks.dock import Dock
from napari_sinr.panels.derive import DerivePanel
from napari_sinr.panels.layers import SamplePanel, SeedPanel
from napari_sinr.panels.probes import ProbePanel
from napari_sinr.widgets.controls import section


class MeasureDock(Dock):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, 300)
        self.probes = ProbePanel(self.controller)
        self.derived, self.samples = DerivePanel(self.controller), SamplePanel(self.controller)
        self.stack(
            section("Profile and history", self.probes, expanded=True),
            section("Over time, and between fields", self.derived, expanded=False),
            section("Seeds for streamlines", SeedPanel(self.controller), expanded=False),
            section("Back to a layer", self.samples, expanded=False),
        )
        self.controller.opened.connect(self._on_opened)
        self._on_opened()

    def sizeHint(self) -> QSize:
        """With room for both plots."""
        return QSize(self.minimumWidth(), 560)

    def _on_opened(self) -> None:
        self.setEnabled(self.controller.field_item is not None)
