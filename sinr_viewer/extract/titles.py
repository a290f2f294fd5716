"""What a table calls a field's axes and components."""

from sinr_viewer.fields import FieldLike


def axis_names(field: FieldLike) -> str:
    return field.about.plane.axes if field.about.plane else "xyz"[: field.latent.dim]


def column_names(field: FieldLike, name: str) -> list[str]:
    """Of a quantity's components."""
    axes = axis_names(field)
    parts = [part.translate(str.maketrans("xy", axes[:2])) for part in field.quantities[name].type.components]
    if name in ("velocity", "flow") and parts == list(axes):
        return ["uvw"["xyz".index(axis)] for axis in axes]
    return [name + "_" * bool(part) + part for part in parts]
