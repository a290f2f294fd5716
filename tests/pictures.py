"""Turned copies of a frame, made without the project's own resampling."""

import cv2
import numpy as np

import sinr_viewer as sv


def turned(frame, degrees, mirror=False, canvas=None, scale=1, shift=0):
    """The picture as floats, and the g from the frame's pixels to its own. The `canvas` is a width and a height."""
    size = np.array(frame.shape[1::-1])
    canvas = size if canvas is None else np.array(canvas)
    matrix = sv.Transform.rotate_degrees(degrees).matrix @ np.diag([-1 if mirror else 1, 1]) * scale
    g = sv.Transform(matrix, (canvas - 1) / 2 - matrix @ (size - 1) / 2 + shift)
    return cv2.warpAffine(frame.astype(np.float32) / 255, g.homogeneous()[:2], canvas.tolist()), g


def spoilt(picture, rng):
    """Up to 20 % brighter or darker, with a square of one grey over a tenth of it, and with noise of 0.05."""
    picture, side = picture * rng.uniform(0.8, 1.2), round((picture[..., 0].size / 10) ** 0.5)
    top, left = rng.integers(0, np.array(picture.shape[:2]) - side)
    picture[top : top + side, left : left + side] = rng.choice([0, 0.5, 1])
    return (picture + 0.05 * rng.standard_normal(picture.shape, dtype=np.float32)).clip(0, 1)


def degrees_between(found, true):
    """Of two orthogonal matrices. A wrong hand counts as 180."""
    step = found @ true.T
    return abs(np.degrees(np.arctan2(step[1, 0], step[0, 0]))) if np.linalg.det(step) > 0 else 180.0
