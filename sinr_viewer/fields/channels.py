"""A field's named outputs."""

from collections.abc import Mapping
from dataclasses import dataclass

from sinr_viewer.geometry import FieldType


@dataclass(frozen=True)
class Channel:
    """One named output of a field.

    The body gives the logit of a `probability`, and the square root of a `positive` definite tensor. A derived
    quantity that needs a `metric` follows its type only as long as angles are kept. Of a `band`, the body gives
    a signed distance, and the probability is high where that is below 1. A part of a 3D tensor that is out of a
    2D field's plane `completes` the channel of that name. On a curved surface, a channel that lies `along` it has that
    2D type in the surface's frames.
    """

    type: FieldType
    unit: str = ""
    probability: bool = False
    positive: bool = False
    metric: bool = False
    band: bool = False
    completes: str = ""
    along: FieldType | None = None

    @property
    def transported(self) -> int:
        """How many of its indices turn with a surface's tangent plane."""
        return self.type.rank if self.along else 0


def channel_columns(channels: Mapping[str, Channel]) -> dict[str, slice]:
    """Where each channel lies when all are flattened side by side."""
    columns, start = {}, 0
    for name, channel in channels.items():
        columns[name] = slice(start, start + channel.type.size)
        start += channel.type.size
    return columns


def velocity_in(channels: Mapping[str, Channel]) -> str | None:
    """The first channel of true vectors."""
    return next(
        (name for name, channel in channels.items() if channel.type == FieldType.vector(channel.type.dim)), None
    )


def shape_channels(unit: str, coloured: bool = False) -> dict[str, Channel]:
    return {
        "occupancy": Channel(FieldType.scalar(3), probability=True),
        "distance": Channel(FieldType.length(3), unit),
        "normal": Channel(FieldType.normal(3)),
    } | ({"colour": Channel(FieldType(3, colour=True))} if coloured else {})
