"""The Fit dock: read some data, say what it is, and fit it in the background while it can be steered."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from magicgui import widgets
from qtpy.QtWidgets import QComboBox, QFileDialog, QLineEdit, QWidget

from napari_sinr.docks.dock import Dock
from napari_sinr.from_layers import FIRST_AXES, FITTABLE, read_layer
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.controls import button, combo_box, form, kinds_of_file, label, row, section, spin_box
from napari_sinr.widgets.curve import Curves
from napari_sinr.widgets.messages import ask_which
from napari_sinr.widgets.smoothing import SmoothingSlider
from sinr_viewer.analysis import describe_fit
from sinr_viewer.data import SUFFIXES, Dataset, Values, read
from sinr_viewer.data.declaring import ORDERS, parse_types
from sinr_viewer.errors import ChoiceNeeded, InputError
from sinr_viewer.fitting import RECIPES
from sinr_viewer.geometry.type_names import TYPES


class FitDock(Dock):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, 290)
        self.worker, self.fitter = Worker(self.controller), self.session.fitter
        self.data: Dataset | None = None
        self._files: list[str] = []
        self._smoothing_is_due = False
        self._reading: dict[str, Any] = {}
        self._reader: Callable[..., Dataset] | None = None

        self.layer = widgets.ComboBox(choices=self._layers, nullable=True, tooltip="One of your layers.")
        self.layer.native.setObjectName("source_layer")
        self.layer.changed.connect(self._on_layer)
        self.seconds = spin_box("seconds", 0, (0, 86_400), "A budget for a better fit. Otherwise it ends by itself.")
        self.seconds.native.setSpecialValueText("automatic")
        self.smoothing = SmoothingSlider()
        self.smoothing.chosen.connect(self._smooth)
        self.start = button("Fit", "Fit the data. It can be steered meanwhile.", self._start)
        self.stop = button("Stop", "Stop, and keep the best so far.", self.fitter.stop)
        self.summary, self.result = label("summary"), label("result")
        self.summary.setText("Choose files of data, or one of your layers.")
        self.bar = widgets.ProgressBar(max=100)
        self.curve = Curves("curve", "The RMS error while a budget is spent.")
        source, budget = QWidget(), QWidget()
        files = button("Files…", "One file, a flow and its frames, two images, or a series.", self._browse)
        form(source).addRow("layer", row(self.layer.native, files))
        (rows := form(budget)).addRow("seconds", row(self.seconds.native, self.start, self.stop))
        rows.addRow("smoothing", self.smoothing)
        options = section("Options", self._options(), expanded=False)
        self.stack(source, self.summary, budget, self.bar.native, self.curve, self.result, options)

        self.fitter.changed.connect(self._on_fitter_changed)
        self.recipe.changed.connect(lambda _: self._display())
        for event in (self.controller.viewer.layers.events.inserted, self.controller.viewer.layers.events.removed):
            event.connect(self._on_layers_changed)
        self.destroyed.connect(partial(Worker.close, self.worker))
        self.controller.opened.connect(self._on_opened)
        self._on_opened()
        self._display()

    def _options(self) -> QWidget:
        self.array = widgets.LineEdit(tooltip="Read only these arrays, with a semicolon between them.")
        self.array.native.setObjectName("array")
        self.array.native.returnPressed.connect(lambda: self.open_files(self._files, **self._reading))
        self.types = QComboBox(
            objectName="types", editable=True, toolTip="The field type, or several: a=scalar; b=covector."
        )
        self.types.addItems(["", *TYPES, *(f"tensor:{order}" for order in ORDERS)])
        self.types.textActivated.connect(lambda _: self._read(self._reader))
        self.calibration = QLineEdit(objectName="calibration", placeholderText="0.05 mm", toolTip="One pixel's length.")
        self.time_step = QLineEdit(objectName="time_step", placeholderText="2 ms", toolTip="The time between frames.")
        self.first_axis = combo_box("first_axis", FIRST_AXES, "What the first axis of an Image layer is.")
        self.first_axis.currentTextChanged.connect(lambda _: self._on_layer(self.layer.value))
        for line in (self.calibration, self.time_step):
            line.editingFinished.connect(partial(self._on_typed, line))
        self.periodic = widgets.LineEdit(tooltip="The axes along which the field repeats, such as xy.")
        self.incompressible = widgets.CheckBox(text="incompressible", tooltip="The flow has no divergence.")
        self.encoder = widgets.CheckBox(
            text="encoder", tooltip="Then train a network that reads z from a cloud or a picture."
        )
        for name in ("periodic", "incompressible", "encoder"):
            getattr(self, name).native.setObjectName(name)
        self.recipe = widgets.ComboBox(choices=list(RECIPES), tooltip="'paper' is the paper's plain MLP.")
        self.seed = spin_box("seed", 0, (0, 2**31 - 1), "The seed of all randomness.")
        rows = form(box := QWidget())
        rows.addRow("array", self.array.native)
        rows.addRow("type", self.types)
        rows.addRow("first axis", self.first_axis)
        rows.addRow("calibration", self.calibration)
        rows.addRow("time step", self.time_step)
        for name, widget in (
            ("periodic", self.periodic),
            ("", self.incompressible),
            ("", self.encoder),
            ("recipe", self.recipe),
            ("seed", self.seed),
        ):
            rows.addRow(name, widget.native)
        return box

    def _on_typed(self, line: QLineEdit) -> None:
        if line.text() != line.property("read"):
            self._read(self._reader)

    def _layers(self, _: object) -> list[tuple[str, Any]]:
        layers = (layer for layer in self.controller.viewer.layers if isinstance(layer, FITTABLE))
        return [(layer.name, layer) for layer in layers if not self.controller.layer_set.owns(layer)]

    def _on_layers_changed(self) -> None:
        with self.layer.changed.blocked():
            self.layer.reset_choices()

    def _on_layer(self, layer: Any) -> None:
        if layer is not None:
            self._files = []
            first_axis = self.first_axis.currentText()
            self._read(lambda **options: read(read_layer(layer, first_axis), **options))

    def _browse(self) -> None:
        self.open_files(QFileDialog.getOpenFileNames(self, "Choose data to fit", "", kinds_of_file(*SUFFIXES))[0])

    def _on_opened(self) -> None:
        """Data that is opened can be fitted again here, in other ways."""
        if (
            (item := self.controller.field_item)
            and (data := item.data)
            and (item.is_data or not self.data)
            and not self._fitting
        ):
            self._files, self._reading = [str(path) for path in data.files], dict(data.options)
            self.smoothing.reset()
            self.data, self._reader = data, partial(read, self._files or data, **self._reading)
            self.summary.setText(data.headline())
            self._display()

    def open_files(self, paths: list[str] | list[Path], **reading: Any) -> None:
        if paths and not self._fitting:
            self._files, self._reading, self.layer.value = [str(path) for path in paths], reading, None
            self._read(partial(read, self._files, **reading))

    def _read(self, reader: Callable[..., Dataset] | None) -> None:
        """What is typed under Options goes before what was chosen from a list."""
        if self._fitting or reader is None:
            return
        arrays = [name.strip() for name in self.array.value.split(";") if name.strip() and self._files]
        self.data, self._reader, types = None, reader, self.types.currentText().split(";")

        amounts = {line.objectName(): line.text().strip() for line in (self.calibration, self.time_step)}
        for line in (self.calibration, self.time_step):
            line.setProperty("read", line.text())

        def job(_: object) -> tuple[Dataset, str]:
            typed = {"array": arrays, "types": parse_types(types), **amounts}
            return (data := reader(**{key: value for key, value in typed.items() if value})), data.summary()

        self.smoothing.reset()
        self.summary.setText("Reading…")
        self.worker.submit(job, self._on_read)
        self._display()

    def _on_read(self, future: Future[tuple[Dataset, str]]) -> None:
        try:
            self.data, summary = future.result()
        except InputError as error:
            summary = str(error)
            if isinstance(error, ChoiceNeeded) and error.choices and self._files:
                ask_which(self, error, self._reading, self._on_answer)
        self.summary.setText(summary)
        self._display()

    def _on_answer(self, reading: dict[str, Any]) -> None:
        self.open_files([reading.pop("source")] if "source" in reading else self._files, **reading)

    def _smooth(self) -> None:
        """While the slider is dragged, each fit is shown before the next begins."""
        self._smoothing_is_due = self._fitting
        if not self._fitting:
            self._start(quickly=True)

    def _on_fitter_changed(self) -> None:
        if self._smoothing_is_due and not self._fitting:
            self._smooth()
        self._display()

    def _start(self, *, quickly: bool = False) -> None:
        if self.data is not None:
            self.fitter.start(
                self.data,
                seconds=None if quickly else self.seconds.value or None,
                smoothing=self.smoothing.wanted,
                seed=self.seed.value,
                recipe=self.recipe.value,
                periodic=self.periodic.value.strip(),
                incompressible=self.incompressible.value,
                encoder=self.encoder.value and not quickly,
            )

    @property
    def _fitting(self) -> bool:
        return self.fitter.data is not None and not self.fitter.unasked

    def _display(self) -> None:
        history, result = self.fitter.history, self.fitter.result
        self.bar.value = 100 if result else round(100 * history[-1].fraction) if history else 0
        self.result.setText(describe_fit(result.field.about.fit) if result else "")
        unit = f" ({history[-1].unit})" if history and history[-1].unit else ""
        lines = [
            (name, colour, [(each.seconds, each.error) for each in history if each.on_all == on_all])
            for name, colour, on_all in (
                (f"withheld error{unit}", "#ffb000", False),
                (f"training error{unit}", "#4d9bff", True),
            )
        ]
        self.curve.plot(lines, (0, max(self.seconds.value, history[-1].seconds if history else 1)), " s")
        self.curve.setVisible(len(history) > 1)
        self.smoothing.setEnabled(isinstance(self.data, Values) and RECIPES[self.recipe.value].has_grids)
        if result:
            self.smoothing.suggest(result.field.about.fit.smoothing)
        self.start.setEnabled(self.data is not None and not self._fitting)
        self.stop.setEnabled(self.fitter.data is not None)
        for widget in (self.layer, self.seconds):
            widget.enabled = not self._fitting
