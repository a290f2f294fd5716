"""A fit in the background, which can be steered meanwhile. It outlives the docks, which are views of it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from qtpy.QtCore import QObject, QTimer, Signal

from napari_sinr.sync.controller import SceneController
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.messages import reporting
from sinr_viewer.data import Dataset
from sinr_viewer.fields import FieldLike
from sinr_viewer.scene import FieldItem, Item, SceneItem
from sinr_viewer.scene.refitting import refitted

if TYPE_CHECKING:
    from sinr_viewer.fitting import Progress

_REFRESH_EVERY = 3.0  # Seconds. Meshing the field for the screen takes time from the fit.
_WORTH_A_PAUSE = 0.2  # Seconds of fitting.
_LONGEST_PAUSE = 80  # Hundredths of a second.
_PICTURE_FIRST = 1000  # Milliseconds that an unasked fit waits at most for the data to be drawn in full.


class Report(NamedTuple):
    seconds: float
    fraction: float
    error: float
    unit: str
    on_all: bool


class Fitter(QObject):
    """`data` is what is being fitted, or None. `history` has the progress so far, and `result` the last fit.

    Data that is opened is fitted `unasked`. That fit is shown only once it is final, and gives way to anything else.
    """

    changed = Signal()
    _progressed = Signal(object, object, object)

    def __init__(self, controller: SceneController) -> None:
        super().__init__(controller)
        self._controller, self.worker, self._stop = controller, Worker(controller), threading.Event()
        self.data: Dataset | None = None
        self.history: list[Report] = []
        self.result: FieldItem | None = None
        self.unasked = False
        self._shown: FieldLike | None = None
        self._is_shown = False
        self._timer = QTimer(self, singleShot=True, interval=_PICTURE_FIRST)
        self._timer.timeout.connect(self._start_unasked)
        self._progressed.connect(self._on_progress)
        controller.replaced.connect(self._on_replaced)
        controller.settled.connect(self._on_settled)
        self._on_replaced()

    def start(self, data: Dataset, *, unasked: bool = False, **options: Any) -> None:
        self._stop.set()
        self._timer.stop()
        controller, stop = self._controller, threading.Event()
        self.data, self.history, self.result, self._stop = data, [], None, stop
        self.unasked, self._is_shown = unasked, False

        def job(still_wanted: Callable[[], None]) -> FieldItem:
            from sinr_viewer.fitting import fit

            due = [0.5]

            def watch(progress: Progress) -> None:
                still_wanted()
                refresh = not unasked and progress.seconds >= due[0] and (not controller.busy or due[0] < 1)
                refresh = progress.stage == "scoring" or (refresh and progress.stage == "fitting")
                due[0] = progress.seconds + _REFRESH_EVERY if refresh else due[0]
                self._progressed.emit(stop, progress, Item.of(progress.field()) if refresh else None)
                # On few cores, the fit and the new picture would only slow each other down.
                for pause in range(_LONGEST_PAUSE * (refresh and progress.seconds > _WORTH_A_PAUSE)):
                    if stop.wait(0.01) or (pause > 5 and not controller.busy):
                        break

            return Item.of(fit(data, device=controller.device, watch=watch, stop=stop, **options))

        self.worker.submit(job, self._on_fitted)
        self.changed.emit()

    def stop(self) -> None:
        """It keeps the best so far."""
        self._stop.set()

    def cancel(self) -> None:
        """It keeps nothing."""
        self._timer.stop()
        self._stop.set()
        self.worker.cancel()
        self.data = None
        self.changed.emit()

    def _on_replaced(self) -> None:
        if self.data is not None and self.unasked:
            self.cancel()
        self._timer.start()

    def _on_settled(self) -> None:
        if self._timer.isActive():
            self._start_unasked()

    def _start_unasked(self) -> None:
        """A scene that was saved stays as it was saved."""
        self._timer.stop()
        scene, item = self._controller.scene, self._controller.field_item
        if scene and not scene.stored and item and item.is_data and item.data and self.data is None:
            self.start(item.data, unasked=True)

    def _on_progress(self, stop: threading.Event, progress: Progress, item: FieldItem | None) -> None:
        if stop is not self._stop or self.data is None:
            return
        if progress.stage == "encoder" and self.history and self.history[-1].unit != progress.unit:
            self.history.clear()
        self.history.append(Report(*(getattr(progress, name) for name in Report._fields)))
        if item is not None:
            self._show(item, anywhere=not (self._is_shown or self.unasked))
        self.changed.emit()

    def _show(self, item: FieldItem, *, anywhere: bool) -> None:
        """In the place of its data or of its older weights. If the user has turned away from those, only `anywhere`."""
        scene, item = self._controller.scene, replace(item, data=self.data)

        def renewed(old: SceneItem) -> SceneItem:
            is_ours = isinstance(old, FieldItem) and old.data is self.data and (old.is_data or old.field is self._shown)
            return refitted(old, item) if is_ours and isinstance(old, FieldItem) else old

        if scene and (items := tuple(map(renewed, scene.items))) != scene.items:
            self._controller.update(replace(scene, items=items))
        elif anywhere:
            self._controller.show(item)
        else:
            return
        self._shown, self._is_shown = item.field, True

    def _on_fitted(self, future: Future[FieldItem]) -> None:
        try:
            with reporting():
                self.result = future.result()
                self._show(self.result, anywhere=not self.unasked)
        finally:
            self.data = None
            self.changed.emit()
