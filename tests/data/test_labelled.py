"""NetCDF, HDF5, Zarr, MATLAB's and NumPy's files, and xarray's and pandas' objects. All hold one and the same flow."""

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import sinr_viewer as sv
from sinr_viewer.errors import ChoiceNeeded

X, Y, T = np.array([0, 1, 3, 4, 8, 9, 10.0]), np.linspace(-2, 2, 5), np.array([0, 0.5, 2, 3])
TT, YY, XX = np.meshgrid(T, Y, X, indexing="ij")
U, V, P = XX + TT, 2 * YY - XX, 100 + YY


def dataset():
    arrays = {"u": (U, "m/s"), "v": (V, "m/s"), "p": (P, "Pa")}
    return xr.Dataset(
        {name: (("time", "y", "x"), values, {"units": unit}) for name, (values, unit) in arrays.items()},
        {"time": T, "y": Y, "x": X},
    )


def assert_is_the_flow(data, steady=False):
    (x, y), t = data.points.T, 0 if steady else data.times
    assert (len(x), list(data.channels)) == (U[0].size if steady else U.size, ["velocity", "p"])
    np.testing.assert_allclose(data.values, np.c_[x + t, 2 * y - x, 100 + y], atol=2e-3)
    np.testing.assert_allclose(
        data.as_field()([[2, 0.3]], None if steady else 1)["velocity"], [[3 - steady, -1.4]], atol=2e-3
    )


@given(order=st.permutations(["time", "y", "x"]), reversed_=st.sets(st.sampled_from(["time", "y", "x"])))
def test_dimensions_in_any_order_and_direction(order, reversed_):
    assert_is_the_flow(sv.read(dataset().transpose(*order).isel(dict.fromkeys(reversed_, slice(None, None, -1)))))


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            file[f"run/{name}"] = values


def save_matlab_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in arrays.items():
            file[name] = np.atleast_2d(values).T
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_zarr(path, arrays):
    group = zarr.open_group(path, mode="w")
    for name, values in arrays.items():
        group[name] = values


LOOSE = {
    "a.npz": lambda path, arrays: np.savez(path, **arrays),
    "a.mat": savemat,
    "struct.MAT": lambda path, arrays: savemat(path, {"result": arrays}),
    "v73.mat": save_matlab_73,
    "a.h5": save_hdf5,
    "a.zarr": save_zarr,
}
LAYOUTS = {
    "lines": {"x": X, "y": Y, "t": T, "u": U, "v": V, "p": P},
    "time last": {"x": X, "y": Y, "t": T, "u": U.T, "v": V.T, "p": P.T},
    "meshgrid": {"X": XX[0], "Y": YY[0], "time": T, "U": U, "V": V, "p": P},
    "stacked": {"x": X, "y": Y, "t": T, "velocity": np.stack([U, V], axis=-1), "p": P},
    "rows": {"points": np.c_[XX[0].ravel(), YY[0].ravel()], "uv": np.c_[U[0].ravel(), V[0].ravel()], "p": P[0].ravel()},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", LOOSE)
def test_arrays_with_no_dimensions_go_by_their_names_and_lengths(tmp_path, name, layout):
    LOOSE[name](tmp_path / name, LAYOUTS[layout] | {"reynolds": np.array([100.0])})
    assert_is_the_flow(data := sv.read(tmp_path / name), steady=layout == "rows")
    assert "reynolds" in data.summary()


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF4"])
def test_netcdf_is_unpacked_and_its_fill_values_are_gaps(tmp_path, kind):
    packed = {"dtype": "int16", "scale_factor": 0.001, "add_offset": 1.0, "_FillValue": -32767}
    dataset().to_netcdf(tmp_path / "a.nc", format=kind, encoding={"u": packed, "v": packed})
    assert_is_the_flow(data := sv.read(tmp_path / "a.nc"))
    assert data.units()["p"] == "Pa"
    dataset().where(lambda d: d.x < 9).to_netcdf(tmp_path / "a.nc", format=kind, encoding={"u": packed})
    assert sv.read(tmp_path / "a.nc").as_field().covers([[2, 0], [9.5, 0]]).tolist() == [True, False]


@pytest.mark.filterwarnings("ignore:Consolidated")
@pytest.mark.parametrize("version", [2, 3])
def test_xarrays_zarr(tmp_path, version):
    dataset().to_zarr(tmp_path / "store", zarr_format=version)
    assert_is_the_flow(sv.read(tmp_path / "store"))


def test_cf_attributes_name_what_the_names_do_not():
    odd = dataset().rename(x="j", y="i", time="k", u="second", v="first")
    for name, attributes in {
        "j": {"units": "degrees_east"},
        "i": {"standard_name": "latitude"},
        "k": {"axis": "T"},
        "second": {"standard_name": "eastward_wind"},
        "first": {"standard_name": "northward_wind"},
    }.items():
        odd[name].attrs.update(attributes)
    assert_is_the_flow(sv.read(odd[["first", "second", "p"]], flat=True))


def test_u_and_v_in_two_files(tmp_path):
    dataset()[["u"]].to_netcdf(tmp_path / "u.nc")
    dataset()[["v", "p"]].to_netcdf(tmp_path / "v.nc")
    assert_is_the_flow(sv.read([tmp_path / "v.nc", tmp_path / "u.nc"]))


def test_a_further_dimension_is_selected(tmp_path, command):
    xr.concat([dataset() * 0, dataset()], pd.Index([850, 500], name="level")).to_netcdf(tmp_path / "a.nc")
    with pytest.raises(ChoiceNeeded, match="850, 500") as asked:
        sv.read(tmp_path / "a.nc")
    assert_is_the_flow(sv.read(tmp_path / "a.nc", **asked.value.choices["level = 500"]))
    assert_is_the_flow(sv.read(tmp_path / "a.nc", select={"level": 500}))
    assert command("export", tmp_path / "a.nc", "-o", tmp_path / "a.csv")[0] == 2
    assert command("export", tmp_path / "a.nc", "-o", tmp_path / "a.csv", "--select", "level=500")[0] == 0
    for wrong in ({"level": 600}, {"level": 500, "member": 1}):
        with pytest.raises(sv.InputError, match=r"has no (level = 600|further dimension 'member')"):
            sv.read(tmp_path / "a.nc", select=wrong)


def test_a_data_frame_and_its_dates():
    frame = dataset().to_dataframe()
    assert_is_the_flow(sv.read(frame))
    frame = frame.reset_index()
    frame["time"] = pd.Timestamp("2024-02-28 23:59:59") + pd.to_timedelta(frame["time"], "s")
    assert_is_the_flow(sv.read(frame))


@pytest.mark.parametrize(
    ("shape", "kind", "cells", "times"),
    [
        ((20, 30), "image", (30, 20), 0),
        ((2, 20, 30), "optical flow", (30, 20), 0),
        ((1, 2, 20, 30), "optical flow", (30, 20), 0),
        ((5, 20, 30, 2), "optical flow", (30, 20), 5),
        ((10, 20, 30), "volume", (30, 20, 10), 0),
        ((3, 10, 20, 30), "volume", (30, 20, 10), 0),
        ((4, 10, 20, 30, 3), "volume", (30, 20, 10), 4),
    ],
)
def test_one_array_goes_by_its_shape(tmp_path, shape, kind, cells, times):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).random(shape))
    data = sv.read(tmp_path / "a.npy")
    assert (data.kind, data.cells, len(data.moments)) == (kind, cells, times)


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    np.savez(tmp_path / "a.npz", notes=np.array([Trap()]), **LAYOUTS["lines"])
    assert "notes (not numbers)" in sv.read(tmp_path / "a.npz").summary()
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "v73.mat", "a.h5", "3.nc", "4.nc"])
def test_a_truncated_file_is_refused_in_silence(tmp_path, capfd, name):
    path = tmp_path / name
    if name in LOOSE:
        LOOSE[name](path, LAYOUTS["lines"])
    else:
        dataset().to_netcdf(path, format="NETCDF4" if name == "4.nc" else "NETCDF3_CLASSIC")
    content = path.read_bytes()
    for size in (3, len(content) // 2, len(content) - 100):
        path.write_bytes(content[:size])
        with pytest.raises(sv.InputError, match=name):
            sv.read(path)
    assert capfd.readouterr() == ("", "")
