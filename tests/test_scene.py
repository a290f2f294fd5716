"""Scenes, their files and their scripts."""

import dataclasses
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

import sinr_viewer as sv
from sinr_viewer.scene import crowd
from sinr_viewer.scene.handles import grip, item_under
from sinr_viewer.scene.scene import sight_of
from sinr_viewer.scene.script import script_of
from sinr_viewer.scene.storage import camera_settings
from tests.fields import Swirl, helix, patch

ODD_NAME = 'it\'s "$x$" <b>&amp; \\ Привет\nimport os'
STORED = Path(__file__).parent / "stored"


def pixels(scene, path, **options):
    return np.asarray(Image.open(sv.render(scene, path, size=(240, 180), **options)))


def bunnies(count):
    scene = sv.Scene([sv.open_item("bunny").with_view("normals", shown=False)])
    for _ in range(count - 1):
        scene = scene.added(scene.item)
    return scene


def mixed(folder):
    helix().save(folder / "helix.sinr")
    scene = bunnies(2).added(sv.open_item(folder / "helix.sinr").posed(rotate=(10, 20, 30), mirror=True))
    scene = scene.with_item(scene.item.with_view("surface", resolution=48).acting("points only", mark=True))
    turn = sv.Transform.rotate_degrees(-20, 15, 0)
    return dataclasses.replace(scene, camera=sv.Sight([0.1, 0.1, 0], 0.6, (4, 3), turn @ [0, 0, -1], turn @ [0, 1, 0]))


def test_copies_share_one_network_and_one_extraction_and_do_not_overlap(monkeypatch):
    scene, calls = bunnies(100).added(sv.open_item("bunny").with_view("normals", shown=False)), []
    monkeypatch.setattr(crowd, "preview", lambda *given: calls.append(given) or sv.surface(*given[:2]))
    sight = scene.home((800, 600))
    (others,) = [part.draw(sight) for part in scene.parts(sight) if part.name == "others"]
    assert len({id(item.field.network) for item in scene.items}) == len(calls) == 1
    assert len(others.faces) == 100 * len(sv.surface(*calls[0][:2]).faces)
    centres = np.array([item.steered.latent.origin for item in scene.items])
    assert np.sort(np.linalg.norm(centres[:, None] - centres, axis=2))[:, 1].min() > 0.16


def test_fields_that_cannot_share_a_scene_are_refused():
    with pytest.raises(sv.InputError, match="is 2D"):
        bunnies(1).added(sv.open_item("flow"))
    with pytest.raises(sv.InputError, match="y is down"):
        sv.Scene([sv.load("flow"), patch()])


def test_a_scene_that_is_saved_moved_and_opened_gives_the_same_pixels(tmp_path):
    (tmp_path / "a").mkdir()
    scene = mixed(tmp_path / "a")
    before = pixels(scene, tmp_path / "before.png")
    assert scene.unsaved
    assert not sv.save_scene(scene, tmp_path / "a/mine.scene.json").unsaved
    shutil.move(tmp_path / "a", tmp_path / "b c")
    opened = sv.open_scene(tmp_path / "b c/mine.scene.json")
    assert before.std() > 10
    assert np.array_equal(pixels(opened, tmp_path / "after.png"), before)
    assert opened.items[0].field is opened.items[1].field
    assert not opened.unsaved


def test_a_fit_that_is_in_no_file_is_saved_beside_the_scene_and_over_nothing(tmp_path):
    (tmp_path / "mine-1.sinr").write_text("something else")
    scene = sv.Scene([patch()])
    sv.save_scene(scene.added(scene.item), tmp_path / "mine.scene.json")
    assert (tmp_path / "mine-1.sinr").read_text() == "something else"
    assert [Path(item.source).name for item in sv.open_scene(tmp_path / "mine.scene.json").items] == ["mine-2.sinr"] * 2


def test_a_module_is_never_stored(tmp_path):
    field = sv.wrap(Swirl(), {"velocity": "vector"}, bounds=[[-1, -1], [1, 1]])
    with pytest.raises(sv.InputError, match="never stores code"):
        sv.save_scene(sv.Scene([field]), tmp_path / "mine.scene.json")
    assert not list(tmp_path.iterdir())


def test_the_copied_script_gives_the_same_pixels_whatever_the_names(tmp_path):
    folder = tmp_path / ODD_NAME.replace("\\", "") if sys.platform != "win32" else tmp_path / "it's $x"
    folder.mkdir()
    scene = mixed(folder)
    (tmp_path / "copied.py").write_text(script_of(scene, (240, 180), "dark"), encoding="utf-8")
    subprocess.run([sys.executable, "copied.py"], cwd=tmp_path, check=True)
    expected = pixels(scene, tmp_path / "expected.png", background="dark")
    assert np.array_equal(np.asarray(Image.open(tmp_path / "picture.png")), expected)


def changed(change):
    def make(stored):
        change(stored)
        return json.dumps(stored)

    return make


BAD_SCENES = {
    "is not valid JSON": lambda stored: json.dumps(stored)[:-20],
    "not a sinr-viewer scene": lambda stored: "[1, 2]",
    "newer format version 99": changed(lambda stored: stored.update(version=99)),
    "'gone.sinr' is missing": changed(lambda stored: stored["items"].append({"file": "gone.sinr"})),
    "no demo 'cat'": changed(lambda stored: stored["items"][0].update(demo="cat")),
    "singular": changed(lambda stored: stored["items"][0]["pose"].update(matrix=[[0, 0], [0, 0]])),
    "density of 'arrows'": changed(lambda stored: stored["items"][0]["views"]["arrows"].update(density="many")),
    "camera is impossible": changed(lambda stored: stored["camera"].update(height=-1)),
    "damaged": changed(lambda stored: stored.pop("items")),
}


def bad_scene(cause, folder):
    scene, path = sv.Scene([sv.open_item("flow")], camera=sv.Sight([0, 0], 8, (4, 3))), folder / "bad.scene.json"
    sv.save_scene(scene, path)
    path.write_text(BAD_SCENES[cause](json.loads(path.read_text())))
    return path


@pytest.mark.parametrize("cause", BAD_SCENES)
def test_a_bad_scene_names_the_file_and_the_cause(cause, tmp_path, command):
    status, _, said = command("render", bad_scene(cause, tmp_path), "-o", tmp_path / "out.png")
    assert (status, said.count("\n")) == (2, 1)
    assert "bad.scene.json" in said
    assert cause in said


@pytest.mark.parametrize("path", sorted(STORED.glob("*.scene.json")), ids=lambda path: path.name)
def test_a_stored_scene_of_every_format_version_opens_whole(path):
    stored, scene = json.loads(path.read_text()), sv.open_scene(path)
    assert (scene.selected, camera_settings(scene.camera)) == (stored["selected"], stored["camera"])
    assert scene.layers == {part: sv.Layer(**layer) for part, layer in stored.get("layers", {}).items()}
    assert scene.style == sv.Style(**stored.get("style", {}))
    for item, entry in zip(scene.items, stored["items"], strict=True):
        assert item.comparison == entry.get("comparison", "each channel" if entry.get("each_channel") else "prediction")
        assert item.pose == sv.Transform(**entry["pose"])
        single = item if isinstance(item, sv.Item) else item.alone()
        assert (item.time, single.action) == (entry["time"], entry["action"])
        assert (single.mark and list(single.mark)) == entry["mark"]
        assert all(item.view(name).settings().items() >= settings.items() for name, settings in entry["views"].items())


def test_a_scene_is_exported_as_one_mesh_with_outward_faces(tmp_path, command):
    scene = bunnies(2)
    scene = scene.with_item(scene.item.posed(scale=2, mirror=True, move=(1, 0, 0)))
    sv.save_scene(scene, tmp_path / "two.scene.json")
    assert (
        command("export", tmp_path / "two.scene.json", "-o", tmp_path / "two.ply", "--resolution", 48, "--solid")[0]
        == 0
    )
    small, large = sorted(part.volume for part in trimesh.load_mesh(tmp_path / "two.ply").split())[-2:]
    assert large == pytest.approx(8 * small) != 0


@pytest.mark.parametrize("name", ["flow", "dimetrodon", "bunny"])
def test_a_handle_stays_under_the_cursor(name):
    item = sv.open_item(name).posed(mirror=True, scale=1.3)
    sight = sight_of(item.reach(), (600, 600))
    step = item.display.radius * np.array([0.1, -0.2, 0])[: item.dim]

    def handles(item):
        (arrows,) = (part.draw(sight) for part in item.parts(sight) if part.view.name == "z")
        return np.array([arrows.tails[0], *(arrows.tails + arrows.vectors)])

    before = handles(item)
    np.testing.assert_allclose(handles(grip(item, sight, before[0])(before[0] + step)), before + step, atol=1e-9)
    turned = grip(item, sight, before[1])(before[1] + step)
    np.testing.assert_allclose(handles(turned)[:2], [before[0], before[1] + step], atol=1e-9)
    assert np.linalg.cond(turned.pose.matrix) == pytest.approx(1)
    assert grip(item, sight, before[0] + 3 * step) is None


def test_the_nearest_item_is_under_the_cursor():
    bunny = sv.open_item("bunny")
    scene = sv.Scene([bunny, bunny.posed(move=(0, 0, 0.3)), bunny.posed(move=(0.3, 0, -0.3))])
    under = [item_under(scene, scene.home((400, 300)), np.array([x, 0.08, 0])) for x in (0, 0.14, 0.3)]
    assert under == [1, None, 2]
