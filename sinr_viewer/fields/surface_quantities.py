"""What follows from a field on a curved surface. It needs only the field's values, so data and fits share it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from sinr_viewer.domains.curved.base import EARTH_RADIUS, CurvedSurface, Spots
from sinr_viewer.domains.curved.globe import degrees_of, east_and_north
from sinr_viewer.domains.curved.tangents import in_space
from sinr_viewer.fields.about import About
from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.derived import Quantity, quantities_of
from sinr_viewer.fields.protocol import FieldLike
from sinr_viewer.fields.units import per_length
from sinr_viewer.geometry import Array, FieldType, Transform

COMPASS = ("east", "north")
# Of the nodes' spacing. Interpolated data has kinks, and a network is smooth.
_STEPS = {"network": 0.125, "data": 1.0}
_VECTOR, _SIGN_FLIP = FieldType.vector(2), FieldType(2, odd=True)


@dataclass(frozen=True)
class SurfaceQuantity(Quantity):
    """`compute` takes the field, the source's name, (N, 3) points in the world, and perhaps their times."""

    compute: Callable[..., Array]  # type: ignore[assignment]


def surface_of(field: FieldLike) -> CurvedSurface:
    assert field.about.surface
    return field.about.surface


def spots_on(field: FieldLike, points: Array) -> Spots:
    """The nearest places of the field's surface, as it is posed."""
    g = field.latent.to_world
    spots = surface_of(field).nearest(g.inverse() @ points)
    return Spots(g @ spots.points, FieldType.normal(3).apply(g.matrix, spots.normals), spots.on)


def along(vectors: Array, normals: Array) -> Array:
    """Without their part along the normals."""
    return vectors - np.vecdot(vectors, normals)[:, None] * normals


def derived_for(channels: Mapping[str, Channel], about: About) -> dict[str, Quantity]:
    named, surface = tuple(channels.items()), about.surface
    if surface is None:
        return quantities_of(named, about.position_unit)
    return _on_surface(named, about.position_unit, surface.is_globe, surface.two_sided)


@lru_cache(maxsize=32)
def _on_surface(
    named: tuple[tuple[str, Channel], ...], position_unit: str, is_globe: bool, two_sided: bool
) -> dict[str, Quantity]:
    tensors = tuple((name, own) for name, own in named if not (own.along and own.along.frequency))
    found = {name: each for name, each in quantities_of(tensors, "").items() if not each.differentiates}
    for source, channel in named:
        for name, quantity in _of_channel(source, channel, "m" if is_globe else position_unit, is_globe, two_sided):
            found[f"{name} of {source}" if name in found or name in dict(named) else name] = quantity
    for source, channel in [*named, *((name, each.channel) for name, each in found.items())] if is_globe else ():
        for axis, word in enumerate(COMPASS if channel.type.rank == 1 and channel.along else ()):
            own = Channel(FieldType(3, odd=channel.type.odd, weight=_weight(channel.type)), channel.unit, metric=True)
            base = found[source].source if source in found else source
            found[f"{source} {word}"] = SurfaceQuantity(base, own, partial(_component, source, axis))
    return found


def _of_channel(
    source: str, channel: Channel, length: str, is_globe: bool, two_sided: bool
) -> Iterator[tuple[str, Quantity]]:
    kind, radius, (factor, rate) = channel.type, EARTH_RADIUS if is_globe else 1.0, per_length(channel.unit, length)

    def quantity(flat: FieldType, unit: str, compute: Callable[..., Array], gain: float) -> Quantity:
        own = Channel(in_space(flat, two_sided=two_sided), unit, metric=True, along=flat)
        return SurfaceQuantity(source, own, lambda *given: gain * compute(*given))

    if kind == FieldType.vector(3):
        yield "vorticity", quantity(_SIGN_FLIP, rate, _curl, factor / radius)
        yield "divergence", quantity(FieldType(2), rate, _divergence, factor / radius)
        yield "strain rate", quantity(FieldType.tensor(2), rate, _strain, factor / radius)
        yield "rotational part", quantity(_VECTOR, channel.unit, _rotational, 1)
        yield "divergent part", quantity(_VECTOR, channel.unit, _divergent, 1)
        area = channel.unit and length and f"{channel.unit} × {length}"
        yield "potential", quantity(FieldType(2, weight=1), area, partial(_potential, False), radius)
        if two_sided:
            yield "stream function", quantity(FieldType(2, odd=True, weight=1), area, partial(_potential, True), radius)
    elif not kind.shape and (two_sided or not kind.odd):
        flat = FieldType(2, lower=1, odd=kind.odd, weight=kind.weight * 1.5)
        yield "gradient", quantity(flat, rate, lambda *given: slopes_of(*given)[0][:, 0], factor / radius)


def _weight(kind: FieldType) -> float:
    """Of a vector's length."""
    return kind.weight + (kind.upper - kind.lower) / 3


def slopes_of(field: FieldLike, name: str, points: Array, times: Array | None) -> tuple[Array, Array]:
    """A channel's (N, size, 3) derivatives along the posed surface, and the normals."""
    g, size = field.latent.to_world, field.channels[name].type.size
    if not len(points):
        return np.empty((0, size, 3)), np.empty((0, 3))

    def sample(local: Array, when: Array | None) -> Array:
        return np.reshape(field(g @ local, when, channels=[name])[name], (len(local), size))

    slopes = surface_of(field).slopes(sample, (back := g.inverse()) @ points, times, _STEPS.get(field.origin_word, 1))
    slopes, normals = slopes @ back.matrix, spots_on(field, points).normals
    return slopes - np.vecdot(slopes, normals[:, None])[..., None] * normals[:, None], normals


def _curl(field: FieldLike, name: str, points: Array, times: Array | None) -> Array:
    slopes, normals = slopes_of(field, name, points, times)
    curls = np.vecdot((slopes - slopes.mT)[:, [2, 0, 1], [1, 2, 0]], normals)
    return curls if surface_of(field).two_sided else curls[:, None] * normals


def _divergence(field: FieldLike, name: str, points: Array, times: Array | None) -> Array:
    return np.asarray(np.trace(slopes_of(field, name, points, times)[0], axis1=1, axis2=2))


def _strain(field: FieldLike, name: str, points: Array, times: Array | None) -> Array:
    slopes, normals = slopes_of(field, name, points, times)
    slopes = slopes - normals[..., None] * (normals[:, None] @ slopes)
    return (slopes + slopes.mT) / 2


def _component(name: str, axis: int, field: FieldLike, _: str, points: Array, times: Array | None) -> Array:
    """East and north are the world's, about z's origin."""
    directions = east_and_north(degrees_of(points - field.latent.origin))[..., axis]
    return np.vecdot(field(points, times, channels=[name])[name], directions)


def _potential(turned: bool, field: FieldLike, name: str, points: Array, times: Array | None) -> Array:
    return _solved(field, name, points, times, turned=turned)[:, 0]


def _divergent(field: FieldLike, name: str, points: Array, times: Array | None) -> Array:
    return along(_solved(field, name, points, times, turned=False)[:, 1:], spots_on(field, points).normals)


def _rotational(field: FieldLike, name: str, points: Array, times: Array | None) -> Array:
    rest = field(points, times, channels=[name])[name] - _solved(field, name, points, times, turned=False)[:, 1:]
    return along(rest, spots_on(field, points).normals)


def _solved(field: FieldLike, name: str, points: Array, times: Array | None, *, turned: bool) -> Array:
    """(N, 4): the potential of the vectors, or of those `turned` a quarter to the right, and its gradient."""
    from sinr_viewer.domains.curved.potentials import potential_of

    g, mesh, found = field.latent.to_world, surface_of(field).mesh, np.empty((len(points), 4))
    vertices, back = g @ mesh.nodes, g.inverse()
    if not g.keeps_angles:  # Lengths and angles on it are no longer those at rest.
        mesh, back = replace(mesh, is_globe=False, vertices=vertices, origin=np.zeros(3)), Transform.identity(3)
    for time in [None] if times is None else np.unique(times):
        rows, vectors = slice(None) if times is None else times == time, field(vertices, time, channels=[name])[name]
        vectors = vectors @ back.matrix.T
        vectors = np.cross(vectors, mesh.normals) * (-1 if back.mirrors else 1) if turned else vectors
        values = potential_of(mesh, vectors, field.covers(vertices, time, channel=name))[:, None]
        table = np.c_[values / back.mean_scale**2, mesh.vertex_slopes(values)[:, 0] @ np.linalg.inv(back.matrix).T]
        found[rows] = mesh.interpolated(table, back @ points[rows])
    return found
