"""Fitting, comparing and exporting in the window."""

import numpy as np
import pytest
import trimesh
from qtpy.QtWidgets import QFileDialog

import sinr_viewer as sv
from napari_sinr.from_layers import read_layer
from tests.fields import handedness, helix_mesh
from tests.test_fitting import LATTICE, vortex
from tests.window.pixels import centre, lit, unlike


@pytest.fixture
def fitter(window):
    return window.viewer.window.add_plugin_dock_widget("sinr-viewer", "Fit")[1]


def test_a_file_is_described_fitted_steered_meanwhile_stopped_and_exported(window, fitter, tmp_path, monkeypatch):
    helix_mesh().export(tmp_path / "helix.stl")
    fitter.open_files([tmp_path / "helix.stl"])
    window.qtbot.waitUntil(window["fit"].isEnabled, timeout=20_000)
    assert "2,856 triangles" in window["summary"].text()
    window["seconds"].setValue(600)
    window["fit"].click()
    window.qtbot.waitUntil(lambda: window.controller.item is not None, timeout=30_000)
    first = window.controller.item.field
    window["move_x"].setValue(1)
    window.qtbot.waitUntil(lambda: window.controller.item.field is not first, timeout=30_000)
    window.qtbot.waitUntil(lambda: len(fitter.curve.lines[0][2]) > 8, timeout=30_000)
    window["stop"].click()
    window.qtbot.waitUntil(window["fit"].isEnabled, timeout=30_000)
    assert "stopped early" in window["result"].text()
    assert centre(lit(window.settled()))[0] > 30
    assert window.controller.recent.unsaved(window.controller.scene) == ["helix.stl"]

    for control, name in (("export", "posed.ply"), ("save_field", "helix.sinr")):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, name=name: (str(tmp_path / name), ""))
        window["export_resolution"].setValue(48)
        window[control].click()
        window.qtbot.waitUntil((tmp_path / name).exists, timeout=30_000)
    assert trimesh.load_mesh(tmp_path / "posed.ply").bounds[:, 0] == pytest.approx([-0.25, 2.25], abs=0.1)
    assert sv.load(tmp_path / "helix.sinr").about.fit.stopped
    assert window.controller.recent.unsaved(window.controller.scene) == []


def test_a_bad_file_gets_its_message_and_cannot_be_fitted(window, fitter, tmp_path):
    (tmp_path / "cut.flo").write_bytes(b"PIEH" + np.array([900, 900], "<i4").tobytes())
    fitter.open_files([tmp_path / "cut.flo"])
    window.qtbot.waitUntil(lambda: "cut.flo: is truncated" in window["summary"].text(), timeout=20_000)
    assert not window["fit"].isEnabled()


def test_a_fit_lies_on_the_layer_that_it_came_from(window, fitter):
    rows, columns = np.mgrid[:30, :40]
    blob = np.exp(-((rows - 8) ** 2 + (columns - 30) ** 2) / 20)
    layer = window.viewer.add_image(blob, name="mine", scale=(2, 3), translate=(100, -50), colormap="viridis")
    window["source_layer"].setCurrentText("mine")
    window.qtbot.waitUntil(window["fit"].isEnabled, timeout=20_000)
    window["seconds"].setValue(3)
    window["fit"].click()
    window.qtbot.waitUntil(lambda: bool(window["result"].text()), timeout=30_000)
    window["z_shown"].setChecked(False)
    layer.visible = False
    fitted = window.settled()
    for other in window.viewer.layers:
        other.visible = not other.visible
    assert unlike(window.settled(), fitted, blur=4) < 0.1
    assert window["source_layer"].count() == 2


def test_each_kind_of_layer_is_read_with_its_scale_and_position(window):
    viewer, placed, mesh = window.viewer, {"scale": (2, 2, 2), "translate": (10, 20, 30)}, helix_mesh()
    drawn = mesh.vertices[:, ::-1] * [1, -1, 1]
    for layer in (viewer.add_surface((drawn, mesh.faces), **placed), viewer.add_points(drawn, **placed)):
        data = read_layer(layer)
        np.testing.assert_allclose(data.bounds(), 2 * mesh.bounds + [30, -20, 10], atol=1e-6)
        assert handedness(data.points / 2) > 0.6
    block = np.zeros((6, 7, 8), dtype=np.uint8)
    block[1:3, 2:5, 3:7] = 4
    assert read_layer(viewer.add_labels(block, **placed)).bounds().tolist() == [[35, -29, 11], [43, -23, 15]]
    volume = read_layer(viewer.add_image(block, **placed))
    assert volume.points[volume.values[:, 0] == 4].mean(axis=0).tolist() == [39, -26, 13]
    arrows = np.stack([LATTICE[:, ::-1], np.broadcast_to([0, 1], LATTICE.shape)], axis=1)
    flow = read_layer(viewer.add_vectors(arrows, scale=(1, 3)))
    assert (flow.values[0].tolist(), flow.bounds()[1].tolist(), flow.about.y_down) == ([3, 0], [6, 2], True)


@pytest.mark.parametrize("name", ["bunny", "motorcycle"])
def test_the_truth_the_prediction_and_the_error_steer_together(window, name, data):
    window.open(name, z=False)
    window["compare"].setCurrentText("side by side")
    window.qtbot.waitUntil(lambda: window.controller.item.comparison != "prediction", timeout=30_000)
    window.viewer.scene.camera.zoom *= 0.8
    before = window.settled()
    window["rotate_z"].setValue(60)
    moving, settled = window.moving(), window.settled()
    assert unlike(moving, settled) < 0.2
    for third in np.split(np.arange(480), 3):
        assert unlike(settled[:, third], before[:, third]) > 0.25
    assert "titles" in window.names()
    window["compare"].setCurrentText("prediction")
    window.settled()
    assert all(layer.startswith(name) for layer in window.names())


def test_the_value_under_the_cursor_is_shown(window):
    window.open("flow")
    window.viewer.cursor.position = (-np.pi / 2, 0)
    window.qtbot.waitUntil(lambda: window["cursor"].text() == "at (0, 1.5708)\nvelocity (0.5, 2)")


def test_a_3d_flow_has_solid_arrows_with_none_in_its_gaps(window):
    points = np.random.default_rng(0).uniform(-1, 1, (20_000, 3))
    points = points[np.hypot(*points[:, :2].T) > 0.6]
    window.open(sv.fit(points, np.c_[0 * vortex(points[:, :2]), np.ones(len(points))], steps=3), z=False, box=False)
    for angle in (0, 90):  # Seen along the arrows, and from the side.
        window["rotate_y"].setValue(angle)
        pixels = lit(window.moving())
        assert pixels.mean() > 0.01
        assert pixels[220:260, 220:260].any() == bool(angle)


def test_the_slider_smooths_a_fit(window, fitter, tmp_path):
    np.savetxt(
        tmp_path / "piv.txt", np.c_[LATTICE, vortex(LATTICE) + np.random.default_rng(0).normal(0, 0.02, (625, 2))]
    )
    fitter.open_files([tmp_path / "piv.txt"])
    window.qtbot.waitUntil(window["fit"].isEnabled, timeout=20_000)
    window["fit"].click()
    window.qtbot.waitUntil(lambda: window["smoothing"].value() > 0, timeout=30_000)
    before = window.settled()
    window["smoothing"].setValue(6)
    window.qtbot.waitUntil(lambda: window.controller.item.field.about.fit.smoothing == pytest.approx(6), timeout=30_000)
    assert not window["auto_smoothing"].isChecked()
    assert unlike(window.settled(), before) > 0.05
