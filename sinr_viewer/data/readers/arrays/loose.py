"""Arrays that have shapes and perhaps names, but no dimensions. Those are found by their lengths."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sinr_viewer.data import names
from sinr_viewer.data.contents import Contents, Options, Variable
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.readers.arrays.labelled import labelled_contents
from sinr_viewer.data.readers.images.frames import flow_contents
from sinr_viewer.data.readers.images.rasters import image_contents, raster_contents, volume_contents
from sinr_viewer.data.shapes import NO_FACES, Shape, rgba_of
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, Transform, TriangleMesh

_POINTS = re.compile(r"points?|pts|positions?|pos|coords?|coordinates|xyz?|vertices|verts|nodes|x")
_FACES = re.compile(r"faces|triangles|tris?|f")
_COMPONENT_COUNTS = (2, 3, 6, 9)


def bare_contents(name: str, array: Array, options: Options) -> Contents | Dataset:
    """One array, by its shape: a cloud, a table, an image, a flow, a volume, or a series of flows."""
    array = array.squeeze() if array.ndim > 2 else array
    shape, about, note = array.shape, About(name), f"Its shape {array.shape} was read as "
    if array.ndim == 2 and shape[1] == 3 and not options.types:
        return Shape.of(TriangleMesh(array, NO_FACES), about)
    if array.ndim == 2 and 3 <= shape[1] <= 9 and shape[0] > 3 * shape[1]:
        from sinr_viewer.data.readers.tables.columns import unnamed_contents

        return unnamed_contents(Path(name), array.astype(np.float64), options)
    if array.ndim not in (2, 3, 4, 5) or (array.ndim == 2 and min(shape) <= 3 and max(shape) > 3 * min(shape)):
        raise InputError(
            f"{name}: has the shape {shape}. Alone, an array is an (N, 3) cloud, a table, an image, a flow or a volume."
        )
    if array.ndim == 2:
        return image_contents(name, array[..., None])
    # Components are last, or else first, or else after the time.
    places = [
        k
        for k in (array.ndim - 1, 0, 1)[: array.ndim - 1]
        if shape[k] in (2, 3) or (k == array.ndim - 1 and shape[k] == 4 and array.dtype == np.uint8)
    ]
    if not places or (array.ndim == 3 and options.declaration == "scalar"):
        if array.ndim == 3:
            return volume_contents(about, array, Transform.identity(3), options)
        array, layout = array.reshape(-1, *shape[-3:], 1), "[time, z, y, x]"
    else:
        array = np.moveaxis(array, places[0], -1)
        is_flat = array.ndim == 3 or (array.ndim == 4 and array.shape[-1] == 2)
        if is_flat and array.shape[-1] == 2:
            flows = [flow_contents(frame, name) for frame in array.reshape(-1, *array.shape[-3:])]
            dropped = {"unknown pixels": sum(flow.dropped["unknown pixels"] for flow in flows)}
            return replace(
                flows[0],
                parts=[flow.parts[0] for flow in flows],
                dropped=dropped,
                notes=(note + "optical flow, with u before v.",),
            )
        if is_flat and array.dtype.kind != "f":
            return image_contents(name, array)
        array = array.reshape(-1, *array.shape[-3 if is_flat else -4 :])
        layout = f"vectors (x, y, z) on [{'time, ' * (len(array) > 1)}{'z, ' * (not is_flat)}y, x]"
    frames = [
        {"value" if array.shape[-1] == 1 else "velocity": Variable(frame.reshape(-1, array.shape[-1]))}
        for frame in array
    ]
    contents = raster_contents(about, frames, array.shape[-2:0:-1], Transform.identity(array.ndim - 2))
    return replace(contents, notes=(f"{note}{layout}.",))


def loose_contents(
    name: str, stored: Mapping[str, Any], options: Options, attributes: Mapping[str, Mapping[str, Any]] | None = None
) -> Contents | Dataset:
    """Named arrays, among which may be the coordinates, and their `attributes`."""
    import xarray

    arrays = {key: np.asarray(each).squeeze() for key, each in stored.items() if np.asarray(each).dtype.kind in "fiub"}
    unused = {key: "not numbers" for key in stored if key not in arrays} | {
        key: "not in space" for key, a in arrays.items() if a.size < 2
    }
    arrays = {key: each for key, each in arrays.items() if key not in unused}
    if not arrays:
        raise InputError(f"{name}: holds no array of numbers.")
    if len(arrays) == 1:
        found = bare_contents(name, next(iter(arrays.values())), replace(options, array=None))
    elif shape := _shape(name, arrays, unused):
        found = shape
    else:
        arrays, notes = _with_axes_apart(arrays), list[str]()
        dims = _dimensions(arrays, notes)
        labels = {
            key: {k: v.decode() if isinstance(v, bytes) else v for k, v in (attributes or {}).get(key, {}).items()}
            for key in arrays
        }
        dataset = xarray.decode_cf(
            xarray.Dataset({key: (dims[key], each, labels[key]) for key, each in arrays.items()}),
            decode_times=False,
            decode_timedelta=False,
        )
        found = labelled_contents(name, dataset, options)
        found = replace(found, notes=(*notes, *found.notes))
    return replace(found, unused={**unused, **found.unused})


def _points_key(arrays: Mapping[str, Array]) -> str | None:
    has_y = any(names.axis_of(key) == "y" for key in arrays)
    shaped = (key for key, array in arrays.items() if array.ndim > 1 and array.shape[-1] in (2, 3))
    return next((key for key in shaped if not has_y and _POINTS.fullmatch(names.key_of(key))), None)


def _shape(name: str, arrays: Mapping[str, Array], unused: dict[str, str]) -> Shape | None:
    """Points with nothing but faces, normals or colours."""
    if (points := _points_key(arrays)) is None or arrays[points].shape[1:] != (3,):
        return None
    faces = next(
        (key for key, a in arrays.items() if _FACES.fullmatch(names.key_of(key)) and a.shape[1:] == (3,)), None
    )
    normals, colours = (
        next((key for key, a in arrays.items() if test(key) and len(a) == len(arrays[points]) and a.ndim == 2), None)
        for test in (names.is_normal, names.is_colour)
    )
    if any(len(a) == len(arrays[points]) for key, a in arrays.items() if key not in (points, faces, normals, colours)):
        return None

    unused |= {key: "on other dimensions" for key in arrays if key not in (points, faces, normals, colours)}
    corners = arrays[faces].astype(np.int64) if faces else NO_FACES
    if len(corners) and corners.min() == 1 and corners.max() == len(arrays[points]):  # MATLAB counts from 1.
        corners = corners - 1
    return Shape.of(
        TriangleMesh(
            arrays[points],
            corners,
            arrays[normals] if normals and not faces else None,
            rgba_of(arrays[colours]) if colours else None,
        ),
        About(name),
    )


def _with_axes_apart(arrays: dict[str, Array]) -> dict[str, Array]:
    """(…, d) points become x, y and z. Coordinates that are the same in every frame lose their first axis."""
    if key := _points_key(arrays):
        arrays = dict(zip("xyz", np.moveaxis(arrays[key], -1, 0), strict=False)) | {
            k: a for k, a in arrays.items() if k != key
        }
    space = {key: a for key, a in arrays.items() if names.axis_of(key) in ("x", "y", "z")}
    if space and all(a.ndim == len(space) + 1 and np.array_equal(a[0], a[-1], equal_nan=True) for a in space.values()):
        arrays |= {key: a[0] for key, a in space.items()}
    return arrays


def _dimensions(arrays: Mapping[str, Array], notes: list[str]) -> dict[str, list[str]]:
    """A name for each axis of each array."""
    axes = {
        axis: key
        for key, a in arrays.items()
        if (axis := names.axis_of(key)) and (axis != "t" or (a.ndim == 1 and key != "T"))
    }
    space = {axis: arrays[axes[axis]] for axis in "zyx" if axis in axes}
    largest = max(
        (a for key, a in arrays.items() if key not in axes.values()), key=lambda a: a.size, default=np.empty(0)
    )
    lengths, fixed = [len(a) for a in space.values()], {}
    if len(space) < 2:
        # With no coordinates, u and v without w are in the plane, and any axis before theirs is time.
        depth = (
            3
            if largest.ndim > 2
            and not (
                names.families_in(dict.fromkeys(arrays, ""), "xy")
                and not names.families_in(dict.fromkeys(arrays, ""), "xyz")
            )
            else 2
        )
        shape = largest.shape[:-1] if largest.ndim > 2 and largest.shape[-1] in (2, 3) else largest.shape
        known = list(zip("zyx"[-min(depth, len(shape)) :], shape[-min(depth, len(shape)) :], strict=False))
        notes.append(f"It has no coordinates. Its axes were read as [{', '.join(axis for axis, _ in known)}].")
    elif all(a.ndim == 1 for a in space.values()) and all(largest.shape.count(n) >= lengths.count(n) for n in lengths):
        known = [(axes[axis], len(a)) for axis, a in space.items()]
        fixed = {key: [key] for key, _ in known}
        if len(set(lengths)) < len(lengths) and _matched(largest.shape, known)[0]:
            order = [dim for dim in _matched(largest.shape, known)[1] if dim in fixed]
            notes.append(f"Axes of one length cannot be told apart. They were read as [{', '.join(order)}].")
    else:
        known = [(f"node {k}", size) for k, size in enumerate(max(space.values(), key=lambda a: a.ndim).shape)]
    count = (
        len(arrays[axes["t"]])
        if "t" in axes and all(len(arrays[axes["t"]]) != size or len(known) > 1 for _, size in known)
        else None
    )
    time, dims = axes["t"] if count else "frame", {}
    for key, array in arrays.items():
        is_whole, found = _matched(array.shape, known)
        free = [k for k, dim in enumerate(found) if not dim]
        for k in free:
            is_time = (
                array.shape[k] == count
                if count
                else (
                    array.shape[k] not in _COMPONENT_COUNTS
                    or (k == 0 and _is_component(key, arrays))
                    or (k == free[0] and len(free) > 1)
                )
            )
            if (
                is_whole
                and is_time
                and time not in found
                and (count or array.shape == largest.shape or array.shape[k] in largest.shape)
            ):
                found[k] = time
            else:
                found[k] = (
                    "components" + "′" * k + "″" * array.shape[k]
                    if is_whole and array.shape[k] in _COMPONENT_COUNTS
                    else f"{key} axis {k}"
                )
        dims[key] = fixed.get(key) or ([time] if count and key == time else found)
    if not count and any(time in each for each in dims.values()):
        notes.append("Its further axis was read as frames in time.")
    return dims


def _is_component(key: str, arrays: Mapping[str, Array]) -> bool:
    return any(key in family.members.values() for family in names.families_in(dict.fromkeys(arrays, ""), "xy"))


def _matched(shape: tuple[int, ...], known: list[tuple[str, int]]) -> tuple[bool, list[str]]:
    """Whether the shape has all of the known axes, and their names: in a row, reversed, or else apart."""
    for order in (known, known[::-1]):
        for start in range(len(shape) - len(known), -1, -1):
            if shape[start : start + len(known)] == tuple(size for _, size in order):
                return True, [""] * start + [dim for dim, _ in order] + [""] * (len(shape) - start - len(known))
    left, found = list(known), list[str]()
    for size in shape:
        hit = next((entry for entry in left if entry[1] == size), None)
        left, found = [entry for entry in left if entry is not hit], [*found, hit[0] if hit else ""]
    return (True, found) if not left else (False, [""] * len(shape))
