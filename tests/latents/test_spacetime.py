"""Boosts, transforms and changes of the clock are one group, which acts on flows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sinr_viewer as sv
from sinr_viewer.demos.data import paper_flow

FLOW = sv.load("flow", device="cpu")
numbers = st.floats(-2, 2)
pairs = st.tuples(numbers, numbers)
poses = st.builds(
    lambda angle, size, mirror, shift: (
        sv.Transform.rotate_degrees(angle) @ sv.Transform(np.diag([mirror, size]), shift)
    ),
    st.floats(-180, 180),
    st.floats(0.5, 2),
    st.sampled_from([-1, 1]),
    pairs,
)
boosts = st.builds(sv.Boost, pairs, delay=numbers, stretch=st.floats(0.5, 2), pose=poses)


def parts(boost):
    return np.r_[boost.velocity, boost.delay, boost.stretch, boost.pose.homogeneous().ravel()]


@given(boosts, poses | boosts, boosts)
def test_they_are_a_group(a, b, c):
    np.testing.assert_allclose(parts((a @ b) @ c), parts(a @ (b @ c)), atol=1e-9)
    for nothing in (a @ a.inverse(), a.inverse() @ a):
        np.testing.assert_allclose(parts(nothing), parts(sv.Boost([0, 0])), atol=1e-9)


@given(boosts, boosts, st.floats(0, 6))
def test_each_in_turn_moves_events_and_velocities_as_their_product_does(a, b, since):
    x = FLOW.random_points(5)
    u, tau, first = FLOW(x, since)["velocity"], since, 0
    for each in (b, a):
        tau, first = tau * each.stretch, first + each.delay
        x, u = each.pose @ x + each.velocity * tau, u @ each.pose.matrix.T / each.stretch + each.velocity
    for field in ((a @ b) @ FLOW, a @ (b @ FLOW)):
        np.testing.assert_allclose(field(x, first + tau)["velocity"], u, atol=1e-4)
        assert field.covers(x, first + tau).all()


def test_it_changes_the_velocity_and_not_the_vorticity():
    x, c, names = FLOW.random_points(20), np.array([0.7, -0.2]), ["velocity", "vorticity", "Q-criterion"]
    seen, rest = (sv.Boost(c) @ FLOW)(x + 2 * c, 2, channels=names), FLOW(x, 2, channels=names)
    np.testing.assert_allclose(seen["velocity"], paper_flow(x, 2) + c, atol=1e-4)
    np.testing.assert_allclose(seen["vorticity"], rest["vorticity"], atol=1e-5)
    slow = (sv.Boost([0, 0], stretch=2) @ FLOW)(x, 4, channels=names)
    for name, factor in zip(names, (2, 2, 4), strict=True):
        np.testing.assert_allclose(slow[name] * factor, rest[name], atol=1e-5)
    assert max(sv.check(sv.Boost(c) @ FLOW)["equivariance"].values()) < 1e-5


def test_units_are_heeded_and_steady_data_only_loses_the_velocity(tmp_path):
    rows = [f"{x},{y},{t},{x},0" for t in (0, 2) for x in range(5) for y in range(5)]
    for unit in ("ms", "frames"):
        (tmp_path / f"{unit}.csv").write_text("\n".join([f"x [mm],y [mm],t [{unit}],u [m/s],v [m/s]", *rows]))
    field = sv.read(tmp_path / "ms.csv").as_field()
    np.testing.assert_allclose((sv.Boost([0.5, 0]) @ field)([[3, 1]], 2)["velocity"], [[2.5, 0]])
    with pytest.raises(sv.InputError, match="time step"):
        sv.Boost([1, 0]) @ sv.read(tmp_path / "frames.csv").as_field()
    steady = sv.read(x := np.random.default_rng(0).random((50, 2)), x).as_field()
    np.testing.assert_allclose((sv.Boost([-1, 0]) @ steady)(x, 7)["velocity"], x - [1, 0], atol=1e-6)
    with pytest.raises(sv.InputError, match="no velocity"):
        sv.Boost([1, 0, 0]) @ sv.load("bunny")


def test_an_observer_is_drawn_exported_and_stored(tmp_path, command):
    item = sv.open_item("flow").at(2.0).with_view("observer", x=0.5, since=2.0)
    np.testing.assert_allclose(item.steered.box.bounds(), FLOW.box.bounds(), atol=1e-12)
    sv.save_scene(sv.Scene([item, sv.Boost([0, 1], delay=3) @ FLOW]), tmp_path / "both.scene.json")
    first, second = sv.open_scene(tmp_path / "both.scene.json").items
    np.testing.assert_allclose(first.steered([[1, 1]], 2)["velocity"], FLOW([[1, 1]], 2)["velocity"] - [0.5, 0], 1e-5)
    assert second.time_range[0] == 3
    sv.export(item, tmp_path / "seen.csv")
    table = sv.read(tmp_path / "seen.csv")
    np.testing.assert_allclose(table.values[:, :2], paper_flow(table.points, 2) - [0.5, 0], atol=1e-3)
    panels = [part for part in sv.compared(item).parts(sv.Scene([item]).home((99, 99))) if "arrows" in part.name]
    np.testing.assert_allclose(*(part.field([[1, 1]], 2)["velocity"] for part in panels), atol=1e-4)
    assert command("render", "flow", "--show", "observer.x=0.5", "-o", tmp_path / "seen.svg")[0] == 0
