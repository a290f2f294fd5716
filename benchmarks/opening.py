"""From a drop to the data on screen, and reading a long table: `python benchmarks/opening.py [table] [NAME…]`.

It reads SINR_DATA, and makes files of about ten times the size from it.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import nibabel
import numpy as np
import pandas as pd
import pyvista
import trimesh
import xarray
from table import Table
from timing import side_by_side
from window import Window

import sinr_viewer as sv

DATA = Path(os.environ["SINR_DATA"])


def write_table(path, side, jitter=0.0):
    x, y = np.indices((side, side))[::-1].reshape(2, -1) / side
    x, y = np.random.default_rng(1).normal([x, y], jitter / side)
    noise = np.random.default_rng(0).normal(0, 0.02, (2, len(x)))
    columns = {"x [mm]": 50 * x, "y [mm]": 50 * y, "u [m/s]": np.sin(9 * y) + noise[0], "v [m/s]": x + noise[1]}
    pd.DataFrame(columns).to_csv(path, index=False, float_format="%.6f")


def finer_mesh(source, path):
    mesh = trimesh.load_mesh(source)
    once = mesh.subdivide()
    once.subdivide(np.arange(len(once.faces) // 2)).export(path)


def denser_cloud(source, path):
    points = sv.read(source).raw.vertices
    trimesh.PointCloud(points.repeat(10, 0) + np.random.default_rng(0).normal(0, 2e-4, (10 * len(points), 3))).export(
        path
    )


def larger_flow(source, path):
    cv2.writeOpticalFlow(str(path), cv2.resize(cv2.readOpticalFlow(str(source)), None, fx=3.2, fy=3.2))


def finer_grid(source, path):
    grid = pyvista.read(source)
    shape = (np.array(grid.dimensions) * 2.16).astype(int)
    pyvista.ImageData(dimensions=shape, spacing=np.full(3, 1 / 2.2), origin=grid.origin).sample(grid).save(path)


def finer_cells(source, path):
    grid = pyvista.read(source)
    pyvista.merge([grid.translate((0, 0.11 * k, 0)) for k in range(10)], merge_points=False).save(path)


def longer_series(source, path):
    with xarray.open_dataset(source, decode_times=False) as one:
        xarray.concat([one.assign_coords(time=one.time + 400 * k) for k in range(10)], "time", "minimal").to_netcdf(
            path
        )


def finer_scan(source, path):
    image = nibabel.load(source)
    voxels = np.asarray(image.dataobj).repeat(2, 0).repeat(2, 1).repeat(2, 2)
    nibabel.save(nibabel.Nifti1Image(voxels, image.affine @ np.diag([0.5, 0.5, 0.5, 1])), path)


def read_netcdf(path):
    return xarray.load_dataset(path, decode_times=False)


# The file, the library's own read, and how to make a larger one.
CASES = {
    "piv/openpiv/PIVchallengeCaseAvelField.txt": (
        lambda path: pd.read_csv(path, sep="," if "large" in path.name else r"\s+"),
        lambda _, path: write_table(path, 224),
    ),
    "meshes/bun_zipper.ply": (trimesh.load_mesh, finer_mesh),
    "meshes/42400-IDGH.stl": (trimesh.load_mesh, finer_mesh),
    "bun045.ply": (trimesh.load, denser_cloud),
    "optical_flow/middlebury/Dimetrodon/flow10.flo": (lambda path: cv2.readOpticalFlow(str(path)), larger_flow),
    "vector_fields/carotid.vtk": (pyvista.read, finer_grid),
    "tensors/notch_stress_fixed.vtk": (pyvista.read, finer_cells),
    "globe/uwnd_mean.nc": (read_netcdf, longer_series),
    "tensors/dti/ortho_tensor.nii.gz": (lambda path: np.asarray(nibabel.load(path).dataobj), finer_scan),
}


def measure(window, path, library):
    """The quickest of three drops, each after the same file has been on screen."""

    def drop():
        start, window.shown_at = time.perf_counter(), []
        window.dock.session.opener.open([str(path)])
        while not window.shown_at:
            window.idle(1)
        seconds = window.shown_at[0] - start
        window.dock.session.fitter.cancel()
        window.settle()
        return seconds

    first, again = drop(), min(drop() for _ in range(3))
    frame, (read,) = np.median([window.camera_frame() for _ in range(9)]), side_by_side(lambda: library(path))
    allowed = 1.5 * read + 3 * frame
    return (
        *(f"{1e3 * seconds:.0f}" for seconds in (read, frame, again)),
        f"{again / allowed:.2f}",
        f"{first / allowed:.2f}",
    )


def drops(folder, names):
    (window := Window()).settle()
    table = Table("file", "MB", "library, ms", "frame, ms", "drop, ms", "of the allowance", "after another kind")
    for name, (library, enlarge) in CASES.items():
        if not names or any(each in name for each in names):
            enlarge(path := next(DATA.rglob(name)), large := folder / f"large-{path.name}")
            for file, title in ((path, path.name), (large, "ten times as large")):
                table.row(title, f"{file.stat().st_size / 1e6:.1f}", *measure(window, file, library))
    window.close()


def long_table(folder):
    table = Table("2 million rows", "pandas.read_csv, s", "sv.read, s", "ratio")
    for title, jitter in (("on a grid", 0), ("scattered", 3)):
        write_table(path := folder / "long.csv", 1415, jitter)
        ours, theirs = side_by_side(partial(sv.read, path), partial(pd.read_csv, path), rounds=7)
        table.row(title, f"{theirs:.3f}", f"{ours:.3f}", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] in ([], ["table"]):
            long_table(Path(scratch))
        if sys.argv[1:] != ["table"]:
            drops(Path(scratch), sys.argv[1:])
