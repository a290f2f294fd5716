import os
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
import pyvista
import trimesh
from PIL import Image

import sinr_viewer as sv
from tests.fields import demo, handedness, helix, patch


def ink(path):
    """Where a picture is not white, as (column, row) from its centre."""
    pixels = np.asarray(Image.open(path).convert("RGB"))
    return np.argwhere(pixels.min(axis=2) < 235)[:, ::-1] - np.array(pixels.shape[1::-1]) / 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("render rabbit -o OUT.png", "demos are"),
        ("view rabbit", "demos are"),
        ("rabbit", "demos are"),
        ("render bunny -o OUT.png --scale 0", "scale"),
        ("render bunny -o OUT.png --scale nan", "scale"),
        ("render bunny -o OUT.png --rotate 0,nan,0", "NaN"),
        ("render bunny -o OUT.png --rotate 90", "3 numbers"),
        ("render flow -o OUT.png --move 1,2,3", "2 numbers"),
        ("render flow -o OUT.png --move left", "--move"),
        ("render flow -o OUT.png --time 99", "times from 0 to 6.28"),
        ("render flow -o OUT.png --size big", "A size"),
        ("render flow -o OUT.png --size 90000x100", "8000"),
        ("render flow -o OUT.png --device cuda:99", "not available"),
        ("render flow -o OUT/no/folder.png", "cannot be written"),
        ("export bunny -o OUT.doc", "must end in"),
        ("export flow -o OUT.ply", "no surface"),
        ("fit OUT.ply -o OUT.sinr", "No such file"),
    ],
)
def test_bad_input_ends_with_one_message(command, tmp_path, arguments, cause):
    status, _, errors = command(*(part.replace("OUT", str(tmp_path / "out")) for part in arguments.split()))
    assert (status, errors.count("\n")) == (2, 1)
    assert cause in errors
    assert not list(tmp_path.iterdir())


def test_help_imports_neither_torch_nor_napari():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sinr_viewer.cli", "--help"],
        capture_output=True,
        text=True,
    )
    assert "render" in done.stdout
    assert not {"torch", "napari", "numpy"} & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_a_3d_picture_needs_no_display(tmp_path):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    arguments = ["render", "bunny", "-o", tmp_path / "bunny.png", "--size", "321x200"]
    done = subprocess.run(
        [sys.executable, "-m", "sinr_viewer.cli", *arguments], env=bare, capture_output=True, check=True
    )
    assert Image.open(tmp_path / "bunny.png").size == (321, 200)
    assert len(ink(tmp_path / "bunny.png")) > 4000
    assert done.stderr == b""


@pytest.mark.parametrize("name", sv.DEMOS[:4])
def test_a_picture_follows_the_pose(command, tmp_path, name):
    move = ",".join([str(demo(name).box.sides[0] / 4), "0", "0"][: demo(name).dim])
    command("render", name, "-o", tmp_path / "rest.png", "--size", "400x300")
    command("render", name, "-o", tmp_path / "moved.png", "--size", "400x300", "--scale", 0.5, "--move", move)
    rest, moved = ink(tmp_path / "rest.png"), ink(tmp_path / "moved.png")
    assert len(moved) < 0.6 * len(rest)
    assert np.median(moved[:, 0]) > np.median(rest[:, 0]) + 20


def test_a_patch_off_the_centre_is_drawn_where_it_is(tmp_path):
    from sinr_viewer.scene import Item

    sv.render(Item.of(patch()).with_view("z", shown=False), tmp_path / "patch.png", size=(400, 400))
    x, y = np.median(ink(tmp_path / "patch.png"), axis=0)
    assert x / y == pytest.approx((97 - 59.5) / (17 - 39.5), rel=0.1)
    assert x > 0


@pytest.mark.parametrize("mirror", [False, True])
def test_an_export_is_posed_and_faces_outward(command, tmp_path, mirror):
    flags = ["--rotate", "0,0,20", "--scale", 2, "--move", "-1,0,0", *["--mirror"] * mirror]
    assert command("export", "bunny", "-o", tmp_path / "b.ply", "--resolution", 48, *flags)[0] == 0
    mesh, origin = trimesh.load_mesh(tmp_path / "b.ply", process=False), demo("bunny").latent.origin
    turn = np.array([[0.9397, -0.342, 0], [0.342, 0.9397, 0], [0, 0, 1]]) * [-1 if mirror else 1, 1, 1]
    rest = sv.surface(demo("bunny"), 48)
    np.testing.assert_allclose(mesh.vertices, 2 * (rest.vertices - origin) @ turn.T + origin - [1, 0, 0], atol=1e-4)
    np.testing.assert_allclose(pyvista.read(tmp_path / "b.ply")["Normals"], rest.normals @ turn.T, atol=1e-3)
    assert mesh.apply_translation(-mesh.centroid).volume > 0


def test_a_right_handed_helix_stays_right_handed_in_an_export(tmp_path):
    sv.export(helix(), tmp_path / "helix.ply", resolution=64)
    vertices = trimesh.load_mesh(tmp_path / "helix.ply").vertices
    assert handedness(vertices) > 0.6 > 0.3 > handedness(vertices * [-1, 1, 1])


def test_fit_says_what_it_read_shows_progress_and_saves(command, tmp_path):
    rows, columns = np.mgrid[:30, :40]
    cv2.writeOpticalFlow(str(tmp_path / "ramp.flo"), np.dstack([columns / 10, -rows / 10]).astype(np.float32))
    status, said, progress = command("fit", tmp_path / "ramp.flo", "-o", tmp_path / "ramp.sinr", "--steps", 300)
    assert status == 0
    assert "1,200 values of flow" in said
    assert "withheld" in said
    assert "100%" in progress
    np.testing.assert_allclose(sv.load(tmp_path / "ramp.sinr")([[30, 10]])["flow"], [[3, -1]], atol=0.02)


@pytest.mark.parametrize(
    "words",
    ["buny", "view buny", "render buny -o a.png", "export no.sinr -o a.ply", "fit no.stl -o a.sinr", "check buny",
     "probe buny --at 0,0", "align bunny no.ply -o a.sinr", "lab no.png -o a.png"],
)  # fmt: skip
def test_a_mistyped_name_is_refused_before_torch_is_imported(words, tmp_path):
    script = "import sys; sys.modules['torch'] = None; from sinr_viewer.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, *words.split()], capture_output=True, text=True, cwd=tmp_path, check=False
    )
    assert (done.returncode, "Traceback" in done.stderr, bool(re.search(r"buny|no\.", done.stderr))) == (2, False, True)
