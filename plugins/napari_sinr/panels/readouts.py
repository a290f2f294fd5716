"""What the dock reports: z as numbers, the last error, and its speed."""

from __future__ import annotations

from textwrap import shorten
from typing import Any

from napari.utils.notifications import NotificationSeverity, notification_manager
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import label
from sinr_viewer.fields.devices import choose_device, describe_device
from sinr_viewer.views.kinds.frame import FRAME_COLOURS


class LatentReadout(QWidget):
    """One row for each of z's vectors, in the colour of its arrow, and one for the origin."""

    def __init__(self, controller: SceneController) -> None:
        super().__init__(objectName="latent", toolTip="The latent z is these vectors and this origin.")
        self._controller, grid = controller, QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(0)
        self._heading, *self._cells = ([label() for _ in range(4)] for _ in range(5))
        names = ("latent z", "vector 1", "vector 2", "vector 3", "origin")
        for index, (cells, name) in enumerate(zip([self._heading, *self._cells], names, strict=True)):
            for column, cell in enumerate(cells):
                cell.setText(" XYZ"[column] if column else name)
                cell.setWordWrap(False)
                cell.setAlignment(Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft)
                cell.setFixedWidth(86 if column else 72)
                grid.addWidget(cell, index, column)
        for cells, colour in zip(self._cells, FRAME_COLOURS, strict=False):
            cells[0].setStyleSheet(f"color: {colour}; font-weight: bold")
        # Numbers cannot be read at the rate of a drag, and laying them out takes time from it.
        self._timer = QTimer(self, singleShot=True, interval=100)
        self._timer.timeout.connect(self._display)
        controller.changed.connect(self._schedule)
        self._display()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _display(self) -> None:
        item = self._controller.field_item
        self.setVisible(item is not None)
        if item is None:
            return
        self._heading[3].setVisible(item.dim == 3)
        latent = item.pose @ item.latent
        largest = abs(latent.frame).max()
        vectors = dict(enumerate((latent.frame.T / largest).round(9) * largest + 0.0)) | {3: latent.origin}
        for index, cells in enumerate(self._cells):
            for column, cell in enumerate(cells):
                cell.setVisible(index in vectors and column <= item.dim)
                if index in vectors and 0 < column <= item.dim:
                    cell.setText(f"{vectors[index][column - 1]:.{4 if index < 3 else 5}g}")


class ErrorReadout(QLabel):
    """In full, because napari's own message shows only its first words. It goes with the next change."""

    def __init__(self, controller: SceneController) -> None:
        super().__init__(objectName="error", wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.setStyleSheet("color: #ff8a80")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        notification_manager.notification_ready.connect(self._display)
        controller.changed.connect(self.hide)
        self.hide()

    def _display(self, notification: Any) -> None:
        if notification.severity == NotificationSeverity.ERROR:
            self.setText(shorten(str(notification.message), 500, placeholder=" …"))
            self.show()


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
