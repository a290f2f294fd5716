"""The globe, its map, a Surface layer's values and the Lab's gauges, in the window."""

import numpy as np
import trimesh

from napari_sinr.from_layers import read_layer
from sinr_viewer.scene.handles import grip
from tests.window.pixels import lit, unlike


def test_the_globe_follows_a_drag_and_turns_into_a_map_and_back(window, messages):
    before = window.open("wind", z=False)
    window["rotate_z"].setValue(90)
    moving, settled = window.moving(), window.settled()
    assert unlike(moving, settled, blur=3) < 0.05 < 0.2 < unlike(settled, before, blur=3)
    window["map_shown"].setChecked(True)
    flat = window.settled().any(axis=2)  # The outlines of its arrows are almost black.
    assert window.viewer.dims.ndisplay == 2
    assert flat[240].all()
    assert 250 < flat[:, 240].sum() < 290
    window.viewer.dims.ndisplay = 3
    assert 0.3 < lit(window.settled()).mean() < 0.9
    assert not window["map_shown"].isChecked()
    ball = trimesh.creation.icosphere(2)
    layer = window.viewer.add_surface((ball.vertices, ball.faces, ball.vertices[:, 0]))
    np.testing.assert_allclose(read_layer(layer).as_field()([[0, 0, 1]])["value"], 1)
    assert not messages


def test_the_lab_changes_frames_and_its_path_is_dragged_over_the_sphere(window, messages):
    window.open("moebius")
    window["lab"].click()
    window["show_gauges"].click()
    before = window.settled()
    window["frames_turn"].setValue(150)
    assert unlike(window.settled(), before) > 0.1
    item, sight = window.controller.item, window.controller.sight()
    start = np.array(item.view("transport").path[2])
    moved = np.array(grip(item, sight, start)(start - 0.3 * sight.up).view("transport").path[2])
    np.testing.assert_allclose(
        [*sight.on_screen(moved) - sight.on_screen(start), np.linalg.norm(moved)], [0, -0.3, 1], atol=0.005
    )
    assert not messages
