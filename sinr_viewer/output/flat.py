"""2D drawables on Matplotlib axes."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.transforms import Affine2D

from sinr_viewer.views import Arrows, Drawable, Raster, Sight
from sinr_viewer.views.glyphs import outlines


def draw_flat(axes: Axes, drawables: Iterable[Drawable], sight: Sight, y_down: bool) -> None:
    for order, drawable in enumerate(drawables):
        if isinstance(drawable, Raster):
            placed = Affine2D(drawable.box.homogeneous()) + axes.transData
            axes.imshow(drawable.pixels, extent=(0, 1, 1, 0), transform=placed, aspect="auto", zorder=order)
        elif isinstance(drawable, Arrows):
            polygons, colours = outlines(drawable)
            axes.add_collection(PolyCollection(list(polygons), facecolors=colours, linewidths=0, zorder=order))
    (left, low), (right, high) = sight.centre - sight.half, sight.centre + sight.half
    axes.set(xlim=(left, right), ylim=(high, low) if y_down else (low, high))
    axes.set_axis_off()
