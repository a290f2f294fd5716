"""A field's values on a grid."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sinr_viewer import progress
from sinr_viewer.errors import InputError
from sinr_viewer.extract.lattice import Lattice, require_resolution
from sinr_viewer.extract.sampling import dtype_for, values_at
from sinr_viewer.extract.surface import has_surface
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.fields.arguments import require_time
from sinr_viewer.fields.channels import channel_columns
from sinr_viewer.fields.devices import CPU
from sinr_viewer.fields.sampled import SampledField
from sinr_viewer.fields.spacetime import at_rest
from sinr_viewer.geometry import Array, Transform

_BATCH = 1 << 18
_USUAL_RESOLUTION = {2: 256, 3: 128}
_FEWEST_CELLS = 32  # Along any axis of a field, by default.
_ROOM = {"cubic": 4, "any": 64}  # How many times the usual number of cells a default grid may have.


def is_image(field: FieldLike) -> bool:
    return (
        field.latent.dim == 2
        and field.about.y_down
        and field.about.position_unit == "px"
        and "velocity" not in field.channels
    )


def world_lattice(field: FieldLike, resolution: int | None = None, *, oblique: bool = False) -> Lattice:
    """Square cells over the posed field's bounds: their corners, or for an image their centres.

    Unless a resolution is given, an image keeps its pixels, and any other field is resolved along every axis.
    """
    low, high = field.box.bounds()
    if resolution is not None:
        require_resolution(resolution)
    if not is_image(field):
        return Lattice.over(Transform.box(low, high), resolution) if resolution else _resolving(field, oblique)
    step = (high - low).max() / resolution if resolution else 1.0
    counts = np.ceil((high - low) / step - 1e-6).clip(min=1)
    corner = (low + high - counts * step) / 2
    return Lattice.centres(Transform.box(corner, corner + counts * step), tuple(int(count) for count in counts))


def _resolving(field: FieldLike, oblique: bool) -> Lattice:
    """Cells no larger than the field's own, and cubic where that is cheap.

    A thin field that is turned would need too many along the world's axes. An `oblique` grid then has its axes.
    """
    box, bounds, dim = field.box, Transform.box(*field.box.bounds()), field.latent.dim
    own = np.maximum(
        own.cells if isinstance(own := at_rest(field), Field | SampledField) and not has_surface(field) else 0,
        [_FEWEST_CELLS] * dim,
    )
    usual, sides = _USUAL_RESOLUTION[dim], bounds.sides
    # A step along a world's axis crosses at most one of the field's cells along each of its own.
    needed = (np.abs(np.linalg.inv(box.matrix)) * own[:, None]).max(axis=0) * sides
    counts, budget = np.ceil(np.maximum(needed, usual * sides / sides.max()) - 1e-6), max(usual**dim, own.prod())
    longest = int(np.ceil((needed / sides).max() * sides.max() - 1e-6))
    if longest <= usual or np.prod(longest * sides / sides.max()) <= _ROOM["cubic"] * budget / dim:
        return Lattice.over(bounds, max(longest, usual))
    if counts.prod() > _ROOM["any"] * budget / (dim - 1) ** 2:
        if not (oblique and np.allclose((unit := box.matrix / box.sides).T @ unit, np.eye(dim), atol=1e-6)):
            raise InputError(
                f"{field.about.name} is thin and lies at an angle, so a grid along the world's axes would need "
                f"{' × '.join(f'{n:,.0f}' for n in counts)} cells. Write .vti or .csv, or give a resolution."
            )
        bounds, counts = box, np.ceil(np.maximum(own, usual * box.sides / box.sides.max()) - 1e-6)
    return Lattice(tuple(int(n) + 1 for n in counts), bounds @ Transform.scale(1 / counts))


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
        oblique: bool = False,
    ) -> Grid:
        require_time(field, time)
        return cls(field, world_lattice(field, resolution, oblique=oblique), chosen_channels(field, channels), time)

    def __getstate__(self) -> dict[str, Any]:
        field = self.field.to(CPU) if isinstance(self.field, Field) else self.field
        return self.__dict__ | {"field": field, "dtype": self.dtype}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A cluster's worker evaluates on its own default device, whichever the client has."""
        field = state["field"]
        self.__dict__.update(state, field=field.to(None) if isinstance(field, Field) else field)

    @property
    def columns(self) -> dict[str, slice]:
        return channel_columns({name: self.field.quantities[name] for name in self.names})

    @property
    def width(self) -> int:
        return sum(self.field.quantities[name].type.size for name in self.names)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.lattice.shape[::-1] + (self.width,) * (self.width > 1)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        return dtype_for(self.field, self.names, self.time)

    def block(self, spans: tuple[slice, ...]) -> Array:
        """The part of the array that these slices of its axes in space cut out."""
        counts = self.lattice.shape[::-1]
        starts, stops = np.array([span.indices(count)[:2] for span, count in zip(spans, counts, strict=False)]).T
        shape = tuple((stops - starts).tolist())
        part = Lattice(shape, self.lattice.placement @ Transform(np.eye(len(shape))[::-1], starts[::-1]))
        values = np.empty((part.size, self.width), dtype=self.dtype)
        for start in range(0, part.size, _BATCH):
            progress.report(start / part.size)
            values[start : start + _BATCH] = self.at(part.points(start, start + _BATCH))
        return values.reshape(shape + self.shape[len(shape) :])

    def array(self) -> Array:
        values = self.block((slice(None),) * len(self.lattice.shape))
        if np.isnan(values).all():
            raise self.no_values()
        return values

    def batches(self) -> Iterator[Array]:
        """The lattice's points, with x running fastest."""
        flipped = self.lattice.placement @ Transform(np.eye(len(self.lattice.shape))[::-1])
        for start in range(0, self.lattice.size, _BATCH):
            progress.report(start / self.lattice.size)
            yield Lattice(self.lattice.shape[::-1], flipped).points(start, start + _BATCH)

    def at(self, points: Array) -> Array:
        """(N, width)."""
        return values_at(self.field, points, self.names, self.time, float(self.lattice.placement.sides.max()))[0]

    def no_values(self) -> InputError:
        return InputError(
            f"{self.field.about.name} has no value at any point of a grid of {' × '.join(map(str, self.lattice.shape))}"
            ". Give a higher resolution, or none."
        )


def chosen_channels(field: FieldLike, channels: Iterable[str] | None) -> tuple[str, ...]:
    names = tuple(dict.fromkeys([channels] if isinstance(channels, str) else channels or field.channels))
    for name in set(names) - field.quantities.keys():
        raise InputError(f"{field.about.name} has no channel '{name}', only {', '.join(field.quantities)}.")
    return names
