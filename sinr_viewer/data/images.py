"""Photographs."""

from pathlib import Path

import numpy as np

from sinr_viewer.geometry import Array


def read_frame(path: Path) -> Array:
    """An image file as (H, W, 3) uint8."""
    from PIL import Image

    return np.asarray(Image.open(path).convert("RGB"))
