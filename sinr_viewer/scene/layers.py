"""What users change in napari's own list of layers."""

from dataclasses import dataclass

from sinr_viewer.errors import InputError


@dataclass(frozen=True)
class Layer:
    """How one part of a scene is shown. With no `name`, it has the part's."""

    name: str = ""
    opacity: float = 1.0
    visible: bool = True

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and 0 <= self.opacity <= 1):
            raise InputError("A layer's name is text, and its opacity is from 0 to 1.")
