"""New fields from the one that is shown: over time, or less another. What was shown stays among the recent."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from qtpy.QtWidgets import QFileDialog, QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.controls import button, combo_box, form, label, row, set_choices
from napari_sinr.widgets.messages import reporting
from sinr_viewer.data.over_time import MEAN, REYNOLDS, RMS, TITLES
from sinr_viewer.scene import FieldItem, open_item
from sinr_viewer.scene.derived import over_time, subtracted

_FILE = "a file…"
_WORDS = {MEAN: "Mean", RMS: "RMS", REYNOLDS: "Reynolds stress"}


class DerivePanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller, self.worker = controller, Worker(controller)
        self.destroyed.connect(partial(Worker.close, self.worker))
        self._others: dict[str, FieldItem] = {}
        self._over_time = row(
            *(
                button(
                    _WORDS[key],
                    f"Show the {title} over time.",
                    partial(self._make, partial(over_time, statistic=key)),
                    key,
                )
                for key, title in TITLES.items()
            )
        )
        self._other, self._note = combo_box("minus", [_FILE], "Another field, as it is posed."), label("derived")
        share = button("Share colour scales", "Give the scene's fields the same limits.", self._share)
        rows = form(self)
        rows.addRow(self._over_time)
        rows.addRow(button("Subtract", "Show this field minus the other.", self._subtract), self._other)
        rows.addRow(share)
        rows.addRow(self._note)
        controller.opened.connect(self._on_opened)
        self._on_opened()

    def _on_opened(self) -> None:
        scene, item = self._controller.scene, self._controller.field_item
        self._over_time.setEnabled(bool(item and item.about.time_range))
        others = {
            f"{k + 1}: {each.name}": each for k, each in enumerate(scene.items if scene else ()) if each is not item
        }
        others |= {title: recent.item for title, recent in self._controller.recent.scenes.items()}
        self._others = {title: each for title, each in others.items() if isinstance(each, FieldItem)}
        set_choices(self._other, [*self._others, _FILE])

    def _subtract(self) -> None:
        scene, title = self._controller.snapshot(), self._other.currentText()
        number = title.partition(": ")[0]
        if other := self._others.get(title):
            # One in the scene may have been steered since it was listed.
            now = other if title in self._controller.recent.scenes else scene.fields[int(number) - 1]
            self._make(lambda item: subtracted(item, now))
        elif paths := QFileDialog.getOpenFileNames(self, "Choose the field to take away")[0]:
            self._make(lambda item: subtracted(item, open_item(paths)))

    def _share(self) -> None:
        if self._controller.scene:
            self._controller.update(self._controller.scene.sharing_colours())

    def _make(self, make: Callable[[FieldItem], FieldItem]) -> None:
        if item := self._controller.field_item:
            self._note.setText("Working…")
            self.worker.submit(lambda _: make(item), self._on_made)

    def _on_made(self, future: Future[FieldItem]) -> None:
        self._note.setText("")
        with reporting():
            self._controller.show(future.result())
