"""Composing, dragging z, undoing, inspecting, and taking figures away, in the window."""

import dataclasses
from functools import partial

import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QEvent, QPointF, Qt, QTimer
from qtpy.QtGui import QMouseEvent
from qtpy.QtWidgets import QApplication, QFileDialog, QMessageBox, QOpenGLWidget

import sinr_viewer as sv
from tests.fields import Swirl, patch
from tests.test_figures import frames_of
from tests.test_scene import bad_scene
from tests.window.pixels import centre, lit, middle, unlike


def stroke(window, *places):
    """Press at the first place in the world, move through the others, and let go."""
    canvas, sight = window.controller.window.findChild(QOpenGLWidget), window.controller.sight()
    kinds, left = QEvent.Type, Qt.MouseButton.LeftButton
    steps = [(kinds.MouseButtonPress, places[0]), *((kinds.MouseMove, place) for place in places[1:])]
    for kind, place in [*steps, (kinds.MouseButtonRelease, places[-1])]:
        right, up = ((place - sight.centre) if sight.flat else sight.on_screen(place)) / sight.pixel
        at = QPointF(canvas.width() / 2 + right, canvas.height() / 2 - up)
        button = Qt.MouseButton.NoButton if kind == kinds.MouseMove else left
        held = Qt.MouseButton.NoButton if kind == kinds.MouseButtonRelease else left
        QApplication.sendEvent(canvas, QMouseEvent(kind, at, at, button, held, Qt.KeyboardModifier.NoModifier))
        window.qtbot.wait(40)


def save_as(window, control, path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    window[control].click()
    window.written()


def test_a_click_selects_a_copy_and_the_sliders_follow_the_selection(window):
    window.open("bunny", normals=False, z=False)
    window["duplicate"].click()
    window["scale"].setValue(0.5)
    before = window.settled()
    assert before[:, :240].max(axis=2).astype(bool).sum() > 3 * before[:, 240:].max(axis=2).astype(bool).sum() > 0
    stroke(window, np.array([0, 0.08, 0]))
    assert (window.controller.scene.selected, window["scale"].value()) == (0, 1)
    assert unlike(window.settled(), before) < 0.06
    window["move_y"].setValue(0.04)
    after = window.moving()
    assert unlike(after[:, 260:], before[:, 260:]) < 0.08
    assert centre(lit(after[:, :240]))[1] > centre(lit(before[:, :240]))[1] + 20
    window["remove"].click()
    window.settled()
    assert (window.names(), window["scale"].value()) == (["bunny surface"], 0.5)


@pytest.mark.parametrize("name", ["flow", "bunny"])
def test_z_is_dragged_on_the_canvas_and_each_drag_is_undone_whole(window, name):
    rest, item, camera = window.open(name), window.controller.item, window.controller.sight()
    origin, first = item.display.origin, item.view("z").vectors(item.field, item.display)[0]
    quarter = np.r_[-first[1], first[0], first[2:]]
    stroke(window, origin + first, origin + first + quarter / 2, origin + 0.8 * quarter)
    turned = window.settled()
    assert (window["rotate_z"].value(), window["scale"].value()) == pytest.approx((90, 0.8), rel=0.03)
    stroke(window, origin, origin + first / 4, origin + first / 2)
    window.settled()
    np.testing.assert_allclose(window.controller.item.pose @ origin, origin + first / 2, atol=2 * camera.pixel)
    assert window.controller.sight().same_camera(camera)
    for control, expected in (("undo", turned), ("undo", rest), ("redo", turned)):
        window[control].click()
        assert unlike(window.settled(), expected) < 0.02
    stroke(window, origin - first, origin - 1.2 * first, origin - 1.5 * first)
    assert not window.controller.sight().same_camera(camera)


def test_a_saved_scene_opens_with_the_same_pixels_and_a_bad_one_changes_nothing(
    window, messages, tmp_path, monkeypatch
):
    window.open("bunny")
    window["duplicate"].click()
    window["rotate_x"].setValue(40)
    window.viewer.scene.camera.angles = np.add(window.viewer.scene.camera.angles, [10, 20, 0])
    window.viewer.scene.camera.zoom *= 1.2
    before = window.settled()
    assert window.controller.scene.unsaved
    save_as(window, "save_scene", tmp_path / "two", monkeypatch)
    assert not window.controller.scene.unsaved
    window.open("flow")
    window.viewer.open(tmp_path / "two.scene.json", plugin=None)
    assert unlike(window.settled(), before) < 0.002
    messages.clear()
    window.viewer.open(bad_scene("'gone.sinr' is missing", tmp_path), plugin=None)
    assert ["is missing" in message for message in messages] == [True]
    assert unlike(window.settled(), before) < 0.002


def test_closing_asks_before_an_unsaved_fit_is_dropped(window, monkeypatch):
    window.open(patch())
    asked = []
    monkeypatch.setattr(
        QMessageBox, "question", lambda *said: asked.append(said[2]) or QMessageBox.StandardButton.Cancel
    )
    QTimer.singleShot(0, window.controller.window.close)
    window.qtbot.waitUntil(lambda: bool(asked))
    assert "patch" in asked[0]
    assert window.controller.window.isVisible()
    window.controller.update(dataclasses.replace(window.controller.item, source="saved"))


@pytest.mark.parametrize(("name", "views"), [("bunny", {}), ("flow", {"streamlines": True}), ("motorcycle", {})])
def test_a_figure_and_the_copied_script_show_what_the_window_does(window, name, views, tmp_path, monkeypatch):
    window.open(name, **views)
    window["rotate_z"].setValue(25)
    window.viewer.scene.camera.zoom *= 1.1
    before, (height, width) = window.settled(), window.viewer.canvas.size
    window["screenshot_width"].setValue(width)
    window["screenshot_height"].setValue(height)
    window["background"].setCurrentText("dark")
    window["figure_tight"].setChecked(False)
    save_as(window, "figure", tmp_path / "figure.png", monkeypatch)
    figure = np.asarray(Image.open(tmp_path / "figure.png"))
    assert unlike(middle(figure)[:430], before[:430], blur=3) < 0.15
    window["copy_as_python"].click()
    monkeypatch.chdir(tmp_path)
    exec(QApplication.clipboard().text(), {})
    assert np.array_equal(np.asarray(Image.open("picture.png")), figure)
    assert unlike(window.settled(), before) < 0.002


def test_a_film_of_keyframes_is_made_and_one_that_is_cancelled_leaves_no_file(window, tmp_path, monkeypatch):
    window.open("flow")
    window["motion"].setCurrentText("keyframes")
    for name, value in (("screenshot_width", 64), ("screenshot_height", 48), ("film_seconds", 1)):
        window[name].setValue(value)
    for angle in (0, 90):
        window["rotate_z"].setValue(angle)
        window["add_key"].click()
    QTimer.singleShot(0, window["cancel_task"].click)
    save_as(window, "film", tmp_path / "a.mp4", monkeypatch)
    assert not list(tmp_path.iterdir())
    save_as(window, "film", tmp_path / "a.mp4", monkeypatch)
    assert len(frames_of(tmp_path / "a.mp4")) == 25


def errors_shown(window, pose):
    """Once the dock has measured the newest item."""
    window["equivariance"].setText("")
    window["rotate_z"].setValue(pose)
    window.settled()
    window.qtbot.waitUntil(lambda: bool(window["equivariance"].text()), timeout=20_000)
    window.qtbot.wait(500)
    return [float(line.rpartition(" ")[2]) for line in window["equivariance"].text().splitlines()]


def test_the_dock_shows_that_only_the_sinr_follows(window, monkeypatch):
    monkeypatch.setattr("napari_sinr.docks.inspect.train_conventional", partial(sv.train_conventional, steps=500))
    window.open("flow", z=False)
    window["inspect"].click()
    assert errors_shown(window, 37)[0] < 1e-5
    window["conventional"].setChecked(True)
    window.qtbot.waitUntil(lambda: window.controller.item.comparison != "prediction", timeout=120_000)
    window.viewer.scene.camera.zoom *= 0.85
    exact, one_pose, _ = errors_shown(window, 90)
    assert exact < 1e-5 < 0.1 < one_pose
    assert len(window["by_angle"].lines) == 3
    turned = window.settled()
    window["reset"].click()
    rest, reach = window.settled(), round(3.2 / window.controller.sight().pixel)

    def panel(pixels, index):
        right, up = (
            window.controller.item.sheet.shifts[index] - window.controller.sight().centre
        ) / window.controller.sight().pixel
        row, column = round(240 - up), round(240 + right)
        return pixels[row - reach : row + reach, column - reach : column + reach].sum(axis=2)

    sinr, mlp = (unlike(panel(turned, index), np.rot90(panel(rest, index))) for index in (1, 2))
    assert mlp > 1.5 * sinr


def test_the_passive_view_keeps_the_field_still_and_half_an_action_does_not(window):
    window.open("flow", z=False)
    window["inspect"].click()
    window["action"].setCurrentText("passive")
    window["mark"].setChecked(False)
    rest = window.settled()
    window["rotate_z"].setValue(90)
    assert unlike(window.settled(), rest) < 0.002
    window["action"].setCurrentText("vectors only")
    assert unlike(window.settled(), rest) > 0.2
    assert errors_shown(window, 91)[0] > 0.5
    window["mark"].setChecked(True)
    window.qtbot.waitUntil(lambda: "f(g⁻¹x; z)" in window["coefficients"].text(), timeout=20_000)


def test_a_users_module_is_steered_and_its_particles_play(window):
    start = window.open(
        sv.wrap(Swirl(), {"velocity": "vector"}, bounds=[[-1, -1], [1, 1]]), arrows=False, particles=True
    )
    window["play"].click()
    window.qtbot.waitUntil(lambda: window["time"].value() > 0.2, timeout=20_000)
    window["play"].click()
    assert unlike(window.settled(), start) > 0.3
    window["move_x"].setValue(0.3)
    assert centre(lit(window.moving()))[0] * window.controller.sight().pixel == pytest.approx(0.3, abs=0.1)
