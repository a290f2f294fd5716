"""The canvas as a picture, with the user's own layers in it too."""

import numpy as np
from PIL import Image

from napari_sinr.sync.controller import SceneController
from sinr_viewer.geometry import Array
from sinr_viewer.output.layouts import blank_figure
from sinr_viewer.output.pages import checked_size
from sinr_viewer.output.renderers.legends import draw_legends, pixels_of
from sinr_viewer.output.renderers.style import Look, look_of

_MOST_SUPERSAMPLED = 10e6  # Pixels. Up to this size it draws twice as large, for smooth edges.


def screenshot(controller: SceneController, size: tuple[int, int], background: str) -> Image.Image:
    """All that the canvas shows, at exactly this width and height, on this background, with its keys."""
    (width, height), look = checked_size(size), look_of(background)
    if look.ground.endswith("ff"):
        image = Image.fromarray(_on(controller, size, look.ground[:7], look))
    else:  # napari has no transparency, so it is found from the picture on black and on white.
        dark, light = (_on(controller, size, ground, look).astype(np.int16) for ground in ("#000000", "#ffffff"))
        alpha = 255 - (light - dark).max(axis=2, keepdims=True).clip(0, 255)
        image = Image.frombytes("RGBa", size, np.dstack([np.minimum(dark, alpha), alpha]).astype(np.uint8).tobytes())
        image = image.convert("RGBA")
    figure, (old_height, old_width) = blank_figure(size, "none"), controller.viewer.canvas.size
    points_per_unit = min(width / old_width, height / old_height) / controller.sight().pixel * 72 / figure.dpi
    draw_legends(figure, controller.layer_set.drawables(), points_per_unit, look, screen=controller.screen())
    return Image.alpha_composite(image.convert("RGBA"), Image.fromarray(pixels_of(figure))).convert(image.mode)


def _on(controller: SceneController, size: tuple[int, int], ground: str, look: Look) -> Array:
    viewer, factor = controller.viewer, 1 + (size[0] * size[1] <= _MOST_SUPERSAMPLED)
    camera, canvas = viewer.scene.camera, viewer.canvas
    zoom, (old_height, old_width), usual = camera.zoom, canvas.size, canvas.background_color_override
    ratio = controller.window.devicePixelRatioF() if controller.window else 1.0
    # napari's `size` crops instead of scaling, and comes out a few pixels off, so ask for a margin and cut it.
    large = (size[0] * factor, size[1] * factor)
    enlarged = min(large[0] / old_width, large[1] / old_height) / ratio
    try:
        camera.zoom, canvas.background_color_override = zoom * enlarged, ground
        controller.draw_now((round(large[0] / ratio), round(large[1] / ratio)))
        with controller.layer_set.lettered(look.ink, enlarged):
            shot = Image.fromarray(viewer.screenshot(size=(large[1] + 8, large[0] + 8), flash=False)).convert("RGB")
    finally:
        camera.zoom, canvas.background_color_override = zoom, usual
    left, top = (shot.width - large[0]) // 2, (shot.height - large[1]) // 2
    return np.asarray(shot.crop((left, top, left + large[0], top + large[1])).reduce(factor))
