"""Sparse extraction and look-ups, against dense baselines. Nothing is cached between runs."""

import subprocess
import sys

import numpy as np
import pyvista
import torch
import trimesh
from evaluator import COLUMNS, paper_field
from fits import BUNNY
from scipy import ndimage
from table import Table
from timing import side_by_side, timed

import sinr_viewer as sv
from sinr_viewer.demos import locate
from sinr_viewer.extract import Lattice
from sinr_viewer.geometry import TriangleMesh
from sinr_viewer.scene import Item, Scene


def dense_values(field, lattice, channel):
    """Slab by slab, with no more work for each point than its coordinates."""
    plane, step = (
        torch.from_numpy(lattice.points(0, lattice.size // lattice.shape[0])),
        torch.tensor(lattice.placement.matrix[:, 0]),
    )
    slabs = ((plane + planes[:, None, None] * step).view(-1, 3) for planes in torch.arange(lattice.shape[0]).split(8))
    return torch.cat([field(slab, channels=[channel])[channel].float() for slab in slabs]).view(lattice.shape).numpy()


def contoured(values, level):
    """By VTK's flying edges, the quickest marching cubes at hand."""
    image = pyvista.ImageData(dimensions=values.shape[::-1])
    mesh = image.contour([level], scalars=values.ravel(), method="flying_edges")
    return mesh.points[:, ::-1], mesh.regular_faces


def dense_surface(field, resolution):
    lattice = Lattice.over(field.box, resolution)
    index, faces = contoured(dense_values(field, lattice, "distance"), 0)
    vertices = lattice.placement @ index
    values = field(vertices, channels=["occupancy", "normal"])
    return TriangleMesh(vertices, faces[values["occupancy"][faces].sum(axis=1) > 1.5], values["normal"])


def settled(table, bunny):
    """All that the window's worker does for the surface: the mesh, and the lighter ones for the next drag."""
    item = Item.of(bunny)
    sight, lattice = Scene((item,)).home((800, 900)), Lattice.centres(bunny.box, (128,) * 3)
    ours = min(timed(lambda: item.parts(sight)[0].draw(sight)) for _ in range(5))
    for width, what, target in ((128, "our `paper` recipe", ""), (512, "a larger MLP", "≥ 100 ×")):
        paper = paper_field(bunny, width)
        theirs = timed(lambda paper=paper: contoured(dense_values(paper, lattice, "occupancy"), 0.5))
        cells = f"{ours * 1e3:.0f} ms", f"{theirs:.1f} s", f"{theirs / ours:.0f} × faster", target
        table.row("the settled bunny at 128³", f"{what}, 4 × {width}, on a dense 128³ grid", *cells)


def sparse(table, bunny):
    ours, theirs = side_by_side(lambda: sv.surface(bunny, 256), lambda: dense_surface(bunny, 256), rounds=8)
    same = sv.surface(bunny, 256).area / dense_surface(bunny, 256).area
    table.row(
        "the bunny's mesh at 256³",
        f"our network on the dense grid (areas {same:.4f} : 1)",
        f"{ours * 1e3:.0f} ms",
        f"{theirs:.2f} s",
        f"{theirs / ours:.1f} × faster",
        "≥ 10 ×",
    )


def lookups(table, bunny):
    lattice, points = Lattice.centres(bunny.box, (256,) * 3), bunny.random_points(1_000_000)
    baked = np.random.default_rng(0).random((5, *lattice.shape), dtype=np.float32)  # Its speed is that of any values.
    index = np.ascontiguousarray((lattice.placement.inverse() @ points).T)
    places = torch.from_numpy(index[::-1].T / 127.5 - 1).float()
    # grid_sample gives each core a whole batch entry, so the points are split among as many entries.
    threads = torch.get_num_threads()
    volume, places = torch.from_numpy(baked).expand(threads, -1, -1, -1, -1), places[: len(places) // threads * threads]
    ours, *theirs = side_by_side(
        lambda: bunny(points),
        lambda: torch.nn.functional.grid_sample(volume, places.reshape(threads, 1, 1, -1, 3), align_corners=True),
        lambda: [ndimage.map_coordinates(part, index, order=1) for part in baked],
        rounds=5,
    )
    peers = ("`grid_sample` on 256³ grids, on all cores as we are", "`map_coordinates` on 256³ grids, on one core")
    for peer, seconds in zip(peers, theirs, strict=True):
        cells = f"{ours * 1e3:.0f} ms", f"{seconds * 1e3:.0f} ms", f"{seconds / ours:.1f} × as fast"
        table.row("1 million points of the support, all channels", peer, *cells, "")


def loading(table, bunny):
    path = locate("bunny")
    ours, theirs = side_by_side(lambda: sv.load(path), lambda: trimesh.load_mesh(BUNNY))
    cells = f"{ours * 1e3:.0f} ms", f"{theirs * 1e3:.0f} ms", f"{theirs / ours:.1f} × as fast", "under 100 ms"
    table.row("loading the bunny", "trimesh, reading its PLY file", *cells)


def huge(table, bunny):
    script = """
import resource, sys, time, sinr_viewer as sv
bunny = sv.load("bunny", device=sys.argv[1])
for resolution in (64, 512, 1024):
    start = time.perf_counter()
    sv.surface(bunny, resolution)
    print(time.perf_counter() - start)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""
    _, half, whole, peak = map(
        float, subprocess.check_output([sys.executable, "-c", script, str(bunny.device)]).split()
    )
    table.row(
        "the bunny's mesh at 1024³",
        "512³: area gives 4 ×, volume 8 ×",
        f"{whole:.1f} s, {peak / 1e9:.1f} GB",
        f"{half:.1f} s",
        f"{whole / half:.1f} ×",
        "under 4 GB",
    )


PARTS = (settled, sparse, lookups, loading, huge)

if __name__ == "__main__":
    rows = Table(*COLUMNS)
    for part in PARTS:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part(rows, sv.load("bunny"))
