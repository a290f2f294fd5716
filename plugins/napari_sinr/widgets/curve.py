"""A small plot that is cheap enough to redraw while a fit runs."""

from collections.abc import Sequence

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt
from qtpy.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from qtpy.QtWidgets import QWidget

# A line's name, its colour, and its points.
Line = tuple[str, str, Sequence[tuple[float, float]]]


class Curves(QWidget):
    """Lines over a fixed `span` of x, on a logarithmic y axis that covers whole decades."""

    def __init__(self, name: str, tip: str, *, rows: int = 2) -> None:
        """There are `rows` for the lines' names."""
        super().__init__(objectName=name, toolTip=tip)
        self._rows = rows
        self.setFixedHeight(130 + rows * self.fontMetrics().height())
        self.lines: list[Line] = []
        self._span, self._unit = (0.0, 1.0), ""

    def plot(self, lines: Sequence[Line], span: tuple[float, float], unit: str) -> None:
        self.lines, self._span, self._unit = [line for line in lines if line[2]], span, unit
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.lines:
            return
        painter, ink, row = QPainter(self), self.palette().text().color(), self.fontMetrics().height()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        area = QRectF(48, self._rows * row + 8, self.width() - 56, self.height() - (self._rows + 1) * row - 12)
        curves = [np.array([(x, np.log10(max(y, 1e-30))) for x, y in points]) for _, _, points in self.lines]
        low = np.floor(min(curve[:, 1].min() for curve in curves))
        high = max(np.ceil(max(curve[:, 1].max() for curve in curves)), low + 1)

        def place(x: float, decade: float) -> QPointF:
            across, up = (x - self._span[0]) / (self._span[1] - self._span[0]), (decade - low) / (high - low)
            return QPointF(area.left() + min(across, 1) * area.width(), area.bottom() - up * area.height())

        for decade in np.arange(low, high + 1, np.ceil((high - low) / 4)):
            left = place(self._span[0], decade)
            painter.setPen(QColor(128, 128, 128, 70))
            painter.drawLine(left, place(self._span[1], decade))
            painter.setPen(ink)
            painter.drawText(QRectF(0, left.y() - row / 2, 44, row), Qt.AlignmentFlag.AlignRight, f"1e{decade:.0f}")
        under = QRectF(area.left(), area.bottom() + 4, area.width(), row)
        painter.drawText(under, Qt.AlignmentFlag.AlignLeft, f"{self._span[0]:g}")
        painter.drawText(under, Qt.AlignmentFlag.AlignRight, f"{self._span[1]:g}{self._unit}")
        for index, ((name, colour, _), curve) in enumerate(zip(self.lines, curves, strict=True)):
            painter.setPen(QPen(QColor(colour), 2))
            painter.drawPolyline(QPolygonF([place(*point) for point in curve]))
            painter.drawText(2, (index + 1) * row - 4, name)
