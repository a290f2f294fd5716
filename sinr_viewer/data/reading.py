"""`read`: from whatever a user has to a Dataset."""

import dataclasses
import math
import os
from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal

import numpy as np

from sinr_viewer.data.dataset import Dataset, Samples
from sinr_viewer.data.declaring import Declaration, Types, declared
from sinr_viewer.data.formats import holds_arrays, read_files
from sinr_viewer.errors import InputError
from sinr_viewer.model import About

_KEYWORDS = {
    "a Dataset": (),
    "files": ("array", "time_step"),
    "a PyVista object": ("array",),
    "a trimesh object": (),
    "a function": ("bounds", "time_range"),
    "points with values": ("values", "times"),
    "vertices with faces": ("faces",),
    "an array without values": ("normals",),
}
_NATURES = ("smooth", "measured", "sharp", "simulated")


def read(
    source: Any,
    values: Any = None,
    *,
    name: str | None = None,
    array: str | None = None,
    types: Types = None,
    time_step: float | None = None,
    times: Any = None,
    normals: Any = None,
    faces: Any = None,
    bounds: Any = None,
    time_range: tuple[float, float] | None = None,
    nature: Literal["smooth", "measured", "sharp", "simulated"] | None = None,
) -> Dataset:
    """Read a path or a list of paths, arrays, a trimesh or PyVista object, or a function over `bounds`.

    `array` picks a VTK array or a table's column, and `time_step` is the time between files.
    `types` declares a field type, or one for each name; in a file with arrays, those names pick the arrays.
    (N, d) points take `values` and perhaps `times`, or `faces`, or `normals`. `nature` overrides the recipe.

    >>> read([[0, 0], [1, 0], [0, 2], [1, 2]], [5, 6, 7, 8]).contents()
    '4 values of value'
    """
    given = {"values": values, "array": array, "time_step": time_step, "times": times, "normals": normals}
    given |= {"faces": faces, "bounds": bounds, "time_range": time_range}
    form = _form(source, given)
    for keyword, value in given.items():
        if value is not None and keyword not in _KEYWORDS[form]:
            raise InputError(f"'{keyword}' does not apply to {form}.")
    if time_step is not None and not (isinstance(time_step, Real) and 0 < float(time_step) < math.inf):
        raise InputError(f"The time step must be a positive number, not {time_step!r}.")
    has_arrays = form == "a PyVista object" or (
        form == "files" and holds_arrays(source if _is_path(source) else source[0])
    )
    if isinstance(types, Mapping) and types and has_arrays and array is None:
        data = _joined([_named_array(form, source, given, name, *pair) for pair in types.items()])
    else:
        only = next(iter(types.values()), None) if isinstance(types, Mapping) else types
        data = declared(_read(form, source, given | {"declaration": only}, name), types)
    if nature is not None:
        if nature not in _NATURES or not isinstance(data, Samples):
            raise InputError(f"'nature' applies to values, and is one of: {', '.join(_NATURES)}.")
        data = dataclasses.replace(data, nature=nature)
    if form == "files":
        options = {"array": array, "types": types, "time_step": time_step}
        data = dataclasses.replace(data, options={key: value for key, value in options.items() if value is not None})
    return data if name is None else dataclasses.replace(data, about=dataclasses.replace(data.about, name=name))


def _named_array(
    form: str, source: Any, given: dict[str, Any], name: str | None, key: str, kind: Declaration
) -> Dataset:
    """An array goes by its own name, or by its channel's."""
    return declared(
        _read(form, source, given | {"array": None if key in ("velocity", "tensor") else key}, name), {key: kind}
    )


def _joined(parts: list[Any]) -> Dataset:
    first: Samples = parts[0]
    if not all(np.array_equal(part.points, first.points) for part in parts):
        raise InputError(f"{first.about.name}: those arrays are not valid at the same points, so fit them one by one.")
    alike = first.between and all(np.array_equal(part.between[0], first.between[0]) for part in parts)
    return dataclasses.replace(
        first,
        channels={key: channel for part in parts for key, channel in part.channels.items()},
        values=np.column_stack([part.values for part in parts]),
        between=(first.between[0], np.column_stack([p.between[1] for p in parts])) if alike and first.between else None,
        notes=tuple(
            dict.fromkeys(
                note for part in parts for note in part.notes if "Not used" not in note and "not used" not in note
            )
        ),
    )


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _form(source: Any, given: dict[str, Any]) -> str:
    libraries = {cls.__module__.partition(".")[0] for cls in type(source).__mro__}
    is_array = hasattr(source, "__array__")
    if isinstance(source, Dataset):
        return "a Dataset"
    if isinstance(source, list | tuple) and not source:
        raise InputError("There is nothing to read: the list is empty.")
    if _is_path(source) or (isinstance(source, list | tuple) and all(map(_is_path, source))):
        return "files"
    if "vtkmodules" in libraries and not is_array:
        return "a PyVista object"
    if "trimesh" in libraries and not is_array:
        return "a trimesh object"
    if callable(source):
        return "a function"
    if given["faces"] is not None:
        return "vertices with faces"
    return "an array without values" if given["values"] is None else "points with values"


def _read(form: str, source: Any, given: dict[str, Any], name: str | None) -> Dataset:
    match form:
        case "a Dataset":
            return source
        case "files":
            return read_files(
                [source] if _is_path(source) else source, given["array"], given["time_step"], given.get("declaration")
            )
        case "a PyVista object":
            import pyvista

            from sinr_viewer.data.vtk_grids import dataset_of

            return dataset_of([(name or type(source).__name__, pyvista.wrap(source))], given["array"], None)
        case "a trimesh object":
            from sinr_viewer.data.gltf import shape_of

            return shape_of(source, About(name or type(source).__name__))
        case "a function":
            from sinr_viewer.data.functions import sample_function

            about = About(name or getattr(source, "__name__", "function").strip("<>"))
            if given["bounds"] is None:
                raise InputError(f"{about.name}: a function needs bounds=[low, high], the corners of a box.")
            return sample_function(source, given["bounds"], given["time_range"], about)
    from sinr_viewer.data import arrays

    if form == "points with values":
        return arrays.samples_of(source, given["values"], given["times"], "simulated", name or "points")
    if form == "vertices with faces":
        return arrays.mesh_of(source, given["faces"], name or "mesh")
    return arrays.bare_array(source, given["normals"], name or "array")
