"""The colour bars and the key arrow, in a corner of the canvas."""

from __future__ import annotations

import numpy as np
from qtpy.QtCore import QEvent, QObject, Qt
from qtpy.QtGui import QImage, QPixmap
from qtpy.QtWidgets import QLabel, QWidget

from napari_sinr.sync.controller import SceneController
from sinr_viewer.views import Arrows, legends_of

_DPI = 80


class CanvasLegends(QLabel):
    def __init__(self, controller: SceneController, canvas: QWidget) -> None:
        super().__init__(canvas, objectName="key")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setStyleSheet("background: transparent")
        self._controller, self._canvas = controller, canvas
        self._state: object = None
        canvas.installEventFilter(self)
        controller.settled.connect(self._display)
        controller.replaced.connect(self._display)
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _place(self) -> None:
        """On the left, because napari has its scale bar and its messages on the right."""
        self.move(4, self._canvas.height() - self.height() - 4)

    def _display(self) -> None:
        controller = self._controller
        drawables, per_unit = controller.layer_set.drawables(), 72 / _DPI / controller.sight().pixel
        arrows = [d.reference for d in drawables if isinstance(d, Arrows) and d.reference]
        keys = [*legends_of(drawables), *((round(length * per_unit), text) for length, text in arrows)]
        is_dark = bool(np.mean(controller.viewer.canvas.background_color[:3]) < 0.5)
        state = keys, controller.screen().tolist(), is_dark, self._canvas.width()
        if keys and state != self._state:
            from sinr_viewer.output.renderers.legends import legend_strip
            from sinr_viewer.output.renderers.style import BACKGROUNDS

            look, ratio = BACKGROUNDS["dark" if is_dark else "white"], self.devicePixelRatioF()
            room = (self._canvas.width() - 8) * 72 / _DPI
            pixels = legend_strip(drawables, per_unit, look, _DPI * ratio, controller.screen(), room)
            image = QImage(pixels.tobytes(), pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBA8888).copy()
            image.setDevicePixelRatio(ratio)
            self.setPixmap(QPixmap.fromImage(image))
            self.adjustSize()
            self._place()
        self._state = state
        self.setVisible(bool(keys))
