"""Groups, shear, derived fields and the types demo, in the window."""

import numpy as np
import pytest

import sinr_viewer as sv
from tests.test_types import truth
from tests.window.pixels import centre, lit, unlike


def test_the_controls_follow_the_group_and_a_discrete_one_snaps(window):
    window.open("flow")
    window["scale"].setValue(0.8)
    window["rotate_z"].setValue(50)
    assert not window["shear_xy"].isVisible()
    window["group_order"].setValue(6)
    window["group"].setCurrentText("C_N")
    window["group_scales"].setChecked(False)
    assert (window["rotate_z"].value(), window["scale"].isVisible(), window["mirror"].isEnabled()) == (60, False, False)
    window["rotate_z"].setValue(100)
    window.settled()
    assert window["rotate_z"].value() == 120
    np.testing.assert_allclose(window.controller.item.pose.matrix, sv.Transform.rotate_degrees(120).matrix, atol=1e-12)
    window["rotate_z_plus_90"].click()
    window.settled()
    assert window["rotate_z"].value() == 180
    window["group"].setCurrentText("translations")
    assert (window["rotate_z"].isVisible(), window.controller.item.pose.matrix.tolist()) == (False, [[1, 0], [0, 1]])


@pytest.mark.parametrize(("name", "views"), [("bunny", {}), ("flow", {"background": True})])
def test_a_shear_shows_at_once_and_settles_without_a_jump(window, name, views):
    window.open(name, z=False, **views)
    if views:
        window["background_show"].setCurrentText("vorticity")
    rest = lit(window.settled())
    window["group"].setCurrentText("affine")
    window.drag("shear_xy", 0.62)
    window["stretch_x"].setValue(0.7)
    moving, settled = window.moving(), window.settled()
    assert unlike(moving, settled, blur=3) < 0.1
    leans = [centre(mask[:240])[0] - centre(mask[240:])[0] for mask in (rest, lit(settled))]
    assert leans[1] > 0.7 * leans[0] + 25


def test_the_vorticity_changes_sign_in_a_mirror(window):
    window.open("flow", background=True, arrows=False, z=False)
    window["background_show"].setCurrentText("vorticity")
    before = window.settled()
    window["mirror"].setChecked(True)
    for after in (window.moving(), window.settled()):
        warmth = [(pixels[..., 0] - pixels[..., 2]).ravel() for pixels in (before[:, ::-1], after)]
        assert np.corrcoef(warmth)[0, 1] < -0.95


def test_a_line_field_says_why_it_offers_no_shear(window):
    points = np.random.default_rng(0).uniform(-1, 1, (250, 2))
    assert lit(window.open(sv.fit(points, truth("line", points), types="line", steps=20), z=False)).mean() > 0.01
    assert window["group"].findText("affine") < 0
    assert "only for rotations and mirrors" in window["group_note"].text()


def test_in_the_types_demo_a_mirror_flips_the_pseudo_scalar_and_not_the_scalar(window):
    window.open("types", z=False)
    window.viewer.scene.camera.zoom *= 0.85
    window.settled()

    def warmth(pixels, panel):
        sight = window.controller.sight()
        right, up = ((window.controller.item.sheet.shifts[panel] - sight.centre) / sight.pixel).round().astype(int)
        return int(np.sign((pixels[210 - up : 270 - up, 210 + right : 270 + right] @ [1, 0, -1]).sum()))

    assert [warmth(window.pixels(), panel) for panel in (0, 1)] == [1, 1]
    window["mirror"].setChecked(True)
    for pixels in (window.moving(), window.settled()):
        assert [warmth(pixels, panel) for panel in (0, 1)] == [1, -1]


def test_the_fit_dock_takes_a_type(window, tmp_path):
    fitter = window.viewer.window.add_plugin_dock_widget("sinr-viewer", "Fit")[1]
    points = np.indices((6, 6)).reshape(2, -1).T
    np.savetxt(tmp_path / "a.csv", np.c_[points, points], header="x y u v")
    window["types"].setCurrentText("covector")
    fitter.open_files([tmp_path / "a.csv"])
    window.qtbot.waitUntil(window["fit"].isEnabled, timeout=20_000)
    assert fitter.data.channels["velocity"].type == sv.FieldType(2, lower=1)
