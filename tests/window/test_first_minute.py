"""What a newcomer meets, on a laptop's screen."""

import dataclasses

import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QPoint
from qtpy.QtWidgets import QApplication, QFileDialog, QOpenGLWidget, QPushButton, QScrollArea

import sinr_viewer as sv
from tests.window.pixels import unlike


def count(pixels, colour):
    return (np.abs(pixels - colour).max(axis=2) < 30).sum()


def test_the_first_screen_says_what_it_shows_and_nothing_is_clipped(window):
    main = window.controller.window
    main.findChild(QOpenGLWidget).setMaximumSize(9000, 9000)
    main.resize(1366, 768)
    window.viewer.open_sample("sinr-viewer", "bunny")
    pixels, slider = window.settled(), window["rotate_x"].handle

    def top(widget):
        return widget.mapTo(main, QPoint()).y()

    assert "neural network" in window["sentence"].text()
    buttons = [each for each in window.dock.findChildren(QPushButton) if each.isVisible()]
    assert sum(top(each) < top(slider) for each in buttons) <= 4
    assert slider.width() >= 180
    assert window["screenshot"].visibleRegion().boundingRect() == window["screenshot"].rect()
    scroller = window.dock.findChild(QScrollArea)
    assert scroller.widget().width() <= scroller.viewport().width()
    # The two ends of the occupancy's colours.
    assert count(pixels, (68, 1, 84)) > 5000
    assert count(pixels, (253, 231, 37)) > 300
    assert np.abs(window.controller.sight().forward).min() > 0.1


@pytest.mark.parametrize("mirror", [False, True])
def test_inner_faces_are_dark_and_outer_ones_are_not(window, mirror):
    window.open("bunny", normals=False, z=False)
    window["mirror"].setChecked(mirror)
    outside = window.settled()[230:290, 220:280].mean()
    window["cut-away_shown"].setChecked(True)
    window.settled()
    window.viewer.layers["bunny cut-away"].visible = False
    assert window.settled()[230:290, 220:280].mean() < 0.4 * outside > 40


def test_the_canvas_says_whether_it_is_moved_or_fresh(window):
    window.open("bunny")
    window["rotate_y"].setValue(30)
    window.moving()
    assert "moved" in window["freshness"].text()
    window.settled()
    assert "fresh from the network" in window["freshness"].text()


def test_the_gallery_the_tour_and_a_play_button(window, messages):
    before = window.open("bunny")
    window["normals_as_colours"].click()
    assert unlike(window.settled(), before) > 0.1
    window["demos"].click()
    assert not any(window[f"demo_{name}"].icon().pixmap(9).isNull() for name in sv.DEMOS)
    window["demo_flow"].click()
    before = window.settled()
    window["play_rotate_z"].click()
    window.qtbot.waitUntil(lambda: window["rotate_z"].value() > 20)
    window["play_rotate_z"].click()
    assert unlike(window.settled(), before) > 0.1
    seen = []
    for button in ("tour", "tour_next", "tour_next", "tour_next"):
        window[button].click()
        window.qtbot.waitUntil(lambda: window.controller.item.pose.matrix[0, 0] < 0.999, timeout=20_000)
        seen.append(window.controller.item.name)
    window["tour_next"].click()
    window.settled()
    assert seen == ["bunny", "bunny", "flow", "dimetrodon"]
    assert (window["tour_next"].isVisible(), messages) == (False, [])


def test_going_from_metres_to_pixels_says_nothing(window, messages):
    for name in ("bunny", "flow", "bunny"):
        window.open(name)
    window.viewer.add_points([[0, 0, 0]], units="m")
    window.open("flow")
    assert messages == []


def test_dimetrodon_says_why_it_has_no_photograph(window):
    window.open(dataclasses.replace(sv.load("dimetrodon"), pictures=()))
    assert window["download_frames"].isVisible()
    window.open("motorcycle")
    assert not window["download_frames"].isVisible()


@pytest.mark.parametrize(("background", "corner"), [("white", (255, 255, 255, 255)), ("transparent", (0, 0, 0, 0))])
def test_a_screenshot_has_the_chosen_background(window, background, corner, tmp_path, monkeypatch):
    window.controller.window.findChild(QOpenGLWidget).setMaximumSize(9000, 9000)
    before = window.open("flow")
    window["background"].setCurrentText(background)
    window["screenshot_width"].setValue(400)
    window["screenshot_height"].setValue(300)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "a.png"), ""))
    window["screenshot"].click()
    shot = np.array(Image.open(tmp_path / "a.png").convert("RGBA"))
    assert tuple(shot[0, 0]) == corner
    assert (shot != corner).any(axis=2).mean() > 0.03
    window["copy_screenshot"].click()
    copied = QApplication.clipboard().image()
    assert (copied.width(), copied.pixelColor(0, 0).getRgb()) == (400, corner)
    assert unlike(window.settled(), before) < 0.02
