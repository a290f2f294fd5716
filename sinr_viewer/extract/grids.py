"""A field's values on a grid whose axes are the world's."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract.lattice import Lattice, require_resolution
from sinr_viewer.extract.surface import has_surface
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.model import FieldLike
from sinr_viewer.model.network import channel_columns

_BATCH = 1 << 18
_USUAL_RESOLUTION = {2: 256, 3: 128}


def is_image(field: FieldLike) -> bool:
    return field.latent.dim == 2 and field.about.y_down and field.about.position_unit == "px"


def world_lattice(field: FieldLike, resolution: int | None = None) -> Lattice:
    """Square cells over the posed field's bounds: their corners, or for an image their centres.

    Unless a resolution is given, an image keeps its pixels.
    """
    low, high = field.box.bounds()
    if resolution is not None:
        require_resolution(resolution)
    if not is_image(field):
        return Lattice.over(Transform.box(low, high), resolution or _USUAL_RESOLUTION[len(low)])
    step = (high - low).max() / resolution if resolution else 1.0
    counts = np.ceil((high - low) / step - 1e-6).clip(min=1)
    corner = (low + high - counts * step) / 2
    return Lattice.centres(Transform.box(corner, corner + counts * step), tuple(int(count) for count in counts))


@dataclass(frozen=True)
class Grid:
    """The `names` channels of a field on a lattice. As an array it is [(z,) y, x, component], with the channels
    side by side, and with no last axis if there is only one number. Gaps in the data are NaN."""

    field: FieldLike
    lattice: Lattice
    names: tuple[str, ...]
    time: float | None = None

    @classmethod
    def of(
        cls,
        field: FieldLike,
        resolution: int | None = None,
        *,
        channels: Iterable[str] | None = None,
        time: float | None = None,
    ) -> Grid:
        return cls(field, world_lattice(field, resolution), chosen_channels(field, channels), time)

    @property
    def columns(self) -> dict[str, slice]:
        return channel_columns({name: self.field.quantities[name] for name in self.names})

    @property
    def width(self) -> int:
        return sum(self.field.quantities[name].type.size for name in self.names)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lattice.shape[::-1] + (self.width,) * (self.width > 1)

    def block(self, spans: tuple[slice, ...]) -> Array:
        """The part of the array that these slices of its axes in space cut out, as float32."""
        counts = self.lattice.shape[::-1]
        starts, stops = np.array([span.indices(count)[:2] for span, count in zip(spans, counts, strict=False)]).T
        shape = tuple((stops - starts).tolist())
        part = Lattice(shape, self.lattice.placement @ Transform(np.eye(len(shape))[::-1], starts[::-1]))
        values = np.empty((part.size, self.width), dtype=np.float32)
        for start in range(0, part.size, _BATCH):
            values[start : start + _BATCH] = self.at(part.points(start, start + _BATCH))
        return values.reshape(shape + self.shape[len(shape) :])

    def array(self) -> Array:
        return self.block((slice(None),) * len(self.lattice.shape))

    def batches(self) -> Iterator[Array]:
        """The lattice's points, with x running fastest."""
        flipped = self.lattice.placement @ Transform(np.eye(len(self.lattice.shape))[::-1])
        for start in range(0, self.lattice.size, _BATCH):
            yield Lattice(self.lattice.shape[::-1], flipped).points(start, start + _BATCH)

    def at(self, points: Array) -> Array:
        """(N, width). A shape has no gaps: away from its surface, its occupancy is simply low."""
        covered = slice(None) if has_surface(self.field) else self.field.covers(points)
        values = np.full((len(points), self.width), np.nan)
        values[covered] = side_by_side(self.field(points[covered], self.time, channels=self.names))
        return values


def chosen_channels(field: FieldLike, channels: Iterable[str] | None) -> tuple[str, ...]:
    names = tuple([channels] if isinstance(channels, str) else channels or field.channels)
    for name in set(names) - field.quantities.keys():
        raise InputError(f"{field.about.name} has no channel '{name}', only {', '.join(field.quantities)}.")
    return names


def side_by_side(values: dict[str, Array]) -> Array:
    return np.concatenate([part.reshape(len(part), int(np.prod(part.shape[1:]))) for part in values.values()], axis=1)
