"""A real window to measure in."""

import time

import numpy as np
from qtpy.QtCore import QEventLoop, QTimer
from qtpy.QtWidgets import QApplication, QOpenGLWidget, QWidget

from sinr_viewer.window import starting_up, view

FULL_HD = (1920, 1080)


def nudge(handle):
    handle.setValue((handle.value() + 7) % handle.maximum())


class Window:
    def __init__(self):
        with starting_up():
            self.viewer = view(wait=False)
        self.viewer.window.resize(*FULL_HD)
        self.dock = self.viewer.window.add_plugin_dock_widget("sinr-viewer", "Steer")[1]
        self.controller = self.dock.controller
        self.frames, self.shown_at = 0, []
        self.dock.window().findChild(QOpenGLWidget).frameSwapped.connect(self._count)

    def _count(self):
        self.frames += 1
        self.shown_at = self.shown_at or [time.perf_counter()]

    def control(self, name):
        return self.dock.window().findChild(QWidget, name)

    def open(self, demo):
        self.viewer.open_sample("sinr-viewer", demo)
        self.settle()

    def close(self):
        self.viewer.close()

    def idle(self, milliseconds):
        loop = QEventLoop()
        QTimer.singleShot(milliseconds, loop.quit)
        loop.exec()

    def settle(self):
        self.idle(100)
        while self.controller.busy:
            self.idle(20)
        self.idle(200)

    def frame(self, change):
        """Seconds from a change until a frame that shows it is on the screen, and nothing is left to do."""
        start = time.perf_counter()
        change()
        if self.controller.pending:
            self.controller.tick()
        before = self.frames
        while self.frames == before:
            QApplication.processEvents()
        return time.perf_counter() - start

    def drag_frame(self, control="rotate_z"):
        handle = self.control(control).handle
        handle.setSliderDown(True)
        seconds = self.frame(lambda: nudge(handle))
        handle.setSliderDown(False)
        return seconds

    def camera_frame(self):
        camera, sign = self.viewer.scene.camera, 1 if self.frames % 2 else -1
        if self.viewer.dims.ndisplay == 3:
            return self.frame(lambda: setattr(camera, "angles", tuple(np.add(camera.angles, [0, sign, 0]))))
        return self.frame(lambda: setattr(camera, "center", tuple(np.add(camera.center, [0, 0, sign / camera.zoom]))))

    def drag_and_camera(self, rounds=12, each=8):
        """The median frames, in short alternating runs, so that both see the same geometry and the same load."""
        drags, cameras = [], []
        for _ in range(rounds):
            drags += [self.drag_frame() for _ in range(each)][1:]
            cameras += [self.camera_frame() for _ in range(each)][1:]
        return float(np.median(drags)), float(np.median(cameras))
