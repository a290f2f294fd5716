"""A VTK grid's arrays, with what VTK says of them."""

import re
from typing import Any

import numpy as np

from sinr_viewer.data.contents import Variable
from sinr_viewer.geometry import Array

_HIDDEN_POINT, _HIDDEN_CELL = 2, 32  # Bits of vtkGhostType.
_DIGITS = str.maketrans("123", "xyz")
_TENSOR_WORDS = re.compile("stress|strain|tensor|sigma|cauchy", re.IGNORECASE)
_MASKS = ("vtkGhostType", "vtkValidPointMask")


def variables_of(data: Any) -> tuple[dict[str, Variable], dict[str, str]]:
    """Of a grid's point data or cell data: the arrays of numbers, and why others are not used."""
    attributes, variables, unused = data.VTKObject, {}, {}
    roles = {"GetNormals": "normals", "GetTCoords": "texture coordinates", "GetGlobalIds": "numbering"}
    aside = {array.GetName(): why for getter, why in roles.items() if (array := getattr(attributes, getter)())}
    active = [
        array.GetName()
        for array in (attributes.GetVectors() or attributes.GetScalars(), attributes.GetScalars())
        if array
    ]
    for stored in data:
        if stored in _MASKS:
            continue
        if (values := np.asarray(data[stored])).dtype.kind not in "fiub":
            unused[stored] = "text"
            continue
        name, unit = (
            found.groups() if (found := re.fullmatch(r"(.+) \[(.{2,}|[A-Wa-hl-t-])\]", stored)) else (stored, "")
        )
        is_active = stored in active[:1] if values.ndim > 1 else stored in active
        variables[name] = Variable(
            values,
            unit.strip("-"),
            usual=_usual(attributes, stored, values),
            active=is_active,
            aside=aside.get(stored, ""),
        )
    return variables, unused


def hidden_in(data: Any, *, on_cells: bool) -> Array | None:
    """The nodes or cells that are blanked."""
    marks = [np.asarray(data[_MASKS[1]]) == 0] if _MASKS[1] in data else []
    if _MASKS[0] in data:
        marks.append(np.asarray(data[_MASKS[0]]) & (_HIDDEN_CELL if on_cells else _HIDDEN_POINT) > 0)
    return np.any(marks, axis=0) if marks else None


def _usual(attributes: Any, name: str, values: Array) -> str:
    """Six components are in the order of their own names, or else in VTK's, if the array is a tensor at all."""
    if values.shape[1:] != (6,):
        return "tensor" if values.shape[1:] == (9,) else ""
    stored, marked = attributes.GetAbstractArray(name), attributes.GetTensors()
    names = [re.sub("[^xyz]", "", (stored.GetComponentName(k) or "").lower().translate(_DIGITS)) for k in range(6)]
    if all(len(each) == 2 for each in names):
        return "tensor:" + ",".join(names)
    return "tensor:vtk" if (marked and marked.GetName() == name) or _TENSOR_WORDS.search(name) else ""
