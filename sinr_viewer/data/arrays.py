"""Arrays and tensors from Python."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from sinr_viewer.data.clouds import cloud_from
from sinr_viewer.data.dataset import Dataset, Mesh, Samples
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.meshes import mesh_from
from sinr_viewer.data.optical_flow import flow_from
from sinr_viewer.data.ply import triangles_of
from sinr_viewer.data.samples import Nature, Readings, samples_from
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array
from sinr_viewer.model import About

MATRICES = "tensor"  # What symmetric matrices are taken for.


def numbers(given: Any, name: str, what: str) -> Array:
    """A float64 copy of an array, a tensor or nested lists. Masked entries become NaN."""
    if isinstance(given, torch.Tensor):
        given = given.detach().cpu()
        given = (given if given.is_complex() else given.double()).numpy()
    try:
        array = np.asanyarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name}: {what} must be an array of numbers, with rows of one length.") from error
    if array.dtype.kind not in "fiub":
        raise InputError(
            f"{name}: {what} must be an array of real numbers, not {type(given).__name__} of {array.dtype}."
        )
    return np.asarray(np.ma.filled(array.astype(np.float64), np.nan))


def named_values(values: Any, points: Array, name: str) -> dict[str, Array]:
    """(N,) and (N, k) arrays by channel. A bare array is `value`, `velocity` or `tensor`."""
    named = {}
    for key, given in values.items() if isinstance(values, Mapping) else [(None, values)]:
        what = "the values" if key is None else f"'{key}'"
        array = numbers(given, name, what)
        array = array[:, 0] if array.shape == (len(points), 1) else array
        if array.shape[:1] != points.shape[:1] or not array.size:
            raise InputError(
                f"{name}: {what} must be of shape {points.shape[:1]}, {points.shape} or the like, not {array.shape}."
            )
        usual = "value" if array.ndim == 1 else "velocity" if array.shape == points.shape else "tensor"
        named[usual if key is None else str(key)] = array.reshape(len(array), -1) if array.ndim > 2 else array
    if not named:
        raise InputError(f"{name}: the dict of values is empty.")
    return named


def samples_of(source: Any, values: Any, times: Any, nature: Nature, name: str) -> Samples:
    points = _points(source, name, (2, 3))
    if times is not None:
        times = numbers(times, name, "times")
        if times.shape != (len(points),):
            raise InputError(f"{name}: times must be of shape {points.shape[:1]}, not {times.shape}.")
    return samples_from(
        Readings(name, points, named_values(values, points, name), times, usual=MATRICES).finite(), nature
    )


def mesh_of(source: Any, faces: Any, name: str) -> Mesh:
    corners = numbers(faces, name, "faces")
    if corners.ndim != 2 or corners.shape[1] < 3 or not (corners == corners.round()).all():
        raise InputError(f"{name}: faces must be whole numbers of shape (F, 3), not of shape {corners.shape}.")
    return mesh_from(_points(source, name, (3,)), triangles_of(corners.clip(-1, 2**62)), About(name))


def bare_array(source: Any, normals: Any, name: str) -> Dataset:
    """An (H, W, 2) flow or an (N, 3) cloud."""
    array = numbers(source, name, "the data")
    if array.ndim == 3 and array.shape[2] == 2 and normals is None:
        return flow_from(array, [], About(name))
    if array.shape[1:] != (3,):
        raise InputError(
            f"{name}: has the shape {array.shape}. Alone, an array is an (N, 3) cloud or an (H, W, 2) flow."
        )
    if normals is not None and (normals := numbers(normals, name, "normals")).shape != array.shape:
        raise InputError(f"{name}: normals must be of shape {array.shape}, not {normals.shape}.")
    return cloud_from(array, normals, About(name))


def _points(source: Any, name: str, dims: tuple[int, ...]) -> Array:
    points = numbers(source, name, "the points")
    if points.ndim != 2 or points.shape[1] not in dims:
        shapes = " or ".join(f"(N, {dim})" for dim in dims)
        raise InputError(f"{name}: the points must be of shape {shapes}, not {points.shape}.")
    require_at_most(name, len(points), "points")
    return points
