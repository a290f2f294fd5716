"""Data that is dropped on the window, or opened from its menu."""

import numpy as np
import pytest
import xarray as xr
from npe2 import PluginManifest
from PIL import Image
from qtpy.QtCore import QMimeData, QPointF, Qt, QUrl
from qtpy.QtGui import QDropEvent
from qtpy.QtWidgets import QSplitter

from napari_sinr.session.dropping import PICTURES, are_ours
from sinr_viewer.data import SUFFIXES
from tests.data.test_cases import CASES
from tests.data.test_labelled import dataset

SERIES = sorted((CASES / "series_timevalue").iterdir())


def drop(window, *paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    event = QDropEvent(
        QPointF(), Qt.DropAction.CopyAction, mime, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    )
    next(part for part in window.controller.window.findChildren(QSplitter) if part.acceptDrops()).dropEvent(event)


def finish_the_fit(window):
    fitter = window.session.fitter
    window.qtbot.waitUntil(lambda: bool(fitter.history or fitter.result), timeout=30_000)
    fitter.stop()
    window.qtbot.waitUntil(lambda: fitter.result is not None, timeout=30_000)
    return window.settled()


@pytest.mark.parametrize("name", ["walls.csv", "concave.obj"])
def test_data_is_seen_at_once_and_its_fit_takes_its_place(window, name):
    drop(window, CASES / name)
    assert window.controller.item.is_data
    assert (window.pixels().max(axis=2) > 60).mean() > 0.05
    assert window["headline"].text().startswith(f"{name}: ")
    assert all(" data " in layer for layer in window.names())
    assert (window["show_data"].isChecked(), window["show_fit"].isEnabled()) == (True, False)
    window["rotate_z"].setValue(40)
    as_data, as_fit = window.settled(), finish_the_fit(window)
    assert (window.controller.item.is_data, window["rotate_z"].value()) == (False, pytest.approx(40))
    assert window["show_fit"].isChecked()
    assert "Left out" in window["details"].text()
    window["show_data"].click()
    again = window.settled()
    assert np.abs(again - as_data).mean() < max(np.abs(as_fit - as_data).mean(), 3)
    window["show_both"].click()
    window.settled()
    assert {layer.split()[0] for layer in window.names()} == {"data", "fit", "titles", "errors"}


def test_several_files_are_a_series_and_a_newer_drop_ends_the_unasked_fit(window):
    drop(window, CASES / "thin_jet.csv")
    window.qtbot.waitUntil(lambda: window.session.fitter.data is not None)
    assert not window.session.unsaved()
    drop(window, *SERIES)
    assert (window.session.fitter.data, window["time"].maximum()) == (None, 2)
    finish_the_fit(window)
    assert window.controller.item.name.endswith("and 3 more")
    assert list(window.controller.recent.scenes) == ["thin_jet.csv"]


def test_naparis_own_way_of_opening_gives_a_series_too(window):
    window.viewer.open(SERIES, plugin="sinr-viewer")
    assert window.controller.item.is_data
    window.qtbot.waitUntil(lambda: window.controller.item.time_range == (0, 2))


def test_a_choice_is_asked_for_with_a_list_and_a_bad_file_changes_nothing(window, tmp_path, messages):
    xr.concat([dataset(), dataset() * 2], xr.DataArray([850, 500], dims="level")).to_netcdf(tmp_path / "a.nc")
    drop(window, tmp_path / "a.nc")
    assert window["choice"].comboBoxItems() == ["level = 850", "level = 500"]
    window["choice"].setTextValue("level = 500")
    window["choice"].accept()
    assert window.controller.item.field([[0, 0]], 0)["p"] == pytest.approx(200)
    (tmp_path / "a.stl").write_text("nothing")
    drop(window, tmp_path / "a.stl")
    assert ("a.stl" in messages[-1], window.controller.item.name) == (True, "a.nc")


def test_napari_keeps_what_it_opens_well(window, tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "a.png")
    np.save(tmp_path / "stack.npy", np.zeros((5, 30, 30)))
    (tmp_path / "points.csv").write_text("index,axis-0,axis-1\n0,1,2\n")
    assert not any(are_ours([path]) for path in tmp_path.iterdir())
    assert all(are_ours([CASES / name]) for name in ("channels_first.npy", "series_decimal", "stereo.csv"))
    drop(window, tmp_path / "a.png")
    assert (window.names(), window.controller.scene) == (["a"], None)


def test_the_manifest_claims_all_else():
    (reader,) = PluginManifest.from_distribution("sinr-viewer").contributions.readers
    expected = {".sinr", ".scene.json", *SUFFIXES} - {*PICTURES, ".csv", ".npy", ".obj", ".zarr"}
    assert {pattern.removeprefix("*") for pattern in reader.filename_patterns} == expected
