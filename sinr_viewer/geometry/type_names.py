"""Field types as users name them."""

import re
from collections.abc import Callable

from sinr_viewer.errors import InputError
from sinr_viewer.geometry.field_type import FieldType

TYPES: dict[str, Callable[[int], FieldType]] = {
    "scalar": FieldType.scalar,
    "pseudo-scalar": lambda dim: FieldType(dim, odd=True),
    "density": lambda dim: FieldType(dim, weight=-1),
    "length": FieldType.length,
    "vector": FieldType.vector,
    "covector": lambda dim: FieldType(dim, lower=1),
    "pseudo-vector": lambda dim: FieldType(dim, upper=1, odd=True),
    "normal": FieldType.normal,
    "tensor": FieldType.tensor,
    "diffusion": FieldType.tensor,
    "multivector": lambda dim: FieldType(dim, multivector=True),
    "line": lambda dim: FieldType(dim, frequency=2),
    "cross": lambda dim: FieldType(dim, frequency=4),
}
_OTHER_NAMES = {"symmetric": "tensor", "symmetrictensor": "tensor", "stress": "tensor", "axialvector": "pseudo-vector"}


def type_named(name: str | FieldType, dim: int) -> FieldType:
    """One of `TYPES`, "tensor(r,s)" with r upper and s lower indices, or "irrep(k)". Case and hyphens are free."""
    if isinstance(name, FieldType):
        if name.dim != dim:
            raise InputError(f"A {name.dim}D field type does not suit a {dim}D field.")
        return name
    key = re.sub(r"[\s_-]", "", str(name).lower())
    if found := re.fullmatch(r"tensor\((\d{1,3}),(\d{1,3})\)", key):
        return FieldType(dim, int(found[1]), int(found[2]))
    if found := re.fullmatch(r"irrep\((\d{1,3})\)", key):
        return FieldType(dim, frequency=int(found[1]))
    known = {known.replace("-", ""): known for known in TYPES} | _OTHER_NAMES
    if key not in known:
        raise InputError(f"There is no field type '{name}'. The types are: {', '.join(TYPES)}, tensor(r,s), irrep(k).")
    return TYPES[known[key]](dim)


def names_of_size(size: int, dim: int) -> list[str]:
    """The types whose values have this many numbers."""
    names = [name for name in TYPES if dim == 2 or name not in ("line", "cross")]
    names += [f"tensor({upper},{rank - upper})" for rank in range(2, 5) for upper in range(rank, -1, -1)]
    return [name for name in names if type_named(name, dim).size == size]
