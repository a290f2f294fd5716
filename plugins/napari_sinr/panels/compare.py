"""The truth and the error, beside the prediction or in its place."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from magicgui import widgets
from qtpy.QtWidgets import QFileDialog, QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.controls import button, form, label, row
from sinr_viewer.analysis import describe_fit
from sinr_viewer.data import Dataset, read
from sinr_viewer.demos.data import demo_data, demo_of
from sinr_viewer.demos.originals import find_originals
from sinr_viewer.demos.table import TABLE
from sinr_viewer.errors import InputError
from sinr_viewer.scene import FieldItem
from sinr_viewer.scene.comparison import COMPARISONS, compared


class ComparePanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller, self.worker = controller, Worker(controller)
        self.destroyed.connect(partial(Worker.close, self.worker))
        self.choice = widgets.ComboBox(choices=COMPARISONS, tooltip="All of them steer together.")
        self.choice.native.setObjectName("compare")
        self.choice.changed.connect(lambda: self._compare(lambda _: None))
        files = button("Data…", "Choose the files to compare with.", self._browse)
        self._download = button("Download", "Fetch this demo's original data from its makers.", self._fetch)
        self._note = label("trust")
        rows = form(self)
        rows.addRow("show", row(self.choice.native, files, self._download))
        rows.addRow(self._note)
        self._field: object = None
        controller.changed.connect(self._display)
        self._display()

    def _browse(self) -> None:
        if paths := QFileDialog.getOpenFileNames(self, "Choose the data to compare with")[0]:
            self._compare(lambda _: read(paths), at_least="side by side")

    def _fetch(self) -> None:
        self._compare(lambda item: demo_data(demo_of(item.field.about), download=True), at_least="side by side")

    def _compare(self, find: Callable[[FieldItem], Dataset | None], at_least: str = COMPARISONS[0]) -> None:
        item, show = self._controller.field_item, at_least if self.choice.value == COMPARISONS[0] else self.choice.value
        if item is None:
            return
        if show == COMPARISONS[0]:
            self.worker.cancel()
            self._apply(compared(item, show))
            return
        self._note.setText("Reading the data…")
        self.worker.submit(lambda _: compared(item, show, find(item)), self._on_compared)

    def _on_compared(self, future: Future[FieldItem]) -> None:
        self._field = None
        try:
            self._apply(future.result())
        except InputError as error:
            self._display()
            self._note.setText(str(error))

    def _apply(self, result: FieldItem) -> None:
        if (item := self._controller.field_item) and item.field is result.field:
            self._controller.rearrange(
                replace(result, pose=item.pose, views=item.views, group=item.group, time=item.time)
            )

    def _display(self) -> None:
        item = self._controller.field_item
        if (state := item and (item.field, item.comparison)) == self._field and state is not None:
            return
        self._field = state
        with self.choice.changed.blocked():
            self.choice.value = item.comparison if item and item.comparison in COMPARISONS else COMPARISONS[0]
        demo = item.about.fit.demo if item else ""
        self._download.setVisible(demo in TABLE and bool(TABLE[demo].originals) and not find_originals(demo))
        self._note.setText(describe_fit(item.field.about.fit) if item else "")
