"""Data is a field like any other, with no fit."""

import re
import runpy

import numpy as np
import pytest
import pyvista as pv
from hypothesis import given
from PIL import Image

import sinr_viewer as sv
from sinr_viewer.data import SUFFIXES, guards
from sinr_viewer.files import suffix_of
from sinr_viewer.scene.refitting import refitted
from sinr_viewer.scene.script import script_of
from tests.data.test_cases import CASES
from tests.strategies import rotations

SLOPES = np.array([[1.0, -2], [3, 0.5]])
NODES = np.indices((12, 12)).reshape(2, -1).T / 5.5 - 1
SCATTERED = np.random.default_rng(0).uniform(-1, 1, (400, 2))


def cells():
    grid = pv.PolyData(np.c_[SCATTERED, 0 * SCATTERED[:, 0]]).delaunay_2d()
    grid["U"] = np.c_[SCATTERED @ SLOPES.T, 0 * SCATTERED[:, 0]]
    return sv.read(grid)


DOMAINS = {
    "grid": lambda: sv.read(NODES, NODES @ SLOPES.T),
    "uneven grid": lambda: sv.read(NODES**3, NODES**3 @ SLOPES.T),
    "points": lambda: sv.read(SCATTERED, SCATTERED @ SLOPES.T),
    "cells": cells,
}


@pytest.mark.parametrize("domain", DOMAINS)
@given(turn=rotations(2))
def test_a_linear_field_is_interpolated_and_steered_exactly(domain, turn):
    g, places = sv.Transform(turn.matrix * [-2, 2], [5, 1]), SCATTERED[:50] * 0.6 + 0.01
    field = g @ DOMAINS[domain]().as_field()
    found = field(g @ places, channels=["velocity", "vorticity"])
    assert field.covers(g @ np.r_[places, [[1.5, 0]]]).tolist() == [True] * 50 + [False]
    # Scattered values never leave the range of their neighbours, which may all lie on one side.
    share = 0.85 if domain == "points" else 1
    assert np.quantile(np.abs(found["velocity"] - places @ SLOPES.T @ g.matrix.T), share) < 1e-5
    assert np.quantile(np.abs(found["vorticity"] + 5), share) < 1e-3


def test_the_command_line_takes_data_as_its_source(tmp_path, command):
    series = sorted((CASES / "series_decimal").iterdir())
    status, _, said = command("export", *series, "-o", tmp_path / "a.csv", "--time", 0.125, "--rotate", 90)
    assert (status, "Left out: nothing" in said) == (0, True)
    assert np.allclose(sv.read(tmp_path / "a.csv").values[:, 1], 0.125)
    status, printed, _ = command("check", CASES / "stereo.csv", "--array", "w")
    assert (status, "u, v (not asked for)" in printed) == (0, True)
    assert command("export", CASES / "concave.obj", "-o", tmp_path / "a.stl", "--scale", 2)[0] == 0
    assert sv.read(tmp_path / "a.stl").surface.area == pytest.approx(120)
    for wrong in (("bunny", "--array", "u"), ("bunny", CASES / "stereo.csv"), (CASES / "walls.csv", "--select", "a")):
        assert command("render", *wrong, "-o", tmp_path / "a.png")[0] == 2


def test_a_scene_and_a_script_name_the_data_and_how_it_was_read(tmp_path, monkeypatch):
    scene = sv.Scene([sv.open_item(CASES / "pivlab_y_down.txt", y_down=False).posed(rotate=30)])
    sv.save_scene(scene, tmp_path / "a.scene.json")
    back = sv.open_scene(tmp_path / "a.scene.json").item
    assert (back.is_data, back.y_down, back.pose) == (True, False, scene.item.pose)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.py").write_text(script_of(scene, (200, 150), "white"), encoding="utf-8")
    runpy.run_path(tmp_path / "a.py")
    sv.render(scene, "direct.png", size=(200, 150))
    assert np.array_equal(Image.open("picture.png"), Image.open("direct.png"))


def test_a_fit_takes_the_place_of_its_data_with_its_settings():
    old = sv.Item.of(data := DOMAINS["grid"]()).posed(rotate=30).with_view("background", shown=True, show="vorticity")
    new = refitted(old, sv.Item.of(sv.fit(data, steps=1)))
    assert (new.is_data, new.pose, new.view("background")) == (False, old.pose, old.view("background"))


@pytest.mark.parametrize("name", ["walls.csv", "components.vti", "concave.obj", "channels_first.npy", "pair.tif"])
def test_what_the_memory_cannot_hold_is_refused(name, monkeypatch):
    import psutil

    monkeypatch.setattr(guards, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: type("Memory", (), {"available": 10}))
    with pytest.raises(sv.InputError, match=rf"{name}: would take .* of memory"):
        sv.read(CASES / name)


def real_files(folder):
    """Each that stands alone. An OpenFOAM case's other files have no suffix."""
    files = (path for path in sorted(folder.rglob("*")) if suffix_of(path) in SUFFIXES)
    return [path for path in files if not re.search("(?i)classification|_pod|copyright|licen|readme", str(path))]


def test_every_real_file_is_drawn_with_no_fit(data, tmp_path):
    blank = []
    for path in (files := real_files(data)):
        item = sv.open_item(path).with_view("z", shown=False)
        pixels = np.array(Image.open(sv.render(item, tmp_path / "a.png", size=(240, 180))).convert("RGB"))
        blank += [path.name] * bool((pixels[20:120, 40:200] < 250).any(axis=2).mean() < 0.01)
    assert len(files) > 40
    assert not blank
