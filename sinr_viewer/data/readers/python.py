"""Arrays, functions and other libraries' objects, from Python."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sinr_viewer.data.assembling import assembled, finished
from sinr_viewer.data.cleaning.polygons import triangulated
from sinr_viewer.data.contents import Contents, Options, Part, Variable
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.placing import parts_at
from sinr_viewer.data.series import combined
from sinr_viewer.data.shapes import NO_FACES, Shape
from sinr_viewer.domains.points import Points
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, Transform, TriangleMesh

_SAMPLES = 60_000  # Of a function.


def read_object(source: Any, given: dict[str, Any], name: str | None, options: Options) -> Dataset:
    """`given` has the keywords that only some of these take."""
    libraries = {cls.__module__.partition(".")[0] for cls in type(source).__mro__}

    def taking(what: str, *keywords: str) -> list[Any]:
        for keyword in given.keys() - set(keywords):
            raise InputError(f"'{keyword}' does not apply to {what}.")
        return [given.get(keyword) for keyword in keywords]

    label, is_array = name or type(source).__name__, hasattr(source, "__array__")
    found: Contents | Dataset
    if "xarray" in libraries and not given:
        from sinr_viewer.data.readers.arrays.labelled import labelled_contents

        found = labelled_contents(label, source, options)
    elif "pandas" in libraries and not given and hasattr(source, "columns"):
        from sinr_viewer.data.readers.tables.columns import frame_contents

        found = frame_contents(label, source, options)
    elif "vtkmodules" in libraries and not is_array:
        from sinr_viewer.data.readers.vtk.grids import vtk_contents

        taking("a PyVista object")
        found = vtk_contents(label, [(None, source)], options)
    elif "trimesh" in libraries and not is_array:
        taking("a trimesh object")
        found = _of_trimesh(source, About(label))
    elif callable(source):
        if hasattr(source, "quantities"):  # A field knows its own region and types.
            field, label = source, name or source.about.name
            own = {"bounds": field.box.bounds(), "time_range": field.about.time_range} | given
            types = options.types or {key: channel.type for key, channel in field.channels.items()}
            return _of_function(field, own["bounds"], own["time_range"], label, replace(options, types=types))
        label = name or getattr(source, "__name__", "function").strip("<>")
        return _of_function(source, *taking("a function", "bounds", "time_range"), label, options)  # type: ignore[call-arg]
    elif hasattr(source, "regauged"):
        values, times = taking("a Manifold", "values", "times")
        found = replace(
            _on_faces(source.vertices, source.faces, values, times, name or "surface", source.source),
            frames=source.frames,
        )
    elif "faces" in given and "values" in given:
        faces, values, times = taking("vertices with faces and values", "faces", "values", "times")
        vertices = _points(source, name := name or "surface", (3,))
        found = _on_faces(vertices, _triangles(vertices, faces, name), values, times, name, np.arange(len(vertices)))
    elif "faces" in given:
        found = _of_faces(source, taking("vertices with faces", "faces")[0], name or "mesh")
    elif "values" in given:
        values, times = taking("points with values", "values", "times")
        found = _of_values(source, values, times, name or "points")
    else:
        found = _of_array(source, taking("an array without values", "normals")[0], name or "array", options)
    return finished(
        combined([Path(label)], [found], options.time_step) if isinstance(found, Contents) else found, options
    )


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


def _variables(values: Any, points: Array, name: str) -> dict[str, Variable]:
    """A bare array is `value`, `velocity` or `tensor`."""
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
        flat = array.reshape(len(array), -1)
        named[usual if key is None else str(key)] = Variable(flat, usual="tensor" * (flat.shape[1] in (4, 9)))
    if not named:
        raise InputError(f"{name}: the dict of values is empty.")
    return named


def _of_values(source: Any, values: Any, times: Any, name: str) -> Contents:
    points = _points(source, name, (2, 3))
    if times is not None and (times := numbers(times, name, "times")).shape != (len(points),):
        raise InputError(f"{name}: times must be of shape {points.shape[:1]}, not {times.shape}.")
    parts, plane, dropped = parts_at(name, points, _variables(values, points, name), times)
    return Contents(about=About(name, plane=plane), parts=parts, literal=True, dropped=dropped)


def _on_faces(vertices: Array, faces: Array, values: Any, times: Any, name: str, source: Array) -> Contents:
    """Each vertex has the values of its `source`, or its own. With (T,) `times`, values have a first axis for those."""
    if values is None:
        raise InputError(f"{name}: a Manifold needs values, one for each vertex.")
    given, domain, parts = values if isinstance(values, Mapping) else {"": values}, Points(points=vertices), []
    arrays = {key: numbers(each, name, "the values") for key, each in given.items()}
    moments = [None] if times is None else numbers(times, name, "times").ravel().tolist()
    if times is not None and any(each.shape[:1] != (len(moments),) for each in arrays.values()):
        raise InputError(f"{name}: on a surface, the values need a first axis with one entry for each of the times.")
    for index, time in enumerate(moments):
        own = {key: each if times is None else each[index] for key, each in arrays.items()}
        own = {key: each[source] if each.shape[:1] == (source.max() + 1,) else each for key, each in own.items()}
        bare = own.get("")
        is_flat = bare is not None and bare.shape[1:] == (2,)
        parts.append(
            Part(
                domain,
                _variables({"velocity": bare} if is_flat else own if bare is None else bare, vertices, name),
                time,
            )
        )
    return Contents(about=About(name), parts=parts, literal=True, faces=faces)


def _of_faces(source: Any, faces: Any, name: str) -> Shape:
    vertices = _points(source, name, (3,))
    return Shape.of(TriangleMesh(vertices, _triangles(vertices, faces, name)), About(name))


def _triangles(vertices: Array, faces: Any, name: str) -> Array:
    corners = numbers(faces, name, "faces")
    if corners.ndim != 2 or corners.shape[1] < 3 or not len(corners) or not (corners == corners.round()).all():
        raise InputError(f"{name}: faces must be whole numbers of shape (F, 3), not of shape {corners.shape}.")
    return triangulated(vertices, corners.clip(-1, 2**62).ravel(), np.full(len(corners), corners.shape[1]))


def _of_array(source: Any, normals: Any, name: str, options: Options) -> Contents | Dataset:
    from sinr_viewer.data.readers.arrays.loose import bare_contents

    array = numbers(source, name, "the data")
    if normals is None:
        return bare_contents(
            name,
            array if isinstance(source, np.ma.MaskedArray) or not isinstance(source, np.ndarray) else np.array(source),
            options,
        )
    if array.shape[1:] != (3,) or (normals := numbers(normals, name, "normals")).shape != array.shape:
        raise InputError(f"{name}: points and their normals must both be of shape (N, 3), not {array.shape}.")
    return Shape.of(TriangleMesh(array, NO_FACES, normals), About(name))


def _of_trimesh(source: Any, about: About) -> Shape:
    """A Trimesh, a PointCloud or a Scene."""
    import trimesh

    placed = [(np.eye(4), source)]
    if isinstance(source, trimesh.Scene):
        placed = [
            (matrix, source.geometry[name]) for matrix, name in (source.graph[n] for n in source.graph.nodes_geometry)
        ]
    meshes = [(matrix, part) for matrix, part in placed if isinstance(part, trimesh.Trimesh) and len(part.faces)]
    kept = meshes or [pair for pair in placed if isinstance(pair[1], trimesh.PointCloud)]
    if not kept:
        raise InputError(f"{about.name}: holds no triangle and no cloud of points.")
    parts = [
        Transform(matrix[:3, :3], matrix[:3, 3])
        @ TriangleMesh(
            np.asarray(part.vertices),
            np.array(part.faces) if meshes else NO_FACES,
            colours=np.asarray(part.visual.vertex_colors) / 255
            if part.visual.kind == "vertex" and len(part.visual.vertex_colors)
            else None,
        )
        for matrix, part in kept
    ]
    unused = {"lines or points": "beside the triangles"} if len(kept) < len(placed) else {}
    return Shape.of(TriangleMesh.joined(parts), about, unused=unused)


def _of_function(function: Callable[..., Any], bounds: Any, time_range: Any, name: str, options: Options) -> Dataset:
    """`function(points[, times])` gives (N,) scalars, (N, d) vectors, other (N, …) values, or a dict of those."""
    if bounds is None:
        raise InputError(f"{name}: a function needs bounds=[low, high], the corners of a box.")
    low, high = _ends(bounds, name, "bounds", ((2, 2), (2, 3)))
    span = None if time_range is None else _ends(time_range, name, "time_range", ((2,),)).tolist()
    # Denser towards the faces of the box, where a fit has data on one side only.
    unit = np.random.default_rng(0).beta(0.7, 0.7, (_SAMPLES, len(low) + 1))
    points, times = low + unit[:, :-1] * (high - low), None if span is None else span[0] + unit[:, -1] * np.ptp(span)

    def variables(points: Array, times: Array | None) -> dict[str, Variable]:
        return _variables(function(points.copy(), *[] if times is None else [times.copy()]), points, name)

    part = Part(Points(points=points, moments=times), variables(points, times))
    data, plans = assembled(
        Contents(about=About(name), parts=[part], nature="smooth", kind="function", literal=True), options
    )

    def formula(points: Array, times: Array | None) -> dict[str, Array]:
        if not len(points):
            return {plan.name: np.empty((0, len(plan.columns))) for plan in plans}
        found = variables(points, times)
        return {plan.name: np.nan_to_num(plan.take(found), posinf=0, neginf=0) for plan in plans}

    about = replace(data.about, time_range=None if span is None else (span[0], span[1]))
    return replace(data, about=about, formula=formula, region=Transform.box(low, high))


def _ends(given: Any, name: str, what: str, shapes: tuple[tuple[int, ...], ...]) -> Array:
    ends = numbers(given, name, what)
    if ends.shape not in shapes or not (np.isfinite(ends).all() and (ends[0] < ends[1]).all()):
        corners = ", two corners in 2D or 3D" if len(shapes) > 1 else ""
        raise InputError(f"{name}: {what} must be [low, high]{corners}, finite and with low below high.")
    return ends


def _points(source: Any, name: str, dims: tuple[int, ...]) -> Array:
    points = numbers(source, name, "the points")
    if points.ndim != 2 or points.shape[1] not in dims:
        shapes = " or ".join(f"(N, {dim})" for dim in dims)
        raise InputError(f"{name}: the points must be of shape {shapes}, not {points.shape}.")
    return points
