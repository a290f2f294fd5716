"""How well default fits match real data: `python benchmarks/accuracy.py [meshes cloud flow piv volumes paper]`.

It reads SINR_DATA, and prints tables of docs/accuracy.md. All of it takes about half an hour.
"""

import argparse
import os
import tempfile
from pathlib import Path

import cv2
import numpy as np
import trimesh
from scipy.interpolate import griddata
from table import Table

import sinr_viewer as sv
from sinr_viewer.analysis.chamfer import distances_to
from sinr_viewer.demos.data import demo_data
from sinr_viewer.domains.surface import points_on
from sinr_viewer.geometry import TriangleMesh

DATA = Path(os.environ.get("SINR_DATA", "."))
SIZES = ("model, MB", "data, MB")


def sizes(field, path):
    with tempfile.TemporaryDirectory() as folder:
        field.save(Path(folder) / "field.sinr")
        return f"{(Path(folder) / 'field.sinr').stat().st_size / 1e6:.2f}", f"{path.stat().st_size / 1e6:.2f}"


def against_triangles(field, path):
    """Chamfer, area, and the smallest share of a part that is within a cell, against the file as trimesh reads it."""
    truth, mesh = trimesh.load_mesh(path), sv.surface(field, 256)
    truth = trimesh.Trimesh(truth.vertices, truth.faces)
    there = distances_to(mesh.vertices, mesh.faces, points_on(TriangleMesh(truth.vertices, truth.faces), 20_000)[0])
    back = distances_to(truth.vertices, truth.faces, points_on(mesh, 20_000)[0])
    parts = [part for part in truth.split(only_watertight=False, repair=False) if part.area > 0]
    samples = np.concatenate([points_on(TriangleMesh(part.vertices, part.faces), 500)[0] for part in parts])
    near = distances_to(mesh.vertices, mesh.faces, samples).reshape(-1, 500) <= truth.extents.max() / 256
    chamfer = (there.mean() + back.mean()) / 2 / np.linalg.norm(truth.extents)
    return f"{chamfer:.1e}", f"{mesh.area / truth.area:.3f}", f"{near.mean(axis=1).min():.0%}"


def meshes(seconds):
    table = Table("mesh", "Chamfer", "area", "worst part", *SIZES)
    for path in sorted((DATA / "meshes").iterdir()):
        if path.suffix != ".mtl":
            field = sv.fit(path, seconds=seconds)
            table.row(path.name, *against_triangles(field, path), *sizes(field, path))


def cloud(seconds):
    path = DATA / "meshes/bun_zipper.ply"
    field = sv.fit(trimesh.load_mesh(path, process=False).vertices, seconds=seconds)
    table = Table("cloud", "Chamfer", "area", "worst part", *SIZES)
    table.row("the bunny's vertices", *against_triangles(field, path), *sizes(field, path))


def flow(seconds):
    table = Table("optical flow", "mean error, px", "linear, px", "ratio", *SIZES)
    for path in sorted(DATA.glob("optical_flow/**/*.flo")):
        truth = cv2.readOpticalFlow(str(path))
        known = (abs(truth) < 1e9).all(axis=2)
        hidden = known & (np.random.default_rng(0).random(known.shape) < 0.1)
        given, points = known & ~hidden, np.argwhere(hidden)[:, ::-1]
        field = sv.fit(np.where(given[..., None], truth, np.nan), seconds=seconds)
        linear = griddata(np.argwhere(given)[:, ::-1], truth[given], points)
        inside = np.isfinite(linear[:, 0])
        ours, theirs = (
            np.linalg.norm(v - truth[hidden], axis=1)[inside].mean() for v in (field(points)["flow"], linear)
        )
        table.row(path.parent.name, f"{ours:.4f}", f"{theirs:.4f}", f"{ours / theirs:.2f}", *sizes(field, path))


def piv(seconds, splits=5):
    table = Table("PIV", "median error over linear's", *SIZES)
    for path in sorted(DATA.glob("piv/*/*")):
        data, ratios = sv.read(path, array="velocity"), []
        for split in range(splits):
            hidden = np.random.default_rng(split).random(len(data.points)) < 0.1
            rest = sv.read(data.points[~hidden], data.values[~hidden], nature="measured")
            field, points = sv.fit(rest, seconds=seconds / 15), data.points[hidden]
            linear = griddata(rest.points, rest.values, points)
            errors = [np.linalg.norm(v - data.values[hidden], axis=1) for v in (field(points)["velocity"], linear)]
            ratios.append(np.divide(*np.median(np.array(errors)[:, np.isfinite(linear[:, 0])], axis=1)))
        table.row(f"{path.parent.name}/{path.stem[:9]}", f"{np.mean(ratios):.2f}", *sizes(field, path))


def volumes(seconds):
    table = Table("3D field", "RMS error, final", "RMS error, withheld", *SIZES)
    for path in sorted((DATA / "vector_fields").iterdir()):
        field = sv.fit(path, seconds=seconds, array="velocity")
        errors = (f"{getattr(field.about.fit, kind)['velocity']['relative_rms']:.1%}" for kind in ("final", "withheld"))
        table.row(path.name, *errors, *sizes(field, path))


def paper(seconds):
    """The shipped demos, beside the paper's recipe on the same data, for as long as each demo was trained."""
    table = Table("demo", "seconds", "figure", "on", "shipped", "recipe `paper`")
    wanted = {
        "bunny": [("surface", "mean"), ("surface", "chamfer"), ("surface", "area_ratio"), ("normal", "mean")],
        "flow": [("velocity", "mse")],
        "dimetrodon": [("flow", "mse")],
        "motorcycle": [("flow", "mse")],
    }
    for name, figures in wanted.items():
        shipped = sv.load(name).about.fit
        records = shipped, sv.fit(demo_data(name), seconds=shipped.seconds, recipe="paper").about.fit
        for channel, figure in figures:
            for key, title in (("final", "training data"), ("withheld", "withheld data")):
                if figure in getattr(shipped, key).get(channel, ()):
                    scores = (f"{getattr(record, key)[channel][figure]:.2g}" for record in records)
                    table.row(name, f"{shipped.seconds:.0f}", f"{channel} {figure}", title, *scores)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (meshes, cloud, flow, piv, volumes, paper)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seconds", type=float, default=60, help="for each fit; PIV's 35 fits get a fifteenth")
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](arguments.seconds)
