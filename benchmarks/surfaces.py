"""Fits on the globe and on meshes: their errors, times and bytes. It needs SINR_DATA."""

import os
import tempfile
from pathlib import Path

import numpy as np
import trimesh
import xarray
from scipy.interpolate import RegularGridInterpolator
from table import Table
from timing import side_by_side, timed

import sinr_viewer as sv
from sinr_viewer.domains.curved.globe import east_and_north, on_sphere

GLOBE = Path(os.environ["SINR_DATA"]) / "globe"


def described(data):
    seconds, field = side_by_side(lambda: sv.fit(data), rounds=2)[0], sv.fit(data)
    with tempfile.TemporaryDirectory() as folder:
        field.save(path := Path(folder) / "a.sinr")
        errors = (each["velocity"]["relative_rms"] for each in (field.about.fit.final, field.about.fit.withheld))
        return f"{seconds:.2f} s", f"{path.stat().st_size / 1e3:,.0f} kB", *(f"{100 * e:.2g} %" for e in errors)


def torus(side):
    ring = trimesh.creation.torus(1, 0.4, side, side)
    x, y, z = ring.vertices.T
    return np.array(ring.vertices), np.c_[np.sin(9 * y), np.cos(7 * z + x), np.sin(11 * x)], np.array(ring.faces)


def fits():
    table = Table("data", "fit", "file", "RMS error over the variation: training", "withheld")
    for pattern in ("941110_UV.cdf", "?wnd_mean.nc", "?storm.cdf", "pop.nc"):
        table.row(pattern, *described(sv.read(sorted(GLOBE.glob(pattern)))))
    whole = []
    for vertices, vectors, faces in (torus(316), torus(1000)):
        data = sv.read(vertices, vectors, faces=faces, types="tangent")
        table.row(f"a torus of {len(vertices):,} vertices", *described(data))
        whole.append(timed(lambda v=vertices, u=vectors, f=faces: sv.fit(v, u, faces=f, types="tangent")))
    print(f"\nRead and fitted, the two take {whole[0]:.1f} s and {whole[1]:.1f} s: {whole[1] / whole[0]:.1f} ×.")


def every_second_node():
    wind, ratios = [xarray.open_dataset(GLOBE / f"{n}_mean.nc", decode_times=False)[n] for n in ("uwnd", "vwnd")], []
    for month in range(12):
        whole = xarray.Dataset({each.name: each[month] for each in wind})
        half, truth = whole.isel(latitude=slice(0, None, 2), longitude=slice(0, None, 2)), whole.to_array().values.T
        places = np.stack(np.meshgrid(whole.longitude, whole.latitude, indexing="ij"), axis=-1).astype(float)
        others = (np.indices(truth.shape[:2]) % 2).any(axis=0)
        places, truth, known = places[others], truth[others], half.to_array().values.T
        bilinear = RegularGridInterpolator((np.r_[half.longitude, 360], half.latitude), np.r_[known, known[:1]])(places)
        ours = np.einsum("nij,ni->nj", east_and_north(places), sv.fit(half)(on_sphere(places))["velocity"])
        ratios.append(np.linalg.norm(ours - truth) / np.linalg.norm(bilinear - truth))
    print(f"On the other nodes, over bilinear interpolation's RMS error: {min(ratios):.2f} to {max(ratios):.2f}.")


def solid_rotation():
    axis, (lon, lat), rng = (
        np.array([24, 12, 20]),
        (np.arange(0, 360, 2.5), np.linspace(-90, 90, 73)),
        np.random.default_rng(0),
    )
    places = np.stack(np.meshgrid(lon, lat), axis=-1).reshape(-1, 2)
    parts = np.einsum("nij,ni->jn", east_and_north(places), np.cross(axis, on_sphere(places))).reshape(2, len(lat), -1)
    field = sv.fit(
        xarray.Dataset({n: (("lat", "lon"), p) for n, p in zip("uv", parts, strict=True)}, {"lat": lat, "lon": lon})
    )
    points = np.concatenate([rng.normal(size=(3000, 3)) * each for each in ([1, 1, 1], [0.02, 0.02, 1], [1, 1e-4, 1])])
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    found = field(points, channels=["velocity", "vorticity"])
    errors = found["velocity"] - np.cross(axis, points), found["vorticity"] * 6.371e6 / 2 - points @ axis
    print(
        "A tilted rotation's worst errors: {:.4f} % and {:.2f} %.".format(
            *(100 * np.abs(e).max() / np.linalg.norm(axis) for e in errors)
        )
    )


if __name__ == "__main__":
    fits()
    every_second_node()
    solid_rotation()
