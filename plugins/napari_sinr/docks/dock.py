"""What every dock is built on."""

from collections.abc import Sequence
from typing import Any

from qtpy.QtCore import QEvent, QObject, QSize, Qt, QTimer
from qtpy.QtGui import QShowEvent
from qtpy.QtWidgets import QDockWidget, QFrame, QMainWindow, QScrollArea, QVBoxLayout, QWidget

from napari_sinr.session.session import session_of

_BESIDE = 24  # Pixels, for the margins and the scroll bar.


class Dock(QWidget):
    """A column of controls, which scrolls on a small screen, over a foot that stays in sight."""

    def __init__(self, viewer: Any, width: int) -> None:
        super().__init__()
        self.session = session_of(viewer)
        self.controller = self.session.controller
        self.setMinimumWidth(width)
        self._body, self._was_shown = QWidget(), False

    def stack(self, *parts: QWidget, foot: Sequence[QWidget] = ()) -> None:
        column, whole = QVBoxLayout(self._body), QVBoxLayout(self)
        column.setContentsMargins(0, 0, 2, 0)
        whole.setContentsMargins(6, 2, 4, 2)
        whole.setSpacing(3)
        column.setSpacing(4)
        for part in parts:
            column.addWidget(part)
        column.addStretch()
        scroller = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setWidget(self._body)
        self._body.installEventFilter(self)
        for part in (scroller, *foot):
            whole.addWidget(part)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The dock widens for its widest row, so that nothing is clipped in any font."""
        if event.type() == QEvent.Type.LayoutRequest:
            self.setMinimumWidth(max(self.minimumWidth(), self._body.minimumSizeHint().width() + _BESIDE))
        return False

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Polish, QEvent.Type.Show) and isinstance(self.window(), QMainWindow):
            self.session.watch(self.window())
        return bool(super().event(event))

    def showEvent(self, event: QShowEvent) -> None:
        """napari leaves a dock on the left whatever height the layer controls do not want."""
        super().showEvent(event)
        if not self._was_shown:
            self._was_shown = True
            timer = QTimer(self, singleShot=True)
            timer.timeout.connect(self._take_room)
            timer.start()

    def _take_room(self) -> None:
        window, holder = self.window(), self.parentWidget()
        if not isinstance(holder, QDockWidget) or not isinstance(window, QMainWindow):
            return
        if window.dockWidgetArea(holder) != Qt.DockWidgetArea.LeftDockWidgetArea:
            return
        lacking = self.sizeHint().height() + 120 - self.height()
        docks = window.findChildren(QDockWidget)
        above = [dock for dock in docks if dock.isVisible() and dock.x() == holder.x() and dock.y() < holder.y()]
        if lacking > 0 and above:
            heights = [max(above[0].height() - lacking, 1), holder.height() + lacking]
            window.resizeDocks([above[0], holder], heights, Qt.Orientation.Vertical)

    def sizeHint(self) -> QSize:
        return QSize(self.minimumWidth(), self._body.sizeHint().height())
