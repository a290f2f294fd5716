"""Line integral convolution: noise, smeared along a flow."""

import numpy as np

from sinr_viewer.geometry import Array

_STEPS = 14  # Each way, of one and a half pixels.


def streaks(directions: Array, grain: Array) -> Array:
    """(H, W) greys from 0 to 1. `directions` is (H, W, 2) in columns and rows, and 0 where there is no flow.

    `grain` is each pixel's (H, W, 2) place in the noise, so that the streaks can stay fixed to a field.
    """
    import cv2

    def sampled(image: Array, x: Array, y: Array, border: int = cv2.BORDER_REPLICATE) -> Array:
        return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=border)

    tile = np.random.default_rng(0).standard_normal((1024, 1024), dtype=np.float32)
    places = (grain % 1024).astype(np.float32)
    noise = sampled(tile, places[..., 0], places[..., 1], cv2.BORDER_WRAP)
    unit = directions / np.linalg.norm(directions, axis=2, keepdims=True).clip(min=1e-300)
    table, total = np.dstack([unit, noise]).astype(np.float32), -noise
    for sign in (1.5, -1.5):
        x, y = np.meshgrid(*(np.arange(count, dtype=np.float32) for count in noise.shape[::-1]))
        for step in range(_STEPS):
            here = sampled(table, x, y)
            total += here[..., 2] * np.float32(np.cos(step / _STEPS * np.pi / 2))
            x += sign * here[..., 0]
            y += sign * here[..., 1]
    spread = total[unit.any(axis=2)].std() if unit.any() else 1.0
    return (0.5 + total / (4.2 * (spread or 1.0))).clip(0, 1)
