"""Pictures with no window."""

import numbers
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from sinr_viewer.data import Dataset
from sinr_viewer.errors import InputError
from sinr_viewer.fields import FieldLike
from sinr_viewer.files import PathLike, replacing, writable
from sinr_viewer.output.renderers.flat import draw_flat, draw_labels
from sinr_viewer.output.renderers.legends import draw_legends, pixels_of
from sinr_viewer.output.renderers.solid import OffscreenRenderer
from sinr_viewer.output.renderers.style import LARGEST_SIDE, SETTINGS, Look, look_of
from sinr_viewer.scene import Scene, SceneItem
from sinr_viewer.views import Drawable, Sight
from sinr_viewer.views.drawables import as_seen

PICTURE_SUFFIXES = [".png", ".svg", ".pdf"]


def checked_size(size: tuple[int, int]) -> tuple[int, int]:
    if len(size) != 2 or not all(isinstance(side, numbers.Integral) and 16 <= side <= LARGEST_SIDE for side in size):
        raise InputError(
            f"A picture's sides must be from 16 to {LARGEST_SIDE} pixels, not {' × '.join(map(str, size))}."
        )
    return int(size[0]), int(size[1])


def render(
    shown: Scene | SceneItem | FieldLike | Dataset,
    path: PathLike,
    *,
    size: tuple[int, int] = (1600, 1200),
    background: str = "white",
) -> Path:
    """Write a .png, .svg or .pdf of a field, of an item with its pose and views, or of a scene with its camera.

    The `background` is white, dark or transparent. In SVG and PDF, 2D arrows and lines are vectors.
    """
    scene, look = Scene.of(shown), look_of(background)
    path, sight = writable(path, PICTURE_SUFFIXES, scene.inputs), scene.sight(checked_size(size))
    drawables, y_down = drawables_of(scene, sight), scene.item.y_down
    with OffscreenRenderer() as renderer, replacing(path) as draft:
        if path.suffix.lower() == ".png":
            image = picture(drawables, sight, y_down, look, renderer)
            (image.convert("RGB") if look.ground.endswith("ff") else image).save(draft)
        else:
            figure = blank_figure(sight.pixels, look.ground)
            draw_panel(whole_axes(figure), drawables, sight, y_down, look, renderer)
            draw_legends(
                figure, drawables, figure.get_figheight() * 72 / sight.height, look, screen=sight.screen(y_down)
            )
            save_figure(figure, draft)
    return path


def drawables_of(scene: Scene, sight: Sight) -> list[Drawable]:
    drawn = ((part, part.draw(sight)) for part in scene.visible_parts(sight))
    return [as_seen(drawable, scene.layer_of(part).opacity) for part, drawable in drawn if drawable]


def picture(
    drawables: Sequence[Drawable], sight: Sight, y_down: bool, look: Look, renderer: OffscreenRenderer
) -> Image.Image:
    """RGBA, of exactly the sight's size."""
    figure = blank_figure(sight.pixels, look.ground if sight.flat else "none")
    if sight.flat:
        draw_flat(axes := whole_axes(figure), drawables, sight, y_down)
    draw_labels(axes if sight.flat else whole_axes(figure), drawables, sight, y_down, look)
    draw_legends(figure, drawables, figure.get_figheight() * 72 / sight.height, look, screen=sight.screen(y_down))
    with matplotlib.rc_context(SETTINGS):
        drawn = Image.fromarray(pixels_of(figure))
    figure.clear()  # A figure is full of cycles, which would keep a film's frames in memory.
    if sight.flat:
        return drawn
    # Matplotlib would hold a picture of this size as floats, several times over.
    image = Image.new("RGBA", sight.pixels, look.ground)
    for layer in (renderer.draw(drawables, sight), drawn):
        image.alpha_composite(layer)
    return image


def draw_panel(
    axes: Axes, drawables: Sequence[Drawable], sight: Sight, y_down: bool, look: Look, renderer: OffscreenRenderer
) -> None:
    if sight.flat:
        draw_flat(axes, drawables, sight, y_down)
    else:
        axes.imshow(np.asarray(renderer.draw(drawables, sight)), aspect="auto", interpolation="none")
    draw_labels(axes, drawables, sight, y_down, look)


def blank_figure(size: tuple[int, int], ground: str) -> Figure:
    """Its shorter side is 7 inches, so that text keeps its share of a picture of any size."""
    dpi = max(min(size) / 7, max(size) / 12, 12)
    return Figure(figsize=((size[0] + 0.01) / dpi, (size[1] + 0.01) / dpi), dpi=dpi, facecolor=ground)


def whole_axes(figure: Figure, box: tuple[float, float, float, float] = (0, 0, 1, 1)) -> Axes:
    axes = figure.add_axes(box, zorder=-1)
    axes.set_axis_off()
    return axes


def save_figure(figure: Figure, path: Path) -> None:
    with matplotlib.rc_context(SETTINGS):
        figure.savefig(path, dpi=figure.dpi, facecolor=figure.get_facecolor(), transparent=False)
