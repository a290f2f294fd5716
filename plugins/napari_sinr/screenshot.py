"""The canvas as a PNG, with the user's own layers in it too."""

from pathlib import Path

import numpy as np
from PIL import Image

from napari_sinr.sync.controller import SceneController
from sinr_viewer.files import PathLike, replacing, writable
from sinr_viewer.output.layouts import blank_figure
from sinr_viewer.output.pages import checked_size
from sinr_viewer.output.renderers.legends import draw_legends, pixels_of
from sinr_viewer.output.renderers.style import BACKGROUNDS

_MOST_SUPERSAMPLED = 10e6  # Pixels. napari does not antialias, so up to this size it draws twice as large.


def save_screenshot(controller: SceneController, path: PathLike, size: tuple[int, int]) -> Path:
    """All that the canvas shows, at exactly this width and height, antialiased, with its keys."""
    path, (width, height) = (
        writable(path, [".png"], controller.scene.inputs if controller.scene else ()),
        checked_size(size),
    )
    viewer, camera, factor = (
        controller.viewer,
        controller.viewer.scene.camera,
        1 + (width * height <= _MOST_SUPERSAMPLED),
    )
    zoom, (old_height, old_width) = camera.zoom, viewer.canvas.size
    ratio = controller.window.devicePixelRatioF() if controller.window else 1.0
    # napari's `size` crops instead of scaling, and comes out a few pixels off, so ask for a margin and cut it.
    large = (width * factor, height * factor)
    try:
        camera.zoom = zoom * min(large[0] / old_width, large[1] / old_height) / ratio
        controller.draw_now((round(large[0] / ratio), round(large[1] / ratio)))
        shot = Image.fromarray(viewer.screenshot(size=(large[1] + 8, large[0] + 8), flash=False)).convert("RGB")
    finally:
        camera.zoom = zoom
    left, top = (shot.width - large[0]) // 2, (shot.height - large[1]) // 2
    image = shot.crop((left, top, left + large[0], top + large[1])).reduce(factor)
    figure, dark = blank_figure(size, "none"), np.mean(viewer.canvas.background_color[:3]) < 0.5
    points_per_unit = min(width / old_width, height / old_height) / controller.sight().pixel * 72 / figure.dpi
    draw_legends(
        figure,
        controller.layer_set.drawables(),
        points_per_unit,
        BACKGROUNDS["dark" if dark else "white"],
        screen=controller.screen(),
    )
    keys = Image.fromarray(pixels_of(figure))
    image.paste(keys, (0, 0), keys)
    with replacing(path) as draft:
        image.save(draft)
    return path
