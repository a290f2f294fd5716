import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sinr_viewer import FieldType, InputError, Latent, Pose, Transform
from tests.fields import demo
from tests.strategies import numbers, similarities, transforms

TYPES = [
    FieldType.scalar(3),
    FieldType.length(3),
    FieldType.vector(3),
    FieldType(3, 1, 2, odd=True, weight=-1),
]


def assert_same(g, h):
    np.testing.assert_allclose(g.homogeneous(), h.homogeneous(), atol=1e-8)


@given(f=transforms(3), g=transforms(3), h=transforms(3))
def test_composition_is_associative(f, g, h):
    assert_same((f @ g) @ h, f @ (g @ h))


@given(g=st.one_of(transforms(2), transforms(3)))
def test_the_inverse_undoes(g):
    assert_same(g.inverse() @ g, Transform.identity(g.dim))


@given(g=transforms(3), h=transforms(3), x=numbers(-5, 5, 3))
def test_a_product_acts_one_after_the_other(g, h, x):
    np.testing.assert_allclose((g @ h) @ x, g @ (h @ x), atol=1e-9)
    np.testing.assert_allclose(g @ torch.tensor(x), g @ x, atol=1e-9)


@given(angles=numbers(-400, 400, 3))
def test_rotations_are_about_the_worlds_x_then_y_then_z(angles):
    expected = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    np.testing.assert_allclose(Transform.rotate_degrees(*angles).matrix, expected, atol=1e-12)


@given(g=transforms(3), h=transforms(3), kind=st.sampled_from(TYPES))
def test_a_field_type_is_a_representation(g, h, kind):
    product = kind.rho(g.matrix) @ kind.rho(h.matrix)
    np.testing.assert_allclose(kind.rho((g @ h).matrix), product, atol=1e-9 * abs(product).max())


@given(g=transforms(3))
def test_a_normal_stays_perpendicular_to_its_plane(g):
    normal = FieldType.normal(3).apply(g.matrix, np.array([[0.0, 0, 1]]))[0]
    np.testing.assert_allclose(normal @ g.matrix[:, :2], 0, atol=1e-9)
    assert np.linalg.norm(normal) == pytest.approx(1)


def test_a_latent_moves_its_frame_and_origin_and_keeps_its_scalars():
    moved = Transform([[0, -2], [2, 0]], [1, 1]) @ Latent([[0, 0.5], [1, 0]], [3, 0], [7])
    assert (moved.frame.tolist(), moved.origin.tolist(), moved.scalars.tolist()) == (
        [[-2, 0], [0, 1]],
        [1, 7],
        [7],
    )


def test_a_transform_is_an_immutable_value():
    matrix = np.eye(2)
    g = Transform(matrix, [1, 2])
    matrix[0, 0] = 5
    assert {g} == {Transform.translate([1, 2])}
    for value in (g, g @ g, g.inverse()):
        with pytest.raises(ValueError, match="read-only"):
            value.matrix[0, 0] = 3


@pytest.mark.parametrize(
    ("matrix", "translation", "cause"),
    [
        (np.zeros((3, 3)), None, "singular"),
        ([[1, 2], [2, 4]], None, "singular"),
        (np.eye(2), [np.nan, 0], "NaN"),
        (np.eye(2), [0, 0, 0], "2 numbers"),
        (np.ones((2, 3)), None, "square"),
        ("turn", None, "numbers"),
    ],
)
def test_a_bad_transform_is_refused(matrix, translation, cause):
    with pytest.raises(InputError, match=cause):
        Transform(matrix, translation)


def test_a_pose_mirrors_then_scales_then_turns_about_the_origin_then_moves():
    bunny = demo("bunny")
    g = Pose(rotate=(0, 0, 90), scale=2, move=(0, 0, 5), mirror=True).transform(bunny)
    np.testing.assert_allclose(
        g @ (bunny.latent.origin + np.array([1, 0, 0])) - bunny.latent.origin, [0, -2, 5], atol=1e-12
    )


@pytest.mark.parametrize(("name", "up"), [("flow", [0, 1]), ("dimetrodon", [0, -1])])
def test_a_positive_angle_is_counter_clockwise_on_screen(name, up):
    assert (Pose(rotate=90).transform(demo(name)).matrix @ [1, 0]).tolist() == up


@given(choices=st.data(), name=st.sampled_from(["bunny", "flow", "dimetrodon"]))
def test_the_sliders_can_show_any_pose(choices, name):
    field = demo(name)
    g = choices.draw(similarities(field.dim))
    np.testing.assert_allclose(Pose.of(g, field).transform(field).homogeneous(), g.homogeneous(), atol=1e-5)
