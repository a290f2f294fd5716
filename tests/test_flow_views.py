"""Streamlines, particles, streaks and the warped frame."""

import numpy as np
import pytest

import sinr_viewer as sv
from sinr_viewer.extract.streamlines import pathlines
from sinr_viewer.fields import About, Channel
from sinr_viewer.views.kinds.flow_lines import _pace_and_life
from tests.fields import demo


def drawn(item, name, pixels=(200, 200), **settings):
    item = item.with_view(name, shown=True, **settings)
    sight = sv.Scene([item]).home(pixels)
    return next(part.draw(sight) for part in item.parts(sight) if part.view.name == name)


@pytest.fixture(scope="module", params=[2, 3])
def rotation(request):
    points = np.random.default_rng(0).uniform(-1, 1, (5000, request.param))
    return sv.fit(points, np.c_[-points[:, 1], points[:, 0], 0 * points[:, 2:]], steps=50)


def test_a_streamline_of_a_fitted_rotation_closes(rotation):
    radii = np.array([0.3, 0.6, 0.9])
    lines = sv.streamlines(rotation, np.outer(radii, np.eye(rotation.dim)[0]), 2 * np.pi * radii)
    assert (np.linalg.norm(lines[:, -1] - lines[:, 0], axis=1) / radii).max() < 0.005
    assert lines[:, 25, 1] == pytest.approx(radii, rel=0.01)


def test_a_streamline_ends_at_the_edge_of_the_data(rotation):
    (line,) = sv.streamlines(rotation, [[0.9, 0.9, 0][: rotation.dim]], 3.0)
    assert np.isnan(line[10:]).all()
    assert np.nanmax(line) < 1.1


@pytest.mark.parametrize("view", ["streamlines", "particles"])
def test_lines_follow_z_and_run_along_the_flow(rotation, view):
    item = sv.Item.of(rotation)
    posed = item.posed(rotate=[20, 30, 40][: 2 * rotation.dim - 3], scale=2, mirror=True)
    lines = drawn(item, view)
    np.testing.assert_allclose(drawn(posed, view).points, posed.pose @ lines.points, atol=1e-5)
    here, ahead = lines.points[lines.starts, :2], np.diff(lines.points, axis=0)[lines.starts, :2]
    assert len(here) > 300
    assert np.mean(here[:, 0] * ahead[:, 1] >= here[:, 1] * ahead[:, 0]) > 0.99


def test_particles_follow_a_flow_that_changes():
    from scipy.integrate import solve_ivp

    from sinr_viewer.demos.data import paper_flow

    true = solve_ivp(lambda t, x: paper_flow(x[None], t)[0], (0.5, 2), [0.2, -0.4], rtol=1e-9).y[:, -1]
    path = pathlines(demo("flow"), np.array([[0.2, -0.4]]), np.array([0.5]), 2, 1.0, 20)
    np.testing.assert_allclose(path[0, -1], true, atol=1e-4)


def test_particles_mind_the_units():
    import dataclasses
    from types import SimpleNamespace

    about = About(time_range=(0, 1), position_unit="mm", time_unit="s")
    channels, display = {"velocity": Channel(sv.FieldType.vector(2), "m/s")}, sv.open_item("flow").display
    field = SimpleNamespace(about=about, channels=channels, latent=demo("flow").latent)
    assert _pace_and_life(field, display)[0] == 1000
    field.about = dataclasses.replace(about, time_unit="")
    assert _pace_and_life(field, display)[1] == 0.5


@pytest.mark.parametrize("angle", [0, 90])
def test_streaks_lie_along_the_flow(angle):
    item = sv.Item.of(sv.fit(np.tile([2.0, 0], (40, 40, 1)), steps=2)).posed(rotate=angle)
    grey = drawn(item, "background", show="streaks (LIC)").pixels[..., :3].sum(axis=2) * 1.0
    along, across = (np.abs(np.diff(grey, axis=axis)).mean() for axis in ((0, 1) if angle else (1, 0)))
    assert across > 3 * along


def test_the_second_frame_warped_back_is_nearly_the_first():
    item = sv.open_item("motorcycle").posed(rotate=30, mirror=True)
    first, second, warped = (
        drawn(item, "background", show=show).pixels * 1.0
        for show in ("first frame", "second frame", "second frame, warped back")
    )
    known = warped[..., 3] > 0
    assert np.median(abs(warped - first)[known, :3]) < np.median(abs(second - first)[known, :3]) / 4
