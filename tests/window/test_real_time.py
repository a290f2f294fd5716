"""What keeps a drag quick, and what makes the picture exact again. Nothing here is timed."""

import threading

import numpy as np
import pytest
from qtpy.QtCore import QObject

from napari_sinr.sync.meter import Meter
from napari_sinr.sync.worker import Worker
from sinr_viewer.scene import Part
from tests.window.pixels import lit, unlike


def faces(window):
    return len(window.viewer.layers["bunny surface"].faces)


def test_ticks_between_two_frames_are_drawn_once(window, monkeypatch):
    window.open("flow", z=False)
    poses, draw = [], Part.draw
    monkeypatch.setattr(Part, "draw", lambda part, sight: poses.append(part.pose) or draw(part, sight))
    for angle in range(50):
        window["rotate_z"].setValue(angle)
    window.moving()
    assert poses == [window.controller.item.pose]


def test_slow_frames_lower_the_budget_of_faces_and_quick_ones_raise_it():
    meter = Meter()
    meter.ticked(0, 100_000)
    for seconds, budget in ((0.2, 20_000), (0.01, 400_000)):
        meter.record(seconds)
        meter.record(seconds)
        assert meter.most_faces == pytest.approx(budget)


def test_a_heavy_mesh_gives_way_while_it_moves_and_comes_back_without_a_jump(window):
    window.open("bunny", normals=False, z=False)
    heavy, window.controller.meter.most_faces = faces(window), 20_000
    window["rotate_y"].setValue(30)
    moving = window.moving()
    assert faces(window) < 20_000 < heavy
    assert unlike(moving, window.settled(), blur=2) < 0.08
    assert faces(window) == pytest.approx(heavy, rel=0.01)


def test_a_result_that_was_overtaken_is_never_delivered(qtbot):
    owner, began, release, delivered = QObject(), threading.Event(), threading.Event(), []
    worker = Worker(owner)
    worker.submit(lambda _: (began.set(), release.wait(), "stale")[2], lambda done: delivered.append(done.result()))
    began.wait()
    worker.submit(lambda _: "newest", lambda done: delivered.append(done.result()))
    release.set()
    qtbot.waitUntil(lambda: not worker.busy)
    worker.close()
    assert delivered == ["newest"]


def test_zooming_in_evaluates_arrows_and_colours_again_for_the_screen(window):
    window.open("flow", background=True, z=False)
    window.viewer.scene.camera.zoom *= 50
    window.settled()
    layers = window.viewer.layers
    assert layers["flow background"].data.shape[:2] == pytest.approx(window.viewer.canvas.size, abs=2)
    assert np.ptp(layers["flow arrows"].vertices, axis=0).max() < 0.3
    window["background_shown"].setChecked(False)
    assert 0.03 < lit(window.settled()).mean() < 0.5


def test_zooming_in_meshes_the_visible_part_finer(window):
    def typical_edge():
        vertices, corners = window.viewer.layers["bunny surface"].data[:2]
        return np.quantile(np.linalg.norm(vertices[corners[:, 0]] - vertices[corners[:, 1]], axis=1), 0.25)

    window.open("bunny", normals=False, z=False)
    coarse, count = typical_edge(), faces(window)
    window.viewer.scene.camera.zoom *= 8
    before = window.pixels()
    assert unlike(window.settled(), before, blur=3) < 0.05
    assert typical_edge() < coarse / 2
    assert faces(window) < 16 * count  # All of it, that fine, has 64 times as many.


def test_a_lazy_image_of_a_huge_size_lies_on_the_field(window):
    window.open("flow", background=True, arrows=False, z=False)
    window["background_show"].setCurrentText("velocity")
    window["rotate_z"].setValue(90)
    direct = window.settled()
    window["lazy_image"].click()
    window["background_shown"].setChecked(False)
    assert window.viewer.layers[-1].data.shape[0] > 65_000
    window.qtbot.waitUntil(lambda: unlike(window.settled(), direct, blur=3) < 0.06, timeout=20_000)
