"""Pictures with no window."""

import numbers
from dataclasses import replace
from pathlib import Path

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.files import PathLike, replacing, writable
from sinr_viewer.geometry import Array
from sinr_viewer.model import FieldLike
from sinr_viewer.scene import Item, Scene
from sinr_viewer.views import Sight, keys_of

LARGEST_SIDE = 8000
_MOST_SUPERSAMPLED = 40e6  # Pixels.


def checked_size(size: tuple[int, int]) -> tuple[int, int]:
    if len(size) != 2 or not all(isinstance(side, numbers.Integral) and 16 <= side <= LARGEST_SIDE for side in size):
        raise InputError(
            f"A picture's sides must be from 16 to {LARGEST_SIDE} pixels, not {' × '.join(map(str, size))}."
        )
    return int(size[0]), int(size[1])


def supersampling(size: tuple[int, int]) -> int:
    """OpenGL does not antialias here, so pictures are drawn this much larger and reduced."""
    return 2 if 4 * size[0] * size[1] <= _MOST_SUPERSAMPLED and 2 * max(size) <= 16384 else 1


def render(shown: Item | FieldLike, path: PathLike, *, size: tuple[int, int] = (1600, 1200)) -> Path:
    """Write a PNG of a field, or of an item with its pose and views."""
    from PIL import Image

    item = shown if isinstance(shown, Item) else Item.of(shown)
    path = writable(path, [".png"])
    pixels = picture(item, Scene((item,)).home(checked_size(size)))
    with replacing(path) as draft:
        Image.fromarray(pixels[..., :3]).save(draft)
    return path


def picture(item: Item, sight: Sight) -> Array:
    """(H, W, 4) uint8."""
    from matplotlib.figure import Figure
    from PIL import Image

    from sinr_viewer.output.flat import draw_flat
    from sinr_viewer.output.keys import KEY_WIDTH, draw_key, pixels_of

    width, height = sight.pixels
    dpi = min(width, height) / 8
    figure = Figure(figsize=((width + 0.01) / dpi, (height + 0.01) / dpi), dpi=dpi, facecolor="white")
    drawables = [drawable for part in item.parts(sight) if (drawable := part.draw(sight))]
    if sight.flat:
        draw_flat(figure.add_axes((0, 0, 1, 1)), drawables, sight, item.field.about.y_down)
    else:
        from sinr_viewer.output.solid import draw_solid

        factor = supersampling(sight.pixels)
        large = draw_solid(drawables, replace(sight, pixels=(width * factor, height * factor)))
        # Where it is translucent, OpenGL has already multiplied the colour by its alpha.
        small = Image.frombytes("RGBa", large.shape[1::-1], large.tobytes()).reduce(factor).convert("RGBA")
        figure.figimage(np.asarray(small), zorder=-1)
    for row, key in enumerate(keys_of(drawables)):
        draw_key(figure, key, width / dpi * 72 - KEY_WIDTH * (row + 1), 0, "#222222")
    return pixels_of(figure)
