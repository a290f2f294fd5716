"""Field types as users name them."""

from collections.abc import Callable

from sinr_viewer.errors import InputError
from sinr_viewer.geometry.field_type import FieldType

TYPES: dict[str, Callable[[int], FieldType]] = {
    "scalar": FieldType.scalar,
    "length": FieldType.length,
    "vector": FieldType.vector,
    "normal": FieldType.normal,
}


def type_named(name: str | FieldType, dim: int) -> FieldType:
    if isinstance(name, FieldType):
        if name.dim != dim:
            raise InputError(f"A {name.dim}D field type does not suit a {dim}D field.")
        return name
    if (key := str(name).strip().lower()) not in TYPES:
        raise InputError(f"There is no field type '{name}'. The types are: {', '.join(TYPES)}.")
    return TYPES[key](dim)
