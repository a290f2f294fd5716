"""What a table calls a field's axes and components."""

from collections.abc import Sequence

from sinr_viewer.extract.curved.maps import compass_values, is_globe, places_of
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array


def axis_names(field: FieldLike) -> Sequence[str]:
    if is_globe(field):
        return "longitude", "latitude"
    return field.about.plane.axes if field.about.plane else "xyz"[: field.latent.dim]


def axis_unit(field: FieldLike) -> str:
    return "degrees" if is_globe(field) else field.about.position_unit


def tabled(field: FieldLike, name: str, points: Array, values: Array) -> Array:
    """A quantity's (N, size) values as its columns have them."""
    return compass_values(field, name, places_of(field, points), values) if is_globe(field) else values


def column_names(field: FieldLike, name: str) -> list[str]:
    """Of a quantity's components."""
    if is_globe(field) and (kind := field.quantities[name].along) and kind.shape:
        if kind.rank == 1:
            return [f"eastward_{name}", f"northward_{name}"]
        return [f"{name}_{part.translate(str.maketrans('xy', 'en'))}" for part in kind.components]
    axes = "xyz" if is_globe(field) else "".join(axis_names(field))
    parts = [part.translate(str.maketrans("xy", axes[:2])) for part in field.quantities[name].type.components]
    if name in ("velocity", "flow") and parts == list(axes):
        return ["uvw"["xyz".index(axis)] for axis in axes]
    return [name + "_" * bool(part) + part for part in parts]
