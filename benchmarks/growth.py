"""The default fit of large files, and of a tenth of each. Each runs in a new process. It reads SINR_DATA."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas
import pyvista
import trimesh
from fits import BUNNY
from table import Table

_FIT = """
import sys, time, sinr_viewer as sv
sv.fit, sv.read
start = time.perf_counter()
sv.fit(sys.argv[1])
print(time.perf_counter() - start, next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


def flow(points, noise=0.0):
    x, y = points.T[:2]
    values = np.c_[np.sin(9 * y) * np.cos(5 * x), np.tanh(20 * (x - y))]
    return values + noise * np.random.default_rng(0).normal(size=values.shape)


def write_table(path, points, values):
    pandas.DataFrame(np.c_[points, values], columns=list("xyuv")).to_csv(path, index=False, float_format="%.6g")
    return path


def triangles(path, count):
    mesh = trimesh.load_mesh(BUNNY)
    while len(mesh.faces) < count:
        mesh = mesh.subdivide(np.arange(min(len(mesh.faces), (count - len(mesh.faces)) // 3 + 1)))
    mesh.export(path.with_suffix(".ply"))
    return path.with_suffix(".ply")


def scattered_rows(path, count):
    return write_table(path.with_suffix(".csv"), points := np.random.default_rng(0).random((count, 2)), flow(points))


def noisy_rows(path, count):
    points = np.indices((side := round(count**0.5),) * 2).reshape(2, -1).T / side
    return write_table(path.with_suffix(".csv"), points, flow(points, 0.01))


def voxels(path, count):
    grid = pyvista.ImageData(dimensions=(side := round(count ** (1 / 3)),) * 3)
    points = grid.points / side
    grid["velocity"] = np.c_[flow(points), np.sin(40 * points[:, 2] * points[:, 0])].astype(np.float32)
    grid.save(path.with_suffix(".vti"))
    return path.with_suffix(".vti")


def files(path, count):
    path.mkdir()
    for index in range(count):
        points = np.indices((100, 100)).reshape(2, -1).T / 100
        write_table(path / f"run{index:03}.csv", points, flow(points + index / 200, 0.02))
    return path


if __name__ == "__main__":
    table = Table("input", "seconds", "peak memory, GB", "a tenth of it, seconds", "ratio")
    cases = {triangles: 5_000_000, scattered_rows: 2_000_000, noisy_rows: 2_000_000, voxels: 256**3, files: 200}
    for make, count in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            (whole, peak), (tenth, _) = (
                map(float, subprocess.check_output([sys.executable, "-c", _FIT, make(Path(folder, f"{n}"), n)]).split())
                for n in (count, count // 10)
            )
        name = f"{count:,} {make.__name__.replace('_', ' ')}"
        table.row(name, f"{whole:.1f}", f"{peak * 1024 / 1e9:.2f}", f"{tenth:.1f}", f"{whole / tenth:.1f}")
