"""Isosurfaces, profiles, means and differences, against formulas and in any pose."""

import io
from functools import cache

import numpy as np
import pandas
import pytest
import tifffile
import torch
import trimesh
from hypothesis import given, settings
from skimage.data import camera

import sinr_viewer as sv
from tests.fields import demo
from tests.strategies import similarities

SQUARE = np.indices((21, 21)).reshape(2, -1).T * 1.0
PLACES = np.random.default_rng(0).uniform(-3, 3, (200, 2))


class Vortex(torch.nn.Module):
    """A rigid rotation that fades: on the plane through its centre, Q is (1 − 2r²) exp(−2r²)."""

    def forward(self, x, z):
        local = torch.linalg.solve(z.frame, (x - z.origin).T).T
        fade = (-local.square().sum(1, keepdim=True)).exp()
        return (torch.stack([-local[:, 1], local[:, 0], 0 * local[:, 0]], 1) * fade) @ z.frame.T


class Ball(torch.nn.Module):
    def forward(self, x, z):
        return (x - z.origin).norm(dim=1) - 0.5


@cache
def vortices():
    """As a user's module, as data, and as a fit."""
    wrapped = sv.wrap(Vortex(), {"velocity": "vector"}, bounds=[[-1.2] * 3, [1.2] * 3])
    points = np.indices((33,) * 3).reshape(3, -1).T * 0.075 - 1.2
    data = sv.read(points, wrapped(points)["velocity"])
    return wrapped, data.as_field(), sv.fit(data, recipe="grids")


def series(folder, values, header="x [mm],y [mm],u [m/s],v [m/s]"):
    for index, frame in enumerate(values):
        np.savetxt(folder / f"run{index}.csv", np.c_[SQUARE, frame], delimiter=",", header=header, comments="")
    return sorted(folder.glob("run*.csv"))


def pulsing(folder):
    """A rotation of 2/s, and on it a fluctuation of ±(1, 2) m/s."""
    return series(folder, [SQUARE[:, ::-1] * [-2e-3, 2e-3] + np.multiply(sign, [1, 2]) for sign in (1, -1, 1, -1)])


@settings(max_examples=5)
@given(g=similarities(3))
def test_a_q_isosurface_is_the_formulas_in_any_pose(g):
    for field, tolerance in zip(vortices(), (0.004, 0.015, 0.004), strict=True):
        mesh = sv.surface(g @ field, 48, channel="Q-criterion", level=0.3)
        x, y, z = (g.inverse() @ mesh.vertices).T
        assert abs((1 - 2 * (x**2 + y**2)) * np.exp(-2 * (x**2 + y**2 + z**2)) - 0.3).max() < tolerance
        assert mesh.is_closed
        assert trimesh.Trimesh(mesh.vertices - g.translation, mesh.faces, process=False).volume > 0
        assert (np.vecdot(mesh.normals, mesh.vertices - g.translation) > 0).all()


def test_an_isosurface_ends_at_a_gap():
    points = np.indices((20,) * 3).reshape(3, -1).T * 1.0
    field = sv.read(points, np.where(points[:, 0] < 10, points[:, 2] + 300, np.nan)).as_field()
    vertices = sv.surface(field, 40, level=307.25).vertices
    assert vertices[:, 2] == pytest.approx(7.25, abs=1e-4)
    assert 8.9 < vertices[:, 0].max() < 9.6


def test_a_wrapped_signed_distance_needs_no_other_channel(tmp_path):
    field = sv.wrap(Ball(), {"sdf": "scalar"}, bounds=[[-1] * 3, [1] * 3])
    assert trimesh.load_mesh(sv.export(field, tmp_path / "a.stl")).volume == pytest.approx(np.pi / 6, rel=0.005)
    assert sv.Item.of(field).view("isosurface").shown


def test_the_isosurface_that_is_shown_is_exported_in_its_colours(tmp_path, command):
    item = sv.Item.of(vortices()[2]).with_view("isosurface", channel="Q", level=0.3, show="velocity z", limits=(0, 1))
    item = item.with_view("isosurface", show="speed", colormap="gray", limits=(0, 0.5))
    mesh = trimesh.load_mesh(sv.export(item, tmp_path / "a.ply", resolution=40))
    speeds = np.linalg.norm(item.field(mesh.vertices)["velocity"], axis=1)
    np.testing.assert_allclose(mesh.visual.vertex_colors[:, 0] / 255, speeds / 0.5, atol=0.01)
    item.field.save(tmp_path / "a.sinr")
    asked = ["--channel", "Q-criterion", "--level", 0.3, "--resolution", 40]
    assert command("export", tmp_path / "a.sinr", "-o", tmp_path / "b.stl", *asked)[0] == 0
    assert trimesh.load_mesh(tmp_path / "b.stl").volume == pytest.approx(mesh.volume, rel=1e-4)


def test_contours_are_the_formulas(tmp_path):
    field = sv.read(SQUARE, np.hypot(*(SQUARE - 10).T)).as_field()
    (line,) = sv.contours(sv.Transform.translate([5, 0]) @ field, level=6)
    assert np.hypot(*(line - [15, 10]).T) == pytest.approx(6, abs=0.03)
    rows = sv.export(field, tmp_path / "a.obj", level=6).read_text().splitlines()
    assert len(rows[-1].split()) == len(rows) > 100


@given(g=similarities(2))
def test_a_profile_is_the_formulas_in_any_pose(g):
    start, end = g @ np.array([[-3.0, 1], [3, 1]])
    table = sv.profile(g @ demo("flow"), start, end, time=0, channels=["velocity", "vorticity"])
    x = np.linspace(-3, 3, 500)
    truth = np.c_[0.5 + 0 * x, np.cos(x) + np.sin(1)] @ g.matrix.T
    np.testing.assert_allclose(table[["u", "v"]], truth, atol=1e-4 * g.mean_scale)
    np.testing.assert_allclose(table["vorticity"], -np.sin(x) * (-1 if g.mirrors else 1), atol=1e-3)
    assert table["along"].iloc[-1] == pytest.approx(6 * g.mean_scale)


def test_tables_have_units_and_time_and_derivatives_are_per_second(tmp_path, command):
    files = pulsing(tmp_path)
    line = ["--from", "0,5", "--to", "30,5", "--count", 31, "--channel", "vorticity", "--channel", "speed"]
    table = pandas.read_csv(io.StringIO(command("probe", *files, "--time-step", "2ms", *line)[1]))
    assert list(table) == ["along (mm)", "time (s)", "x (mm)", "y (mm)", "vorticity (1/s)", "speed (m/s)"]
    np.testing.assert_allclose(table["vorticity (1/s)"], [4] * 21 + [np.nan] * 10)
    assert command("probe", *files, "--time-step", "2ms", "--at", "0,0", "-o", tmp_path / "pin.csv")[0] == 0
    history = pandas.read_csv(tmp_path / "pin.csv")
    np.testing.assert_allclose(history[["time (s)", "v (m/s)"]].T, [[0, 0.002, 0.004, 0.006], [2, -2, 2, -2]])
    assert command("probe", *files, "--at", "0,0", "-o", files[0])[0] == 2


@pytest.mark.parametrize("pose", [sv.Pose(), sv.Pose(rotate=40, mirror=True, scale=3)])
def test_the_flows_mean_and_stress_are_the_formulas(pose):
    g, (x, y) = pose.transform(demo("flow")), PLACES.T
    a, b = np.sin(x) - np.cos(y), np.cos(x) + np.sin(y)
    stress = g.matrix @ np.array([[a**2 + 0.25, b / 2], [b / 2, b**2]]).T @ g.matrix.T / 2
    field, scale = g @ demo("flow"), g.mean_scale
    assert abs(sv.mean_over_time(field)(g @ PLACES)["velocity"]).max() < 1e-4 * scale
    np.testing.assert_allclose(sv.reynolds_stress(field)(g @ PLACES)["Reynolds stress"], stress, atol=1e-3 * scale**2)


@pytest.mark.parametrize("fitted", [False, True])
def test_statistics_of_frames_are_typed_and_steer(fitted, tmp_path):
    data = sv.read(pulsing(tmp_path))
    field, at = sv.fit(data, smoothing=0) if fitted else data.as_field(), PLACES + 10
    g = sv.Pose(rotate=90, mirror=True, scale=2).transform(field)
    mean, rms, stress = (g @ make(field) for make in (sv.mean_over_time, sv.rms_over_time, sv.reynolds_stress))
    assert mean.about.time_range is None
    assert mean(g @ at, channels=["vorticity"])["vorticity"] == pytest.approx(-4, abs=0.1)
    assert rms(g @ at)["RMS of velocity"] == pytest.approx(2 * 5**0.5, abs=1e-3)
    expected = g.matrix @ [[1, 2], [2, 4]] @ g.matrix.T
    np.testing.assert_allclose(stress(g @ at)["Reynolds stress"] - expected, 0, atol=5e-3)
    assert stress.channels["Reynolds stress"].unit == "(m/s)²"


def test_a_gap_in_one_frame_does_not_count_as_zero(tmp_path):
    frames = [np.full(SQUARE.shape, value) for value in (1.0, 2.0, 6.0)]
    frames[2][SQUARE[:, 0] > 10] = np.nan
    mean = sv.read(series(tmp_path, frames), over_time="mean").as_field()
    assert mean([[2, 2], [18, 2]])["velocity"][:, 0] == pytest.approx([3, 1.5])


def test_a_difference_is_a_field_and_check_takes_one(tmp_path, command):
    flow, g = demo("flow"), sv.Pose(rotate=30, mirror=True).transform(demo("flow"))
    turned = sv.Pose(rotate=90).transform(flow) @ flow
    gap, names = g @ sv.difference(flow, turned), ["velocity", "vorticity"]
    found, (one, other) = (
        gap(g @ PLACES, 1, channels=names),
        ((g @ f)(g @ PLACES, 1, channels=names) for f in (flow, turned)),
    )
    for name in names:
        np.testing.assert_allclose(found[name], one[name] - other[name], atol=1e-3)
    assert sv.check(flow, against=flow)["against"]["velocity"]["max"] == 0
    assert sv.check(flow, against=turned)["against"]["velocity"]["rms"] > 0.5
    turned.save(tmp_path / "turned.sinr")
    assert "Against flow" in command("check", "flow", "--against", tmp_path / "turned.sinr")[1]


def test_a_difference_converts_units_or_says_why_not(tmp_path):
    ones = np.ones(SQUARE.shape)
    a, b, c = (
        sv.read(series(tmp_path, [ones], f"x [mm],y [mm],u [{unit}],v [{unit}]")) for unit in ("m/s", "cm/s", "px")
    )
    assert sv.difference(a, b)([[3, 3]])["velocity"][0] == pytest.approx([0.99, 0.99])
    with pytest.raises(sv.InputError, match=r"m/s, and run0\.csv is in px"):
        sv.difference(a, c)


def test_means_differences_and_probes_are_kept_in_a_scene(tmp_path):
    data = sv.read(pulsing(tmp_path), time_step="1 ms")
    fields = sv.mean_over_time(data), sv.difference(sv.fit(data), sv.mean_over_time(data))
    items = [sv.Item.of(field).with_view("probes", pins=[(1, 2)]).with_view("background", show="u") for field in fields]
    scene = sv.Scene(items, style=sv.Style(title="Mine", axes=False)).sharing_colours()
    sv.save_scene(scene, tmp_path / "a.scene.json")
    opened = sv.open_scene(tmp_path / "a.scene.json")
    assert opened.style == scene.style
    assert len({item.view("background").limits for item in opened.items}) == 1
    for old, new in zip(scene.items, opened.items, strict=True):
        assert old.views == new.views
        np.testing.assert_allclose(new.field(PLACES + 10)["velocity"], old.field(PLACES + 10)["velocity"])


def test_a_calibration_and_a_time_step_give_lengths_and_speeds(tmp_path):
    files = series(tmp_path, [SQUARE[:, ::-1] * [-0.1, 0.1]], "x,y,u,v")
    for calibration in ("0,05 mm", "20px/mm"):
        field = sv.read(files, calibration=calibration, time_step="2 ms").as_field()
        assert field.box.sides == pytest.approx([1, 1])
        assert [field.quantities[name].unit for name in ("velocity", "vorticity")] == ["mm/s", "1/s"]
        assert field([[0.5, 0.5]], channels=["vorticity"])["vorticity"] == pytest.approx(100)


def test_labels_come_back_on_their_own_grid(data, tmp_path):
    truth = tifffile.imread(data / "labels/mask3d.tif")
    stated = {"axes": "ZYX", "spacing": 2.0, "unit": "um"}
    tifffile.imwrite(tmp_path / "cells.tif", truth, imagej=True, resolution=(2, 2), metadata=stated)
    sv.fit(tmp_path / "cells.tif").save(tmp_path / "cells.sinr")
    with tifffile.TiffFile(sv.export(sv.load(tmp_path / "cells.sinr"), tmp_path / "back.tif")) as file:
        found, kept = file.asarray(), file.imagej_metadata
        assert (kept["spacing"], kept["unit"], file.pages[0].resolution) == (2, "um", (2, 2))
    overlaps = [((found == k) & (truth == k)).sum() / ((found == k) | (truth == k)).sum() for k in np.unique(truth)[1:]]
    assert (len(overlaps), np.mean(overlaps) > 0.95, min(overlaps) > 0.5) == (51, True, True)


def test_an_image_comes_back_on_its_own_grid_and_a_flow_warps_it(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", image := camera()[:120:2, 200:300:2])
    np.testing.assert_allclose(sv.sample(sv.fit(tmp_path / "a.tif", tolerance=0.05)), image, atol=0.3)
    warped = sv.warp(image, sv.read(np.full((*image.shape, 2), [3.0, -1])))
    np.testing.assert_array_equal(warped[1:, :-3], image[:-1, 3:])
    assert not warped[:, -3:].any()


def test_a_displacement_is_called_one(data, tmp_path):
    assert list(sv.read(data.parent / "cases/ants_warp.nii.gz").channels) == ["displacement"]
    files = series(tmp_path, [SQUARE / 9], "x,y,displacement_x,displacement_y")
    assert list(sv.read(files).channels) == ["displacement"]


def test_the_wakes_history_has_its_period(data):
    pod = np.load(data / "simulations/cylinder_Re100_pod.npz")
    near = np.linalg.norm(pod["points"] - [3, 0], axis=1) < 0.3
    values, times = pod["mean"][near] + np.einsum("tm,mpc->tpc", pod["a"], pod["modes"][:, near]), pod["t"]
    wake = sv.read(np.tile(pod["points"][near], (600, 1)), values.reshape(-1, 2), times=times.repeat(near.sum()))
    time, v = sv.history(wake, [3, 0])[["time", "v"]].to_numpy().T
    rises = np.flatnonzero((v[:-1] < 0) & (v[1:] >= 0))
    assert np.diff(time[rises] - v[rises] * 0.1 / np.diff(v)[rises]).mean() == pytest.approx(5.58, abs=0.01)


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda: sv.mean_over_time(demo("dimetrodon")), "does not change with time"),
        (lambda: sv.profile(demo("flow"), [0, 0, 0], [1, 1]), "2 numbers"),
        (lambda: sv.profile(demo("flow"), [0, 0], [1, 1], time=99), "has times from"),
        (lambda: sv.difference(demo("flow"), vortices()[0]), "no channel of one type"),
        (lambda: sv.surface(vortices()[0]), "give a channel and a level"),
        (lambda: sv.surface(vortices()[0], channel="heat", level=1), "no quantity 'heat'"),
        (lambda: sv.sample(demo("flow")), "no grid of its own"),
        (lambda: sv.read(SQUARE, SQUARE, calibration="3"), "like '0.05 mm'"),
    ],
)
def test_what_cannot_be_measured_gets_a_message(act, cause):
    with pytest.raises(sv.InputError, match=cause):
        act()
