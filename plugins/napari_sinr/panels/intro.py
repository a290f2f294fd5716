"""What the dock says first: what is shown, what it lacks, and the steps of the tour."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial
from typing import Any

from qtpy.QtWidgets import QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.controls import NumberControl, button, form, label, row
from napari_sinr.widgets.messages import reporting
from sinr_viewer.demos.originals import download_originals
from sinr_viewer.scene import Scene, open_item
from sinr_viewer.scene.looks import NORMAL_COLOURS, in_look, introduced, sentence_for
from sinr_viewer.scene.refitting import refitted

_NO_PHOTOGRAPH = "Its photographs are their makers', so they are not included."
# The demo, any look, the slider that plays, and the words.
_TOUR = (
    ("bunny", "", "rotate_y",
     "The paper's first experiment. One network gives the bunny's occupancy and its normals. "
     "Turn its latent z, and both follow, with no training at other poses."),
    ("bunny", NORMAL_COLOURS, "rotate_y",
     "The normals as colours. The colours change as it turns, because each vector turns too, and does not only move."),
    ("flow", "", "rotate_z",
     "The second experiment: a flow in time. The arrows stay on their grid, and the network is asked anew each time."),
    ("dimetrodon", "", "rotate_z",
     "The third experiment: the optical flow between two photographs. "
     "To see an ordinary network fail at this, open Inspect. Then drop a file of your own."),
)  # fmt: skip


class IntroPanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller, self.worker, self._step = controller, Worker(controller), -1
        self.destroyed.connect(partial(Worker.close, self.worker))
        self._sentence, self._why = label("sentence"), label("no_photograph")
        self._why.setText(_NO_PHOTOGRAPH)
        self._download = button("Download", "Fetch them from the Middlebury benchmark.", self._fetch, "download_frames")
        self._next = button("Next", "The tour's next step.", lambda: self._go(self._step + 1), "tour_next")
        self._missing, self._steps = row(self._why, self._download), row(self._next)
        self._missing.layout().setStretch(0, 1)
        rows = form(self)
        for part in (self._sentence, self._missing, self._steps):
            rows.addRow(part)
        controller.opened.connect(self._on_opened)
        self._on_opened()

    def start_tour(self) -> None:
        self._go(0)

    def _go(self, step: int) -> None:
        if step == len(_TOUR):
            self._on_opened()
            NumberControl.stop_all(self.window())
            return
        demo, look, slider, _ = _TOUR[step]
        item = open_item(demo, self._controller.device)
        self._controller.show(Scene([in_look(item, look)]) if look else introduced(Scene([item])))
        self._display(step)
        self.window().findChild(NumberControl, slider).play(True)

    def _on_opened(self) -> None:
        self._display(-1)

    def _display(self, step: int) -> None:
        item, self._step = self._controller.field_item, step
        told = f"{step + 1} of {len(_TOUR)}. {_TOUR[step][3]}"
        self._sentence.setText(sentence_for(self._controller.item) if step < 0 else told)
        self._steps.setVisible(step >= 0)
        self._next.setText("Finish" if step == len(_TOUR) - 1 else "Next")
        self._missing.setVisible(bool(item and item.about.fit.demo == "dimetrodon" and not item.field.pictures))

    def _fetch(self) -> None:
        self._download.setEnabled(False)
        self.worker.submit(lambda _: download_originals("dimetrodon"), self._on_fetched)

    def _on_fetched(self, future: Future[Any]) -> None:
        self._download.setEnabled(True)
        with reporting():
            future.result()
            if (old := self._controller.field_item) and old.source == "dimetrodon":
                self._controller.update(refitted(old, open_item("dimetrodon", self._controller.device)))
                self._controller.opened.emit()
