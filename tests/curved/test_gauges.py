"""The Lab's frames, transport and G-structures."""

import numpy as np
import pytest

import sinr_viewer as sv
from sinr_viewer.lab.curved.structures import KEPT, STRUCTURES

TURN, TILT = sv.Transform.rotate_degrees(0, 0, 120), sv.Transform.rotate_degrees(40, 0, 0)
SHIFT, MIRROR = sv.Transform.translate([0.2, 0.1, 0]), sv.Transform.scale([-1, 1, 1])


@pytest.mark.parametrize(
    ("name", "keeping"),
    [
        ("plane", [SHIFT]),
        ("plane with mirrors", [SHIFT, MIRROR]),
        ("plane with turns", [SHIFT, TURN]),
        ("punctured plane", [TURN]),
        ("punctured plane with mirrors", [TURN, MIRROR]),
        ("sphere", [TURN, TILT]),
        ("sphere with mirrors", [TURN, TILT, MIRROR]),
        ("sphere without poles", [TURN]),
        ("mesh", [TURN]),
        ("moebius strip", [TURN]),
    ],
)
def test_a_structure_is_kept_by_just_the_isometries_that_it_names(name, keeping):
    assert [g for g in (TURN, TILT, MIRROR, SHIFT) if STRUCTURES[name].misfit(g) < KEPT] == sorted(
        keeping, key=[TURN, TILT, MIRROR, SHIFT].index
    )


def drawn(item):
    scene = sv.Scene([item])
    return {part.view.name: part.draw(scene.sight((100, 100))) for part in scene.parts(scene.sight((100, 100)))}


@pytest.mark.parametrize("change", [{"turn": 90}, {"mirror": 0.5}, {"brush": [0, 0.6, 0.8]}])
def test_other_frames_change_the_coefficients_and_not_the_field(change):
    before, after = drawn(item := sv.lab_gauges("sphere")), drawn(item.with_view("frames", **change))
    assert np.abs(before["frames"].values - after["frames"].values).max() > 0.5
    arrows = [each["frames' arrows"] for each in (before, after)]
    np.testing.assert_array_equal(*(mesh.vertices[mesh.colours[:, :3].max(axis=1) < 0.2] for mesh in arrows))


@pytest.mark.parametrize(
    ("name", "words"),
    [("sphere", "by 90.0°.\nThe curvature inside is 90.0°"), ("strip", "mirrored"), ("plane", "by 0.0°")],
)
def test_a_closed_path_tells_its_turn(name, words):
    assert words in drawn(sv.lab_gauges(name))["the turn"].texts[1]


def test_on_a_mesh_the_turn_is_the_curvature_that_is_enclosed():
    mesh, rng = STRUCTURES["mesh"].manifold, np.random.default_rng(0)
    for centre in mesh.vertices[rng.integers(len(mesh.vertices), size=5)]:
        loop = (centre + 0.3 * rng.normal(size=(3, 3)))[[0, 1, 2, 0]]
        assert np.trace(mesh.transition(loop)) / 2 == pytest.approx(np.cos(mesh.enclosed(loop)), abs=1e-6)
