"""One viewer's scene, its history, its running fit, and what watches its window. The docks are views of it."""

from __future__ import annotations

from functools import partial
from typing import Any

from qtpy.QtWidgets import QMainWindow, QOpenGLWidget

from napari_sinr.session.closing import CloseGuard
from napari_sinr.session.dropping import take_drops
from napari_sinr.session.fitter import Fitter
from napari_sinr.session.history import History
from napari_sinr.session.legends import CanvasLegends
from napari_sinr.session.mouse import on_press
from napari_sinr.session.opener import Opener
from napari_sinr.session.overlays import CanvasWords
from napari_sinr.session.tasks import TaskBar
from napari_sinr.sync.controller import SceneController
from napari_sinr.sync.sliders import SliderLink

_SESSIONS: dict[int, Session] = {}


def session_of(viewer: Any) -> Session:
    viewer = getattr(viewer, "__wrapped__", viewer)
    if id(viewer) not in _SESSIONS:
        _SESSIONS[id(viewer)] = Session(viewer)
    return _SESSIONS[id(viewer)]


class Session:
    def __init__(self, viewer: Any) -> None:
        self.controller = controller = SceneController(viewer)
        self.history, self.fitter = History(controller), Fitter(controller)
        self.opener, self._sliders = Opener(controller), SliderLink(controller)
        self._on_press, self._closed = partial(on_press, controller), False
        viewer.mouse_drag_callbacks.append(self._on_press)

    def watch(self, window: QMainWindow) -> None:
        """Take the data that is dropped on this window, and stop all work when it closes."""
        if self.controller.window is None and not self._closed:
            self.controller.watch(window)
            CanvasLegends(self.controller, window.findChild(QOpenGLWidget))
            self._words = CanvasWords(self.controller, window.findChild(QOpenGLWidget))
            CloseGuard(self.controller, window, self.unsaved, self.close)
            take_drops(window, self.opener.open)

    def unsaved(self) -> list[str]:
        """What closing the window would lose."""
        running = (
            [f"the running fit of {data.about.name}"] if (data := self.fitter.data) and not self.fitter.unasked else []
        )
        window = self.controller.window
        running += ["a file that is being written"] * any(
            bar.worker.busy for bar in (window.findChildren(TaskBar) if window else ())
        )
        return running + self.controller.recent.unsaved(self.controller.scene)

    def close(self) -> None:
        if self._closed:  # The window is destroyed later, perhaps at exit, when the controller is gone already.
            return
        viewer, self._closed = self.controller.viewer, True
        self.fitter.stop()
        self._sliders.close()
        self.controller.close()
        viewer.mouse_drag_callbacks[:] = [each for each in viewer.mouse_drag_callbacks if each is not self._on_press]
        _SESSIONS.pop(id(viewer), None)
