"""Which of a VTK grid's arrays to fit."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

_HIDDEN_POINT, _HIDDEN_CELL = 2, 32  # Bits of vtkGhostType.
_DIGITS = str.maketrans("123", "xyz")
_TENSOR_WORDS = re.compile("stress|strain|tensor|sigma|cauchy", re.IGNORECASE)
_APPEARANCE = ("normals", "tcoords", "texture coordinates", "rgb", "rgba")


@dataclass(frozen=True, eq=False)
class Choice:
    name: str
    values: Array
    on_cells: bool
    active: bool
    usual: str = ""  # The type of an array of 6 or 9 components, if the file tells.


def arrays_of(grid: Any, everything: bool = False) -> list[Choice]:
    """The numeric arrays, those of points first. VTK's own, normals and colours only if asked for."""
    arrays: dict[str, Choice] = {}
    for on_cells, data in ((False, grid.point_data), (True, grid.cell_data)):
        attributes = data.VTKObject
        active = [a.GetName() for a in (attributes.GetVectors(), attributes.GetScalars()) if a is not None]
        looks = [a.GetName() for a in (attributes.GetNormals(), attributes.GetTCoords()) if a is not None]
        for name in list(data.keys()):
            values = np.asarray(data[name])
            is_colour = values.ndim == 2 and values.dtype == np.uint8
            is_data = not (name in looks or name.startswith("vtk") or name.lower() in _APPEARANCE or is_colour)
            if values.dtype.kind in "fiub" and (is_data or everything):
                is_active = name == (active[0] if values.ndim == 2 else active[-1]) if active else False
                arrays.setdefault(name, Choice(name, values, on_cells, is_active, _usual(attributes, name, values)))
    return list(arrays.values())


def _usual(attributes: Any, name: str, values: Array) -> str:
    """Six components are in the order of their own names, or else in VTK's, if the array is a tensor at all."""
    if values.shape[1:] != (6,):
        return "tensor" if values.shape[1:] == (9,) else ""
    stored, marked = attributes.GetAbstractArray(name), attributes.GetTensors()
    names = [re.sub("[^xyz]", "", (stored.GetComponentName(k) or "").lower().translate(_DIGITS)) for k in range(6)]
    if all(len(each) == 2 for each in names):
        return "tensor:" + ",".join(names)
    return "tensor:vtk" if (marked and marked.GetName() == name) or _TENSOR_WORDS.search(name) else ""


def choose(name: str, grid: Any, wanted: str | None) -> Choice:
    """The wanted array, or the active or only vector, tensor or scalar. Its hidden values are NaN."""
    arrays = arrays_of(grid, everything=wanted is not None)
    names = ", ".join(f"'{array.name}'" for array in arrays) or "none"
    if wanted is not None:
        found = [a for a in arrays if a.name == wanted] or [a for a in arrays if a.name.lower() == wanted.lower()]
        if not found:
            raise InputError(f"{name}: has no array '{wanted}'. Its arrays are: {names}.")
    elif not arrays:
        raise InputError(f"{name}: holds no data array, or was cut off before its first.")
    else:
        vectors = [array for array in arrays if array.values.shape[1:] in ((2,), (3,))]
        found = vectors or [a for a in arrays if a.usual] or [a for a in arrays if a.values.ndim == 1] or arrays
        found = [array for array in found if array.active][:1] or found
    if len(found) > 1:
        raise InputError(f"{name}: holds several arrays. Choose one with --array (array= in Python): {names}.")
    choice = found[0]
    return replace(choice, values=_visible(choice, grid.cell_data if choice.on_cells else grid.point_data))


def _visible(choice: Choice, data: Any) -> Array:
    values = choice.values.astype(np.float64)
    if "vtkGhostType" in data:
        values[np.asarray(data["vtkGhostType"]) & (_HIDDEN_CELL if choice.on_cells else _HIDDEN_POINT) > 0] = np.nan
    if "vtkValidPointMask" in data:
        values[np.asarray(data["vtkValidPointMask"]) == 0] = np.nan
    return values
