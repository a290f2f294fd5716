"""Showing a module anew while it trains. The user's loop has the thread, so the window gets a turn after each step."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

from qtpy.QtCore import QObject, QThread, QTimer
from qtpy.QtWidgets import QApplication
from torch.optim.optimizer import register_optimizer_step_post_hook

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.messages import reporting
from sinr_viewer.fields.module import SINR
from sinr_viewer.fields.wrapped import ModuleField
from sinr_viewer.scene import FieldItem, SceneItem
from sinr_viewer.views import DisplayScale

_RENEW, _ANSWER = 0.25, 0.04  # The least seconds between two new copies, and between two turns of the window.


class Follower(QObject):
    """It ends with the window."""

    def __init__(self, controller: SceneController, shown: SINR | ModuleField) -> None:
        super().__init__(controller)
        self._controller, self._shown, self._next = controller, shown, 0.0
        self._module = shown if isinstance(shown, SINR) else shown.original or shown.module
        assert controller.field_item
        self._about, self._sums = controller.field_item.about, self._weights()
        hook = register_optimizer_step_post_hook(self._on_step)
        self.destroyed.connect(lambda: hook.remove())
        timer = QTimer(self, interval=round(1000 * _RENEW))
        timer.timeout.connect(self._renew)
        timer.start()

    def _weights(self) -> str:
        return str([float(weight.detach().sum()) for weight in self._module.parameters()])

    def _on_step(self, *_: object) -> None:
        if self._controller.window is None:
            return
        if QThread.currentThread() == self.thread() and (began := time.perf_counter()) > self._next:
            QApplication.processEvents()
            self._next = (now := time.perf_counter()) + max(_ANSWER, 2 * (now - began))

    def _renew(self) -> None:
        if not (scene := self._controller.scene) or (sums := self._weights()) == self._sums:
            return
        self._sums = sums
        with reporting():
            self._controller.update(replace(scene, items=[self._renewed(item) for item in scene.items]))

    def _renewed(self, item: SceneItem) -> SceneItem:
        if not isinstance(item, FieldItem) or item.about != self._about:
            return item
        shown: Any = self._shown
        field = shown.as_field(item.latent) if isinstance(shown, SINR) else replace(shown.renewed(), latent=item.latent)
        return replace(item, field=field, display=DisplayScale.of(field))
