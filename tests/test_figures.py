"""Figures and films."""

import dataclasses
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

import sinr_viewer as sv
from sinr_viewer.fields import Channel
from sinr_viewer.output.renderers import solid
from sinr_viewer.scene.motions import between
from tests.fields import demo, helix
from tests.strategies import transforms
from tests.test_scene import ODD_NAME


@pytest.mark.parametrize("name", ["bunny", "flow"])
@pytest.mark.parametrize(("background", "corner"), [("white", 255), ("dark", 0), ("transparent", None)])
def test_a_png_has_the_size_and_the_ground_that_were_asked_for(name, background, corner, tmp_path):
    image = Image.open(sv.render(demo(name), tmp_path / "a.png", size=(333, 217), background=background))
    pixels = np.asarray(image.convert("RGBA"))
    assert image.size == (333, 217)
    if corner is None:
        assert (pixels[0, 0, 3], pixels[..., 3].max()) == (0, 255)
        assert np.isin(pixels[..., 3], range(40, 215)).sum() > 100  # Its edges are antialiased.
    else:
        assert pixels[0, 0].tolist() == [corner] * 3 + [255]
        assert pixels[..., :3].std() > 10


def test_a_large_picture_is_drawn_in_tiles_with_no_seams(tmp_path, monkeypatch):
    item = sv.Item.of(helix()).posed(rotate=(20, 0, 30))
    whole = np.asarray(Image.open(sv.render(item, tmp_path / "whole.png", size=(301, 203))), dtype=int)
    monkeypatch.setattr(solid, "_TILE", 90)
    tiled = np.asarray(Image.open(sv.render(item, tmp_path / "tiled.png", size=(301, 203))), dtype=int)
    assert np.mean(abs(tiled - whole) > 20) < 1e-3 < np.mean(whole < 200)


def test_an_svg_has_vector_arrows_and_keys_and_users_text_stays_text(tmp_path):
    field = sv.load("flow")
    field.network.channels["velocity"] = Channel(sv.FieldType.vector(2), "$x$ <b>&\"'Я")
    root = ElementTree.parse(sv.render(field, tmp_path / "a.svg")).getroot()
    texts = [node.text for node in root.findall(".//{*}text")]
    assert {"|velocity| ($x$ <b>&\"'Я)", "2 $x$ <b>&\"'Я"} <= set(texts)
    assert len(root.findall(".//{*}path")) > 400
    assert len(root.findall(".//{*}image")) == 1  # The colour bar.


def test_a_title_stays_text(tmp_path):
    from sinr_viewer.scene.comparison import beside

    other = dataclasses.replace(demo("flow"), about=dataclasses.replace(demo("flow").about, name=ODD_NAME))
    root = ElementTree.parse(sv.render(beside(sv.Item.of(demo("flow")), [other]), tmp_path / "a.svg")).getroot()
    assert " ".join(ODD_NAME.split()) in " ".join(node.text for node in root.findall(".//{*}text"))


@pytest.mark.parametrize("name", ["motorcycle", "bunny"])
def test_a_pdf_is_written(name, tmp_path, command):
    assert command("render", name, "-o", tmp_path / "a.pdf", "--size", "400x300", "--hide", "z")[0] == 0
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


@given(g=transforms(3), h=transforms(3), share=st.floats(0, 1))
def test_poses_in_between_begin_and_end_right_and_never_flatten(g, h, share):
    origin = np.array([1.0, 2, 3])
    for end, pose in enumerate((g, h)):
        np.testing.assert_allclose(between(g, h, end, origin).homogeneous(), pose.homogeneous(), atol=1e-7)
    middle = between(g, h, share, origin)
    assert middle.mean_scale == pytest.approx(g.mean_scale ** (1 - share) * h.mean_scale**share)
    assert middle.mirrors == (g if share < 0.5 else h).mirrors


def test_a_turn_takes_the_shortest_arc():
    g, h = (sv.Transform.rotate_degrees(angle) for angle in (170, -150))
    np.testing.assert_allclose(between(g, h, 0.25, np.zeros(2)).matrix, -np.eye(2), atol=1e-12)


def frames_of(path):
    if path.suffix == ".gif":
        return [np.asarray(frame.convert("RGB"), dtype=int) for frame in ImageSequence.Iterator(Image.open(path))]
    with av.open(str(path)) as film:
        return [frame.to_ndarray(format="rgb24").astype(int) for frame in film.decode(video=0)]


@pytest.mark.parametrize("suffix", [".mp4", ".gif"])
def test_a_films_frames_are_the_pictures_of_its_poses(suffix, tmp_path):
    item = sv.open_item("flow").with_view("background", shown=True)
    scene = sv.Scene([item], camera=sv.Sight([0, 0], 9, (4, 3)))
    motion = sv.keyframes([sv.Pose(), sv.Pose(rotate=90, scale=0.25)])
    frames = frames_of(sv.film(scene, tmp_path / f"a{suffix}", motion, seconds=1, fps=5, size=(240, 180)))
    middle = sv.render(scene.with_item(item.posed(rotate=45, scale=0.5)), tmp_path / "a.png", size=(240, 180))
    gaps = [abs(frame - np.asarray(Image.open(middle))).mean() for frame in frames]
    assert (len(gaps), np.argmin(gaps)) == (5, 2)
    assert min(gaps) < 3


@pytest.mark.parametrize(
    "arguments",
    [
        ("bunny", "--turntable"),
        ("flow",),
        ("dimetrodon", "--show", "particles.count=80", "--hide", "arrows"),
        ("flow", "--sweep", "scale=0.5,1"),
        ("flow", "--key", "", "--key", "rotate=40 mirror"),
    ],
)
def test_every_motion_moves(arguments, tmp_path, command):
    assert (
        command("render", *arguments, "-o", tmp_path / "a.mp4", "--size", "161x120", "--seconds", 1, "--fps", 3)[0] == 0
    )
    frames = frames_of(tmp_path / "a.mp4")
    assert [frame.shape for frame in frames] == [(120, 162, 3)] * 3
    assert (abs(frames[1] - frames[0]) > 30).mean() > 0.001


def test_a_cancelled_film_leaves_the_old_file_and_nothing_else(tmp_path):
    def cancel(done, count):
        if done == 3:
            raise KeyboardInterrupt

    (tmp_path / "a.mp4").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        sv.film(demo("flow"), tmp_path / "a.mp4", size=(64, 64), on_frame=cancel)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.mp4", "old")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("flow", "--sweep", "spin"), "no slider 'spin'"),
        (("flow", "--sweep", "rotate_x"), "2D field"),
        (("flow", "--sweep", "scale=0,1"), "scale must be"),
        (("bunny", "--sweep", "time"), "does not change with time"),
        (("flow", "--key", "rotate=3"), "at least two"),
        (("flow", "--seconds", "nan"), "frames"),
        (("flow", "--background", "transparent"), "white or dark"),
        (("flow", "--show", "arrows.colour=pink"), "one of speed"),
    ],
)
def test_a_bad_film_gets_one_message_and_no_file(arguments, cause, tmp_path, command):
    status, _, said = command("render", *arguments, "-o", tmp_path / "a.gif")
    assert (status, cause in said, said.count("\n"), list(tmp_path.iterdir())) == (2, True, 1, [])


def test_the_paper_is_remade_without_dimetrodons_originals_as_far_as_it_can_be(tmp_path, command, monkeypatch):
    monkeypatch.delenv("SINR_DATA", raising=False)
    monkeypatch.setattr("sinr_viewer.demos.originals._cache", lambda: tmp_path)
    status, printed, _ = command("paper", "-o", tmp_path / "paper")
    assert (status, printed.count("needs Dimetrodon's originals")) == (0, 3)
    pictures = sorted((tmp_path / "paper").glob("*.png"))
    assert [path.stem[-1] for path in pictures] == list("12346")
    for path in pictures:
        pixels = np.asarray(Image.open(path).convert("L"))
        assert pixels.std() > 10
        assert np.r_[pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]].min() == 255
    flow = next(line for line in (tmp_path / "paper/errors.md").read_text().splitlines() if "flow: MSE" in line)
    assert 0 < float(flow.split("|")[3]) < 1e-10


def test_a_sweep_of_a_stretch_or_a_shear_keeps_the_others():
    scene = sv.Scene([sv.open_item("bunny").posed(stretch=(1, 2, 0.5), shear=(0.1, 0.2, 0.3))])
    for slider, value in (("stretch_x", 1), ("shear_xy", 0.1)):
        swept = sv.sweep(slider, value, 2).at(scene, 0)
        np.testing.assert_allclose(swept.item.pose.matrix, scene.item.pose.matrix, atol=1e-9)
