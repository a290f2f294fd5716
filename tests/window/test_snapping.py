"""Scans, the encoder and families, in the window."""

import numpy as np

import sinr_viewer as sv
from tests.fields import demo
from tests.test_alignment import gap, one_side
from tests.window.pixels import lit, unlike


def test_the_field_snaps_onto_a_points_layer_or_says_that_it_is_no_match(window):
    window.open("bunny", normals=False, z=False)
    points, g = one_side(demo("bunny"))[0], sv.Transform(sv.Transform.rotate_degrees(40, 100, -20).matrix, [0.4, 0, 0])
    scan = window.viewer.add_points((g @ points)[:, ::-1] * [1, -1, 1], size=0.002, name="mine")
    window["snap"].click()
    window.qtbot.waitUntil(lambda: "of the points are within" in window["snap_result"].text(), timeout=30_000)
    assert gap(window.controller.item.pose, g, points) < 1e-4
    assert lit(window.settled()).mean() > 0.15
    coloured = window.viewer.layers[-1]
    np.testing.assert_allclose(coloured.data, scan.data)
    assert list(coloured.features) == ["nx", "ny", "nz", "distance"]
    assert len(np.unique(coloured.face_color, axis=0)) > 10
    window.viewer.add_points(np.random.default_rng(0).random((900, 3)) / 8, size=0.002)
    window["snap"].click()
    window.qtbot.waitUntil(lambda: "no match" in window["snap_result"].text(), timeout=30_000)
    assert gap(window.controller.item.pose, g, points) < 1e-4


def test_the_sliders_move_the_cloud_and_the_field_follows_through_the_encoder(window):
    window.open("bunny", normals=False, z=False)
    window["inspect"].click()
    window["rotate_y"].setValue(70)
    window["mirror"].setChecked(True)
    direct = window.settled()
    window["reset"].click()
    window["action"].setCurrentText("move the cloud")
    window.settled()
    window["rotate_y"].setValue(70)
    window["mirror"].setChecked(True)
    assert unlike(lit(window.moving()), lit(direct), blur=4) < 0.2
    assert "bunny cloud" in window.names()
    assert window.controller.item.encoded_pose != window.controller.item.pose
    window.qtbot.waitUntil(lambda: "The encoder's frame is" in window["coefficients"].text(), timeout=20_000)


def test_the_sliders_on_s_blend_a_family(window):
    areas = [lit(window.open("family", normals=False, z=False)).mean()]
    for share in (0.5, 1):
        window["s_2"].setValue(share)
        areas.append(lit(moving := window.moving()).mean())
        assert unlike(moving, window.settled(), blur=3) < 0.1
    assert 1.2 * areas[0] < areas[1] < areas[2] / 1.2
    assert window["s_1"].value() == 0
    window["undo"].click()
    assert window["s_1"].value() == 0.5
