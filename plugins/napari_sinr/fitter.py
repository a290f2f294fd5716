"""A fit in the background, which can be steered meanwhile. It outlives the Fit dock, which is a view of it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from qtpy.QtCore import QObject, Signal

from napari_sinr.messages import reporting
from napari_sinr.worker import Worker
from sinr_viewer.scene import Item

if TYPE_CHECKING:
    from napari_sinr.stage import Stage
    from sinr_viewer.data import Dataset
    from sinr_viewer.fitting import Progress

_REFRESH_EVERY = 3.0  # Seconds. Meshing the field for the screen takes time from the fit.
_LONGEST_PAUSE = 80  # Hundredths of a second.


class Report(NamedTuple):
    seconds: float
    fraction: float
    error: float
    unit: str
    on_all: bool


class Fitter(QObject):
    """`data` is what is being fitted, or None. `history` has the progress so far, and `result` the last fit."""

    changed = Signal()
    _progressed = Signal(object, object)

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self._stage, self.worker, self._stop = stage, Worker(stage), threading.Event()
        self.data: Dataset | None = None
        self.history: list[Report] = []
        self.result: Item | None = None
        self._shown = self._begun = False
        self._progressed.connect(self._on_progress)
        stage.opened.connect(self._on_opened)

    def start(self, data: Dataset, **options: Any) -> None:
        stage, stop = self._stage, threading.Event()
        self.data, self.history, self.result, self._stop = data, [], None, stop
        self._shown = self._begun = False

        def job(still_wanted: Callable[[], None]) -> Item:
            from sinr_viewer.fitting import fit

            due = [0.5]

            def watch(progress: Progress) -> None:
                still_wanted()
                refresh = progress.seconds >= due[0] and (not stage.busy or due[0] < 1)
                due[0] = progress.seconds + _REFRESH_EVERY if refresh else due[0]
                self._progressed.emit(progress, Item.of(progress.field()) if refresh else None)
                # On few cores, the fit and the new picture would only slow each other down.
                for pause in range(_LONGEST_PAUSE * refresh):
                    if stop.wait(0.01) or (pause > 5 and not stage.busy):
                        break

            return Item.of(fit(data, device=stage.device, watch=watch, stop=stop, **options))

        self.worker.submit(job, self._on_fitted)
        self.changed.emit()

    def stop(self) -> None:
        """It keeps the best so far."""
        self._stop.set()

    def _on_progress(self, progress: Progress, item: Item | None) -> None:
        self.history.append(Report(*(getattr(progress, name) for name in Report._fields)))
        if item is not None and (self._shown or not self._begun):
            self._show(item)
        self.changed.emit()

    def _show(self, item: Item) -> None:
        """Newer weights keep the user's pose and views."""
        if self._shown and (old := self._stage.item):
            self._stage.update(replace(old, field=item.field, gauge=item.gauge, panels=item.panels))
        else:
            self._stage.show(replace(item, data=self.data))
            self._shown = self._begun = True

    def _on_opened(self) -> None:
        """The user has turned to another field, so the fit must not write over that one."""
        self._shown = False

    def _on_fitted(self, future: Future[Item]) -> None:
        with reporting():
            self.result = future.result()
            self._show(self.result)
        self.data = None
        self.changed.emit()
