"""A line's profile and pins' histories, plotted while the field is steered."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial

import numpy as np
import pandas
from napari.utils.notifications import show_info
from qtpy.QtCore import QSignalBlocker, QTimer
from qtpy.QtWidgets import QCheckBox, QLineEdit, QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.controls import ask_where, button, combo_box, form, row, set_choices
from napari_sinr.widgets.messages import reporting
from napari_sinr.widgets.plot import Plot
from sinr_viewer.analysis.probes import history, profile
from sinr_viewer.errors import InputError
from sinr_viewer.extract.curved.maps import is_globe, places_of
from sinr_viewer.extract.scalars import scalar_named
from sinr_viewer.fields.units import titled
from sinr_viewer.output.writers.tables import save_table
from sinr_viewer.scene import FieldItem
from sinr_viewer.scene.probe import listed, middle_line, shown_numbers
from sinr_viewer.views import ProbeView
from sinr_viewer.views.coloured import numbers_of
from sinr_viewer.views.kinds.probes import LINE_COLOUR, PIN_COLOURS

_SHOWN = "what is shown"
Tables = tuple[str, list[pandas.DataFrame], list[pandas.DataFrame]]


class ProbePanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller, self.worker = controller, Worker(controller)
        self.destroyed.connect(partial(Worker.close, self.worker))
        self._quantity = combo_box("probe_quantity", [_SHOWN], "What the plots show.")
        self._line = QCheckBox("line", objectName="probe_line", toolTip="A line whose ends and middle can be dragged.")
        self._ends = QLineEdit(
            objectName="probe_ends", placeholderText="start; end", toolTip="The line's two ends, as 0, 1; 2, 3."
        )
        self._pins = QLineEdit(
            objectName="probe_pins", placeholderText="coordinates", toolTip="Type 0, 1, or Alt+click."
        )
        self.profile, self.history = Plot("profile_plot"), Plot("history_plot")
        pin = button("Pin", "Add a point that can be dragged. Alt+click on the canvas does that too.", self._pin)
        saves = [
            button(f"Save {what}…", "Write a table, as CSV.", partial(self._save, what))
            for what in ("profile", "history")
        ]
        rows = form(self)
        rows.addRow("quantity", self._quantity)
        for parts in ((self._line, self._ends), (self.profile,), (pin, self._pins), (self.history,), (row(*saves),)):
            rows.addRow(*parts)
        self._line.toggled.connect(self._toggle_line)
        for text, setting in ((self._ends, "line"), (self._pins, "pins")):
            text.editingFinished.connect(partial(self._on_typed, text, setting))
        self._timer = QTimer(self, singleShot=True, interval=60)
        self._timer.timeout.connect(self._measure)
        self._state: object = None
        for signal in (controller.changed, self._quantity.currentTextChanged):
            signal.connect(self._schedule)
        controller.opened.connect(self._on_opened)
        self._on_opened()

    @property
    def busy(self) -> bool:
        return self._timer.isActive() or self.worker.busy

    def _on_opened(self) -> None:
        item = self._controller.field_item
        set_choices(self._quantity, [_SHOWN, *(numbers_of(item.subject) if item else ())])
        self._schedule()

    def _toggle_line(self, shown: bool) -> None:
        if item := self._controller.field_item:
            self._set("line", middle_line(item, self._controller.sight()) if shown else ())

    def _pin(self) -> None:
        if item := self._controller.field_item:
            self._set("pins", [*_probes(item).pins, middle_line(item, self._controller.sight()).mean(axis=0)])

    def _on_typed(self, text: QLineEdit, setting: str) -> None:
        if text.text() != text.property("shown"):
            text.setModified(False)
            self._set(setting, text.text())

    def _set(self, setting: str, points: object) -> None:
        if item := self._controller.field_item:
            with reporting():
                self._controller.update(item.with_view("probes", **{setting: points}))

    def _schedule(self, *_: object) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _measure(self) -> None:
        """One at a time, so that a drag shows some and does not cancel them all."""
        item, name = self._controller.field_item, self._quantity.currentText()
        if self.worker.busy or (state := item and (item.field, item.pose, item.time, item.views, name)) == self._state:
            return
        self._state, probes = state, _probes(item) if item else ProbeView()
        with QSignalBlocker(self._line):
            self._line.setChecked(bool(probes.line))
        for text, points in ((self._ends, probes.line), (self._pins, probes.pins)):
            if text.hasFocus() and text.isModified() and text.text() != text.property("shown"):
                continue
            places = places_of(item.steered, np.array(points)) if item and points and is_globe(item.field) else points
            text.setText("; ".join(listed(point, 7).strip("()") for point in np.array(places)))
            text.setProperty("shown", text.text())
            text.setCursorPosition(0)
        self.profile.setVisible(bool(probes.line))
        self.history.setVisible(bool(probes.pins))
        if item and probes.line + probes.pins:
            name = shown_numbers(item)[0] if name == _SHOWN else name
            self.worker.submit(lambda _: (name, *_tables(item, [f"|{name}|"])), partial(self._on_measured, item))

    def _on_measured(self, item: FieldItem, future: Future[Tables]) -> None:
        self._schedule()
        with reporting():
            name, profiles, histories = future.result()
            scalar = scalar_named(item.subject, name)
            title = titled(f"|{name}|" if scalar.is_size else name, scalar.channel.unit)
            for table in profiles:
                self.profile.show_lines(table.columns[0], title, [(table.iloc[:, 0], table.iloc[:, -1], LINE_COLOUR)])
            if histories:
                is_timed = bool(item.about.time_range)
                lines = [
                    (table.iloc[:, 0] if is_timed else [k + 1], table.iloc[:, -1], PIN_COLOURS[k % len(PIN_COLOURS)])
                    for k, table in enumerate(histories)
                ]
                self.history.show_lines(histories[0].columns[0] if is_timed else "pin", title, lines)

    def _save(self, what: str) -> None:
        scene, name = self._controller.snapshot(), self._quantity.currentText()
        item = scene.field_item
        chosen = scalar_named(item.subject, shown_numbers(item)[0] if name == _SHOWN else name).source
        if not (tables := _tables(item, list(dict.fromkeys([*item.field.channels, chosen])))[what == "history"]):
            raise InputError("There is no pin." if what == "history" else "There is no line.")
        if path := ask_where(self, f"{item.name.partition('.')[0]}-{what}", [".csv"]):
            show_info(f"Saved {save_table(pandas.concat(tables), path, scene.inputs)}")


def _probes(item: FieldItem) -> ProbeView:
    view = item.view("probes")
    assert isinstance(view, ProbeView)
    return view


def _tables(item: FieldItem, names: list[str]) -> tuple[list[pandas.DataFrame], list[pandas.DataFrame]]:
    probes, field = _probes(item), item.pose @ item.subject
    lines = [profile(field, probes.line[0], probes.line[1], time=item.time, channels=names)] if probes.line else []
    return lines, [history(field, pin, channels=names) for pin in probes.pins]
