"""Undo and redo. A drag, however many ticks it has, is one step."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from qtpy.QtCore import QObject, Qt, QTimer
from qtpy.QtWidgets import QApplication

from napari_sinr.sync.controller import SceneController
from sinr_viewer.scene import FieldItem, Scene, SceneItem


def _network(item: SceneItem) -> object:
    own = item.field if isinstance(item, FieldItem) else item.subject
    return getattr(own, "network", getattr(own, "module", own))


class History(QObject):
    def __init__(self, controller: SceneController) -> None:
        super().__init__(controller)
        self._controller, self._now = controller, controller.scene
        self.past: deque[Scene] = deque(maxlen=200)
        self.future: deque[Scene] = deque()
        self._gesture = QTimer(self, singleShot=True, interval=140)
        self._gesture.timeout.connect(self._on_pause)
        controller.replaced.connect(self._forget)
        controller.changed.connect(self._on_changed)
        controller.viewer.bind_key("Control-Z", lambda _: self.undo(), overwrite=True)
        controller.viewer.bind_key("Control-Shift-Z", lambda _: self.redo(), overwrite=True)

    def undo(self) -> None:
        self._step(self.past, self.future)

    def redo(self) -> None:
        self._step(self.future, self.past)

    def _step(self, source: deque[Scene], sink: deque[Scene]) -> None:
        if source and (now := self._controller.scene):
            sink.append(now)
            self._gesture.stop()
            self._now = replace(source.pop(), stored=now.stored)
            self._controller.update(self._now)

    def _forget(self) -> None:
        self._now = self._controller.scene
        self._gesture.stop()
        self.past.clear()
        self.future.clear()

    def _on_changed(self) -> None:
        before, now = self._now, self._controller.scene
        self._now = now
        if before is None or now is None or before.items == now.items:
            return
        same_count = len(before.items) == len(now.items)
        if same_count and any(
            _network(old) is not _network(new) for old, new in zip(before.items, now.items, strict=True)
        ):
            self._forget()  # A fit has newer weights, and those must not be undone.
            return
        if not (same_count and self._gesture.isActive()):
            self.past.append(before)
            self.future.clear()
        self._gesture.start() if same_count else self._gesture.stop()

    def _on_pause(self) -> None:
        if QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self._gesture.start()
