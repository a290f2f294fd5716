"""No default loses a fit, writes over an input, or gives away a photograph."""

import json
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import sinr_viewer as sv
from sinr_viewer.fitting import training
from sinr_viewer.scene.script import script_of
from tests.fields import demo, patch

STORED = Path(__file__).parent / "stored"
GRID = np.indices((12, 12)).reshape(2, -1).T


@pytest.fixture
def table(tmp_path):
    np.savetxt(
        path := tmp_path / "raw.csv", np.c_[GRID, GRID[:, ::-1], GRID[:, 0]], "%g", ",", header="x,y,u,v,p", comments=""
    )
    return path


@pytest.fixture
def flow_files(tmp_path):
    cv2.writeOpticalFlow(str(tmp_path / "pair.flo"), np.zeros((40, 60, 2), np.float32))
    for seed, name in enumerate(("a.png", "b.png")):
        Image.fromarray(np.random.default_rng(seed).integers(255, size=(40, 60, 3), dtype=np.uint8)).save(
            tmp_path / name
        )
    return [tmp_path / name for name in ("pair.flo", "a.png", "b.png")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_fit_is_kept_beside_a_good_one_and_the_status_says_so(command, table, monkeypatch, number):
    tell, good = training.Run.tell, table.with_name("good.sinr")
    monkeypatch.setattr(training.Run, "tell", lambda *given: (given[-1] or signal.raise_signal(number), tell(*given)))
    assert command("fit", table, "-o", good, "--recipe", "grids", "--seconds", 600)[0] == 128 + number
    first = good.read_bytes()
    for name in ("good.stopped.sinr", "good.stopped-2.sinr"):
        status, said, _ = command("fit", table, "-o", good, "--recipe", "grids", "--seconds", 600, "--seed", 1)
        assert (status, name in said, good.read_bytes()) == (128 + number, True, first)
        assert sv.load(table.with_name(name)).about.fit.stopped


@pytest.mark.parametrize("change", ["none", "edited", "renamed", "moved"])
def test_an_export_never_replaces_the_data_of_its_fit(command, table, change):
    sv.fit(table, steps=2).save(model := table.with_suffix(".sinr"))
    if change == "edited":
        table.write_text(table.read_text() + "12,0,0,0,0\n")
    elif change == "renamed":
        table = table.rename(table.with_name("kept.csv"))
    elif change == "moved":
        (table.parent / "elsewhere").mkdir()
        model = model.rename(table.parent / "elsewhere" / model.name)
    before = table.read_bytes()
    status, _, errors = command("export", model, "-o", table)
    assert (status, "is an input" in errors, table.read_bytes()) == (2, True, before)
    for _ in range(2):
        assert command("export", model, "-o", table.with_name("other.csv"), "--resolution", 4)[0] == 0


@pytest.mark.parametrize(("name", "target"), [("raw.csv", "raw.csv"), ("run1.csv and 4 more", "run3.csv")])
def test_an_old_file_protects_the_data_that_it_is_named_after(tmp_path, name, target):
    import safetensors.numpy

    with safetensors.safe_open(STORED / "v1-grids.sinr", "numpy") as file:
        header = json.loads(file.metadata()["sinr"])
    header["about"]["name"] = name
    safetensors.numpy.save_file(
        safetensors.numpy.load_file(STORED / "v1-grids.sinr"), tmp_path / "old.sinr", {"sinr": json.dumps(header)}
    )
    (tmp_path / target).write_text("measured")
    with pytest.raises(sv.InputError, match="is an input"):
        sv.export(sv.load(tmp_path / "old.sinr"), tmp_path / target)


def test_a_figure_never_replaces_a_frame(flow_files):
    with pytest.raises(sv.InputError, match="is an input"):
        sv.render(sv.fit(flow_files, steps=2), flow_files[1])


def test_photographs_are_named_and_not_stored_unless_that_is_asked_for(flow_files, tmp_path, tmp_path_factory):
    field, pixels = sv.fit(flow_files, steps=2), np.asarray(Image.open(flow_files[1]))
    field.save(tmp_path / "plain.sinr")
    field.save(tmp_path / "whole.sinr", embed_frames=True)
    content = (tmp_path / "plain.sinr").read_bytes()
    assert pixels[0].tobytes() not in content
    assert str(tmp_path).encode() not in content
    moved = Path(shutil.copytree(tmp_path, tmp_path_factory.mktemp("shared") / "copy"))
    for frame in flow_files[1:]:
        frame.unlink()
    np.testing.assert_equal(sv.Item.of(sv.load(moved / "plain.sinr")).field.pictures[0].pixels, pixels)
    with pytest.warns(UserWarning, match="a.png is missing"):
        assert not sv.open_item(tmp_path / "plain.sinr").field.pictures
    sv.load(tmp_path / "whole.sinr").save(tmp_path / "again.sinr")
    np.testing.assert_equal(sv.load(tmp_path / "again.sinr").pictures[0].pixels, pixels)


def test_an_old_file_keeps_its_frames(tmp_path):
    old = sv.load(STORED / "v2-picture.sinr")
    old.save(tmp_path / "again.sinr")
    np.testing.assert_equal(sv.load(tmp_path / "again.sinr").pictures[0].pixels, old.pictures[0].pixels)


def test_a_field_is_saved_only_while_its_file_holds_it(tmp_path, table):
    patch().save(tmp_path / "a.sinr")
    scene = sv.open_scene(tmp_path / "a.sinr")
    assert not scene.unsaved
    assert scene.with_item(replace(scene.item, field=sv.fit(table, steps=2))).unsaved
    demo("flow").save(tmp_path / "a.sinr")
    assert scene.unsaved
    sv.save_scene(scene, tmp_path / "kept.scene.json")
    assert sv.open_scene(tmp_path / "kept.scene.json").item.name == "patch"


@pytest.mark.parametrize("show", ["truth", "error", "side by side"])
def test_a_scene_and_its_script_keep_a_comparison(table, tmp_path, monkeypatch, show):
    data = sv.read(table, array="p")
    scene = sv.Scene(
        [sv.compared(sv.Item.of(sv.fit(data, steps=2)), show, data)], layers={"error z": sv.Layer("mine", 0.5)}
    )
    saved = sv.save_scene(scene, tmp_path / "a.scene.json")
    opened = sv.open_scene(tmp_path / "a.scene.json")
    assert (opened.item.comparison, opened.layers) == (show, scene.layers)
    monkeypatch.chdir(tmp_path)
    exec(script_of(saved, (64, 48), "white"), names := {})
    assert (names["scene"].item.comparison, names["scene"].layers) == (show, scene.layers)
    table.unlink()
    with pytest.warns(UserWarning, match="without its comparison"):
        assert sv.open_scene(tmp_path / "a.scene.json").item.comparison == "prediction"
