"""A field on the user's own Matplotlib axes."""

from dataclasses import replace

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from sinr_viewer.output.drawing import Drawer
from sinr_viewer.output.layouts import framing, with_style
from sinr_viewer.output.pictures import Shown, draw_panel
from sinr_viewer.output.renderers.flat import draw_labels
from sinr_viewer.output.renderers.margins import draw_margins
from sinr_viewer.output.renderers.solid import OffscreenRenderer
from sinr_viewer.output.renderers.style import Look
from sinr_viewer.scene import Scene

_DPI = 200  # Of what is drawn as pixels, unless the figure has more.


def plot(shown: Shown, ax: Axes | None = None, *, keys: bool = True) -> Axes:
    """Draw a field, an item or a scene on Matplotlib axes, by default new ones, and return them.

    In 2D the axes have the data's coordinates, and images, arrows and lines are artists with their own colormap and
    limits. A 3D scene is one image. Without `keys`, there is no colour bar and no key arrow.
    """
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    scene, drawer = Scene.of(shown), Drawer()
    scene = with_style(replace(scene, style=replace(scene.style, axes=scene.style.axes is not False)))
    ground = to_hex(ax.get_facecolor())
    look = Look(ground, to_hex(matplotlib.rcParams["text.color"]), ground, matplotlib.rcParams["font.size"], own=True)
    room = np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size) * max(_DPI / ax.figure.dpi, 1)
    base = scene.sight((int(room[0]) + 1, int(room[1]) + 1))
    centre, sides = framing([scene], base, drawer(scene, base, roughly=True))
    width, height = np.maximum(sides * (room / sides).min(), 2).round().astype(int).tolist()
    sight = replace(base, centre=centre, height=float(sides[1]), pixels=(width, height))
    drawables, y_down = drawer(scene, sight), scene.item.y_down
    ax.set_aspect("equal")
    with OffscreenRenderer() as renderer:
        mappables = draw_panel(ax, drawables, sight, y_down, renderer)
    draw_labels(ax, drawables, sight, y_down, look, clipped=False)
    ax.set_axis_on() if scene.style.axes else ax.set_axis_off()
    draw_margins(ax, scene, drawables if keys else (), sight, look, mappables)
    return ax
