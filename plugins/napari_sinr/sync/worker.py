"""One background thread that serves the newest request and drops stale ones."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any

from qtpy.QtCore import QObject, Qt, Signal

# A job gets a function to call between pieces of its work, which raises once the job is stale.
Job = Callable[[Callable[[], None]], Any]


def _give_way() -> None:
    """Let the window go first, for the cores and for the interpreter, which it asks for at every OpenGL call."""
    sys.setswitchinterval(min(sys.getswitchinterval(), 2e-4))
    if sys.platform == "linux":  # Elsewhere a priority is the whole process's.
        os.nice(10)


class Worker(QObject):
    _finished = Signal(int, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, thread_name_prefix="sinr-viewer", initializer=_give_way)
        self._newest = 0
        self.busy = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(self, job: Job, then: Callable[[Future[Any]], None]) -> None:
        """Run `job`, and give its future to `then` on the main thread, unless something newer came first."""
        self.cancel()
        ticket, self.busy = self._newest, True

        def still_wanted() -> None:
            if ticket != self._newest:
                raise CancelledError

        def done(future: Future[Any]) -> None:
            if ticket == self._newest:
                self._finished.emit(ticket, future, then)

        self._pool.submit(job, still_wanted).add_done_callback(done)

    def cancel(self) -> None:
        self._newest += 1
        self.busy = False

    def close(self) -> None:
        self.cancel()
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _deliver(self, ticket: int, future: Future[Any], then: Callable[[Future[Any]], None]) -> None:
        if ticket == self._newest:
            self.busy = False
            then(future)
