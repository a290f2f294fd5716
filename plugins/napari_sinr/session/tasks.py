"""Writing a file behind the window, with progress and Cancel."""

from __future__ import annotations

import sys
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from napari.utils.notifications import show_info
from qtpy.QtCore import Qt, QTimer, Signal
from qtpy.QtWidgets import QProgressBar, QWidget

from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.controls import button, lay_out
from napari_sinr.widgets.messages import reporting
from sinr_viewer import progress
from sinr_viewer.errors import InputError

_GL_ON_MAIN = sys.platform == "darwin"  # There, no other thread may have an OpenGL window.


class TaskBar(QWidget):
    """It is there only while something is being written. What is cancelled leaves no file."""

    _called = Signal(object, object)

    def __init__(self, owner: Any) -> None:
        super().__init__(objectName="task")
        self.worker, self._bar = Worker(owner), QProgressBar(objectName="task_progress")
        self._share: float | None = None
        self._name = ""
        self.destroyed.connect(partial(Worker.close, self.worker))
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._display)
        self._called.connect(self._call, Qt.ConnectionType.QueuedConnection)
        lay_out(self, self._bar, button("Cancel", "Stop, and write nothing.", self.cancel, "cancel_task"))
        self.hide()

    def start(self, write: Callable[[], Path], path: Path) -> None:
        if self.worker.busy:
            raise InputError(f"{self._name} is still being written. Wait for it, or cancel it.")

        def job(still_wanted: Callable[[], None]) -> Path:
            from sinr_viewer.output.renderers.solid import GL_THREAD

            def hear(share: float | None) -> None:
                still_wanted()
                self._share = self._share if share is None else share

            if _GL_ON_MAIN:
                GL_THREAD.set(self._on_main)
            with progress.listening(hear):
                return write()

        self._share, self._name = None, path.name
        self.worker.submit(job, self._on_written)
        self._display()
        self._timer.start()

    def cancel(self) -> None:
        self.worker.cancel()
        self._display()

    def _on_main(self, work: Callable[[], Any]) -> Any:
        self._called.emit(work, result := Future[Any]())
        return result.result(timeout=600)

    def _call(self, work: Callable[[], Any], result: Future[Any]) -> None:
        try:
            result.set_result(work())
        except Exception as error:  # noqa: BLE001 - It is raised again on the thread that asked.
            result.set_exception(error)

    def _on_written(self, future: Future[Path]) -> None:
        self._display()
        with reporting():
            show_info(f"Saved {future.result()}")

    def _display(self) -> None:
        self.setVisible(self.worker.busy)
        self._bar.setRange(0, 0 if self._share is None else 100)
        self._bar.setValue(round(100 * (self._share or 0)))
        if not self.worker.busy:
            self._timer.stop()
