"""Derivatives, and laws that hold by construction."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given

import sinr_viewer as sv
from tests.fields import demo, points_in_support
from tests.strategies import similarities, transforms


def test_the_flows_vorticity_and_divergence_are_the_formulas():
    x, y, t = np.random.default_rng(0).uniform([-np.pi, -np.pi, 0], [np.pi, np.pi, 2 * np.pi], (3000, 3)).T
    true = {
        "vorticity": -np.cos(t) * np.sin(x) - np.sin(t) * np.sin(y),
        "divergence": np.sin(t) * np.cos(x) + np.cos(t) * np.cos(y),
    }
    for name, found in demo("flow")(np.c_[x, y], t, channels=true).items():
        assert abs(found - true[name]).max() <= 1e-3 * abs(true[name]).max()
    mirrored = (sv.Transform.scale([-1, 1]) @ demo("flow"))(np.c_[-x, y], t, channels="vorticity")["vorticity"]
    np.testing.assert_allclose(mirrored, -true["vorticity"], atol=1e-3)


@cache
def swirl():
    def formula(p):
        tensor = np.sin(p)[:, :, None] * np.sin(p)[:, None]
        return {
            "velocity": np.c_[-p[:, 1], p[:, 0], 0.2 * p[:, 2] ** 2],
            "p": np.sin(p).sum(1),
            "s": tensor,
            "m": np.c_[p, p**2, p[:, :2] ** 3],
        }

    points = np.random.default_rng(0).uniform(-1, 1, (2000, 3))
    return sv.fit(points, formula(points), types={"m": "multivector"}, recipe="sines")


def test_a_rigid_rotation_has_a_known_vorticity_strain_and_q():
    found = swirl()([[0.3, 0.2, 0]], channels=swirl().quantities)
    for name, true in {
        "vorticity": [0, 0, 2],
        "strain rate": np.zeros((3, 3)),
        "Q-criterion": 1,
        "divergence": 0,
    }.items():
        np.testing.assert_allclose(found[name][0], true, atol=2e-3)
    np.testing.assert_allclose(found["gradient of p"][0], np.cos([0.3, 0.2, 0]), atol=2e-3)


@given(g=similarities(3), h=transforms(3))
def test_each_derived_field_follows_its_type(g, h):
    field, points = swirl(), points_in_support(swirl(), 5)
    for name, channel in field.quantities.items():
        pose = g if channel.metric else h
        expected = channel.type.apply(pose.matrix, field(points, channels=name)[name])
        assert abs((pose @ field)(pose @ points, channels=name)[name] - expected).max() <= 1e-4 * abs(expected).max(), (
            name
        )


def test_under_shear_the_vorticity_is_that_of_the_steered_field():
    sheared, point, step = sv.Transform([[1, 1], [0, 2]]) @ demo("flow"), np.array([0.4, 0.3]), 0.02
    right, left, up, down = sheared(point + step * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]), 1.0)["velocity"]
    found = sheared(point[None], 1.0, channels="vorticity")["vorticity"][0]
    assert found == pytest.approx((right[1] - left[1] - up[0] + down[0]) / (2 * step), abs=2e-3)


def test_a_tensor_in_gives_derivatives_with_gradients():
    points = torch.tensor([[0.5, 0.2]], dtype=torch.float64, requires_grad=True)
    demo("flow")(points, 0.0, channels="vorticity")["vorticity"].sum().backward()
    np.testing.assert_allclose(points.grad, [[-np.cos(0.5), 0]], atol=2e-3)


def waves(points):
    """Periodic over 2π, with no divergence."""
    return np.sin(np.roll(points, 1, axis=1)) + 0.3


def lattice(count, dim, *, endpoint=False):
    line = np.linspace(0, 2 * np.pi, count, endpoint=endpoint)
    return np.stack(np.meshgrid(*[line] * dim, indexing="ij"), axis=-1).reshape(-1, dim)


@pytest.mark.parametrize("uneven", [False, True])
def test_the_derivative_of_a_fit_with_grids_has_no_steps(uneven):
    points = lattice(20, 2, endpoint=True)
    points = points + 0.5 * np.sin(points) * uneven
    field = sv.fit(points, waves(points), recipe="grids", steps=150)
    line = np.c_[np.linspace(0, 2 * np.pi, 3000), np.full(3000, 2.0)]
    found = field(line, channels="vorticity")["vorticity"]
    assert abs(np.diff(found)).max() < 0.02
    assert np.median(abs(found - np.cos(line[:, 0]) + np.cos(2))) < 0.06


@pytest.mark.parametrize(
    ("dim", "recipe", "endpoint"), [(2, "grids", False), (2, "sines", True), (3, "grids", True), (3, "sines", False)]
)
@pytest.mark.parametrize("incompressible", [False, True])
def test_built_in_laws_hold_to_float32_precision(dim, recipe, endpoint, incompressible, tmp_path):
    stretch, points = np.array([1, 2, 0.5][:dim]), lattice(16 if dim == 2 else 10, dim, endpoint=endpoint)
    options = {"recipe": recipe, "steps": 250, "periodic": True, "incompressible": incompressible}
    sv.fit(points * stretch, waves(points) * stretch, **options).save(tmp_path / "a.sinr")
    field = sv.load(tmp_path / "a.sinr")
    inside = points_in_support(field, 300)
    values = field(inside)["velocity"]
    assert list(field.about.fit.periods.values()) == pytest.approx(2 * np.pi * stretch)
    assert abs(values - waves(inside / stretch) * stretch).mean() < 0.08
    for shift in np.diag(2 * np.pi * stretch):
        assert abs(field(inside + shift)["velocity"] - values).max() < 1e-5 * abs(values).max()
    if incompressible:
        g = sv.Pose(shear=0.5, mirror=True).transform(field)
        rates = (g @ field)(g @ inside, channels=["divergence", "gradient"])
        assert abs(rates["divergence"]).max() < 1e-5 * abs(rates["gradient"]).max()


def test_an_incompressible_fit_drops_the_datas_divergence_and_a_plain_one_keeps_it():
    points = lattice(12, 2)
    plain, free = (sv.fit(points, points, steps=200, incompressible=on) for on in (False, True))
    assert np.median(plain(points, channels="divergence")["divergence"]) == pytest.approx(2, abs=0.1)
    assert abs(free(points, channels="divergence")["divergence"]).max() < 1e-4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"incompressible": True}, "one vector"),
        ({"periodic": "z"}, "some of x, y"),
        ({"periodic": True, "recipe": "paper"}, "plain MLP"),
    ],
)
def test_a_law_that_does_not_apply_is_refused(options, cause):
    with pytest.raises(sv.InputError, match=cause):
        sv.fit(lattice(5, 2), np.arange(25), steps=1, **options)
