"""The Inspect dock: the proof that it is the network that follows z, and not a moved mesh."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
from magicgui import widgets
from qtpy.QtCore import QTimer, Signal
from qtpy.QtWidgets import QVBoxLayout, QWidget

from napari_sinr.docks.dock import Dock
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.controls import label, named, section
from napari_sinr.widgets.curve import Curves, Line
from napari_sinr.widgets.messages import reporting
from sinr_viewer.analysis import error_by_angle
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.fitting.conventional import train_conventional, weights_of
from sinr_viewer.scene import FieldItem, Item
from sinr_viewer.scene.comparison import CONVENTIONAL, beside
from sinr_viewer.scene.items.actions import ACTIONS, BOTH, CLOUD, PASSIVE, PICTURE, POINTS, VECTORS
from sinr_viewer.scene.proof import live_errors, marked_values

_ANGLES = np.arange(5, 360, 10)
_COLOURS = ("#3ddc6b", "#ff6b5e", "#ffb000")
_FLOOR = 1e-9  # Of the plot. A float32 network cannot be told from exact below it.
_MEANINGS = {
    BOTH: "ρ(g) f(g⁻¹x): the points move and the vectors turn. This is steering, the active view.",
    POINTS: "f(g⁻¹x): the points move, but the vectors keep their directions.",
    VECTORS: "ρ(g) f(x): the vectors turn, but each stays where it was.",
    PASSIVE: "The field stays, and the sliders move only the frame. The vectors' coefficients in it change.",
    CLOUD: "The sliders move only the cloud. The encoder reads z from it, and the field follows.",
    PICTURE: "The sliders turn and mirror only the picture. A steerable CNN reads z from it, and the flow follows.",
}


class InspectDock(Dock):
    _trained = Signal(int)

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer, 290)
        controller = self.controller
        self.measurer, self.trainer = Worker(controller), Worker(controller)
        self._rivals: tuple[FieldLike | None, list[FieldLike]] = (None, [])
        self._in_training: FieldLike | None = None
        self.errors, self.values, self.meaning, self.sizes = map(label, ("equivariance", "coefficients", "", "sizes"))
        self.errors.setToolTip("The largest gap between f(x; g·z) and ρ(g) f(g⁻¹x; z), over the largest value.")
        self.compare = named("conventional", widgets.CheckBox(text="beside conventional networks"), self._on_compare)
        self.compare.tooltip = "Train two MLPs that take x and z as plain inputs, and steer all three."
        self.bar = widgets.ProgressBar(max=100, visible=False)
        self.curve = Curves("by_angle", "The equivariance error under a turn by each angle.", rows=3)
        self.action = named(
            "action", widgets.ComboBox(choices=ACTIONS, tooltip="What the sliders do."), self._on_action
        )
        self.mark = named(
            "mark", widgets.CheckBox(text="highlight a point", tooltip="It can be dragged."), self._on_action
        )
        proof, law = QWidget(), QWidget()
        for box, parts in (
            (proof, (self.errors, self.compare.native, self.bar.native, self.curve, self.sizes)),
            (law, (self.action.native, self.meaning, self.mark.native, self.values)),
        ):
            column = QVBoxLayout(box)
            column.setContentsMargins(0, 0, 0, 0)
            for part in parts:
                column.addWidget(part)
        self.stack(section("Equivariance error", proof, expanded=True), section("What g does", law, expanded=True))
        self._measured: FieldItem | None = None
        self._plotted: list[FieldLike] = []
        self._timer = QTimer(self, interval=150)
        self._timer.timeout.connect(self._measure)
        self._timer.start()
        self._trained.connect(lambda percent: setattr(self.bar, "value", percent))
        for worker in (self.measurer, self.trainer):
            self.destroyed.connect(partial(Worker.close, worker))
        controller.changed.connect(self._display)
        self._display()

    def _display(self) -> None:
        item = self.controller.field_item
        self.setEnabled(item is not None)
        if self.trainer.busy and self._in_training is not (item and item.field):
            self.trainer.cancel()
            self.bar.visible = False
        single = item if isinstance(item, Item) else None
        with self.action.changed.blocked(), self.mark.changed.blocked(), self.compare.changed.blocked():
            self.action.value, self.mark.value = single.action if single else BOTH, bool(single and single.mark)
            self.compare.value = self.trainer.busy or bool(item and item.comparison == CONVENTIONAL)
        self.compare.enabled = bool(item and isinstance(item.field, Field))
        self.meaning.setText(_MEANINGS[self.action.value])

    def _measure(self) -> None:
        item = self.controller.field_item
        if item is None or item is self._measured or self.measurer.busy or not (self.isVisible() and self.isEnabled()):
            return
        fields = [item.field, *(self._rivals[1] if self._rivals[0] is item.field else [])]
        self._measured, anew = item, fields != self._plotted

        def job(_: object) -> tuple[dict[str, float], str, list[Line] | None]:
            lines = [_line(field, colour) for field, colour in zip(fields, _COLOURS, strict=False)] if anew else None
            return live_errors(item), marked_values(item), lines

        self._plotted = fields
        self.measurer.submit(job, self._on_measured)

    def _on_measured(self, future: Future[tuple[dict[str, float], str, list[Line] | None]]) -> None:
        with reporting():
            errors, values, lines = future.result()
            self.errors.setText("\n".join(f"{name}: {error:.1e}" for name, error in errors.items()))
            self.values.setText(values)
            if lines:
                self.curve.plot(lines, (0, 360), "°")
                self.sizes.setVisible(len(lines) > 1)

    def _on_action(self) -> None:
        if item := self.controller.field_item:
            action, mark = (item.action, item.mark) if isinstance(item, Item) else (BOTH, None)
            wants_mark = self.mark.value or (self.action.value == PASSIVE != action)
            with reporting():
                self.controller.rearrange(item.acting(self.action.value, mark=wants_mark and (mark or True)))
            self._display()

    def _on_compare(self) -> None:
        self.trainer.cancel()
        self.bar.visible = False
        if not (item := self.controller.field_item):
            return
        if not self.compare.value:
            self.controller.rearrange(item.alone())
        elif self._rivals[0] is item.field:
            self._show_rivals()
        else:
            self.bar.visible, self._in_training = True, item.field
            self.trainer.submit(partial(self._train, item.field), self._on_trained)

    def _train(self, field: FieldLike, still_wanted: Callable[[], None]) -> tuple[FieldLike, list[FieldLike]]:
        told: set[int] = set()

        def on_step(second: bool, share: float) -> None:
            still_wanted()
            if (percent := round(50 * (second + share))) not in told:
                told.add(percent)
                self._trained.emit(percent)

        return field, [train_conventional(field, random_poses=r, on_step=partial(on_step, r)) for r in (False, True)]

    def _on_trained(self, future: Future[tuple[Any, list[Any]]]) -> None:
        self.bar.visible = False
        with reporting():
            self._rivals = field, rivals = future.result()
            counts = f"{weights_of(field.network):,} weights, and each MLP has {weights_of(rivals[0].module):,}"
            self.sizes.setText(f"The SINR has {counts}. The plot stops at {_FLOOR:g}.")
            self._show_rivals()
        self._display()

    def _show_rivals(self) -> None:
        if (item := self.controller.field_item) and item.field is self._rivals[0]:
            self.controller.rearrange(beside(item, self._rivals[1]))


def _line(field: FieldLike, colour: str) -> Line:
    errors = np.maximum(error_by_angle(field, _ANGLES), _FLOOR)
    return "SINR" if field.steerable else field.about.name, colour, list(zip(_ANGLES, errors, strict=True))
