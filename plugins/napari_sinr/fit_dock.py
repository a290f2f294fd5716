"""The Fit dock: read some data, say what it is, and fit it in the background while it can be steered."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from magicgui import widgets
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QComboBox, QFileDialog, QWidget

from napari_sinr.controls import button, form, label, row, section, spin_box
from napari_sinr.curve import Curves
from napari_sinr.dock import Dock
from napari_sinr.from_layers import FITTABLE, read_layer
from napari_sinr.messages import reporting
from napari_sinr.stage import stage_of
from napari_sinr.worker import Worker
from sinr_viewer.data import SUFFIXES, Dataset, read
from sinr_viewer.data.declaring import ORDERS, parse_types
from sinr_viewer.errors import InputError
from sinr_viewer.fitting import RECIPES, Progress, fit
from sinr_viewer.geometry.type_names import TYPES
from sinr_viewer.measure import describe_fit
from sinr_viewer.scene import Item

_REFRESH_EVERY = 3.0  # Seconds. Meshing the field for the screen takes time from the fit.
_LONGEST_PAUSE = 80  # Hundredths of a second.


class FitDock(Dock):
    _progressed = Signal(object, object)

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(290)
        self.stage = stage_of(napari_viewer)
        self.worker = Worker(self.stage)
        self.data: Dataset | None = None
        self._files: list[str] = []
        self._stop, self._fitting, self._shown = threading.Event(), False, False
        self._begun = False
        self._reader: Callable[..., Dataset] | None = None
        self._history: list[tuple[float, float, bool]] = []

        self.layer = widgets.ComboBox(choices=self._layers, nullable=True, tooltip="One of your layers.")
        self.layer.native.setObjectName("source_layer")
        self.layer.changed.connect(self._on_layer)
        self.seconds = spin_box("seconds", 30, (1, 86_400), "The time budget.")
        self.start = button("Fit", "Fit the data. It can be steered meanwhile.", self._start)
        self.stop = button("Stop", "Stop, and keep the best so far.", lambda: self._stop.set())
        self.summary, self.result = label("summary"), label("result")
        self.summary.setText("Choose a mesh, a point cloud, optical flow, PIV tables, a VTK or NIfTI file, or a layer.")
        self.bar = widgets.ProgressBar(max=100)
        self.curve = Curves("curve", "The mean error on withheld data, and there once the fit may see it too.")
        source, budget = QWidget(), QWidget()
        files = button("Files…", "One file, a flow and its frames, two images, or a series.", self._browse)
        form(source).addRow("layer", row(self.layer.native, files))
        form(budget).addRow("seconds", row(self.seconds.native, self.start, self.stop))
        options = section("Options", self._options(), expanded=False)
        self.stack(source, self.summary, budget, self.bar.native, self.curve, self.result, options)

        self._progressed.connect(self._on_progress)
        for event in (self.stage.viewer.layers.events.inserted, self.stage.viewer.layers.events.removed):
            event.connect(self._on_layers_changed)
        self.stage.opened.connect(self._on_opened)
        self.destroyed.connect(partial(Worker.close, self.worker))
        self._enable()

    def _options(self) -> QWidget:
        self.array = widgets.LineEdit(tooltip="Which array or column to read, where a file has a choice.")
        self.array.native.setObjectName("array")
        self.array.native.returnPressed.connect(lambda: self.open_files(self._files))
        self.types = QComboBox(
            objectName="types", editable=True, toolTip="The field type, or several: a=scalar; b=covector."
        )
        self.types.addItems(["", *TYPES, *(f"tensor:{order}" for order in ORDERS)])
        self.types.textActivated.connect(lambda _: self._read(self._reader))
        self.periodic = widgets.LineEdit(tooltip="The axes along which the field repeats, such as xy.")
        self.incompressible = widgets.CheckBox(text="incompressible", tooltip="The flow has no divergence.")
        self.encoder = widgets.CheckBox(
            text="encoder", tooltip="Then train a network that reads z from a cloud or a picture."
        )
        for name in ("periodic", "incompressible", "encoder"):
            getattr(self, name).native.setObjectName(name)
        self.recipe = widgets.ComboBox(choices=RECIPES, tooltip="'paper' is the paper's plain MLP.")
        self.seed = spin_box("seed", 0, (0, 2**31 - 1), "The seed of all randomness.")
        rows = form(box := QWidget())
        rows.addRow("array", self.array.native)
        rows.addRow("type", self.types)
        for name, widget in (
            ("periodic", self.periodic),
            ("", self.incompressible),
            ("", self.encoder),
            ("recipe", self.recipe),
            ("seed", self.seed),
        ):
            rows.addRow(name, widget.native)
        return box

    def _layers(self, _: object) -> list[tuple[str, Any]]:
        layers = (layer for layer in self.stage.viewer.layers if isinstance(layer, FITTABLE))
        return [(layer.name, layer) for layer in layers if not self.stage.rack.owns(layer)]

    def _on_layers_changed(self) -> None:
        with self.layer.changed.blocked():
            self.layer.reset_choices()

    def _on_layer(self, layer: Any) -> None:
        if layer is not None:
            self._read(lambda types: read(read_layer(layer), types=types))

    def _browse(self) -> None:
        kinds = f"Data ({' '.join('*' + suffix for suffix in SUFFIXES)});;All files (*)"
        self.open_files(QFileDialog.getOpenFileNames(self, "Choose data to fit", "", kinds)[0])

    def open_files(self, paths: list[str] | list[Path]) -> None:
        if paths and not self._fitting:
            self._files, self.layer.value = [str(path) for path in paths], None
            self._read(partial(read, self._files, array=self.array.value.strip() or None))

    def _read(self, reader: Callable[..., Dataset] | None) -> None:
        if self._fitting or reader is None:
            return
        self.data, self._reader, texts = None, reader, self.types.currentText().split(";")
        self.summary.setText("Reading…")
        self.worker.submit(lambda _: reader(types=parse_types(texts)), self._on_read)
        self._enable()

    def _on_read(self, future: Future[Dataset]) -> None:
        try:
            self.data = future.result()
            self.summary.setText(self.data.summary())
        except InputError as error:
            self.summary.setText(str(error))
        self._enable()

    def _start(self) -> None:
        data, stop = self.data, threading.Event()
        if data is None:
            return
        self._stop, self._fitting, self._shown, self._begun, self._history = stop, True, False, False, []
        options = {"seconds": self.seconds.value, "seed": self.seed.value, "recipe": self.recipe.value}
        options |= {"periodic": self.periodic.value.strip(), "incompressible": self.incompressible.value}
        options["encoder"] = self.encoder.value
        self.result.setText("")
        self._enable()

        def job(still_wanted: Callable[[], None]) -> Item:
            due = [0.5]

            def watch(progress: Progress) -> None:
                still_wanted()
                refresh = progress.seconds >= due[0] and (not self.stage.busy or due[0] < 1)
                due[0] = progress.seconds + _REFRESH_EVERY if refresh else due[0]
                self._progressed.emit(progress, Item.of(progress.field()) if refresh else None)
                # On few cores, the fit and the new picture would only slow each other down.
                for pause in range(_LONGEST_PAUSE * refresh):
                    if stop.wait(0.01) or (pause > 5 and not self.stage.busy):
                        break

            return Item.of(fit(data, device=self.stage.device, watch=watch, stop=stop, **options))

        self.worker.submit(job, self._on_fitted)

    def _on_progress(self, progress: Progress, item: Item | None) -> None:
        self._history.append((progress.seconds, progress.error, progress.on_all))
        self.bar.value = round(100 * progress.fraction)
        unit = f" ({progress.unit})" * bool(progress.unit)
        lines = [
            (name, colour, [(at, error) for at, error, seen in self._history if seen == on_all])
            for name, colour, on_all in (
                (f"withheld error{unit}", "#ffb000", False),
                ("no longer withheld", "#4d9bff", True),
            )
        ]
        self.curve.plot(lines, (0, self.seconds.value), " s")
        if item is not None and (self._shown or not self._begun):
            self._show(item)

    def _show(self, item: Item) -> None:
        """Newer weights keep the user's pose and views."""
        if self._shown and (old := self.stage.item):
            self.stage.update(replace(old, field=item.field, gauge=item.gauge, panels=item.panels))
        else:
            self.stage.show(replace(item, data=self.data))
            self._shown = self._begun = True

    def _on_opened(self) -> None:
        """The user has turned to another field, so the fit must not write over that one."""
        self._shown = False

    def _on_fitted(self, future: Future[Item]) -> None:
        self._fitting = False
        self._enable()
        with reporting():
            item = future.result()
            self._show(item)
            self.bar.value = 100
            self.result.setText(describe_fit(item.field.about.fit))

    def _enable(self) -> None:
        self.start.setEnabled(self.data is not None and not self._fitting)
        self.stop.setEnabled(self._fitting)
        for widget in (self.layer, self.seconds):
            widget.enabled = not self._fitting
