"""Lazy arrays, Zarr, and a real cluster of two worker processes."""

import numpy as np
import pytest
import zarr
from distributed import LocalCluster

import sinr_viewer as sv
from sinr_viewer.demos.data import paper_flow
from tests.fields import demo


def test_a_lazy_array_of_any_size_evaluates_only_what_is_asked_for():
    array = sv.lazy_array(demo("flow"), 1_000_000, time=1.0)
    assert array.shape == (1_000_001, 1_000_001, 2)
    x = np.pi * (np.array([750_000, 750_003]) / 500_000 - 1)
    np.testing.assert_allclose(array[500_000, 750_000:750_004:3].compute(), paper_flow(np.c_[x, 0 * x], 1.0), atol=1e-4)


def test_a_lazy_array_is_the_exported_grid(tmp_path):
    dense = np.load(sv.export(demo("bunny"), tmp_path / "bunny.npy", resolution=70))
    array = sv.lazy_array(demo("bunny"), 70)
    np.testing.assert_allclose(array[..., :2].compute(), dense[..., :2], atol=1e-4)
    np.testing.assert_allclose(array[3, ::-2, 60:, 1].compute(), dense[3, ::-2, 60:, 1], atol=1e-6)


def test_two_workers_write_the_same_zarr(command, tmp_path):
    flags = ["--resolution", 140, "--rotate", "0,30,0", "--channel", "distance"]
    command("export", "bunny", "-o", tmp_path / "here.zarr", *flags)
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        status = command(
            "export", "bunny", "-o", tmp_path / "there.zarr", *flags, "--scheduler", cluster.scheduler_address
        )
        assert status[0] == 0
        assert cluster.scheduler.n_tasks >= 18
    here, there = (zarr.open_array(tmp_path / name) for name in ("here.zarr", "there.zarr"))
    np.testing.assert_allclose(there[:], here[:], atol=1e-7)
    layout, field = here.attrs["sinr-viewer"], sv.Pose(rotate=(0, 30, 0)).transform(demo("bunny")) @ demo("bunny")
    index = np.unravel_index(np.nanargmin(np.abs(here[:] - 2e-4)), here.shape)
    point = (layout["origin"] + np.array(index) * layout["spacing"])[::-1]
    assert here[index] == pytest.approx(field([point])["distance"][0], abs=1e-6)


def test_only_an_earlier_export_is_written_over(tmp_path):
    for resolution in (8, 4):
        sv.export(demo("flow"), tmp_path / "flow.zarr", resolution=resolution)
    assert zarr.open_array(tmp_path / "flow.zarr").shape == (5, 5, 2)
    zarr.create_array(tmp_path / "mine.zarr", data=np.ones(3))
    with pytest.raises(sv.InputError, match="left alone"):
        sv.export(demo("flow"), tmp_path / "mine.zarr")
