"""The Lab dock and the picture encoder, in the window."""

import numpy as np
import skimage.data

from sinr_viewer.lab.item import ORIGIN
from tests.pictures import degrees_between, turned
from tests.window.pixels import lit, unlike


def patch_at(window, pixels, x, y):
    """A square of the canvas inside the map whose centre is this far from the Lab's origin."""
    sight = window.controller.sight()
    column, row = np.round((ORIGIN - sight.centre + np.array([x, y])) / sight.pixel + 240).astype(int)
    return pixels[row - 30 : row + 30, column - 30 : column + 30] - 170


def test_steerable_features_stay_still_while_a_users_picture_turns(window, messages):
    window.open("flow")
    window.viewer.add_image(np.stack([np.zeros((512, 512)), skimage.data.camera()]), name="mine")
    window.viewer.dims.set_point(0, 1)
    window["lab"].click()
    window["lab_picture"].setCurrentText("mine")
    before = window.settled()
    window.drag("lab_angle", 0.7)
    assert 60 < window["rotate_z"].value() == window["lab_angle"].value() < 80
    window["lab_mirror"].click()
    for after in (window.moving(), window.settled()):
        places = ((0, 0), (0, 156), (0, 286), (116, 286), (244, 286), (360, 286))
        picture, raw, *back = (unlike(*(patch_at(window, p, *at) for p in (before, after))) for at in places)
        assert min(picture, raw, *back[2:]) > 0.15
        assert max(back[:2]) < 0.05
    curves = after[:130, 150:]
    assert ((curves[..., 1] > 150) & (curves[..., 0] < 60)).any(axis=0).mean() > 0.7
    window.qtbot.waitUntil(lambda: "steerable: 0." in window["lab_errors"].text())
    assert "mine" in window.names()
    assert not messages


def test_a_basis_is_shown_and_the_flow_follows_a_picture(window, messages):
    window.open("motorcycle")
    picture, g = turned(skimage.data.stereo_motorcycle()[0], 140, True, (600, 600))
    window.viewer.add_image(picture, name="turned", translate=(0, 1000))
    window["snap"].click()
    window.qtbot.waitUntil(lambda: "votes" in window["snap_result"].text(), timeout=20_000)
    assert degrees_between(window.controller.item.pose.matrix, g.matrix) < 0.5
    np.testing.assert_allclose(window.controller.item.steered.latent.origin, [1299.5, 299.5])
    window.viewer.layers.remove("turned")

    window["reset"].click()
    window["centre_view"].click()
    window["rotate_z"].setValue(33)
    steered = window.settled()
    window["lab"].click()
    window["lab_gives"].setCurrentIndex(window["lab_gives"].findText("irrep(2)"))
    window["lab_group"].setCurrentText("C_N")
    assert window.controller.item.options == {"group": "C_8", "takes": "irrep(1)", "gives": "irrep(2)", "page": 1}
    before = window.settled()
    window["lab_angle"].setValue(50)
    window.qtbot.waitUntil(lambda: window["lab_angle"].value() == 45)
    assert lit(before).mean() > 0.1
    assert unlike(before, window.settled()) > 0.05
    window["lab_takes"].setEditText("wobble")
    window["show_kernels"].click()
    assert "no field type 'wobble'" in messages.pop()

    window["turn_the_picture"].click()
    at_rest = window.settled()
    window["lab_angle"].setValue(33)
    assert window.controller.item.action == "turn the picture"
    assert unlike(window.settled(), steered) < 0.1 < unlike(at_rest, steered)
    assert not messages
