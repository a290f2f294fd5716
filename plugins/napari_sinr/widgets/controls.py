"""Plain controls that the docks share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from magicgui import widgets
from qtpy.QtCore import QElapsedTimer, QSignalBlocker, Qt, QTimer, Signal
from qtpy.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from napari_sinr.widgets.messages import reporting
from sinr_viewer.errors import InputError
from sinr_viewer.files import suffix_of

_STOPS = 1440
_SWEEP = 8.0  # Seconds, from one end to the other.


class NumberControl(QWidget):
    """A slider beside a typed value. A typed value is exact, and may lie beyond the slider's ends.

    `on_change` may refuse a value by raising InputError: the user is told, and the old value stays.
    If it `plays`, a button sweeps it: to and fro, or round and round if it `loops`.
    """

    valueChanged = Signal(float)

    def __init__(
        self,
        name: str,
        tip: str,
        on_change: Callable[[float], None],
        *,
        logarithmic: bool = False,
        whole: bool = False,
        plays: bool = True,
    ) -> None:
        super().__init__(objectName=name, toolTip=tip)
        self._on_change, self._whole = on_change, whole
        self._warp: Callable[[float], float] = math.log if logarithmic else float
        self._unwarp: Callable[[float], float] = math.exp if logarithmic else float
        self._value, self._span = 1.0, (1.0, 2.0)
        self.slider = widgets.Slider(min=0, max=_STOPS, readout=False)
        self.text = widgets.LineEdit()
        self.text.native.setFixedWidth(66)
        self.handle = self.slider.native.findChild(QSlider)
        # magicgui passes each value through a hidden spin box, which would be a tenth of a tick's work.
        self.handle.valueChanged.disconnect()
        self.handle.valueChanged.connect(self._on_slid)
        # Digits cannot be read at the rate of a drag, and painting them takes time from it.
        self._text_timer = QTimer(self, singleShot=True, interval=80)
        self._text_timer.timeout.connect(self._write)
        self.text.native.editingFinished.connect(self._on_typed)
        lay_out(self, self.slider.native, self.text.native)
        self.slider.native.layout().setContentsMargins(0, 0, 0, 0)
        self.loops, self._phase, self._clock = False, 0.0, QElapsedTimer()
        self._player = QTimer(self, interval=16)
        self._player.timeout.connect(self._advance)
        self.button = QToolButton(
            self, text="▶", objectName=f"play_{name}", checkable=True, toolTip="Sweep this slider."
        )
        self.button.setFixedSize(22, 22)
        self.button.toggled.connect(self._on_played)
        self.handle.sliderPressed.connect(lambda: self.play(False))
        self.layout().addWidget(self.button) if plays else self.button.hide()

    @classmethod
    def stop_all(cls, parent: QWidget) -> None:
        for control in parent.findChildren(cls):
            control.play(False)

    def play(self, playing: bool) -> None:
        self.button.setChecked(playing)

    def _on_played(self, playing: bool) -> None:
        self.button.setText("■" if playing else "▶")
        self._phase = self.handle.value() / _STOPS
        self._clock.start()
        self._player.start() if playing else self._player.stop()

    def _advance(self) -> None:
        self._phase += self._clock.restart() / 1000 / _SWEEP
        share = self._phase % 1 if self.loops else 1 - abs(self._phase % 2 - 1)
        self._on_slid(round(share * _STOPS))

    def hideEvent(self, event: object) -> None:
        self.play(False)

    def value(self) -> float:
        return self._value

    def minimum(self) -> float:
        return self._span[0]

    def maximum(self) -> float:
        return self._span[1]

    def setRange(self, low: float, high: float) -> None:
        self._span = low, high
        self.display(self._value, again=True)

    def setValue(self, value: float) -> None:
        with reporting():
            if not math.isfinite(value):
                raise InputError(f"{self.objectName()} must be a finite number, not {value}.")
            value = round(value) if self._whole else float(value)
            self._on_change(value)
            self.display(value)
            self.valueChanged.emit(value)

    def display(self, value: float, *, again: bool = False) -> None:
        """Show a value without telling anyone."""
        if value == self._value and not again:
            return
        self._value, (low, high) = value, map(self._warp, self._span)
        if not (self.handle.isSliderDown() or self._player.isActive()):
            self._write()
        elif not self._text_timer.isActive():
            self._text_timer.start()
        if not self.handle.isSliderDown():
            with QSignalBlocker(self.handle):
                self.handle.setValue(round(min(max((self._warp(value) - low) / (high - low), 0), 1) * _STOPS))

    def _write(self) -> None:
        self.text.native.setText(f"{self._value:.6g}")
        self.text.native.setCursorPosition(0)

    def _on_slid(self, stop: int) -> None:
        low, high = map(self._warp, self._span)
        value, step = (self._unwarp(low + (high - low) * at / _STOPS) for at in (stop, stop + 1))
        rounded = round(value, 1 - math.floor(math.log10(step - value)))
        self.setValue(min(max(rounded, self._span[0]), self._span[1]))

    def _on_typed(self) -> None:
        typed = self.text.value.strip()
        if typed != f"{self._value:.6g}":
            self.text.value = f"{self._value:.6g}"
            with reporting():
                self.setValue(_number(typed, self.objectName()))


def _number(typed: str, name: str) -> float:
    try:
        return float(typed.replace(",", ".").replace("−", "-").rstrip("°×x "))
    except ValueError as error:
        raise InputError(f"{name} must be a number, not '{typed}'.") from error


def lay_out(parent: QWidget, *children: QWidget) -> QWidget:
    """Put the children side by side in `parent`."""
    layout = QHBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for child in children:
        layout.addWidget(child)
    return parent


def row(*children: QWidget) -> QWidget:
    return lay_out(QWidget(), *children)


def form(parent: QWidget) -> QFormLayout:
    layout = QFormLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setVerticalSpacing(4)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


def button(text: str, tip: str, on_click: Callable[[], object], name: str = "") -> QWidget:
    """A button whose bad input is reported."""
    native = widgets.PushButton(text=text, tooltip=tip).native
    native.setObjectName(name or text.lower().strip("…").replace(" ", "_"))

    def clicked(*_: object) -> None:
        with reporting():
            on_click()

    native.clicked.connect(clicked)
    return native


def label(name: str = "") -> QLabel:
    """A label that shows its text as it is, and never as markup."""
    result = QLabel(objectName=name, wordWrap=True, textFormat=Qt.TextFormat.PlainText)
    result.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return result


def spin_box(name: str, value: int, span: tuple[int, int], tip: str) -> Any:
    box = widgets.SpinBox(value=value, min=span[0], max=span[1], tooltip=tip)
    box.native.setObjectName(name)
    return box


def combo_box(name: str, choices: Sequence[str], tip: str = "") -> QComboBox:
    """A long choice does not widen it."""
    box = QComboBox(objectName=name, toolTip=tip, minimumContentsLength=6)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItems(list(choices))
    return box


def set_choices(box: QComboBox, choices: Sequence[str]) -> None:
    """What is chosen stays so, if it can."""
    with QSignalBlocker(box):
        chosen = box.currentText()
        box.clear()
        box.addItems(list(choices))
        box.setCurrentText(chosen)


def named(name: str, widget: Any, on_change: Callable[[], None]) -> Any:
    """A magicgui widget, with its Qt object name and what it calls."""
    widget.native.setObjectName(name)
    widget.changed.connect(on_change)
    return widget


def section(title: str, content: QWidget, *, expanded: bool) -> QWidget:
    """A part of a dock that folds away."""
    header = QToolButton(text=title, checkable=True, checked=expanded, autoRaise=True)
    header.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    header.setStyleSheet("QToolButton { background: transparent; border: none; font-weight: bold }")

    def fold(shown: bool) -> None:
        header.setText(f"{'▾' if shown else '▸'} {title}")
        content.setVisible(shown)

    header.toggled.connect(fold)
    column = QVBoxLayout(box := QWidget())
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(1)
    column.addWidget(header)
    column.addWidget(content)
    fold(expanded)
    return box


def ask_where(parent: QWidget, name: str, suffixes: list[str], *, again: bool = False) -> Path | None:
    """Where to save. A name that was typed with no suffix gets that of the chosen kind.

    The dialog changes the suffix along with the kind, so the name that it proposes is no file's with any of them, and
    never the data's own. Only what is saved `again` keeps its name.
    """
    kinds = ";;".join(f"{suffix.split('.')[1].upper()} (*{suffix})" for suffix in suffixes)
    stem = Path(name).name.removesuffix(suffix_of(name)).removesuffix(".scene") if "." in name else name
    stem += "-export" * (suffix_of(name) in suffixes)
    stems = chain([stem], (f"{stem}-{n}" for n in count(2)))
    free = next(each for each in stems if not any(Path(each + suffix).exists() for suffix in suffixes))
    typed, kind = QFileDialog.getSaveFileName(parent, "Save", name if again else free + suffixes[0], kinds)
    if not typed or Path(typed).suffix:
        return Path(typed) if typed else None
    path = Path(typed + next((suffix for suffix in suffixes if f"*{suffix})" in kind), suffixes[0]))
    if path.exists():  # The dialog has asked about another name.
        raise InputError(f"{path}: exists already. To replace it, choose it by its full name.")
    return path


def kinds_of_file(*suffixes: str) -> str:
    """A file dialog's filter."""
    return f"Files that can be read ({' '.join('*' + suffix for suffix in suffixes)});;All files (*)"
