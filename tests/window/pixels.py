"""Reading screenshots."""

import numpy as np
from scipy import ndimage


def lit(pixels):
    return pixels.max(axis=2) > 20


def centre(mask):
    """Of the marked pixels, as (right, up) from the middle of the picture."""
    row, column = np.argwhere(mask).mean(axis=0) - (np.array(mask.shape) - 1) / 2
    return np.array([column, -row])


def middle(pixels):
    """A square, which can be turned and compared with itself."""
    top, left = (np.array(pixels.shape[:2]) - 480) // 2
    return pixels[top : top + 480, left : left + 480]


def unlike(one, other, blur=1):
    """0 for the same picture, and about 1 for unrelated ones."""
    a, b = (ndimage.gaussian_filter(pixels.astype(float), blur, axes=(0, 1)) for pixels in (one, other))
    return np.sqrt(((a - b) ** 2).sum() / (a**2 + b**2).sum())
