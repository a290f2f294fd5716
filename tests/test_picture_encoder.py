"""z from a picture."""

import dataclasses
import json
from functools import cache

import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image

import sinr_viewer as sv
from sinr_viewer.analysis import describe_fit
from sinr_viewer.data.readers.images.photographs import read_frame
from sinr_viewer.fitting.picture_encoder import with_picture_encoder
from sinr_viewer.fitting.training import Run
from tests.fields import demo, flow_with_frames, patch, points_in_support
from tests.pictures import degrees_between, spoilt, turned


@cache
def frame():
    return skimage.data.stereo_motorcycle()[0]


def test_dimetrodon_is_found_through_noise_light_and_cover(data):
    first, rng, errors = (
        read_frame(data / "optical_flow/middlebury/Dimetrodon/frame10.png"),
        np.random.default_rng(0),
        [],
    )
    for index in range(20):
        picture, g = turned(first, rng.uniform(0, 360), index % 2, rng.integers(388, 600, 2))
        errors.append(degrees_between(sv.align(demo("dimetrodon"), spoilt(picture, rng)).matrix, g.matrix))
    assert np.median(errors) < 1
    assert max(errors) < 3
    for other in ("Venus", "RubberWhale"):
        with pytest.raises(sv.NoMatch):
            sv.align(demo("dimetrodon"), data / f"optical_flow/middlebury/{other}/frame10.png")


@pytest.mark.parametrize("canvas", [(500, 500), (901, 640), (500, 1200)])
def test_g_lays_the_flow_on_the_picture_from_any_pose(canvas):
    field, (picture, g) = demo("motorcycle"), turned(frame(), 127, True, canvas)
    found = sv.align(field, picture)
    assert degrees_between(found.matrix, g.matrix) < 0.3
    np.testing.assert_allclose(found.matrix @ found.matrix.T, np.eye(2), atol=1e-12)
    np.testing.assert_allclose(found @ [370, 249.5], (np.array(canvas) - 1) / 2, atol=1e-9)
    elsewhere, points = sv.Transform([[0, 2], [3, 1]], [50, -7]) @ field, g @ points_in_support(field, 50)
    flows = [(sv.align(each, picture) @ each)(points)["flow"] for each in (field, elsewhere)]
    np.testing.assert_allclose(*flows, atol=1e-3)


def test_the_encoder_follows_quarter_turns_and_flips_exactly():
    picture = spoilt(turned(frame(), 20)[0], np.random.default_rng(0))
    first = sv.align(demo("motorcycle"), picture).matrix
    for changed, matrix in ((np.rot90(picture), [[0, 1], [-1, 0]]), (picture[::-1], [[1, 0], [0, -1]])):
        np.testing.assert_allclose(sv.align(demo("motorcycle"), changed).matrix, matrix @ first, atol=1e-9)


def test_a_picture_may_come_in_any_usual_form(tmp_path):
    picture, g = turned(frame(), -70, canvas=(520, 520))
    eight = (picture * 255).round().astype(np.uint8)
    image, grey = Image.fromarray(eight), picture.mean(axis=2)
    image.save(tmp_path / "turned.JPG")
    image.convert("P").save(tmp_path / "palette.png")
    Image.fromarray((grey * 4095).astype(np.uint16)).save(tmp_path / "deep.tif")
    np.save(tmp_path / "turned.npy", picture)
    corners = np.where(np.hypot(*np.indices(grey.shape) - 259.5) < 252, grey, np.nan)
    arrays = eight, eight[..., ::-1], np.array(image.convert("RGBA")), grey.astype(float) * 1e200, grey - 0.5, corners
    for given in (*tmp_path.iterdir(), *arrays, image, image.convert("P"), torch.tensor(picture).permute(2, 0, 1)):
        assert degrees_between(sv.align(demo("motorcycle"), given).matrix, g.matrix) < 0.5


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (skimage.data.astronaut, "no pose gets"),
        (skimage.data.camera, "no pose gets"),
        (lambda: np.zeros((600, 600)), "no pose gets"),
        (lambda: np.random.default_rng(0).random((600, 600, 3)), "no pose gets"),
        (lambda: frame()[::2, ::2], "too small"),
        (lambda: turned(frame(), 30, scale=0.9)[0], "scale"),
        (lambda: turned(frame(), 30, scale=1.1)[0], "scale"),
        (lambda: turned(frame(), 30, shift=14)[0], "centre"),
    ],
)
def test_another_picture_is_no_match(make, cause):
    with pytest.raises(sv.NoMatch, match=cause):
        sv.align(demo("motorcycle"), make())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: sv.align(demo("motorcycle"), np.full((600, 600), np.nan)), "NaN"),
        (lambda: sv.align(demo("motorcycle"), np.zeros((900, 3))), "shape"),
        (lambda: sv.align(demo("motorcycle"), np.broadcast_to(0, (10**5, 10**5))), "limit"),
        (lambda: sv.align(demo("motorcycle"), None), "real numbers"),
        (lambda: sv.align(demo("motorcycle"), __file__), "not an image"),
        (lambda: sv.align(patch(), frame()), "no encoder"),
        (lambda: sv.fit(np.zeros((40, 40, 2)), encoder=True), "first frame"),
        (lambda: sv.open_item("bunny").acting("turn the picture"), "no encoder for pictures"),
        (lambda: sv.open_item("motorcycle").acting("move the cloud"), "no encoder for clouds"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(sv.InputError, match=cause):
        make()


def test_the_commands_train_store_and_use_an_encoder(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = skimage.data.coffee()[::4, ::4]
    picture, g = turned(first, 200, True, (120, 131))
    Image.fromarray(first).save("first.png")
    Image.fromarray((picture * 255).astype(np.uint8)).save("turned.png")
    np.save("flow.npy", np.full((*first.shape[:2], 2), [2.0, 0]))
    assert (
        "The encoder finds" in command("fit", "flow.npy", "first.png", "--encoder", "--steps", 200, "-o", "f.sinr")[1]
    )
    report = json.loads(command("align", "f.sinr", "turned.png", "-o", "posed.sinr", "--json")[1])
    assert degrees_between(np.array(report["matrix"]), g.matrix) < 2
    np.testing.assert_allclose(sv.load("posed.sinr")([[60, 65]])["flow"][0], g.matrix @ [2, 0], atol=0.2)
    np.testing.assert_allclose(sv.align(sv.load("posed.sinr"), "turned.png").homogeneous(), np.eye(3), atol=1e-9)
    Image.fromarray(skimage.data.camera()[::4, ::4]).save("other.png")
    status, _, errors = command("align", "f.sinr", "other.png", "-o", "none.sinr")
    assert (status, "no match" in errors, (tmp_path / "none.sinr").exists()) == (2, True, False)


def test_a_symmetric_frame_is_reported_and_never_guessed():
    first = np.hstack([frame()[:128:2, 300:364:2], frame()[:128:2, 300:364:2][:, ::-1]])
    field = sv.fit(flow_with_frames(np.ones((64, 64, 2)), [first], "twins"), steps=2)
    field = with_picture_encoder(field, Run(steps=100))
    assert "too symmetric" in describe_fit(field.about.fit)
    with pytest.raises(sv.NoMatch):
        sv.align(field, first)


def test_the_sliders_turn_the_picture_and_the_flow_follows_through_the_encoder(tmp_path):
    item = sv.open_item("motorcycle").acting("turn the picture").posed(rotate=57, mirror=True, scale=2, move=(30, 5))
    poses = {part.view.name: part.pose for part in item.parts(sv.Scene([item]).sight((400, 300)))}
    assert poses["background"] is item.pose
    assert degrees_between(poses["arrows"].matrix / 2, item.pose.matrix / 2) < 0.5
    np.testing.assert_allclose(poses["arrows"] @ item.display.origin, item.pose @ item.display.origin)
    upside_down = dataclasses.replace(item.field, pictures=(type(item.field.pictures[0])(frame()[::-1, ::-1].copy()),))
    assert degrees_between(dataclasses.replace(item, field=upside_down).encoded_pose.matrix, item.pose.matrix) > 179
    sv.save_scene(sv.Scene([item]), tmp_path / "turned.scene.json")
    assert sv.open_scene(tmp_path / "turned.scene.json").item.encoded_pose == item.encoded_pose
