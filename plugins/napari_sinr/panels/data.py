"""What was read, how far its fit is, and the switch between the two."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial

from qtpy.QtWidgets import QButtonGroup, QRadioButton, QWidget

from napari_sinr.session.session import Session
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.controls import button, form, label, row, section
from napari_sinr.widgets.messages import reporting
from sinr_viewer.data import Dataset
from sinr_viewer.scene.comparison import BOTH_PANELS, TRUTH, compared
from sinr_viewer.scene.items.panels import EACH_CHANNEL, PREDICTION

_SHOWN = {"data": TRUTH, "fit": PREDICTION, "both": BOTH_PANELS}


class DataPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._controller, self._fitter, self.worker = session.controller, session.fitter, Worker(session.controller)
        self.destroyed.connect(partial(Worker.close, self.worker))
        self._data: Dataset | None = None
        self._state: object = ()
        self._headline, self._details, self._progress = label("headline"), label("details"), label("fit_progress")
        self._group = QButtonGroup(self)
        self._switch = {word: QRadioButton(word, objectName=f"show_{word}") for word in _SHOWN}
        for word, choice in self._switch.items():
            self._group.addButton(choice)
            choice.clicked.connect(partial(self._show, _SHOWN[word]))
        self._cancel = button("Cancel", "Stay with the data, and fit nothing.", self._fitter.cancel, "cancel_fit")
        rows = form(self)
        rows.addRow(self._headline)
        rows.addRow(section("What was read, and what was left out", self._details, expanded=False))
        rows.addRow(row(*self._switch.values(), self._progress, self._cancel))
        self._controller.changed.connect(self._display)
        self._controller.settled.connect(self._summarise)
        self._fitter.changed.connect(self._display)
        self._display()

    def _show(self, comparison: str, *_: object) -> None:
        if (item := self._controller.field_item) and not item.is_data:
            with reporting():
                self._controller.rearrange(compared(item, comparison))

    def _display(self) -> None:
        item, fitter = self._controller.field_item, self._fitter
        data = item.data if item else None
        is_running = data is not None and fitter.data is data
        share = fitter.history[-1].fraction if is_running and fitter.history else 0
        if (state := item and (data, item.is_data, item.comparison, is_running, share)) == self._state:
            return
        self._state = state
        self.setVisible(data is not None)
        if item is None or data is None:
            return
        if data is not self._data:
            self._data = data
            self._headline.setText(data.headline())
            self._details.setText("")
        shown = TRUTH if item.is_data else PREDICTION if item.comparison == EACH_CHANNEL else item.comparison
        self._group.setExclusive(False)  # Or one of them would have to stay on.
        for word, choice in self._switch.items():
            choice.setChecked(_SHOWN[word] == shown)
            choice.setEnabled(word == "data" or not item.is_data)
        self._group.setExclusive(True)
        self._progress.setText(f"fitting: {share:.0%}" * is_running)
        self._cancel.setVisible(is_running and fitter.unasked)

    def _summarise(self) -> None:
        """Only once the data is on screen, because a shape has to be cleaned for it."""
        if (data := self._data) is not None and not self._details.text():
            self.worker.submit(lambda _: data.summary(), partial(self._on_summary, data))

    def _on_summary(self, data: Dataset, future: Future[str]) -> None:
        with reporting():
            if data is self._data:
                headline, _, details = future.result().partition("\n")
                has_more = any(data.left_out.values()) or data.unused
                self._headline.setText(headline + "; some is left out" * bool(has_more))
                self._details.setText(details)
