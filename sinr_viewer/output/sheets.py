"""A figure of several panels, each with a title, over one row of keys."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from sinr_viewer.files import replacing
from sinr_viewer.output.drawing import Drawer
from sinr_viewer.output.layouts import whole_axes
from sinr_viewer.output.pictures import draw_panel, save_figure
from sinr_viewer.output.renderers.flat import draw_labels
from sinr_viewer.output.renderers.legends import LEGEND_HEIGHT, draw_legends
from sinr_viewer.output.renderers.solid import OffscreenRenderer
from sinr_viewer.output.renderers.style import BACKGROUNDS
from sinr_viewer.scene import Scene
from sinr_viewer.views import legends_of

_WIDTH, _GAP, _TITLE = 720, 8, 24  # Points.


def write_sheet(panels: Sequence[tuple[str, Scene]], paths: Sequence[Path], *, columns: int, dpi: int = 220) -> None:
    """The panels have the shape of the first one's camera, and share its keys."""
    first, look = panels[0][1].camera, BACKGROUNDS["white"]
    assert first is not None
    width = (_WIDTH - _GAP * (columns + 1)) / columns
    height, title = width * first.pixels[1] / first.pixels[0], _TITLE if panels[0][0] else 0
    sights = [scene.sight((round(width * dpi / 72), round(height * dpi / 72))) for _, scene in panels]
    drawn = [Drawer()(replace(scene, camera=sight), sight) for (_, scene), sight in zip(panels, sights, strict=True)]
    everything = [drawable for drawables in drawn for drawable in drawables]
    keyed = legends_of(everything) or any(getattr(drawable, "reference", None) for drawable in everything)
    whole = -(-len(panels) // columns) * (height + title + _GAP) + _GAP + LEGEND_HEIGHT * bool(keyed)
    figure = Figure(figsize=(_WIDTH / 72, whole / 72), dpi=dpi, facecolor=look.ground)
    with OffscreenRenderer() as renderer:
        for index, ((text, scene), sight, drawables) in enumerate(zip(panels, sights, drawn, strict=True)):
            row, column = divmod(index, columns)
            left, bottom = _GAP + column * (width + _GAP), whole - (row + 1) * (height + title + _GAP)
            axes = whole_axes(figure, (left / _WIDTH, bottom / whole, width / _WIDTH, height / whole))
            draw_panel(axes, drawables, sight, scene.item.y_down, renderer)
            draw_labels(axes, drawables, sight, scene.item.y_down, look)
            axes.set_title(text, pad=7, **look.text(13))
    draw_legends(figure, everything, height / sights[0].height, look, centred=True)
    for path in paths:
        with replacing(path) as draft:
            save_figure(figure, draft)
