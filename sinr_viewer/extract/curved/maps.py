"""A field on the globe as a flat one, in the world's longitude and latitude about z's origin.

The projection stays where it is, so steering turns the globe beneath it.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sinr_viewer.domains.curved.base import CurvedSurface
from sinr_viewer.domains.curved.globe import bounds_in_degrees, degrees_of, east_and_north, on_sphere
from sinr_viewer.domains.curved.tangents import coefficients_of, unit
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About, Channel, FieldLike
from sinr_viewer.fields.surface_field import flattened
from sinr_viewer.fields.surface_quantities import surface_of
from sinr_viewer.geometry import Array, FieldType, Latent, Transform


def is_globe(field: FieldLike) -> bool:
    return bool(field.about.surface and field.about.surface.is_globe)


def points_at(field: FieldLike, places: Array) -> Array:
    """(N, 3): on the posed globe, at these (N, 2) longitudes and latitudes."""
    return field.latent.to_world @ unit(on_sphere(places) @ np.linalg.inv(field.latent.frame).T)


def points_on_globe(field: FieldLike, places: Array) -> Array:
    """The same, of what a user gave."""
    if np.abs(places[:, 1]).max(initial=0) > 90:
        raise InputError("A point on the globe is a longitude, and then a latitude from −90 to 90.")
    return points_at(field, places)


def places_of(field: FieldLike, points: Array) -> Array:
    """The inverse, with longitudes that run on through the field's region."""
    return degrees_of(points - field.latent.origin, float((map_box(field) @ [0.5, 0.5])[0]))


def map_box(field: FieldLike) -> Transform:
    """The region of the map that it covers."""
    return _box(surface_of(field), field.latent.frame.tobytes())


@lru_cache(maxsize=8)
def _box(surface: CurvedSurface, frame: bytes) -> Transform:
    matrix = np.frombuffer(frame).reshape(3, 3)
    if np.allclose(matrix / matrix[2, 2].clip(min=1e-300), np.eye(3)):
        return Transform.box(*bounds_in_degrees(surface.mesh.nodes))
    if surface.mesh.triangles.area > 2 * np.pi:
        return Transform.box([-180, -90], [180, 90])
    low, high = bounds_in_degrees(surface.mesh.nodes[:: len(surface.mesh.nodes) // 4000 + 1] @ matrix.T)
    room = 0.03 * (high - low) * [high[0] - low[0] < 330, 1]
    return Transform.box(np.maximum(low - room, [-360, -90]), np.minimum(high + room, [720, 90]))


def compass_values(field: FieldLike, name: str, places: Array, values: Array) -> Array:
    """(N, size): a quantity's values in space, as components east and north."""
    channel = field.quantities[name]
    values = values.reshape(len(values), channel.type.size)
    return coefficients_of(channel.along, channel.type, east_and_north(places), values) if channel.along else values


@dataclass(frozen=True, eq=False)
class MapField:
    """For the views of flat fields. A vector keeps its size, and points where its streamline runs on the map."""

    globe: FieldLike
    steerable = False
    pictures = ()
    latent = Latent(np.eye(2), np.zeros(2))

    @cached_property
    def about(self) -> About:
        return replace(self.globe.about, surface=None, position_unit="degrees")

    @cached_property
    def quantities(self) -> Mapping[str, Channel]:
        return {
            name: flattened(own) if own.along else replace(own, type=FieldType(2, own.type.rank, odd=own.type.odd))
            for name, own in self.globe.quantities.items()
        }

    @property
    def channels(self) -> Mapping[str, Channel]:
        return {name: self.quantities[name] for name in self.globe.channels}

    @property
    def box(self) -> Transform:
        return map_box(self.globe)

    def covers(self, places: Array, time: Any = None, *, channel: str | None = None) -> Array:
        inside = np.abs(self.box.inverse() @ places - 0.5).max(axis=1) <= 0.5
        return np.asarray(inside & self.globe.covers(points_at(self.globe, places), time, channel=channel))

    def __call__(self, places: Array, time: Any = None, *, channels: Iterable[str] | None = None) -> dict[str, Array]:
        found = {}
        for name, values in self.globe(points_at(self.globe, places), time, channels=channels).items():
            kind = self.quantities[name].type
            if self.globe.quantities[name].along:
                values = compass_values(self.globe, name, places, values)
            else:
                values = values.reshape(len(values), -1)[:, : kind.size]
            if kind.rank == 1:
                ahead = unit(np.c_[values[:, 0], values[:, 1] * np.cos(np.radians(places[:, 1]))])
                values = ahead * np.hypot(*values.T)[:, None]
            found[name] = values.reshape(len(values), *kind.shape)
        return found
