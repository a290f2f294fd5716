"""What the dock reports: z as numbers, the keys to the colours, the values under the cursor, and its speed."""

from __future__ import annotations

from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import label, lay_out
from sinr_viewer.fields.devices import choose_device, describe_device
from sinr_viewer.scene.probe import reading
from sinr_viewer.views.kinds.frame import FRAME_COLOURS


class LatentReadout(QWidget):
    """One row for each of z's vectors, in the colour of its arrow, and one for the origin."""

    def __init__(self, controller: SceneController) -> None:
        super().__init__(objectName="latent", toolTip="The latent z: its vectors v and its origin t, as x, y, z.")
        self._controller, grid = controller, QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        self._cells = [[label() for _ in range(4)] for _ in range(4)]
        for index, (cells, name) in enumerate(zip(self._cells, ("v₁", "v₂", "v₃", "t"), strict=True)):
            cells[0].setText(name)
            if index < 3:
                cells[0].setStyleSheet(f"color: {FRAME_COLOURS[index]}; font-weight: bold")
            for column, cell in enumerate(cells):
                cell.setWordWrap(False)
                cell.setAlignment(Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft)
                cell.setFixedWidth(84 if column else 24)
                grid.addWidget(cell, index, column)
        # Numbers cannot be read at the rate of a drag, and laying them out takes time from it.
        self._timer = QTimer(self, singleShot=True, interval=100)
        self._timer.timeout.connect(self._display)
        controller.changed.connect(self._schedule)
        self._display()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _display(self) -> None:
        item = self._controller.item
        self.setVisible(item is not None)
        if item is None:
            return
        latent = item.pose @ item.latent
        largest = abs(latent.frame).max()
        vectors = dict(enumerate((latent.frame.T / largest).round(9) * largest + 0.0)) | {3: latent.origin}
        for index, cells in enumerate(self._cells):
            for column, cell in enumerate(cells):
                cell.setVisible(index in vectors and column <= item.dim)
                if index in vectors and 0 < column <= item.dim:
                    cell.setText(f"{vectors[index][column - 1]:.{4 if index < 3 else 5}g}")


class CursorReadout(QWidget):
    """The position and the values under the cursor."""

    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller, self._text = controller, label("cursor")
        self._text.setAlignment(Qt.AlignmentFlag.AlignTop)
        lay_out(self, self._text)
        self._timer = QTimer(self, singleShot=True, interval=60)
        self._timer.timeout.connect(self._display)
        controller.viewer.cursor.events.position.connect(self._schedule)
        controller.settled.connect(self._schedule)
        self.hide()

    def _schedule(self, *_: object) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _display(self) -> None:
        controller, text = self._controller, ""
        position, back = controller.viewer.cursor.position, controller.axes.to_napari.inverse()
        if (item := controller.field_item) and not controller.pending and len(position) >= back.dim:
            text = reading(item, controller.sight(), back @ position[-back.dim :])
        self._text.setText(text)
        self.setVisible(bool(text))


class SpeedReadout(QLabel):
    def __init__(self, controller: SceneController) -> None:
        super().__init__(objectName="status", toolTip="The device, frames during a drag, and the last settling.")
        self._controller = controller
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        timer = QTimer(self, interval=500)
        timer.timeout.connect(self._display)
        timer.start()
        self._display()

    def _display(self) -> None:
        item, meter = self._controller.field_item, self._controller.meter
        rates = [f"{meter.frames_per_second:.0f} frames/s"] * bool(meter.frames_per_second)
        rates += [f"{meter.points_per_second / 1e6:.2g} million points/s"] * bool(meter.points_per_second)
        device = item.field.device if item else choose_device(self._controller.device)
        what = f"{item.shown_field.origin_word} on " if item else ""
        self.setText(f"{what}{describe_device(device)}\n{', '.join(rates)}")
