"""Whether a field is safe in a file."""

from dataclasses import dataclass

from sinr_viewer.files import KnownFile, PathLike
from sinr_viewer.model import Field, FieldLike, Network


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
