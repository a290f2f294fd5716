"""The real sliders, and the pixels that they give."""

import numpy as np
import pytest
from qtpy.QtWidgets import QLabel
from scipy import ndimage

import sinr_viewer as sv
from tests.fields import demo, helix, patch
from tests.window.pixels import centre, lit, unlike


@pytest.mark.parametrize("name", sv.DEMOS[:4])
def test_the_picture_follows_the_sliders_at_once_and_settles_without_a_jump(window, name):
    rest = window.open(name)

    def shape(pixels):
        """Light and flow colours do not turn with a field, so for those it is the outline that is compared."""
        return ndimage.gaussian_filter(
            (lit(pixels) if name in ("bunny", "dimetrodon") else pixels.sum(axis=2)) * 1.0, 1.5
        )

    window["rotate_z"].setValue(90)
    moving, settled = window.moving(), window.settled()
    assert unlike(shape(settled), np.rot90(shape(rest))) < 0.15 < unlike(shape(settled), shape(rest))
    assert unlike(moving, settled) < 0.1
    window["reset"].click()
    window["mirror"].setChecked(True)
    moving, settled = window.moving(), window.settled()
    assert unlike(shape(settled), shape(rest[:, ::-1])) < 0.15
    assert unlike(moving, settled) < 0.1

    window["reset"].click()
    window.drag("scale", 0.35)
    small = lit(window.settled())
    assert 0.4 < window["scale"].value() < 0.6
    assert np.ptp(np.argwhere(small), axis=0) == pytest.approx(
        np.ptp(np.argwhere(lit(rest)), axis=0) * window["scale"].value(), rel=0.2
    )
    window.drag("move_x", 0.7)
    expected = window["move_x"].value() / window.controller.sight().pixel
    assert expected > 30
    assert centre(lit(window.moving())) - centre(small) == pytest.approx([expected, 0], abs=12)


def test_drafts_of_many_ticks_leave_no_trace(window):
    window.open("flow")
    for angle, scale in [(10, 1), (25, 0.4), (40, 1.3), (50, 0.7)]:
        window["rotate_z"].setValue(angle)
        window["scale"].setValue(scale)
        moving = window.moving()
    assert unlike(moving, window.settled()) < 0.01


def test_a_flow_to_the_right_points_up_after_a_quarter_turn_and_the_arrows_move_too(window):
    def pointing(pixels):
        """Along an arrow, the ink widens at once where the head starts, and then narrows slowly."""
        arrows = [lit(pixels)[box] for box in ndimage.find_objects(ndimage.label(lit(pixels))[0])]
        widths = arrows[0].sum(axis=0) if np.less(*arrows[0].shape) else arrows[0].sum(axis=1)[::-1]
        steps = np.diff(widths.astype(int))
        return np.eye(2)[int(np.greater(*arrows[0].shape))] * np.sign(steps.max() + steps.min())

    window.open(patch(), background=False, z=False)
    window["arrows_density"].setValue(14)
    window["arrows_length"].setValue(0.7)
    before = window.settled()
    x, y = centre(lit(before)) * window.controller.sight().pixel
    assert (x, y) == pytest.approx((97 - 59.5, 39.5 - 17), abs=6)
    assert pointing(before) @ [1, 0] > 0.9
    window["rotate_z_plus_90"].click()
    after = window.moving()
    assert centre(lit(after)) * window.controller.sight().pixel == pytest.approx([-y, x], abs=2)
    assert pointing(after) @ [0, 1] > 0.9


def test_the_flow_colouring_is_where_the_patch_is_and_has_the_standard_hues(window):
    pixels = window.open(patch(), arrows=False, z=False)
    assert centre(lit(pixels)) * window.controller.sight().pixel == pytest.approx([97 - 59.5, 39.5 - 17], abs=1)
    assert np.median(pixels[lit(pixels)], axis=0) == pytest.approx([255, 0, 0], abs=10)
    window["rotate_z"].setValue(90)
    for pixels in (window.moving(), window.settled()):
        assert np.median(pixels[lit(pixels)], axis=0) == pytest.approx([88, 0, 255], abs=15)


def test_either_frame_lies_behind_the_flow(window):
    first = window.open("motorcycle", arrows=False)
    window["background_show"].setCurrentText("second frame")
    assert unlike(window.settled(), first) > 0.2


def test_z_turns_as_the_numbers_say(window):
    window.open("bunny", surface=False, normals=False)
    window["rotate_z"].setValue(20)
    pixels = window.settled()
    green = centre(pixels[..., 1] > pixels[..., 0] + pixels[..., 2] / 2 + 10)
    assert green / np.linalg.norm(green) == pytest.approx([-0.342, 0.940], abs=0.02)
    assert {"-0.342", "0.9397"} <= {child.text() for child in window["latent"].findChildren(QLabel)}


def test_a_right_handed_helix_stays_right_handed_on_screen(window):
    """The near side of an upright right-handed helix rises to the right. Ours passes the middle of the picture."""
    window.open(helix(), normals=False, z=False)
    for mirror, rise in ((False, 1), (True, -1)):
        window["mirror"].setChecked(mirror)
        pixels, reach = window.settled(), round(0.4 / window.controller.sight().pixel)
        row, column = np.array(pixels.shape[:2]) // 2
        near = lit(pixels)[row - reach : row + reach, column - reach : column + reach]
        assert rise * (centre(near[:, reach:])[1] - centre(near[:, :reach])[1]) > 0.1 * reach


def test_the_front_is_lit_after_a_mirror_and_at_any_scale(window):
    rest = window.open("bunny", normals=False, z=False)
    window["mirror"].setChecked(True)
    for pixels in (window.moving(), window.settled()):
        assert pixels[lit(pixels)].mean() == pytest.approx(rest[lit(rest)].mean(), rel=0.15)
    window["scale"].setValue(10)
    window["move_z"].setValue(1)
    for pixels in (window.moving(), window.settled()):
        assert lit(pixels).mean() > 0.9
        assert pixels.mean() > 100


def test_colours_by_normal_turn_with_the_surface(window):
    window.open("bunny", normals=False, z=False)
    window["surface_colour"].setCurrentText("normal")
    window.settled()
    for angle in (40, 120):
        window["rotate_y"].setValue(angle)
        moving = window.moving()
    assert unlike(moving, window.settled(), blur=3) < 0.08


def test_the_mesh_and_the_volume_coincide(window):
    window.open("bunny", normals=False, z=False)
    window["rotate_y"].setValue(40)
    window["mirror"].setChecked(True)
    mesh = lit(window.settled())
    window["surface_shown"].setChecked(False)
    window["volume_shown"].setChecked(True)
    volume = window.settled().max(axis=2) > 40
    assert (mesh & volume).sum() / (mesh | volume).sum() > 0.85


@pytest.mark.parametrize("display", [2, 3])
def test_an_oblique_slice_is_the_true_section(window, display):
    window.open("bunny", surface=False, normals=False, z=False, slice=True)
    window.viewer.dims.ndisplay = display
    window["rotate_x"].setValue(35)
    window["rotate_y"].setValue(-50)
    pixels, sight = window.settled(), window.controller.sight()
    rows, columns = np.nonzero(pixels[..., 0] > 200)
    offsets = np.c_[columns + 0.5 - pixels.shape[1] / 2, pixels.shape[0] / 2 - rows - 0.5] * sight.pixel
    points = np.c_[sight.centre[:2] + offsets, np.full(len(rows), demo("bunny").latent.origin[2])]
    assert len(points) > 500
    assert (abs(window.controller.item.steered(points)["distance"]) < 2e-3).mean() > 0.98


def test_time_plays(window):
    start = window.open("flow")
    window["play"].click()
    window.qtbot.waitUntil(lambda: window["time"].value() > 1, timeout=20_000)
    window["play"].click()
    assert unlike(window.settled(), start) > 0.3
    window["time"].setValue(0)
    assert unlike(window.settled(), start) < 0.01


def test_far_off_and_tiny_data_looks_the_same(window):
    rest = window.open(demo("bunny"))
    assert unlike(window.open(sv.Transform(1e-4 * np.eye(3), [1e3, -1e3, 0]) @ demo("bunny")), rest) < 0.05
