import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import sinr_viewer as sv
from sinr_viewer.fields.devices import available_devices
from tests.fields import Unsteered, demo, points_in_support
from tests.strategies import similarities, transforms


@pytest.mark.parametrize("name", sv.DEMOS)
@given(choices=st.data())
def test_steering_z_steers_the_field(name, choices):
    field = demo(name)
    g = choices.draw(st.one_of(similarities(field.dim), transforms(field.dim)))
    assert max(sv.equivariance_error(field, g, time=1.0).values()) <= 1e-5


def test_the_check_rejects_a_field_that_does_not_follow():
    assert sv.equivariance_error(Unsteered(demo("flow")), sv.Transform.rotate_degrees(90))["velocity"] > 0.1


def test_each_channel_follows_its_own_rule():
    """The rules are written out here, so that they do not come from FieldType on both sides."""
    bunny, turn = demo("bunny"), sv.Transform.rotate_degrees(10, 20, 30).matrix * [-1, 1, 1]
    g, points = sv.Transform(3 * turn, [1, 2, 3]), points_in_support(bunny, 500)
    before, after = bunny(points), (g @ bunny)(g @ points)
    np.testing.assert_allclose(after["occupancy"], before["occupancy"], atol=1e-5)
    np.testing.assert_allclose(after["distance"], 3 * before["distance"], atol=1e-7)
    np.testing.assert_allclose(after["normal"], before["normal"] @ turn.T, atol=1e-5)
    assert (g @ bunny).covers(g @ points).all()


@given(g=transforms(2), h=transforms(2))
def test_steering_twice_is_steering_by_the_product(g, h):
    twice, once = g @ (h @ demo("flow")), (g @ h) @ demo("flow")
    points = points_in_support(once, 50)
    expected = once(points)["velocity"]
    np.testing.assert_allclose(twice(points)["velocity"], expected, atol=1e-5 * abs(expected).max())
    assert twice.network is demo("flow").network


def test_a_tensor_gives_tensors_with_gradients():
    bunny = demo("bunny")
    mesh = sv.surface(bunny, 32)
    points = torch.tensor(mesh.vertices, requires_grad=True)
    bunny(points)["distance"].sum().backward()
    assert np.median((points.grad.numpy() * mesh.normals).sum(axis=1)) == pytest.approx(1, abs=0.1)
    assert bunny(points.float())["normal"].dtype == torch.float32


@pytest.mark.parametrize("name", sv.DEMOS)
def test_values_are_finite_far_outside_the_support(name):
    field = demo(name)
    points = np.array([[1e6], [-1e30], [1e200]]) * np.ones(field.dim)
    assert not field.covers(points).any()
    assert all(np.isfinite(values).all() for values in field(points).values())


def test_shapes_channels_and_chunks():
    bunny = demo("bunny")
    points = points_in_support(bunny, 40_000)
    values = bunny(points)
    assert {name: v.shape[1:] for name, v in values.items()} == {
        "occupancy": (),
        "distance": (),
        "normal": (3,),
    }
    last = bunny(points[::-1][:5], channels=["normal"])
    assert list(last) == ["normal"]
    np.testing.assert_allclose(last["normal"], values["normal"][::-1][:5], atol=1e-5)
    assert bunny(np.zeros((0, 3)))["normal"].shape == (0, 3)


def test_time_is_a_number_or_one_for_each_point_and_starts_at_the_first():
    flow, points = demo("flow"), [[0.5, 1], [0.5, 1]]
    each = flow(points, time=[0, 2])["velocity"]
    np.testing.assert_allclose(each, [flow(points)["velocity"][0], flow(points, time=2)["velocity"][0]], atol=1e-5)
    assert abs(each[0] - each[1]).max() > 0.1


@pytest.mark.parametrize(
    ("use", "cause"),
    [
        (lambda: demo("bunny")(np.zeros((4, 2))), r"3D field.*\(4, 2\)"),
        (lambda: demo("bunny").covers(np.zeros(3)), "shape"),
        (lambda: demo("flow")([[0, np.nan]]), "NaN"),
        (lambda: demo("flow")([[0, 0]], time=[1, 2]), "time"),
        (lambda: demo("flow")([[0, 0]], channels=["normal"]), "no channel 'normal'"),
        (lambda: sv.Transform.identity(2) @ demo("bunny"), "2D transform"),
        (lambda: sv.load("bunny", device="cuda:99"), "not available"),
        (lambda: sv.load("rabbit"), "bunny, flow, dimetrodon, motorcycle"),
    ],
)
def test_bad_input_is_named(use, cause):
    with pytest.raises(sv.InputError, match=cause):
        use()


@pytest.mark.parametrize("device", ["cuda:0", "mps"])
@pytest.mark.parametrize("name", sv.DEMOS)
def test_a_gpu_agrees_with_the_cpu(device, name):
    if device not in available_devices():
        pytest.skip(f"no {device} device")
    field = demo(name).to("cpu")
    points = points_in_support(field, 5000)
    for channel, expected in field(points).items():
        gaps = abs(field.to(device)(points)[channel] - expected)
        assert np.quantile(gaps, 0.999) <= 1e-3 * abs(expected).max()
    if name == "bunny":
        assert sv.surface(field.to(device), 96).area == pytest.approx(sv.surface(field, 96).area, rel=1e-3)


def test_evaluating_needs_only_torch_numpy_and_safetensors():
    script = """
import sys, sinr_viewer as sv
assert "torch" not in sys.modules
sv.load("bunny")([[0, 0, 0]])
print(*{"napari", "qtpy", "trimesh", "pyvista", "scipy", "matplotlib", "cv2", "pandas", "psutil"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
