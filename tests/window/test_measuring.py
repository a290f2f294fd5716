"""Colours, levels, probes and the user's own layers, in the window."""

import numpy as np
import pandas
import pytest
import tifffile
from matplotlib import colormaps
from napari.layers import Labels
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from qtpy.QtWidgets import QFileDialog, QOpenGLWidget

import sinr_viewer as sv
from sinr_viewer.scene import Part
from tests.test_measures import SQUARE, vortices
from tests.window.pixels import lit, unlike


@pytest.fixture
def measure(window):
    return window.viewer.window.add_plugin_dock_widget("sinr-viewer", "Measure")[1]


def type_in(window, name, text):
    window[name].setText(text)
    window[name].editingFinished.emit()


def fit_layer(window, name):
    window.viewer.window.add_plugin_dock_widget("sinr-viewer", "Fit")
    window["source_layer"].setCurrentText(name)
    window.qtbot.waitUntil(window["fit"].isEnabled, timeout=30_000)
    window["fit"].click()
    window.qtbot.waitUntil(lambda: bool(window["result"].text()), timeout=60_000)
    window.settled()


def added(window, kind):
    count = len(window.viewer.layers)
    window["layer_kind"].setCurrentText(kind)
    window["add_layer"].click()
    window.qtbot.waitUntil(lambda: len(window.viewer.layers) > count, timeout=30_000)
    return window.viewer.layers[-1]


def test_new_colours_need_no_evaluation_and_naparis_controls_are_ours(window, monkeypatch):
    window.open(sv.fit(SQUARE, SQUARE[:, 0] + 1e6), z=False)
    layer = window.viewer.layers[0]
    monkeypatch.setattr(Part, "draw", lambda *_: pytest.fail("evaluated anew"))
    window["background_colormap"].setCurrentIndex(window["background_colormap"].findText("PiYG"))
    type_in(window, "background_limits", "1000005, 1000025")
    for pixels in (window.moving(), window.settled()):
        assert pixels[240, 240] / 255 == pytest.approx(colormaps["PiYG"](0.25)[:3], abs=0.03)
    assert (layer.colormap.name, np.ptp(layer.contrast_limits), window["key"].isVisible()) == ("PiYG", 20, True)
    low = layer.contrast_limits[0]
    layer.colormap, layer.contrast_limits = "green", (low, low + 10)
    assert window.settled()[240, 240] == pytest.approx([0, 127, 0], abs=5)
    view = window.controller.item.view("background")
    assert (view.colormap, view.limits) == ("#000000,#00ff00", (1000005, 1000015))


@pytest.mark.parametrize("view", ["arrows", "isosurface", "slice"])
def test_meshes_are_recoloured_at_once(window, view, monkeypatch):
    item = sv.Item.of(vortices()[2]).with_view("arrows", shown=False).with_view(view, show="speed")
    window.controller.show(item.with_view("z", shown=False).with_view("box", shown=False))
    window.settled()
    with monkeypatch.context() as patch:
        patch.setattr(Part, "draw", lambda *_: pytest.fail("evaluated anew"))
        window.viewer.layers[0].colormap = "red"
        assert (window.viewer.layers[0].vertex_colors is None) == (view != "slice")  # Or napari disables its controls.
        pictures = [window.moving(), window.settled()]
    window["move_x"].setValue(0.01)
    for pixels in (*pictures, window.moving()):
        assert pixels[..., 0].sum() > 4 * pixels[..., 1].sum()


def test_the_level_slider_shows_a_new_surface_at_once(window):
    window.open(vortices()[2], arrows=False, z=False, box=False, isosurface=True)
    window["isosurface_channel"].setCurrentText("Q-criterion")
    window["isosurface_level"].setValue(0.1)
    large = lit(window.settled()).sum()
    window["isosurface_level"].setValue(0.7)
    moving, settled = window.moving(), window.settled()
    assert 0 < lit(settled).sum() < large / 3
    assert unlike(moving, settled) < 0.15


def test_a_dragged_line_and_a_pin_are_plotted_live_and_saved(window, measure, monkeypatch, tmp_path):
    def plotted(plot):
        window.qtbot.waitUntil(lambda: not measure.probes.busy, timeout=20_000)
        return plot.axes.lines[0].get_xydata().T

    window.open("flow", z=False)
    window["probe_quantity"].setCurrentText("velocity y")
    type_in(window, "probe_ends", "-2, 0; 2, 0")
    type_in(window, "probe_pins", "1, 1")
    assert plotted(measure.probes.profile)[1] == pytest.approx(np.cos(np.linspace(-2, 2, 500)), abs=1e-3)
    time, values = plotted(measure.probes.history)
    assert values == pytest.approx(np.cos(time) * (np.cos(1) + np.sin(1)), abs=1e-3)
    window["move_x"].setValue(1)
    assert plotted(measure.probes.profile)[1] == pytest.approx(np.cos(np.linspace(-3, 1, 500)), abs=1e-3)

    window.settled()
    canvas, sight = window.dock.window().findChild(QOpenGLWidget), window.controller.sight()
    start, end = (
        QPoint(*((np.array(p) - sight.centre) * [1, -1] / sight.pixel + np.array(sight.pixels) / 2).round().astype(int))
        for p in ([2, 0], [2, 2])
    )
    window.qtbot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=start)
    window.qtbot.mouseMove(canvas, end)
    window.qtbot.wait(50)
    window.qtbot.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=end)
    window.qtbot.mouseClick(canvas, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.AltModifier, start)
    window.qtbot.keyRelease(canvas, Qt.Key.Key_Alt)  # Or Qt holds it down for the tests that follow.
    probes = window.controller.item.view("probes")
    np.testing.assert_allclose([*probes.line, probes.pins[1]], [[-2, 0], [2, 2], [2, 0]], atol=0.05)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "a.csv"), ""))
    window["save_profile"].click()
    assert list(pandas.read_csv(tmp_path / "a.csv")) == ["along", "time", "x", "y", "u", "v"]


def test_a_mean_seeds_and_a_tight_figure(window, measure, monkeypatch, tmp_path):
    frames = np.r_[SQUARE, SQUARE] * [4, 1], np.repeat([[1.0, 0], [3, 0]], len(SQUARE), axis=0)
    window.open(sv.read(*frames, times=np.repeat([0, 1], len(SQUARE))).as_field())
    window["mean"].click()
    window.qtbot.waitUntil(lambda: window.controller.item.time_range is None, timeout=20_000)
    assert window.controller.item.field([[3, 3]])["velocity"].tolist() == [[2, 0]]
    window.settled()
    points = window.viewer.add_points([[-5, 30]], name="mine")
    window["seed_layer"].setCurrentText("mine")
    points.add([-15, 30])
    assert window.controller.item.view("streamlines").seeds == ((30, 5), (30, 15))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "a.png"), ""))
    window["figure_size"].setCurrentText("175 mm")
    window["figure"].click()
    window.written()
    width, height = Image.open(tmp_path / "a.png").size
    assert (width, height < 0.45 * width) == (2067, True)


def test_labels_come_back_on_their_layers_grid_and_the_scale_bar_is_unchanged(window, measure, data):
    truth, viewer = tifffile.imread(data / "labels/mask3d.tif"), window.viewer
    layer = viewer.add_labels(truth, name="cells", scale=(2, 0.5, 0.5), translate=(3, 4, 5), units="µm")
    fit_layer(window, "cells")
    assert (len(viewer.layers) > 1, viewer.layers.units) == (True, layer.units)
    back = added(window, "Labels")
    assert isinstance(back.__wrapped__, Labels)
    assert (back.extent.world.tolist(), back.units) == (layer.extent.world.tolist(), layer.units)
    assert (back.data == truth)[truth > 0].mean() > 0.95
    np.testing.assert_allclose(added(window, "Surface").extent.world, layer.extent.world, atol=1.2)


def test_time_and_slices_follow_naparis_sliders(window, measure):
    viewer, frames = window.viewer, np.arange(5.0)[:, None, None] + np.zeros((20, 30))
    viewer.add_image(frames, name="lapse", scale=(2, 1, 1), units=("s", "µm", "µm"))
    fit_layer(window, "lapse")
    viewer.dims.set_point(0, 6)
    assert (window.controller.item.time, window.controller.item.about.time_unit) == (6, "s")
    assert added(window, "Image").data == pytest.approx(3, abs=0.01)
    window["time"].setValue(2)
    assert viewer.dims.point[0] == 2

    viewer.layers.clear()
    viewer.add_image(frames, name="stack", scale=(2, 1, 1), visible=False)
    fit_layer(window, "stack")
    viewer.dims.ndisplay = 2
    for plane in (1, 4):
        viewer.dims.set_point(0, 2 * plane)
        window.settled()
        assert np.nanmedian(viewer.layers["stack slice"].data) == pytest.approx(plane, abs=0.02)


def test_two_planes_are_a_displacement_that_warps_an_image(window, measure):
    viewer, image = window.viewer, np.random.default_rng(0).random((20, 30))
    viewer.add_image(image, name="moving", scale=(2, 3))
    viewer.add_image(np.array([1.0, 2])[:, None, None] + 0 * image, name="shift", scale=(1, 2, 3))
    fit_layer(window, "shift")
    assert list(window.controller.item.field.channels) == ["displacement"]
    window["grid_layer"].setCurrentText("moving")
    np.testing.assert_allclose(added(window, "warped image").data[:-1, :-2], image[1:, 2:], atol=1e-4)
    np.testing.assert_allclose(added(window, "Vectors").data[:, 1] - [1, 2], 0, atol=1e-4)
