"""The window loses no work, and what it saves is what it showed."""

import numpy as np
import pytest
from PIL import Image
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication, QFileDialog, QMessageBox

import sinr_viewer as sv
from tests.fields import helix, patch
from tests.window.pixels import centre, lit, unlike

GRID = np.indices((30, 30)).reshape(2, -1).T


@pytest.fixture
def save_as(monkeypatch):
    """Answers the next dialogs with this path, and lists the names that they proposed."""
    proposed = []

    def answer(path):
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *given: (proposed.append(given[2]), (str(path), ""))[1]
        )
        return proposed

    return answer


@pytest.fixture
def fitting(window, tmp_path):
    np.savetxt(tmp_path / "raw.csv", np.c_[GRID, np.sin(GRID[:, ::-1])], delimiter=",", header="x,y,u,v", comments="")
    dock = window.viewer.window.add_plugin_dock_widget("sinr-viewer", "Fit")[1]
    dock.open_files([tmp_path / "raw.csv"])
    window.qtbot.waitUntil(dock.start.isEnabled, timeout=30_000)
    dock.seconds.value = 120
    dock.start.click()
    return dock


def test_closing_asks_during_a_fit_which_outlives_its_dock(window, fitting, monkeypatch):
    asked = []
    monkeypatch.setattr(QMessageBox, "question", lambda *given: asked.append(given[2]))
    window.viewer.window.remove_dock_widget(fitting)
    QTimer.singleShot(0, window.controller.window.close)
    window.qtbot.waitUntil(lambda: bool(asked))
    assert "running fit of raw.csv" in asked[0]
    window.session.fitter.stop()
    window.qtbot.waitUntil(lambda: window.session.fitter.result is not None, timeout=30_000)


def test_saving_during_a_fit_does_not_save_the_finished_one(window, fitting, save_as, tmp_path, messages):
    window.qtbot.waitUntil(
        lambda: window.controller.item is not None and hasattr(window.controller.item.field, "network"), timeout=30_000
    )
    save_as(tmp_path / "half.sinr")
    window["save_field"].click()
    fitting.stop.click()
    window.qtbot.waitUntil(fitting.start.isEnabled, timeout=30_000)
    assert window.session.unsaved() == ["raw.csv"]
    save_as(tmp_path / "all.scene.json")
    window["save_scene"].click()
    assert sv.open_scene(tmp_path / "all.scene.json").item.about.fit.final
    assert not window.session.unsaved()
    proposed, before = save_as(tmp_path / "raw.csv"), (tmp_path / "raw.csv").read_bytes()
    window["export"].click()
    assert proposed[-1].startswith("raw-export.")
    assert ("is an input" in messages[-1], (tmp_path / "raw.csv").read_bytes()) == (True, before)


@pytest.mark.parametrize("case", ["layers", "comparison", "section"])
def test_what_was_on_screen_comes_back(window, save_as, tmp_path, case):
    window.open("bunny" if case == "section" else "flow")
    if case == "section":
        window.viewer.dims.ndisplay = 2
    elif case == "comparison":
        window.controller.update(sv.compared(window.controller.item))
        window.controller.go_home()
        window.settled()
        window.viewer.layers["data arrows"].visible = False
    else:
        window.viewer.layers[0].name, window.viewer.layers[0].opacity = "my wind", 0.4
        window.viewer.scene.camera.orientation2d = "up", "right"
    before, names = window.settled(), window.names()
    save_as(tmp_path / "a.scene.json")
    window["save_scene"].click()
    window.open("types")
    window.viewer.scene.camera.orientation2d = "down", "right"
    window.viewer.open(tmp_path / "a.scene.json", plugin="sinr-viewer")
    assert unlike(window.settled(), before) < 0.02
    assert window.names() == names


@pytest.mark.parametrize("way", ["up", "left", "transposed", "transposed and up"])
@pytest.mark.parametrize("make", [patch, helix])
def test_a_figure_lies_as_the_window_does(window, tmp_path, make, way):
    window.open(make(), z=False)
    if make is helix:
        window.controller.update(window.controller.item.posed(scale=0.3, move=(1.2, 0.5, 0)))
    window.viewer.scene.camera.orientation2d = "up" if "up" in way else "down", "left" if way == "left" else "right"
    if "transposed" in way:
        window.viewer.dims.transpose()
    window["figure_tight"].setChecked(False)
    QApplication.processEvents()
    shown = centre(lit(window.settled()))
    figure = np.array(
        Image.open(sv.render(window.controller.snapshot(), tmp_path / "a.png", size=(560, 500), background="dark"))
    )
    figure[-45:] = 0  # The keys.
    np.testing.assert_allclose(centre(lit(figure)), shown, atol=8)
    assert np.abs(shown).min() > 20


def test_export_writes_the_quantity_that_is_shown(window, save_as, tmp_path):
    window.open("flow", background=True)
    window["background_show"].setCurrentText("vorticity")
    window.settled()
    window.viewer.layers["flow arrows"].visible = False
    save_as(tmp_path / "a.csv")
    window["export"].click()
    window.qtbot.waitUntil((tmp_path / "a.csv").exists, timeout=30_000)
    assert (tmp_path / "a.csv").read_text().startswith("x,y,vorticity\n")
