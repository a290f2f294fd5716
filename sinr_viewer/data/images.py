"""Photographs."""

from pathlib import Path
from typing import Any

import numpy as np

from sinr_viewer.data.guards import decoding, require_at_most, silenced, truncated
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

# Pillow would hand some other formats, such as EPS, to an outside program.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "PPM")
_MOST_DEFLATION = 1032


def read_frame(path: Path) -> Array:
    """An image file as (H, W, 3) uint8, turned as its EXIF orientation says."""
    from PIL import Image, ImageOps

    check_image(path)
    with decoding(path, "an image"), silenced(), Image.open(path, formats=_FORMATS) as opened:
        image = ImageOps.exif_transpose(opened)
        if image.mode[0] in "IF":
            return np.repeat(_eight_bits(np.asarray(image))[..., None], 3, axis=2)
        return np.asarray(image.convert("RGB"))


def check_image(path: Path) -> None:
    """Refuses what is no image, is too large, or is smaller than its header says, without decoding it."""
    from PIL import Image, UnidentifiedImageError

    with decoding(path, "an image", Image.DecompressionBombError), silenced():
        try:
            image: Any = Image.open(path, formats=_FORMATS)
        except UnidentifiedImageError as error:
            raise InputError(f"{path}: is damaged or not an image ({', '.join(_FORMATS)}).") from error
        with image:
            pixels = image.width * image.height
            require_at_most(path, pixels, "pixels")
            least = pixels * len(image.getbands()) / (8 if image.mode in "1LP" else 1) / _MOST_DEFLATION
            if image.format == "PNG" and path.stat().st_size < least:
                raise truncated(path, f"{image.width} × {image.height} pixels")
            image.verify()


def _eight_bits(grey: Array) -> Array:
    """Cameras put 10, 12 or 14 bits into 16, so white is the top of the bits that are in use."""
    is_float, grey = grey.dtype.kind == "f", np.nan_to_num(grey.astype(np.float32), posinf=0).clip(min=0)
    white = 1 if is_float and grey.max() <= 1 else 2 ** max(8, int(grey.max()).bit_length()) - 1
    return np.asarray((grey * (255 / white)).round().astype(np.uint8))
