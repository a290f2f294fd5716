"""Remake the README's film and screenshot, and the gallery: `scripts/with-display python scripts/make_pictures.py`.

The film is a real drag, by mouse events on the real sliders. No picture shows a photograph: those are their makers'.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QWidget

import sinr_viewer as sv
from napari_sinr.panels.gallery import Gallery
from sinr_viewer.demos.table import FOLDER as ASSETS
from sinr_viewer.output.drawing import Drawer
from sinr_viewer.output.layouts import Layout, with_style
from sinr_viewer.output.pages import Page
from sinr_viewer.output.paper import FIGURES
from sinr_viewer.output.pictures import draw_panel
from sinr_viewer.output.renderers.legends import pixels_of
from sinr_viewer.output.renderers.solid import OffscreenRenderer
from sinr_viewer.output.renderers.style import look_of
from sinr_viewer.output.sheets import write_sheet

FOLDER = Path(__file__).parent.parent / "docs" / "images"


def gallery() -> None:
    flow = sv.open_item("flow").at(2.2).posed(rotate=20).with_view("z", shown=False).with_view("arrows", shown=False)
    optical = sv.Item.of(sv.load("dimetrodon")).with_view("z", shown=False)
    pictures = {
        "streamlines": flow.with_view("streamlines", shown=True),
        "streaks": flow.with_view("background", shown=True, show="streaks (LIC)"),
        "particles": flow.with_view("particles", shown=True, count=900),
        "vorticity": flow.with_view("background", shown=True, show="vorticity")
        .with_view("streamlines", shown=True)
        .coloured("#333333"),
        "optical-flow": optical.posed(rotate=-15),
    }
    for name, item in pictures.items():
        sv.render(item, FOLDER / f"{name}.png", size=(560, 490))
    rivals = sv.compared(sv.open_item("bunny"), "conventional networks").with_view("normals", shown=False)
    sv.render(rivals.posed(rotate=(0, 0, 30)), FOLDER / "proof.png", size="1100")
    sv.render(sv.open_item("types").posed(mirror=True, shear=0.4), FOLDER / "types.png", size=(1300, 900))
    with tempfile.TemporaryDirectory() as folder:
        bunny = sv.open_item("bunny").with_view("z", shown=False).with_view("normals", shown=False).posed(scale=0.9)
        picture = sv.render(bunny, f"{folder}/bunny.png", size=(600, 600), background="dark")
        sv.render(sv.lab_features(picture).posed(rotate=50), FOLDER / "lab.png", size=(860, 800))
    kernels = sv.lab_kernels("O(2)", "irrep(1)", "irrep(2)").posed(rotate=20)
    sv.render(kernels, FOLDER / "kernels.png", size=(860, 620))
    wind = sv.open_item("wind")
    sv.render(
        wind.with_view("surface", show="streaks (LIC)").with_view("arrows", shown=False),
        FOLDER / "globe.png",
        size=(640, 520),
    )
    sv.render(wind.with_view("map", shown=True).with_view("surface", show="vorticity"), FOLDER / "map.png", size="980")
    sv.render(sv.lab_gauges("sphere").with_view("frames", turn=70), FOLDER / "gauges.png", size=(760, 640))
    sv.render(sv.lab_convolution("sphere").posed(rotate=(-25, 0, -15)), FOLDER / "convolution.png", size=(900, 620))
    sv.render(sv.open_item("turbulence"), FOLDER / "turbulence.png", size="1100")
    for number in (1, 2, 3):
        columns, panels = FIGURES[number](None)
        write_sheet(panels, [FOLDER / f"figure-{number}.png"], columns=columns, dpi=70 if number == 1 else 120)


def thumbnails() -> None:
    """For the window's gallery, which the package ships."""
    for name in sv.DEMOS:
        item = sv.Item.of(sv.load(name)).with_view("z", shown=False)
        item = item.at(2.2).with_view("background", show="vorticity").coloured("#222222") if name == "flow" else item
        item = item.alone().with_view("vortices", shown=False) if name == "turbulence" else item
        item = item.blended([0, 0, 1]).with_view("normals", shown=False) if name == "family" else item
        scene = sv.Scene([item], style=sv.Style(axes=False, time_stamp=False, tight=True))
        sight = Layout.of([with_style(scene)], Page((720, 510)), look := look_of("dark"), Drawer()).sight.fitted(
            (720, 510)
        )
        drawables = Drawer()(scene, sight)
        with OffscreenRenderer() as renderer:
            axes = Layout((720, 510), 110, sight).axes(look.ground)
            draw_panel(axes, drawables, sight, item.y_down, renderer)
        Image.fromarray(pixels_of(axes.figure)).convert("RGB").reduce(3).save(ASSETS / f"{name}.png", optimize=True)


def window() -> None:
    viewer = sv.view("bunny", wait=False)
    viewer.window.resize(1366, 768)
    dock = viewer.window.add_plugin_dock_widget("sinr-viewer", "Steer")[1]
    main, controller, frames = dock.window(), dock.controller, []

    def settle() -> None:
        QTest.qWait(300)
        while controller.busy:
            QTest.qWait(50)

    def grab() -> Image.Image:
        with tempfile.TemporaryDirectory() as folder:
            main.grab().save(f"{folder}/window.bmp")
            return Image.open(f"{folder}/window.bmp").convert("RGB")

    def drag(name: str, *shares: float) -> None:
        handle = main.findChild(QWidget, name).handle
        stops = np.interp(np.arange(0, len(shares) + 0.01, 1 / 9), range(len(shares) + 1), [0.5, *shares])
        points = [QPoint(round(8 + at * (handle.width() - 16)), handle.height() // 2) for at in stops]
        QTest.mousePress(handle, Qt.MouseButton.LeftButton, pos=points[0])
        for point in points:
            QTest.mouseMove(handle, point)
            QTest.qWait(30)
            frames.append(grab())
        QTest.mouseRelease(handle, Qt.MouseButton.LeftButton, pos=points[-1])
        settle()
        frames.extend([grab()] * 3)

    settle()
    grab().save(FOLDER / "window.png", optimize=True)
    (demos := Gallery(dock, print)).grab().save(str(FOLDER / "demos.png"))
    demos.close()
    drag("rotate_y", 0.66, 0.42)
    drag("scale", 0.38)
    main.findChild(QWidget, "field").setCurrentText("flow")
    settle()
    drag("rotate_z", 0.63, 0.75)
    viewer.close()
    small = [frame.resize((1024, 576), Image.Resampling.LANCZOS) for frame in frames]
    # One palette for all frames, so that what stands still is stored once.
    palette = Image.fromarray(np.vstack(small[::8])).quantize(127, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in small)
    first.save(FOLDER / "drag.gif", save_all=True, append_images=rest, duration=90, loop=0, optimize=True)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for part in (thumbnails, gallery, window):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
