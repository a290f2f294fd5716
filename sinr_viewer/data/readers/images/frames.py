"""Optical flow, and the frames that it lies between. Coordinates are (x, y) = (column, row), in pixels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sinr_viewer.data.contents import Contents, Part, Variable
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.readers.images.photographs import as_photograph, greys_of, picture_of
from sinr_viewer.domains.grid import Grid
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.fields.about import Voxels
from sinr_viewer.files import KnownFile
from sinr_viewer.geometry import Array

OPTICAL_FLOW = "optical flow"
_UNKNOWN = 1e9
_SMALLEST_FOR_DIS = 64


def flow_contents(flow: Array, name: str, frames: Sequence[Array] = ()) -> Contents:
    """An (H, W, 2) flow whose unknown pixels are NaN or above 1e9, with up to two (H, W, 3) uint8 frames."""
    height, width = flow.shape[:2]
    require_at_most(name, width * height, "pixels")
    vectors = np.ascontiguousarray(flow, dtype=np.result_type(flow, np.float32)).reshape(-1, 2)
    known = (np.abs(vectors[:, 0]) < _UNKNOWN) & (np.abs(vectors[:, 1]) < _UNKNOWN)
    # Sparse ground truth, such as a laser's, covers the space between its points too.
    grid = Grid.of_pixels((width, height), bridged=1 if known.mean() > 0.5 else 3).without(~known)
    return Contents(
        about=About(name, y_down=True, position_unit="px", voxels=Voxels.of(grid.shape, grid.placement)),
        parts=[Part(grid, {"flow": Variable(vectors, "px")})],
        nature="sharp",
        kind=OPTICAL_FLOW,
        literal=True,
        dropped={"unknown pixels": grid.count - grid.valid_count},
        pictures=tuple(map(picture_of, frames)),
        axes=frame_of(frames[0]) if frames else None,
    )


def estimated_flow(first: Array, second: Array, names: Sequence[str], name: str = "") -> Contents:
    """From two frames of any depth. Both are stretched alike, and a few saturated pixels do not set their white."""
    import cv2

    greys = np.nan_to_num(np.stack([greys_of(frame, scaled=False) for frame in (first, second)]))
    low, high = (0, 255) if first.dtype == np.uint8 else np.quantile(greys, [0.001, 0.999])
    greys = ((greys - low) * (255 / (high - low or 1))).round().clip(0, 255).astype(np.uint8)
    height, width = greys.shape[1:]
    # DIS fails on an image that is smaller than its pyramid needs.
    padding = [(0, max(_SMALLEST_FOR_DIS - side, 0)) for side in (height, width)]
    estimator = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    estimator.setFinestScale(0 if height * width <= 1920 * 1080 else 1)
    flow = np.asarray(estimator.calc(*(np.pad(grey, padding, "edge") for grey in greys), None))[:height, :width]
    note = f"The flow from {names[0]} to {names[1]} is an estimate (OpenCV's DIS), not ground truth."
    contents = flow_contents(flow, name or names[0], [as_photograph(first), as_photograph(second)])
    return replace(contents, kind=f"estimated {OPTICAL_FLOW}", notes=(note,))


def with_frames(paths: Sequence[Path], files: Sequence[Contents]) -> Contents | None:
    """One flow and up to two frames, in any order; or a first and a second frame alone. None for other files."""
    frames = {path: file.pixels for path, file in zip(paths, files, strict=True) if file.pixels is not None}
    flows = [(path, file) for path, file in zip(paths, files, strict=True) if file.kind == OPTICAL_FLOW]
    if not frames or not (flows or len(frames) == len(files) == 2):
        return None
    if len(flows) > 1 or len(frames) > 2 or len(flows) + len(frames) < len(files):
        raise InputError(
            f"{', '.join(map(str, paths[:4]))}: optical flow with frames is one flow and up to two frames."
        )
    sizes = {path: file.parts[0].domain.cells for path, file in [*flows, *zip(paths, files, strict=True)]}
    (first, size), *others = sizes.items()
    for path, other in others:
        if other != size:
            raise InputError(
                "{}: is {} × {} pixels, but {} is {} × {}: the sizes differ.".format(path, *other, first, *size)
            )
    if flows:
        flow = flows[0][1].parts[0].variables["flow"].values.reshape(*size[::-1], 2)
        photographs = [as_photograph(pixels) for pixels in frames.values()]
        order = -1 if _is_backward(flow, photographs) else 1
        contents = replace(flow_contents(flow, first.name, photographs[::order]), notes=flows[0][1].notes)
    else:
        contents, order = estimated_flow(*frames.values(), [path.name for path in frames]), 1  # type: ignore[call-arg,arg-type]
    return replace(contents, about=replace(contents.about, frames=tuple(map(KnownFile.of, frames))[::order]))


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


def _is_backward(flow: Array, frames: list[Array]) -> bool:
    """Whether the flow clearly leads from the second frame to the first."""
    if len(frames) < 2:
        return False
    starts = np.random.default_rng(0).integers(flow.shape[:2], size=(20_000, 2))
    ends = (starts + flow[tuple(starts.T)][:, ::-1]).round()
    inside = ((ends >= 0) & (ends < flow.shape[:2])).all(axis=1)
    here, there = tuple(starts[inside].T), tuple(ends[inside].astype(int).T)
    forward, backward = (np.abs(a[here].astype(int) - b[there]).sum() for a, b in (frames, frames[::-1]))
    return bool(backward < 0.8 * forward)
