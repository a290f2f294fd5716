"""A real window with real OpenGL. The viewer is napari's proxy, which warns of private names."""

import numpy as np
import pytest
from napari.utils.notifications import notification_manager
from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QApplication, QOpenGLWidget, QSlider, QWidget

from sinr_viewer.scene import Item
from sinr_viewer.scene.scene import sight_of
from tests.window.pixels import middle


class Window:
    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot = viewer, qtbot
        viewer.window.resize(1260, 535)
        self.open_dock()
        self.session, self.controller = self.dock.session, self.dock.controller
        # Or its size would follow the layer controls beside it.
        self.dock.window().findChild(QOpenGLWidget).setFixedSize(560, 500)

    def open_dock(self):
        self.dock = self.viewer.window.add_plugin_dock_widget("sinr-viewer", "Steer")[1]

    def __getitem__(self, name):
        return self.controller.window.findChild(QWidget, name)

    def open(self, source, **views):
        """Open a demo or a field, and switch views on or off. It is seen from the front, and whole."""
        if isinstance(source, str):
            self.viewer.open_sample("sinr-viewer", source)
        else:
            self.controller.show(Item.of(source))
        self.controller.tick()
        if cut := self["cut-away_shown"]:
            cut.setChecked(False)
            self.controller.layer_set.sweep()
        if (scene := self.controller.scene).dim == 3:
            front = sight_of(scene.item.reach(), self.controller.sight().pixels)
            self.controller.axes.look(self.controller.viewer, front)
        for name, shown in views.items():
            self[f"{name}_shown"].setChecked(shown)
        return self.settled()

    def settled(self):
        self.qtbot.wait(20)
        self.qtbot.waitUntil(lambda: not self.controller.busy, timeout=30_000)
        return self.pixels()

    def moving(self):
        """The picture at the next turn of the event loop, before anything has settled."""
        self.controller.tick()
        assert self.controller.busy
        return self.pixels()

    def pixels(self):
        return middle(np.array(self.viewer.screenshot(flash=False))[..., :3].astype(int))

    def drag(self, name, share):
        """Drag a slider's handle with the mouse, from the middle to this share of its length."""
        slider, left = self[name].findChild(QSlider), Qt.MouseButton.LeftButton
        points = [
            QPoint(round(8 + at * (slider.width() - 16)), slider.height() // 2) for at in np.linspace(0.5, share, 5)
        ]
        self.qtbot.mousePress(slider, left, pos=points[0])
        for point in points:
            self.qtbot.mouseMove(slider, point)
            QApplication.processEvents()
        self.qtbot.mouseRelease(slider, left, pos=points[-1])

    def written(self):
        self.qtbot.waitUntil(lambda: not self["task"].worker.busy, timeout=60_000)
        self.qtbot.wait(20)

    def names(self):
        return [layer.name for layer in self.viewer.layers]


@pytest.fixture
def window(make_napari_viewer_proxy, qtbot):
    return Window(make_napari_viewer_proxy(show=True), qtbot)


@pytest.fixture
def messages():
    said = []

    def hear(notification):
        said.append(str(notification.message))

    notification_manager.notification_ready.connect(hear)
    yield said
    notification_manager.notification_ready.disconnect(hear)
