"""The Lab's pictures, with no window."""

import av
import numpy as np
import pytest
import skimage.data
from PIL import Image

import sinr_viewer as sv
from sinr_viewer.lab.features import errors_now
from sinr_viewer.lab.networks import count_weights
from sinr_viewer.scene.script import script_of


def drawn(item, name):
    sight = sv.Scene([item]).sight((400, 300))
    return next(part.draw(sight) for part in item.parts(sight) if part.view.name == name)


def test_o2_features_stay_still_at_any_angle_and_conventional_ones_do_not():
    item = sv.lab_features()
    steerable, conventional = map(count_weights, item.view("features").trial.networks)
    assert conventional == pytest.approx(steerable, rel=0.1)
    for angle, mirror in ((20, False), (45, False), (-113, True)):
        errors = errors_now(item.posed(rotate=angle, mirror=mirror))
        assert max(errors["steerable"]) < 0.01
        assert min(errors["conventional"]) > 20 * max(errors["steerable"])
    assert max(errors_now(item.posed(rotate=90, mirror=True))["steerable"]) < 1e-5


def test_a_finite_group_holds_only_at_its_own_elements():
    item = sv.lab_features(skimage.data.camera(), "C_4")
    poses = ({"rotate": 90}, {"rotate": 45}, {"mirror": True})
    exact, between, mirrored = (max(errors_now(item.posed(**pose))["steerable"]) for pose in poses)
    assert exact < 1e-5 < 0.1 < min(between, mirrored)


@pytest.mark.parametrize(
    ("choice", "angle", "same"),
    [(("O(2)", "irrep(1)", "irrep(2)"), 33, True), (("D_3", "regular", "vector"), 120, True), (("C_4",), 30, False)],
)
def test_a_turned_kernel_is_the_mixed_kernel_within_the_group(choice, angle, same):
    item = sv.lab_kernels(*choice)
    pixels = drawn(item.posed(rotate=angle, mirror=same), "kernels").pixels.astype(int)
    left, right = np.split(pixels[pixels[..., 3].any(axis=1)][:, pixels[..., 3].any(axis=0)], 2, axis=1)
    assert (np.abs(left - right).max() <= 3) == same
    assert np.abs(pixels - drawn(item, "kernels").pixels).max() > 50


def test_the_command_writes_a_film_and_a_figure_that_a_script_remakes(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(skimage.data.coins()).save("it's.png")
    assert command("lab", "it's.png", "-o", "lab.mp4", "--seconds", 1, "--fps", 3, "--size", "320x300")[0] == 0
    with av.open("lab.mp4") as film:
        first, second, _ = (frame.to_ndarray(format="rgb24").astype(int) for frame in film.decode(video=0))
    steerable, conventional = (np.abs(first - second)[205:245, part].mean() for part in (np.s_[20:150], np.s_[170:300]))
    assert conventional > 4 * steerable
    options = "--group", "c4", "--kernels", "trivial", "regular", "--rotate", 90, "--size", "300x300"
    assert command("lab", *options, "-o", "kernels.png")[0] == 0
    item = sv.lab_kernels("C_4", "trivial", "regular").posed(rotate=90)
    exec(script_of(sv.Scene([item]), (300, 300), "white"))
    np.testing.assert_equal(*(np.array(Image.open(name)) for name in ("kernels.png", "picture.png")))
    assert eval(sv.lab_features("it's.png").opening()).options["picture"] == str(tmp_path / "it's.png")
    assert command("lab", "it's.png", "-o", "it's.png")[0] == 2


def test_an_empty_basis_says_so(tmp_path):
    assert "0 kernels" in sv.render(sv.lab_kernels("O(2)", "trivial", "sign-flip"), tmp_path / "none.svg").read_text()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: sv.lab_features(np.ones((50, 50))), "blank"),
        (lambda: sv.lab_features(np.full((50, 50), np.nan)), "blank"),
        (lambda: sv.lab_features(group="C_17"), "at most 16"),
        (lambda: sv.lab_kernels(page=2), "pages 1 to 1"),
        (lambda: sv.lab_kernels("D_8", "90 regular", "90 regular"), "at most 1024"),
        (lambda: sv.Scene([sv.lab_kernels(), sv.open_item("dimetrodon")]), "cannot share"),
        (lambda: sv.export(sv.lab_kernels(), "never.npy"), "figure"),
        (lambda: sv.save_scene(sv.Scene([sv.lab_kernels()]), "never.scene.json"), "figure"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(sv.InputError, match=cause):
        make()
