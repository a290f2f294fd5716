"""Taking pictures and files away."""

from __future__ import annotations

from magicgui import widgets
from napari.utils.notifications import show_info
from qtpy.QtWidgets import QFileDialog, QWidget

from napari_sinr.controls import button, form, row
from napari_sinr.screenshot import save_screenshot
from napari_sinr.stage import Stage
from sinr_viewer.output.pictures import LARGEST_SIDE


class SavePanel(QWidget):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage = stage
        self._sides = []
        for name, pixels in (("width", 1600), ("height", 1200)):
            self._sides.append(
                widgets.SpinBox(value=pixels, min=16, max=LARGEST_SIDE, tooltip=f"The {name}, in pixels.")
            )
            self._sides[-1].native.setObjectName(f"screenshot_{name}")
        shoot = button("Screenshot…", "Save the canvas as a PNG of this size.", self._screenshot)
        form(self).addRow(shoot, row(*(side.native for side in self._sides)))

    def _screenshot(self) -> None:
        name = self._stage.item.name if self._stage.item else "screenshot"
        if path := QFileDialog.getSaveFileName(self, "Save a screenshot", f"{name}.png", "PNG (*.png)")[0]:
            size = (self._sides[0].value, self._sides[1].value)
            show_info(f"Saved {save_screenshot(self._stage, path, size)}")
