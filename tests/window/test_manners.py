"""What a napari user expects."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QEvent, Qt
from qtpy.QtWidgets import QApplication, QFileDialog, QLineEdit, QOpenGLWidget

from tests.fields import patch
from tests.test_storage import BAD_FILES
from tests.window.pixels import centre, lit, middle, unlike


def test_the_users_layers_are_left_alone_when_the_field_changes(window):
    window.viewer.add_points([[1, 2]], name="mine")
    window.open("bunny")
    assert window.names() == ["mine", "bunny surface", "bunny normals", "bunny z"]
    window["field"].setCurrentText("flow")
    for angle in range(5, 35, 5):
        window["rotate_z"].setValue(angle)
        window.qtbot.wait(80)
    window.settled()
    assert window.names() == ["mine", "flow arrows", "flow z"]
    assert window.viewer.dims.ndisplay == 2
    assert window.viewer.layers["mine"].affine.affine_matrix.tolist() == np.eye(3).tolist()
    assert not window["rotate_x"].isVisible()
    window.qtbot.waitUntil(lambda: "frames/s" in window["status"].text() and "points/s" in window["status"].text())
    assert window.controller.item.field.device.type.upper() in window["status"].text()


def test_layers_can_be_renamed_hidden_and_deleted(window):
    window.open("bunny")
    layers = window.viewer.layers
    layers["bunny surface"].name = "rabbit"
    layers["rabbit"].visible = False
    layers.remove("bunny normals")
    window["move_x"].setValue(0.05)
    assert lit(window.settled()).mean() < 0.02
    assert window.names() == ["rabbit", "bunny z"]
    assert not window["normals_shown"].isChecked()
    layers["rabbit"].visible = True
    assert centre(lit(window.moving()))[0] > 50
    layers.clear()
    window.settled()
    assert (window.names(), window.controller.item) == ([], None)
    assert not window["scale"].isEnabled()


def test_the_dock_can_be_closed_and_opened_again(window):
    window.open("flow")
    window["rotate_z"].setValue(30)
    window["play"].click()
    window.viewer.window.remove_dock_widget(window.dock)
    window.dock.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    before = window.settled()
    window.open_dock()
    assert window["rotate_z"].value() == pytest.approx(30)
    window["rotate_z"].setValue(120)
    assert lit(before).any()
    assert window.names() == ["flow arrows", "flow z"]


@pytest.mark.parametrize(("name", "other"), [("bunny", 2), ("motorcycle", 3)])
def test_2d_and_3d_can_be_toggled(window, name, other):
    window.viewer.open_sample("sinr-viewer", name)
    window.settled()
    window["rotate_z"].setValue(25)
    window["rotate_x"].setValue(25)
    window.settled()
    window["centre_view"].click()
    before = window.settled()
    window.viewer.dims.ndisplay = other
    assert lit(window.settled()).mean() > 0.1
    window.viewer.dims.ndisplay = 5 - other
    assert unlike(window.settled(), before) < 0.05


def test_the_window_can_be_closed_in_mid_work(qtbot):
    import napari

    from napari_sinr.session.session import session_of

    viewer = napari.Viewer()
    viewer.open_sample("sinr-viewer", "bunny")
    controller = session_of(viewer).controller
    controller.update(controller.item.with_view("surface", resolution=512))
    qtbot.waitUntil(lambda: controller.worker.busy, timeout=20_000)
    viewer.close()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    qtbot.wait(300)
    assert (controller.busy, controller.item) == (False, None)


def test_a_dropped_file_opens_and_a_bad_one_gets_one_message(window, messages, tmp_path):
    patch().save(tmp_path / "mine.sinr")
    window.viewer.open(tmp_path / "mine.sinr", plugin=None)
    window.settled()
    assert window["field"].currentText() == "patch"
    for kind in ("truncated", "foreign", "newer"):
        make, cause = BAD_FILES[kind]
        make(tmp_path / "bad.sinr")
        messages.clear()
        window.viewer.open(tmp_path / "bad.sinr", plugin=None)
        assert [cause in message for message in messages] == [True]
    assert window.controller.item.name == "patch"


def test_a_typed_value_is_exact_and_a_bad_one_gets_one_message(window, messages):
    def type_in(name, text):
        box = window[name].findChild(QLineEdit)
        box.selectAll()
        window.qtbot.keyClicks(box, text)
        window.qtbot.keyClick(box, Qt.Key.Key_Return)
        return box.text()

    window.open("flow")
    assert type_in("scale", "12,5") == "12.5"
    for text, cause in [("0", "scale must be"), ("nan", "finite"), ("big", "must be a number")]:
        messages.clear()
        assert type_in("scale", text) == "12.5"
        assert [cause in message for message in messages] == [True]
    assert window.controller.item.pose.matrix.tolist() == [[12.5, 0], [0, 12.5]]


@pytest.mark.parametrize("name", ["bunny", "motorcycle"])
def test_a_screenshot_has_the_size_asked_for_and_shows_the_canvas(window, messages, name, tmp_path, monkeypatch):
    canvas = window.controller.window.findChild(QOpenGLWidget)
    canvas.setMaximumSize(9000, 9000)
    window.controller.window.resize(1300, 700)
    before = window.open(name)
    height, width = (3 * side for side in window.viewer.canvas.size)
    window["background"].setCurrentText("dark")
    window["screenshot_width"].setValue(width)
    window["screenshot_height"].setValue(height)
    for path in (tmp_path / "shot.png", tmp_path / "no" / "shot.png"):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, path=path: (str(path), ""))
        window["screenshot"].click()
    assert ["cannot be written" in message for message in messages] == [False, True]
    shot = Image.open(tmp_path / "shot.png")
    assert shot.size == (width, height)
    assert unlike(middle(np.asarray(shot.reduce(3))), before, blur=2) < 0.12
    window.settled()
    assert unlike(window.pixels(), before) < 0.02


def test_a_script_that_closes_the_window_ends_cleanly():
    script = "import sinr_viewer as sv; sv.view('flow', wait=False).close()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False)
