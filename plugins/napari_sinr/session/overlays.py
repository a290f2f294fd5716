"""Words in the corner of the canvas: where the picture comes from, and what is under the cursor."""

from __future__ import annotations

from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import label
from sinr_viewer.scene.probe import reading

_PLATE = "background: rgba(0, 0, 0, 170); padding: 3px 6px; border-radius: 3px; color: {}"


class CanvasWords:
    def __init__(self, controller: SceneController, canvas: QWidget) -> None:
        self._controller, self._origin, self._cursor = controller, label("freshness"), label("cursor")
        for words, top in ((self._origin, 6), (self._cursor, 34)):
            words.setParent(canvas)
            words.setWordWrap(False)
            words.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            words.setStyleSheet(_PLATE.format("#d8dce2"))
            words.move(6, top)
            words.hide()
        self._timer = QTimer(self._cursor, singleShot=True, interval=60)
        self._timer.timeout.connect(self._read)
        controller.viewer.cursor.events.position.connect(self._schedule)
        controller.settled.connect(self._schedule)
        for signal in (controller.ticked, controller.settled):
            signal.connect(self._mark)

    def _mark(self) -> None:
        item, text = self._controller.field_item, ""
        if item and self._controller.layer_set.has_moved():
            text = "◐ moved: the last picture, until you let go"
        elif item:
            text = f"● fresh from the {item.shown_field.origin_word}"
        _say(self._origin, text)

    def _schedule(self, *_: object) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _read(self) -> None:
        controller, text = self._controller, ""
        position, back = controller.viewer.cursor.position, controller.axes.to_napari.inverse()
        is_over = any(position)  # It is at 0 until the mouse has been there.
        if (item := controller.field_item) and not controller.pending and len(position) >= back.dim and is_over:
            text = reading(item, controller.sight(), back @ position[-back.dim :])
        _say(self._cursor, text)


def _say(words: QWidget, text: str) -> None:
    if text != words.text():
        words.setText(text)
        words.adjustSize()
        words.setVisible(bool(text))
