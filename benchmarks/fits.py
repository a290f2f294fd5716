"""What the benchmarks of fitting share."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import trimesh

import sinr_viewer as sv
from sinr_viewer.analysis.chamfer import distances_to
from sinr_viewer.domains.surface import points_on
from sinr_viewer.geometry import TriangleMesh

DATA = Path(os.environ.get("SINR_DATA", "."))
BUNNY = DATA / "meshes/bun_zipper.ply"


def timed_fit(*source, **options):
    """The field, and the seconds from the call to it, with reading and scoring."""
    start = time.perf_counter()
    return sv.fit(*source, **options), time.perf_counter() - start


def kilobytes(field):
    with tempfile.TemporaryDirectory() as folder:
        field.save(path := Path(folder) / "field.sinr")
        return round(path.stat().st_size / 1e3)


def triangles_of(path):
    """As trimesh reads them."""
    mesh = trimesh.load_mesh(path)
    return TriangleMesh(np.array(mesh.vertices), np.array(mesh.faces))


def chamfer(mesh, truth):
    pairs = (mesh, truth), (truth, mesh)
    means = [distances_to(one.vertices, one.faces, points_on(other, 20_000)[0]).mean() for one, other in pairs]
    return np.mean(means) / np.linalg.norm(np.ptp(truth.vertices, axis=0))
