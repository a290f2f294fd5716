"""Data in longitude and latitude, on the sphere and on the map."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings

import sinr_viewer as sv
from sinr_viewer.extract.curved.maps import MapField
from sinr_viewer.scene.probe import reading
from tests.strategies import transforms

AXIS, RADIUS = np.array([24.0, 12, 20]), 6.371e6
SPEED = np.linalg.norm(AXIS)


def basis(lon, lat):
    """Up, east and north."""
    a, b = np.radians(np.broadcast_arrays(lon, lat))
    up = np.stack([np.cos(b) * np.cos(a), np.cos(b) * np.sin(a), np.sin(b)], -1)
    east = np.stack([-np.sin(a), np.cos(a), 0 * a], -1)
    return up, east, np.cross(up, east)


def spin(lon, lat):
    up, east, north = basis(lon, lat)
    return [np.vecdot(np.cross(AXIS, up), direction) for direction in (east, north)]


def on_grid(lon, lat):
    arrays = zip("uv", spin(lon, lat[:, None]), strict=True)
    return xr.Dataset({n: (("lat", "lon"), a, {"units": "m s-1"}) for n, a in arrays}, {"lat": lat, "lon": lon})


def curvilinear():
    up = (
        basis(np.arange(0, 360, 3), np.linspace(-90, 90, 61)[1:-1, None])[0]
        @ sv.Transform.rotate_degrees(40, 0, 0).matrix
    )
    lon, lat = np.degrees(np.arctan2(up[..., 1], up[..., 0])), np.degrees(np.arcsin(up[..., 2]))
    arrays = {name: (("j", "i"), each, {"units": "m/s"}) for name, each in zip("uv", spin(lon, lat), strict=True)}
    return xr.Dataset(arrays, {"lon": (("j", "i"), lon), "lat": (("j", "i"), lat)})


def stations():
    rng = np.random.default_rng(0)
    lon, lat = rng.uniform(0, 360, 8000), np.degrees(np.arcsin(rng.uniform(-1, 1, 8000)))
    return pd.DataFrame(dict(zip(["Latitude", "Longitude", "east", "north"], [lat, lon, *spin(lon, lat)], strict=True)))


def hard_places():
    """Anywhere, beside the poles, at them, and on both seams."""
    rng = np.random.default_rng(0)
    points = np.r_[
        np.concatenate([rng.normal(size=(200, 3)) * s for s in ([1, 1, 1], [0.02, 0.02, 1], [1, 1e-4, 1])]),
        [[0, 0, 1], [0, 0, -1]],
    ]
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def rotation():
    return sv.fit(on_grid(np.arange(0, 360, 5.0), np.linspace(90, -90, 37)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: on_grid(np.arange(0, 360, 2.5), np.linspace(90, -90, 73)),
        lambda: on_grid(np.linspace(-180, 180, 73), np.linspace(-90, 90, 37)),
        lambda: on_grid(np.arange(2, 360, 4.0), np.degrees(np.arcsin(np.polynomial.legendre.leggauss(48)[0]))),
        curvilinear,
        stations,
    ],
)
def test_a_tilted_rotation_and_its_vorticity_are_right_at_the_poles_and_on_the_seam(make):
    data, points = sv.read(make()), hard_places()
    for field in (sv.fit(data), data.as_field()):
        covered = field.covers(points)
        assert covered.mean() > 0.99
        assert covered[-2:].all()
        found = field(points[covered], channels=["velocity", "vorticity"])
        assert np.abs(found["velocity"] - np.cross(AXIS, points[covered])).max() < 0.01 * SPEED
        assert (
            np.abs(found["vorticity"] * RADIUS - 2 * points[covered] @ AXIS).max()
            < (0.04 if make is stations else 0.02) * SPEED
        )
        assert np.abs(np.vecdot(found["velocity"], points[covered])).max() < 1e-5 * SPEED


@pytest.mark.parametrize("files", ["941110_UV.cdf", "pop.nc", "?storm.cdf", "?wnd_mean.nc"])
def test_a_real_file_opens_with_no_option_and_its_fit_matches_it(data, files):
    paths = sorted((data / "globe").glob(files))
    field, raw = sv.fit(paths), [xr.open_dataset(path, decode_times=False) for path in paths]
    u, v = (next(each[n] for each in raw for n in each if n[0] == letter) for letter in "uv")
    lon, lat = (next(u[n] for n in u.coords if n.startswith(start)) for start in ("lon", "lat"))
    time = float(u[u.dims[0]][5]) if u.ndim == 3 else None
    u, v, lon, lat = (
        each.values.ravel() for each in xr.broadcast(*(a[5] if a.ndim == 3 else a for a in (u, v)), lon, lat)
    )
    up, east, north = basis(lon.astype(float), lat.astype(float))
    known, off_poles = np.isfinite(u + v), np.abs(lat) < 90
    assert (field.covers(up, time) == known).mean() > 0.999
    truth = (u[:, None] * east + v[:, None] * north)[known & off_poles]
    assert np.linalg.norm(field(up[known & off_poles], time)["velocity"] - truth) < 0.02 * np.linalg.norm(truth)
    assert field.about.fit.final["velocity"]["relative_rms"] < 0.02


def test_wind_that_is_fitted_on_every_second_node_beats_bilinear_interpolation(data):
    whole = xr.Dataset(
        {n: xr.open_dataset(data / f"globe/{n}_mean.nc", decode_times=False)[n][0] for n in ("uwnd", "vwnd")}
    )
    half, truth = sv.read(whole.isel(latitude=slice(None, None, 2), longitude=slice(None, None, 2))), sv.read(whole)
    fit, linear = (np.linalg.norm(f(truth.points)["velocity"] - truth.values) for f in (sv.fit(half), half.as_field()))
    assert fit < 0.6 * linear


def test_a_region_across_the_files_seam_is_one_region():
    field = sv.read(on_grid(np.r_[0:21:2, 340:360:2] * 1.0, np.arange(30, 60, 2.0))).as_field()
    points = basis(np.array([-1, 15, -15, 90, 180]), 45)[0]
    assert field.covers(points).tolist() == [True, True, True, False, False]
    np.testing.assert_allclose(field(points[:3])["velocity"], np.cross(AXIS, points[:3]), atol=0.05)


def test_components_along_a_curved_grid_are_turned_and_degrees_can_stay_flat():
    along = curvilinear()
    along["u"][:], along["v"][:] = 1, 0
    along["u"].attrs["standard_name"], along["v"].attrs["standard_name"] = "x_wind", "y_wind"
    data = sv.read(along)
    assert np.abs(data.values @ sv.Transform.rotate_degrees(40, 0, 0).matrix[2]).max() < 0.03
    assert sv.read(stations(), flat=True).dim == 2
    with pytest.raises(sv.InputError, match="--flat"):
        sv.read(stations().assign(Latitude=lambda table: table.Latitude * 1000))


@settings(max_examples=10)
@given(g=transforms(3))
def test_the_globe_moves_with_its_field(rotation, g):
    assert sv.equivariance_error(rotation, g)["velocity"] < 1e-5
    assert (g @ rotation).covers(g @ hard_places()).all()


def test_the_split_takes_a_rotation_and_a_gradient_apart():
    dataset = on_grid(np.arange(0, 360, 4.0), np.linspace(-90, 90, 46))
    dataset["v"] += 15 * np.cos(np.radians(dataset.lat))
    g, points = sv.Transform.rotate_degrees(10, 70, 0) @ sv.Transform.scale([-2, 2, 2]), hard_places()
    found = (g @ sv.fit(dataset))(g @ points, channels=["rotational part", "divergent part", "divergence", "vorticity"])
    np.testing.assert_allclose(found["rotational part"], g @ np.cross(AXIS, points), atol=0.3)
    np.testing.assert_allclose(found["divergent part"], g @ (15 * ([0, 0, 1] - points[:, 2:] * points)), atol=0.3)
    np.testing.assert_allclose(found["divergence"] * RADIUS, -30 * points[:, 2], atol=0.3)
    np.testing.assert_allclose(found["vorticity"] * RADIUS, -2 * points @ AXIS, atol=0.3)


def test_a_rotation_has_two_vortices_on_its_axis(rotation):
    table = sv.critical_points(rotation)
    assert table[["index", "kind"]].to_numpy().tolist() == [[1, "vortex"]] * 2
    np.testing.assert_allclose(np.abs(table[list("xyz")] @ AXIS) / SPEED, 1, atol=1e-6)


def test_on_the_map_the_globe_turns_beneath_the_arrows(rotation):
    upright = sv.Transform(np.linalg.svd(AXIS[None])[2][[1, 2, 0]])
    upright = upright if (upright @ AXIS)[2] > 0 else sv.Transform.rotate_degrees(180, 0, 0) @ upright
    upright = sv.Transform.scale([-1 if upright.mirrors else 1, 1, 1]) @ upright
    places = np.random.default_rng(0).uniform([-180, -89], [180, 89], (200, 2))
    arrows = MapField(upright @ rotation)(places)["velocity"]
    np.testing.assert_allclose(arrows, np.c_[SPEED * np.cos(np.radians(places[:, 1])), 0 * places[:, 1]], atol=0.05)
    ahead = MapField(rotation)(places)["velocity"]
    step = basis(*(places + 1e-5 * ahead).T)[0] - (up := basis(*places.T)[0])
    assert (
        np.linalg.norm(np.cross(step / np.linalg.norm(step, axis=1)[:, None], np.cross(AXIS, up)), axis=1).max() < 0.05
    )


def test_probes_give_longitude_latitude_east_and_north(rotation):
    table = sv.profile(rotation, [0, 0], [0, 90], count=4, channels=["velocity", "vorticity"])
    assert list(table) == [
        *("along (km)", "longitude (degrees)", "latitude (degrees)"),
        *("eastward_velocity (m s-1)", "northward_velocity (m s-1)", "vorticity (1/s)"),
    ]
    np.testing.assert_allclose(table.iloc[1, :5], [RADIUS * np.pi / 6e3, 0, 30, *spin(0, 30)], rtol=1e-3, atol=1e-6)
    item = sv.Item.of(rotation).with_view("map", shown=True)
    text = reading(item, sv.Scene([item]).sight((200, 100)), np.array([-20.0, 40]))
    assert text.startswith(f"at 40.000° N, 20.000° W\nvelocity (east, north) ({spin(-20, 40)[0]:.4g}"[:-1])


@pytest.mark.parametrize("suffix", [".csv", ".nc"])
def test_an_export_reads_back_as_the_same_field(rotation, suffix, tmp_path):
    posed, points = sv.Transform.rotate_degrees(30, 0, 0) @ rotation, hard_places()[:200]
    again = sv.read(sv.export(posed, tmp_path / f"wind{suffix}")).as_field()
    np.testing.assert_allclose(again(points)["velocity"], posed(points)["velocity"], atol=0.01 * SPEED)


def test_the_command_line_fits_draws_and_probes(data, command, tmp_path):
    storm, model = sorted((data / "globe").glob("?storm.cdf")), tmp_path / "storm.sinr"
    assert command("fit", *storm, "-o", model)[0] == 0
    assert command("render", model, "--show", "map", "--show", "surface=vorticity", "-o", tmp_path / "map.svg")[0] == 0
    assert "latitude (degrees)" in (tmp_path / "map.svg").read_text()
    assert command("probe", model, "--at=-100,40", "--time", 6)[1].splitlines()[1].startswith("6.0,-100")
    (tmp_path / "towns.csv").write_text("lat,lon\n40,-100\n0,0\n")
    assert command("export", model, "--points", tmp_path / "towns.csv", "-o", tmp_path / "at.csv")[0] == 0
    assert pd.read_csv(tmp_path / "at.csv")["covered"].tolist() == [1, 0]


def test_a_years_mean_stays_on_the_globe():
    wind, g = sv.load("wind"), sv.Transform.rotate_degrees(20, 30, 0)
    points, times = hard_places()[:200], np.array([0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334])
    mean = np.average([wind(points, time)["velocity"] for time in times], axis=0, weights=np.gradient(times))
    np.testing.assert_allclose(sv.mean_over_time(g @ wind)(g @ points)["velocity"], g @ mean, atol=0.1)


def test_a_scene_of_an_older_version_keeps_its_degrees_flat(tmp_path):
    stations()[:300].to_csv(tmp_path / "wind.csv", index=False)
    sv.save_scene(sv.Scene([sv.open_item(tmp_path / "wind.csv", flat=True)]), path := tmp_path / "a.scene.json")
    path.write_text(path.read_text().replace('"version": 4', '"version": 3').replace('"flat": true', ""))
    assert sv.open_scene(path).dim == 2
