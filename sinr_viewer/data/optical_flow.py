"""Optical flow, and the frames that it lies between. Coordinates are (x, y) = (column, row), in pixels."""

from collections.abc import Sequence

import numpy as np

from sinr_viewer.data.dataset import Samples
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType, Transform
from sinr_viewer.model import About, Channel, Mask, Picture

_LARGEST_PICTURE = 2048  # Pixels along the longer side of a frame as a field keeps it.
_UNKNOWN = 1e9


def flow_from(flow: Array, frames: Sequence[Array], about: About, kind: str = "optical flow") -> Samples:
    """An (H, W, 2) flow whose unknown pixels are NaN or above 1e9, with up to two (H, W, 3) uint8 frames."""
    from scipy import ndimage

    height, width = flow.shape[:2]
    require_at_most(about.name, width * height, "pixels")
    known = (np.abs(flow.astype(np.float32, copy=False)) < _UNKNOWN).all(axis=2)
    if not known.any():
        raise InputError(f"{about.name}: holds no valid vector.")
    rows, columns = np.nonzero(known)
    # Sparse ground truth, such as a laser's, covers the space between its points too.
    reach = 1 if known.mean() > 0.5 else 3
    padded = ndimage.maximum_filter(np.pad(known, reach), 2 * reach + 1)
    covered = ndimage.minimum_filter(padded, 2 * reach + 1)[reach:-reach, reach:-reach]
    return Samples(
        kind=kind,
        about=About(about.name, y_down=True, position_unit="px", credit=about.credit, frames=about.frames),
        points=np.stack([columns, rows], axis=1, dtype=np.float64),
        values=flow[known].astype(np.float32),
        channels={"flow": Channel(FieldType.vector(2), "px")},
        box=Transform.box([-0.5, -0.5], [width - 0.5, height - 0.5]),
        mask=Mask(np.ascontiguousarray(covered.T)),
        cells=(width, height),
        nature="sharp",
        frame=frame_of(frames[0]) if frames else None,
        pictures=tuple(picture_of(frame) for frame in frames),
        left_out={"unknown pixels": int(known.size - len(rows))},
    )


def picture_of(frame: Array) -> Picture:
    from PIL import Image

    image = Image.fromarray(frame)
    image.thumbnail((_LARGEST_PICTURE, _LARGEST_PICTURE))
    return Picture(np.asarray(image))


def frame_of(picture: Array) -> Array:
    """z's two unit vectors, as columns, from a picture's intensity moments about its centre.

    The first points at the centroid. The second is perpendicular, on the side that makes the mixed second
    moment positive. Both follow a quarter turn or a flip of the picture. If a moment vanishes, they are
    its axes.
    """
    grey = picture.reshape(*picture.shape[:2], -1).mean(axis=2)
    grey -= grey.mean()
    y, x = (np.arange(count) - (count - 1) / 2 for count in grey.shape)
    by_x, by_y, radius = grey.sum(axis=0), grey.sum(axis=1), np.hypot(*grey.shape) / 2
    noise = 1e-9 * radius * (np.abs(grey).sum() + 1e-6 * grey.size)
    centroid = np.array([by_x @ x, by_y @ y])
    if np.linalg.norm(centroid) <= noise:
        return np.eye(2)
    first = centroid / np.linalg.norm(centroid)
    second, mixed = np.array([-first[1], first[0]]), y @ grey @ x
    side = first @ np.array([[by_x @ x**2, mixed], [mixed, by_y @ y**2]]) @ second
    return np.eye(2) if abs(side) <= noise * radius else np.stack([first, second * np.sign(side)], axis=1)
