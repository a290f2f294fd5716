"""Colours, isosurfaces, profiles and figures, beside the camera, PyVista and Matplotlib. It reads SINR_DATA."""

import tempfile
from itertools import cycle

import numpy as np
import pyvista
from dragging import compare
from evaluator import COLUMNS
from fits import DATA
from matplotlib.figure import Figure
from table import Table
from timing import side_by_side
from window import Window

import sinr_viewer as sv
from sinr_viewer.extract.levels import Baked
from sinr_viewer.extract.scalars import scalar_named


def office():
    return sv.fit(DATA / "vector_fields/office.binary.vtk", array="velocity")


def soap_film():
    return sv.mean_over_time(sv.fit(sorted(DATA.glob("piv/tsi_insight_soapfilm/*.vec"))))


def peers(table):
    field, scalar = office(), "velocity"
    baked = Baked.of(field, scalar_named(field, scalar), 128)

    def bake():
        grid = pyvista.ImageData(
            dimensions=baked.values.shape[::-1], spacing=baked.placement.sides, origin=baked.placement.translation
        )
        grid["speed"] = np.linalg.norm(field(grid.points)["velocity"], axis=1)
        return grid

    grid, ends = bake(), field.box.bounds()

    def contour(grid):
        return grid.contour([0.1], compute_normals=True, method="flying_edges")

    rows = {
        ("an isosurface at 128³, from the network", "PyVista, on a grid that is baked already"): (
            lambda: sv.surface(field, 128, channel=scalar, level=0.1),
            lambda: contour(grid),
        ),
        ("the same", "PyVista, with the baking"): (
            lambda: sv.surface(field, 128, channel=scalar, level=0.1),
            lambda: contour(bake()),
        ),
        ("another level of it", "PyVista, on the baked grid"): (lambda: baked.surface(0.1), lambda: contour(grid)),
        ("a profile of 500 points", "PyVista's `sample_over_line` on that grid"): (
            lambda: sv.profile(field, *ends),
            lambda: grid.sample_over_line(*ends, resolution=499),
        ),
    }
    for (work, against), works in rows.items():
        compare(table, work, against, *side_by_side(*works, rounds=5), "")


def figures(table):
    field = soap_film()
    item = sv.Item.of(field).with_view("background", show="vorticity").with_view("arrows", shown=False)
    item, (low, high) = item.with_view("streamlines", shown=True, colour="plain"), field.box.bounds()
    x, y = np.linspace(low, high, 400).T
    values = field(np.stack(np.meshgrid(x, y), axis=2).reshape(-1, 2), channels=["velocity", "vorticity"])

    def by_hand(path):
        axes = (figure := Figure(figsize=(3.35, 2.7), dpi=300, layout="constrained")).subplots()
        image = axes.imshow(values["vorticity"].reshape(400, 400), extent=(x[0], x[-1], y[0], y[-1]), origin="lower")
        axes.streamplot(x, y, *values["velocity"].T.reshape(2, 400, 400), color="k", linewidth=0.5)
        axes.set(xlabel="x (mm)", ylabel="y (mm)")
        figure.colorbar(image, label="vorticity (1/s)")
        figure.savefig(path)

    with tempfile.TemporaryDirectory() as folder:
        times = side_by_side(
            lambda: sv.render(item, f"{folder}/a.pdf", size="85mm"), lambda: by_hand(f"{folder}/b.pdf")
        )
    compare(table, "a PDF of vorticity and streamlines, from the network", "Matplotlib, on a baked grid", *times, "")


def changes(table):
    window, solid = Window(), sv.Item.of(office()).with_view("arrows", shown=False)
    items = {
        "background": sv.Item.of(soap_film()).with_view("background", show="vorticity"),
        "arrows": sv.open_item("flow"),
        "isosurface": solid.with_view("isosurface", level=0.1, show="velocity z", resolution=128),
        "slice": solid.with_view("slice", show="speed"),
    }
    for view, item in items.items():
        window.controller.show(item)
        window.settle()
        settings = {"colormap": ("PiYG", "viridis", "gray"), "limits": ((-0.1, 0.1), (0, 0.2))}
        for name, values in (settings | ({"level": (0.08, 0.12, 0.15)} if view == "isosurface" else {})).items():
            options, ours, cameras = cycle(values), [], []

            def change(view=view, name=name, options=options):
                window.controller.update(window.controller.item.with_view(view, **{name: next(options)}))

            for _ in range(6):
                cameras += [window.camera_frame() for _ in range(6)][1:]
                window.settle()
                ours += [window.frame(change) for _ in range(6)][1:]
                window.settle()
            target = "≤ 3 ×" if name == "level" else "≤ 1.25 ×"
            compare(table, f"a new {name}: {view}", "a camera frame", np.median(ours), np.median(cameras), target)
    window.close()


if __name__ == "__main__":
    rows = Table(*COLUMNS)
    for part in (peers, figures, changes):
        part(rows)
