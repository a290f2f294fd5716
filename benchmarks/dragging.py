"""The window: frames during a drag, and stalls of the event loop. It needs a display."""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyvista
from evaluator import COLUMNS
from qtpy.QtCore import Qt, QTimer
from table import Table
from timing import timed
from window import FULL_HD, Window, nudge

import sinr_viewer as sv
from sinr_viewer.views.glyphs import mesh_of


def compare(table, work, against, ours, theirs, target):
    table.row(work, against, f"{ours * 1e3:.0f} ms", f"{theirs * 1e3:.0f} ms", f"{ours / theirs:.2f} ×", target)


def drags(table, window):
    for demo in sv.DEMOS:
        window.open(demo)
        compare(table, f"a drag's frame: {demo}", "only the camera moving", *window.drag_and_camera(), "≤ 1.2 ×")


def small_window(table, window):
    """A tick's work is the same in any window, so it weighs most where frames are quickest."""
    window.viewer.window.resize(1366, 768)
    for demo in ("bunny", "flow"):
        window.open(demo)
        compare(
            table,
            f"the same in a 1366 × 768 window: {demo}",
            "only the camera moving",
            *window.drag_and_camera(),
            "≤ 1.2 ×",
        )
    window.viewer.window.resize(*FULL_HD)


def crowd(table, window):
    scene = sv.Scene([sv.open_item("bunny")])
    for _ in range(99):
        scene = scene.added(scene.item)
    window.controller.show(scene)
    window.settle()
    networks = len({id(item.field.network) for item in scene.items})
    work = f"a drag's frame: one of 100 bunnies, with {networks} network in memory"
    compare(table, work, "only the camera moving", *window.drag_and_camera(rounds=4, each=5), "≤ 1.2 ×")
    window.controller.update(sv.Scene(scene.items[:1]))


def peer(table, window):
    """Both draw the meshes that we show during a drag, with four samples a pixel, from one angle and at one size."""
    window.open("bunny")
    window.control("cut-away_shown").setChecked(False)
    window.settle()
    ours, sight = window.drag_and_camera(rounds=5)[0], window.controller.sight()
    shown = [binding.held.drawable for binding in window.controller.layer_set.bindings.values()]
    plotter = pyvista.Plotter(off_screen=True, window_size=sight.pixels)
    plotter.enable_anti_aliasing("msaa", multi_samples=4)
    meshes = (pyvista.PolyData.from_regular_faces(mesh.vertices, mesh.faces) for mesh in map(mesh_of, shown))
    actors = [plotter.add_mesh(mesh, smooth_shading=True) for mesh in meshes]
    plotter.camera_position = sight.centre - 3 * sight.height * sight.forward, sight.centre, sight.up
    plotter.enable_parallel_projection()
    plotter.camera.parallel_scale = sight.height / 2
    plotter.show(auto_close=False)

    def frame(degrees):
        for actor in actors:
            actor.user_matrix = sv.Transform.rotate_degrees(0, 0, degrees).about(sight.centre).homogeneous()
        plotter.render_window.Render()
        plotter.render_window.WaitForCompletion()

    theirs = np.median([timed(lambda degrees=degrees: frame(degrees)) for degrees in range(0, 80, 2)])
    plotter.close()
    compare(table, "a drag's frame: bunny", "PyVista, with the same meshes", ours, theirs, "≤ 1 ×")


def diffusion(table, window):
    if not (paths := sorted(Path(os.environ.get("SINR_DATA", ".")).glob("tensors/**/ortho_tensor.nii.gz"))):
        print("The diffusion slice needs SINR_DATA.", file=sys.stderr)
        return
    window.controller.show(sv.Item.of(sv.fit(paths[0])))
    window.settle()
    compare(table, "a drag's frame: a diffusion slice", "only the camera moving", *window.drag_and_camera(), "≤ 1.2 ×")


def film(table, window):
    window.open("bunny")
    floor, bar = np.median([window.camera_frame() for _ in range(12)]), window.control("task")
    window.settle()
    with tempfile.TemporaryDirectory() as folder:

        def write():
            scene, path = window.controller.snapshot(), Path(folder) / "a.mp4"
            bar.start(lambda: sv.film(scene, path, seconds=3), path)
            while bar.worker.busy:
                window.idle(50)

        stall = longest_stall(window, write)
    compare(table, "the longest stall while a film is written", "a camera frame", stall, floor, "≤ 2.5 ×")


def longest_stall(window, work):
    """The longest time between two beats of a 1 ms timer, while `work` runs the event loop."""
    beats, timer = [time.perf_counter()], QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    work()
    timer.stop()
    return float(np.diff(beats).max())


def stalls(table, window):
    def drag():
        handle, hand = window.control("rotate_z").handle, QTimer(interval=8)
        hand.timeout.connect(lambda: nudge(handle))
        hand.start()
        window.idle(3000)
        hand.stop()

    def camera():
        return np.median([window.camera_frame() for _ in range(12)])

    for demo in sv.DEMOS:
        window.open(demo)
        floor = camera()
        window.settle()
        stall = max(longest_stall(window, drag), longest_stall(window, window.settle))
        compare(table, f"the longest stall in a drag and a settle: {demo}", "a camera frame", stall, floor, "≤ 2.5 ×")

    if not (path := Path(os.environ.get("SINR_DATA", ".")) / "meshes/bun_zipper.ply").exists():
        print("The stall during a fit needs SINR_DATA.", file=sys.stderr)
        return
    window.open("bunny")
    fitter = window.viewer.window.add_plugin_dock_widget("sinr-viewer", "Fit")[1]
    fitter.seconds.value = 15
    window.settle()

    def fit():
        fitter.open_files([path])
        while not fitter.start.isEnabled():
            window.idle(50)
        fitter.start.click()
        while fitter.session.fitter.data is not None:
            window.idle(50)
        window.settle()
        assert window.controller.item.name == path.name

    stall = longest_stall(window, fit)
    compare(table, "the longest stall while the bunny is read and fitted", "a camera frame", stall, camera(), "≤ 2.5 ×")


def lab(table, window):
    window.control("lab").click()
    for what, button in (
        ("the Lab's features", "show_features"),
        ("a picture, through the encoder", "turn_the_picture"),
    ):
        window.control(button).click()
        window.settle()
        compare(table, f"a drag's frame: {what}", "only the camera moving", *window.drag_and_camera(), "≤ 1.2 ×")


def vortex(table, window):
    """From the mouse's move to the new forecast on screen. The true solution follows when the mouse pauses."""
    window.open("turbulence")
    controller, drags, cameras = window.controller, [], []
    for step in range(60):
        moved = controller.item.with_view("vortices", clockwise=[(1 + step / 20, 2.3), (3.8, 2.2), (5.2, 4.6)])
        drags.append(window.frame(lambda moved=moved: controller.update(moved)))
        cameras.append(window.camera_frame())
    compare(
        table, "a dragged vortex's forecast", "only the camera moving", *np.median([drags, cameras], axis=1), "≤ 3 ×"
    )
    compare(table, "the same, at its slowest", "only the camera moving", max(drags[2:]), np.median(cameras), "")
    window.open("flow")
    window.control("observer_shown").setChecked(True)
    times = [(window.drag_frame("observer_x"), window.camera_frame()) for _ in range(40)]
    compare(table, "a drag's frame: an observer's speed", "only the camera moving", *np.median(times, axis=0), "")


PARTS = (drags, vortex, diffusion, small_window, crowd, peer, stalls, film, lab)

if __name__ == "__main__":
    rows, opened = Table(*COLUMNS), Window()
    for part in PARTS:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part(rows, opened)
    opened.close()
