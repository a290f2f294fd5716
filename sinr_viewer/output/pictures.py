"""Pictures with no window."""

import gc
import io
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from sinr_viewer.data import Dataset
from sinr_viewer.fields import FieldLike
from sinr_viewer.files import PathLike, replacing, writable
from sinr_viewer.output.drawing import Drawer
from sinr_viewer.output.layouts import Layout, with_style
from sinr_viewer.output.pages import Page, Size
from sinr_viewer.output.renderers.flat import Mappables, aim, draw_flat, draw_labels
from sinr_viewer.output.renderers.legends import draw_legends, key_arrows, pixels_of
from sinr_viewer.output.renderers.margins import draw_margins
from sinr_viewer.output.renderers.solid import OffscreenRenderer
from sinr_viewer.output.renderers.style import BACKGROUNDS, SETTINGS, Look, look_of
from sinr_viewer.scene import Scene, SceneItem
from sinr_viewer.views import Drawable, Labels, Sight, legends_of

PICTURE_SUFFIXES = [".png", ".svg", ".pdf"]
Shown = Scene | SceneItem | FieldLike | Dataset


def render(
    shown: Shown,
    path: PathLike,
    *,
    size: Size = None,
    dpi: float | None = None,
    background: str = "white",
    title: str | None = None,
    axes: bool | None = None,
    time_stamp: bool | None = None,
) -> Path:
    """Write a .png, .svg or .pdf of a field, of an item with its pose and views, or of a scene with its camera.

    The `size` is in pixels, as (1600, 1200), or on paper, as "85x60mm" or "3.4in", at a `dpi` of 300 by default. A
    side that is not given fits what is drawn. The `background` is white, dark or transparent. `title`, `axes` and
    `time_stamp` go before the scene's Style. In SVG and PDF, 2D arrows and lines are vectors. It returns the path.
    """
    scene, look = with_style(Scene.of(shown), title=title, axes=axes, time_stamp=time_stamp), look_of(background)
    path, page, drawer = writable(path, PICTURE_SUFFIXES, scene.inputs), Page.of(size, dpi, (1600, 1200)), Drawer()
    layout = Layout.of([scene], page, look, drawer)
    drawables = drawer(scene, layout.sight)
    with OffscreenRenderer() as renderer, replacing(path) as draft:
        if path.suffix.lower() == ".png":
            image, stated = (
                Painter(look, renderer)(scene, drawables, layout),
                {"dpi": (page.dpi,) * 2} if page.dpi else {},
            )
            (image.convert("RGB") if look.ground.endswith("ff") else image).save(draft, "png", **stated)
        else:
            with matplotlib.rc_context(SETTINGS):
                save_figure(_figure(scene, drawables, layout, look, renderer), draft)
    return path


def png_of(shown: Shown) -> bytes:
    """For a notebook."""
    scene, look, drawer, stream = with_style(Scene.of(shown)), BACKGROUNDS["white"], Drawer(), io.BytesIO()
    layout = Layout.of([scene], Page((600, 480), free=(True, True)), look, drawer)
    with OffscreenRenderer() as renderer:
        Painter(look, renderer)(scene, drawer(scene, layout.sight), layout).save(stream, "png")
    return stream.getvalue()


class Painter:
    """It makes RGBA pictures of exactly a layout's size. What lies over a 3D scene is kept while it stays the same."""

    def __init__(self, look: Look, renderer: OffscreenRenderer) -> None:
        self._look, self._renderer, self._figures = look, renderer, 0
        self._over: tuple[object, Image.Image] | None = None

    def __call__(self, scene: Scene, drawables: Sequence[Drawable], layout: Layout) -> Image.Image:
        if layout.sight.flat:
            return self._drawn(scene, drawables, layout)
        labels = [(layout.sight.on_screen(d.places).tolist(), d.texts) for d in drawables if isinstance(d, Labels)]
        state = labels, legends_of(drawables), [each.reference for each in key_arrows(drawables)], scene.item.time
        if self._over is None or self._over[0] != state:
            self._over = state, self._drawn(scene, drawables, layout)
        # Matplotlib would hold a picture of this size as floats, several times over.
        image, (left, bottom) = Image.new("RGBA", layout.pixels, self._look.ground), layout.corner or (0, 0)
        top, over = image.height - bottom - layout.sight.pixels[1], self._over[1]
        image.alpha_composite(self._renderer.draw(drawables, layout.sight), (left, top))
        if inked := over.getbbox():
            image.alpha_composite(over, inked[:2], inked)
        return image

    def _drawn(self, scene: Scene, drawables: Sequence[Drawable], layout: Layout) -> Image.Image:
        with matplotlib.rc_context(SETTINGS):
            drawn = Image.fromarray(pixels_of(figure := _figure(scene, drawables, layout, self._look, None)))
        figure.clear()
        self._figures += 1
        if self._figures % 10 == 0:  # A figure is full of cycles, which would keep a film's frames in memory.
            gc.collect()
        return drawn


def _figure(
    scene: Scene, drawables: Sequence[Drawable], layout: Layout, look: Look, renderer: OffscreenRenderer | None
) -> Figure:
    """With no renderer, what is 3D is left out, and the ground too."""
    sight, y_down = layout.sight, scene.item.y_down
    axes = layout.axes(look.ground if renderer or sight.flat else "none")
    draw_panel(axes, drawables, sight, y_down, renderer)
    draw_labels(axes, drawables, sight, y_down, look, clipped=not scene.style.tight)
    if layout.corner:
        draw_margins(axes, scene, drawables, sight, look)
    else:
        draw_legends(axes.figure.figure, drawables, 72 / layout.dpi / sight.pixel, look, screen=sight.screen(y_down))
    return axes.figure.figure


def draw_panel(
    axes: Axes, drawables: Sequence[Drawable], sight: Sight, y_down: bool, renderer: OffscreenRenderer | None
) -> Mappables:
    if not sight.flat and renderer:
        across, up = sight.half
        picture = np.asarray(renderer.draw(drawables, sight))
        axes.imshow(picture, extent=(-across, across, -up, up), aspect=axes.get_aspect(), interpolation="none")
    mappables = draw_flat(axes, drawables, sight) if sight.flat else {}
    aim(axes, sight, y_down)
    return mappables


def save_figure(figure: Figure, path: Path) -> None:
    with matplotlib.rc_context(SETTINGS):
        figure.savefig(path, dpi=figure.dpi, facecolor=figure.get_facecolor(), transparent=False)
