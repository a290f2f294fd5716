"""How well fits match real data: `scripts/bench accuracy [meshes flow piv noise volumes decoder paper]`.

It reads SINR_DATA, and prints tables of docs/accuracy.md.
"""

import sys
from dataclasses import replace

import cv2
import numpy as np
import trimesh
from fits import BUNNY, DATA, chamfer, kilobytes, timed_fit, triangles_of
from scipy.interpolate import griddata
from table import Table

import sinr_viewer as sv
from sinr_viewer.demos.data import demo_data

COSTS = ("seconds", "model, kB", "file, kB")
DIMETRODON = DATA / "optical_flow/middlebury/Dimetrodon/flow10.flo"


def costs(field, seconds, path):
    return f"{seconds:.2f}", kilobytes(field), round(path.stat().st_size / 1e3)


def meshes():
    table = Table("mesh", "Chamfer", "area", "normals", *COSTS)
    for path in sorted((DATA / "meshes").iterdir()):
        if path.suffix != ".mtl":
            (field, seconds), truth, data = timed_fit(path), triangles_of(path), sv.read(path)
            mesh, (*spent, size, file) = sv.surface(field), costs(field, seconds, path)
            if data.has_colours:
                plain = sv.fit(replace(data, raw=replace(data.raw, colours=None), paint=None))
                size = f"{kilobytes(plain)}; {size} with colours"
            errors = f"{chamfer(mesh, truth):.1e}", f"{mesh.area / truth.area:.3f}"
            table.row(path.name, *errors, f"{field.about.fit.final['normal']['mean']:.1f}°", *spent, size, file)


def flow():
    table = Table("optical flow", "linear, px", "ours over that", "with `seconds=10`", "training MSE", *COSTS)
    for path in sorted(DATA.glob("optical_flow/**/*.flo")):
        truth = cv2.readOpticalFlow(str(path))
        known = (abs(truth) < 1e9).all(axis=2)
        hidden = known & (np.random.default_rng(0).random(known.shape) < 0.1)
        given, points = known & ~hidden, np.argwhere(hidden)[:, ::-1]
        linear = griddata(np.argwhere(given)[:, ::-1], truth[given], points)
        found = [sv.fit(np.where(given[..., None], truth, np.nan), seconds=s)(points)["flow"] for s in (None, 10)]
        theirs, *ours = (
            np.linalg.norm(v - truth[hidden], axis=1)[np.isfinite(linear[:, 0])].mean() for v in (linear, *found)
        )
        field, seconds = timed_fit(path)
        errors = (f"{theirs:.4f}", *(f"{each / theirs:.2f}" for each in ours))
        table.row(
            path.parent.name, *errors, f"{field.about.fit.final['flow']['mse']:.1e}", *costs(field, seconds, path)
        )


def piv(splits=5):
    table = Table("PIV", "median error over linear's", "with `seconds=10`", *COSTS)
    for path in sorted(DATA.glob("piv/*/*")):
        data, ratios = sv.read(path, array="velocity"), []
        for split in range(splits):
            hidden = np.random.default_rng(split).random(len(data.points)) < 0.1
            rest = sv.read(data.points[~hidden], data.values[~hidden], nature="measured")
            linear = griddata(rest.points, rest.values, points := data.points[hidden])
            found = [sv.fit(rest, seconds=seconds)(points)["velocity"] for seconds in (None, 10)]
            errors = np.linalg.norm(np.array([linear, *found]) - data.values[hidden], axis=2)
            theirs, *ours = np.median(errors[:, np.isfinite(linear[:, 0])], axis=1)
            ratios.append(np.divide(ours, theirs))
        ratios = (f"{each:.2f}" for each in np.mean(ratios, axis=0))
        table.row(f"{path.parent.name}/{path.stem[:9]}", *ratios, *costs(*timed_fit(path, array="velocity"), path))


def noise():
    """Lamb–Oseen vortices on 64 × 64 nodes, with noise of 3 % of the largest speed."""
    table = Table("a vortex's core, in spacings", "the vorticity's RMS error, over that of central differences")
    points, rng = np.indices((64, 64)).reshape(2, -1).T * 1.0, np.random.default_rng(0)
    for core in (2.5, 5, 10):
        velocity, truth = np.zeros(points.shape), np.zeros(len(points))
        for centre, spin in (([20.3, 22.6], 1), ([44.4, 27.7], -1), ([30.2, 45.5], 0.7)):
            squares = ((offsets := points - centre) ** 2).sum(axis=1)
            velocity += spin * offsets[:, ::-1] * [-1, 1] * (-np.expm1(-squares / core**2) / squares)[:, None]
            truth += spin * 2 / core**2 * np.exp(-squares / core**2)
        velocity += 0.03 * np.linalg.norm(velocity, axis=1).max() * rng.normal(size=velocity.shape)
        u, v = velocity.T.reshape(2, 64, 64)
        theirs = (np.gradient(v, axis=0) - np.gradient(u, axis=1)).ravel()
        ours = sv.fit(points, velocity, nature="measured")(points, channels="vorticity")["vorticity"]
        table.row(core, f"{np.linalg.norm(ours - truth) / np.linalg.norm(theirs - truth):.2f}")


def volumes():
    table = Table("3D field", "RMS error, training", "RMS error, withheld", *COSTS)
    for path in sorted((DATA / "vector_fields").iterdir()):
        field, seconds = timed_fit(path, array="velocity")
        errors = (f"{getattr(field.about.fit, kind)['velocity']['relative_rms']:.2%}" for kind in ("final", "withheld"))
        table.row(path.name, *errors, *costs(field, seconds, path))


def decoder():
    table = Table("data", "size", "figure", "solved alone", "with a decoder of 5,000 steps")
    for source, size, channel, figure in (
        (BUNNY, "240kB", "surface", "chamfer"),
        (BUNNY, "82kB", "surface", "chamfer"),
        (BUNNY, "82kB", "normal", "mean"),
        (DATA / "meshes/fandisk.off", "100kB", "surface", "chamfer"),
        (DIMETRODON, "195kB", "flow", "mse"),
        (DIMETRODON, "30kB", "flow", "mse"),
        (demo_data("motorcycle"), "450kB", "flow", "mse"),
    ):
        data = sv.read(source)
        errors = (sv.fit(data, size=size, steps=steps).about.fit.final[channel][figure] for steps in (None, 5000))
        table.row(data.about.name, size, f"{channel} {figure}", *(f"{error:.3g}" for error in errors))


def paper():
    """The shipped demos, beside the paper's recipe on the same data, for as long as each demo was trained."""
    table = Table("demo", "seconds", "kB", "figure", "on", "shipped", "recipe `paper`")
    wanted = {
        "bunny": [("surface", "chamfer"), ("surface", "area_ratio"), ("normal", "mean")],
        "flow": [("velocity", "mse")],
        "dimetrodon": [("flow", "mse")],
        "motorcycle": [("flow", "mse")],
    }
    for name, figures in wanted.items():
        shipped, size = sv.load(name).about.fit, kilobytes(sv.load(name))
        records = shipped, sv.fit(demo_data(name), seconds=shipped.seconds, recipe="paper").about.fit
        for channel, figure in figures:
            for key, title in (("final", "training data"), ("withheld", "withheld data")):
                if figure in getattr(shipped, key).get(channel, ()) and (key == "final" or name != "bunny"):
                    scores = (f"{getattr(record, key)[channel][figure]:.2g}" for record in records)
                    table.row(name, f"{shipped.seconds:.0f}", size, f"{channel} {figure}", title, *scores)


if __name__ == "__main__":
    sv.fit(trimesh.creation.box()), sv.fit(np.random.default_rng(0).random((20, 20, 2)))  # The imports are not timed.
    for part in (meshes, flow, piv, noise, volumes, decoder, paper):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
