"""Where an item came from, and whether it is safe in a file."""

from dataclasses import dataclass

from sinr_viewer.data import Dataset
from sinr_viewer.fields import Field, FieldLike, Network
from sinr_viewer.files import KnownFile, PathLike


@dataclass(frozen=True, eq=False)
class Stored:
    """A `.sinr` file as it was when this `network` was read from it or written to it."""

    file: KnownFile
    network: Network

    @classmethod
    def of(cls, field: Field, path: PathLike) -> "Stored":
        return cls(KnownFile.of(path), field.network)

    def holds(self, field: FieldLike) -> bool:
        """Not once a fit has newer weights, or the file has been written over or removed."""
        return isinstance(field, Field) and field.network is self.network and self.file.is_unchanged


def reading_of(data: Dataset) -> str:
    """Python that reads the data again."""
    options = "".join(f", {key}={value!r}" for key, value in data.options.items())
    return f"sv.read({[str(path.resolve()) for path in data.files]!r}{options})"
