"""Files of optical flow with their frames, and flow that is estimated from two frames."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sinr_viewer.data.dataset import Samples
from sinr_viewer.data.guards import decoding, require_at_most, silenced, truncated
from sinr_viewer.data.images import check_image, read_frame
from sinr_viewer.data.npy import read_npy
from sinr_viewer.data.optical_flow import flow_from
from sinr_viewer.errors import InputError
from sinr_viewer.files import KnownFile
from sinr_viewer.geometry import Array
from sinr_viewer.model import About

_SMALLEST_FOR_DIS = 64


def read_flow(paths: Sequence[Path]) -> Samples:
    """One flow and up to two frames, in any order; or a first and a second frame alone."""
    names = ", ".join(map(str, paths[:4]))
    if len(paths) > 3:
        raise InputError(f"{names}: optical flow takes one flow and two frames at most, not {len(paths)} files.")
    flows = [(path, flow) for path in paths if (flow := _flow_in(path)) is not None]
    pictures = [path for path in paths if path not in dict(flows)]
    if len(flows) > 1:
        raise InputError(f"{names}: give one flow at a time, with up to two frames.")
    frames, files = [read_frame(path) for path in pictures], tuple(map(KnownFile.of, pictures))
    if not flows and len(frames) != 2:
        raise InputError(f"{names}: holds no flow. Give two images, or a .flo, .npy or KITTI 16-bit PNG flow.")
    (first, reference), *others = [*flows, *zip(pictures, frames, strict=True)]
    for path, other in others:
        if other.shape[:2] != reference.shape[:2]:
            raise InputError(f"{path}: is {_size(other)}, but {first} is {_size(reference)}: the sizes differ.")
    if flows:
        order = -1 if _is_backward(reference, frames) else 1
        return flow_from(reference, frames[::order], About(first.name, frames=files[::order]))
    data = flow_from(_estimate(*frames), frames, About(first.name, frames=files), "estimated optical flow")
    note = f"The flow from {first.name} to {pictures[1].name} is an estimate (OpenCV's DIS), not ground truth."
    return dataclasses.replace(data, notes=(note,))


def read_flo(path: Path) -> Array:
    """The (H, W, 2) flow of a Middlebury file."""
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
    return np.fromfile(path, "<f4", 2 * held, offset=12).reshape(height, width, 2)


def _flow_in(path: Path) -> Array | None:
    suffix = path.suffix.lower()
    if suffix != ".npy":
        return read_flo(path) if suffix == ".flo" else _kitti(path)
    flow = read_npy(path)
    if flow.ndim != 3 or flow.shape[2] != 2:
        raise InputError(f"{path}: has the shape {flow.shape}, and optical flow is H × W × 2.")
    return flow


def _kitti(path: Path) -> Array | None:
    """The flow in a 16-bit RGB PNG whose blue is only 0 (unknown) or 1. Any other image is a frame."""
    import cv2

    with path.open("rb") as stream:
        header = stream.read(26)
    if header[:4] != b"\x89PNG" or header[24:] != b"\x10\x02":
        return None
    check_image(path)
    with decoding(path, "a PNG image", cv2.error), silenced():
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError(f"{path}: is damaged or truncated: its pixels cannot be decoded.")
    if pixels[..., 0].max() > 1:
        return None
    flow = (pixels[..., [2, 1]].astype(np.float32) - 32768) / 64
    flow[pixels[..., 0] == 0] = np.nan
    return np.asarray(flow)


def _size(array: Array) -> str:
    return f"{array.shape[1]} × {array.shape[0]} pixels"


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


def _estimate(first: Array, second: Array) -> Array:
    import cv2

    height, width = first.shape[:2]
    # DIS fails on an image that is smaller than its pyramid needs.
    padding = [(0, max(_SMALLEST_FOR_DIS - side, 0)) for side in (height, width)]
    greys = [np.pad(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), padding, "edge") for frame in (first, second)]
    estimator = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    estimator.setFinestScale(0 if height * width <= 1920 * 1080 else 1)
    return np.asarray(estimator.calc(*greys, None))[:height, :width]
