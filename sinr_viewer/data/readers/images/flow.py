"""Files of optical flow, and photographs."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sinr_viewer.data.contents import Contents, Options
from sinr_viewer.data.guards import decoding, require_at_most, silenced, truncated
from sinr_viewer.data.readers.images.frames import flow_contents
from sinr_viewer.data.readers.images.photographs import check_image, read_pixels
from sinr_viewer.data.readers.images.rasters import image_contents
from sinr_viewer.errors import ChoiceNeeded, InputError

_PNG_STEPS = {"kitti": 64, "dsec": 128}  # To a pixel.


def read_flo(path: Path, options: Options) -> Contents:
    with path.open("rb") as stream:
        header = stream.read(12)
    if len(header) < 12 or header[:4] != b"PIEH":
        raise InputError(f"{path}: is not a .flo file: it does not start with 'PIEH' and a size.")
    width, height = np.frombuffer(header[4:], "<i4").tolist()
    held = (path.stat().st_size - 12) // 8
    if width * height > held:
        raise truncated(path, f"{width} × {height} vectors", held)
    if width < 1 or height < 1 or width * height < held:
        raise InputError(f"{path}: is damaged: its header claims {width} × {height} vectors; it holds {held:,}.")
    require_at_most(path, width * height, "pixels")
    return flow_contents(np.fromfile(path, "<f4", 2 * held, offset=12).reshape(height, width, 2), path.name)


def read_pfm(path: Path, options: Options) -> Contents:
    """Its rows run upward. Three channels are a flow if the third is empty."""
    with path.open("rb") as stream:
        header = re.match(rb"P([Ff])\s+(\d+)\s+(\d+)\s+(-?)[\d.eE+]+\r?\s", stream.read(128))
    if not header:
        raise InputError(f"{path}: is not a PFM file: it does not start with 'PF' and a size.")
    shape = int(header[3]), int(header[2]), 3 if header[1] == b"F" else 1
    if (count := shape[0] * shape[1] * shape[2]) > (path.stat().st_size - header.end()) // 4:
        raise truncated(path, f"{shape[1]} × {shape[0]} pixels")
    require_at_most(path, shape[0] * shape[1], "pixels")
    pixels = (
        np.fromfile(path, "<f4" if header[4] else ">f4", count, offset=header.end())
        .reshape(shape)[::-1]
        .astype(np.float32)
    )
    if shape[2] == 3 and not np.nan_to_num(pixels[..., 2]).any():
        return flow_contents(pixels[..., :2], path.name)
    return replace(image_contents(path.name, pixels), pixels=None)


def may_be_flow(path: Path) -> bool:
    """Whether an image is a 16-bit RGB PNG."""
    with path.open("rb") as stream:
        header = stream.read(26)
    return header[:4] == b"\x89PNG" and header[24:] == b"\x10\x02"


def read_image(path: Path, options: Options) -> Contents:
    """A 16-bit RGB PNG whose blue is only 0 (unknown) or 1 is a flow. Any other image is a photograph."""
    import cv2

    if not may_be_flow(path):
        return image_contents(path.name, read_pixels(path))
    check_image(path)
    with decoding(path, "a PNG image", cv2.error), silenced():
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)  # Pillow would keep only 8 bits.
    if pixels is None:
        raise InputError(f"{path}: is damaged or truncated: its pixels cannot be decoded.")
    if pixels[..., 0].max() > 1:
        return image_contents(path.name, pixels[..., ::-1])
    if (convention := (options.convention or "kitti").lower()) not in _PNG_STEPS:
        message = f"{path}: a flow PNG's convention is {' or '.join(_PNG_STEPS)}, not '{options.convention}'."
        raise ChoiceNeeded(message, "", {name: {"convention": name} for name in _PNG_STEPS})
    flow = (pixels[..., [2, 1]].astype(np.float32) - 32768) / _PNG_STEPS[convention]
    flow[pixels[..., 0] == 0] = np.nan
    others = ", ".join(f"--convention {name} for 1/{steps}" for name, steps in _PNG_STEPS.items() if name != convention)
    note = f"Its steps are taken as {convention.upper()}'s, 1/{_PNG_STEPS[convention]} px. "
    note += f"Give {others} (convention= in Python)."
    return replace(flow_contents(flow, path.name), notes=(note,))
