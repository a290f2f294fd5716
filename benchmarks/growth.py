"""How reading and fitting grow with the input: the bunny and Dimetrodon, and each at ten times its size.

Each case runs in a new process, with a fixed number of steps. It reads SINR_DATA.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
import trimesh
from table import Table

DATA = Path(os.environ.get("SINR_DATA", "."))
_FIT = """
import resource, sys, time, psutil, sinr_viewer as sv
sv.fit, sv.read
before, start = psutil.Process().memory_info().rss, time.perf_counter()
sv.fit(sys.argv[1], steps=300)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, peak - before)
"""


def bunnies(folder):
    mesh = trimesh.load_mesh(DATA / "meshes/bun_zipper.ply")
    finer = mesh.subdivide()
    finer = finer.subdivide(np.arange(len(finer.faces) // 2))
    for size, each in ((1, mesh), (10, finer)):
        each.export(folder / f"{size}.ply")
        yield folder / f"{size}.ply", len(each.faces)


def flows(folder):
    flow = cv2.readOpticalFlow(str(DATA / "optical_flow/middlebury/Dimetrodon/flow10.flo"))
    for size in (1, 10):
        larger = cv2.resize(flow, None, fx=size**0.5, fy=size**0.5, interpolation=cv2.INTER_NEAREST)
        cv2.writeOpticalFlow(str(folder / f"{size}.flo"), larger)
        yield folder / f"{size}.flo", larger.size // 2


if __name__ == "__main__":
    table = Table("data", "size", "seconds", "peak memory over the imports, MB")
    with tempfile.TemporaryDirectory() as scratch:
        for name, unit, cases in (("bunny", "triangles", bunnies), ("Dimetrodon", "pixels", flows)):
            for path, count in cases(Path(scratch)):
                seconds, memory = map(float, subprocess.check_output([sys.executable, "-c", _FIT, path]).split())
                table.row(name, f"{count:,} {unit}", f"{seconds:.1f}", f"{memory / 1e6:.0f}")
