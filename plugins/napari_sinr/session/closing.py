"""The end of the window."""

from collections.abc import Callable

from qtpy.QtCore import QEvent, QObject, QThread
from qtpy.QtWidgets import QMainWindow, QMessageBox


class CloseGuard(QObject):
    """Asks before unsaved work is lost, and calls `on_close` once the window really goes."""

    def __init__(
        self, parent: QObject, window: QMainWindow, unsaved: Callable[[], list[str]], on_close: Callable[[], None]
    ) -> None:
        super().__init__(parent)
        self._unsaved, self._on_close = unsaved, on_close
        window.installEventFilter(self)
        window.destroyed.connect(on_close)

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Close:
            return False
        # With no event loop running, it is a script that closes the window, and nobody is there to ask.
        if QThread.currentThread().loopLevel() and (titles := self._unsaved()) and not agrees_to_drop(window, titles):
            event.ignore()
            return True
        if not event.spontaneous():  # napari may yet call off a close that came from the title bar.
            self._on_close()
        return False


def agrees_to_drop(parent: QObject, titles: list[str]) -> bool:
    buttons = QMessageBox.StandardButton
    text = f"This is not saved, and would be lost: {', '.join(titles)}.".replace("<", "<\u200b")
    answer = QMessageBox.question(parent, "Unsaved work", text, buttons.Discard | buttons.Cancel, buttons.Cancel)
    return bool(answer == buttons.Discard)
