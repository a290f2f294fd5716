"""Photographs."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sinr_viewer.data.guards import decoding, require_at_most, silenced, truncated
from sinr_viewer.data.readers.npy import read_npy
from sinr_viewer.errors import InputError
from sinr_viewer.fields import Picture
from sinr_viewer.files import readable
from sinr_viewer.geometry import Array

# Pillow would hand some other formats, such as EPS, to an outside program.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "PPM")
_MOST_DEFLATION = 1032
_LARGEST_PICTURE = 2048  # Pixels along the longer side of a frame as a field keeps it.


def read_pixels(path: Path) -> Array:
    """An image file as (H, W, channels) numbers of its own depth, turned as its EXIF orientation says."""
    from PIL import Image, ImageOps

    check_image(path)
    with decoding(path, "an image"), silenced(), Image.open(path, formats=_FORMATS) as opened:
        image = ImageOps.exif_transpose(opened)
        pixels = np.asarray(image if image.mode[0] in "IF" or image.mode in ("L", "RGBA") else image.convert("RGB"))
    return pixels.reshape(*pixels.shape[:2], -1)


def read_frame(path: Path) -> Array:
    return as_photograph(read_pixels(path))


def as_photograph(pixels: Array) -> Array:
    """(H, W, 3) uint8."""
    colours = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., :1].repeat(3, axis=2)
    return np.ascontiguousarray(colours) if colours.dtype == np.uint8 else _eight_bits(colours)


def picture_of(frame: Array) -> Picture:
    from PIL import Image

    image = Image.fromarray(frame)
    image.thumbnail((_LARGEST_PICTURE, _LARGEST_PICTURE))
    return Picture(np.asarray(image))


def pixels_of(picture: Any) -> tuple[str, Array]:
    """A name, and the (H, W, channels) numbers of a file, a Pillow image, or an array (colours first or last)."""
    if isinstance(picture, str | os.PathLike):
        path = readable(picture)
        if path.suffix.lower() != ".npy":
            return path.name, read_frame(path)
        name, picture = path.name, read_npy(path)
    else:
        name = "The picture"
    if isinstance(picture, torch.Tensor):
        picture = picture.detach().cpu().float()
    elif getattr(picture, "mode", "I")[0] not in "IF":
        picture = picture.convert("RGB")
    with decoding(name, "an array of numbers"):
        if len(shape := np.shape(picture)) > 1:
            require_at_most(name, math.prod(sorted(shape)[-2:]), "pixels")
        pixels = np.asarray(picture)
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    if pixels.ndim == 3 and len(pixels) <= 4 < pixels.shape[2]:
        pixels = np.moveaxis(pixels, 0, 2)
    if pixels.dtype.kind not in "fiub" or pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 < min(pixels.shape[:2]):
        raise InputError(
            f"{name}: must be real numbers of the shape (H, W) or (H, W, 3), not {pixels.dtype} of {shape}."
        )
    return name, pixels


def greys_of(pixels: Array, *, scaled: bool = True) -> Array:
    """(H, W) float32: the mean of the colours, without any alpha. It may be in any unit, so it is scaled to 1."""
    grey = pixels[..., : 3 if pixels.shape[2] > 2 else 1].mean(axis=2, dtype=np.result_type(pixels, np.float32))
    return np.asarray(grey / (scaled * np.abs(grey).max(where=np.isfinite(grey), initial=0) or 1), dtype=np.float32)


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
    """Cameras put 10, 12 or 14 bits into 16, so white is the top of the bits that all but hot pixels use."""
    is_float, grey = grey.dtype.kind == "f", np.nan_to_num(grey.astype(np.float32), posinf=0).clip(min=0)
    top = np.quantile(grey, 0.999)
    white = 1 if is_float and top <= 1 else 2 ** max(8, int(top).bit_length()) - 1
    return np.asarray((grey * (255 / white)).round().clip(max=255).astype(np.uint8))
