"""Where a field of directions on a surface has none, and how often it turns around each such point.

Each triangle gets one direction. Going round a vertex, their turns across its edges and its curvature add up to whole
turns. So on a closed surface the indices sum to its Euler characteristic, whatever the mesh.
"""

from typing import TYPE_CHECKING

import numpy as np

from sinr_viewer.domains.curved.mesh import MeshSurface, corner_angles
from sinr_viewer.domains.curved.tangents import coefficients_of, unit
from sinr_viewer.errors import InputError
from sinr_viewer.extract.curved.maps import is_globe, places_of
from sinr_viewer.fields import Channel, FieldLike
from sinr_viewer.fields.arguments import require_time
from sinr_viewer.fields.surface_quantities import slopes_of, spots_on, surface_of
from sinr_viewer.geometry import Array, FieldType

if TYPE_CHECKING:
    from pandas import DataFrame

KINDS = SOURCE, SINK, VORTEX, SADDLE, OTHER = ("source", "sink", "vortex", "saddle", "other")


def with_directions(field: FieldLike) -> list[str]:
    """The quantities that are vectors, lines or crosses."""
    return [name for name, own in field.quantities.items() if field.about.surface and _symmetry(own)]


def critical_points(field: FieldLike, *, channel: str | None = None, time: float | None = None) -> "DataFrame":
    """Returns a table of the critical points of a vector, line or cross field on a surface: the place, index and kind.

    The index is 1 for a source, a sink or a vortex, and −1 for a saddle. Lines have halves, and crosses quarters.
    """
    from pandas import DataFrame

    field = field.as_field() if hasattr(field, "as_field") else field
    if (name := channel or next(iter(with_directions(field)), "")) not in with_directions(field):
        raise InputError(f"{field.about.name} has no {channel or 'vectors, lines or crosses'} on a curved surface.")
    require_time(field, time)
    points, indices, kinds = found_on(field, name, time)
    table = DataFrame(points, columns=list("xyz"))
    if is_globe(field):
        table[["longitude", "latitude"]] = places_of(field, points)
    return table.assign(index=indices, kind=kinds)


def found_on(field: FieldLike, name: str, time: float | None) -> tuple[Array, Array, list[str]]:
    """(N, 3) points, their indices and their kinds."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    mesh, g, channel = surface_of(field).mesh, field.latent.to_world, field.quantities[name]
    values = field(vertices := g @ mesh.nodes, time, channels=[name])[name]
    values = channel.type.apply(g.inverse().matrix, values).reshape(len(values), -1)
    turns = _turns(mesh, channel, values, field.covers(vertices, time, channel=name))
    # Neighbours are one point, as far as the mesh can tell.
    edges = np.c_[mesh.faces.ravel(), mesh.faces[:, [1, 2, 0]].ravel()]
    edges, marked = edges[turns[edges].all(axis=1)], np.flatnonzero(turns)
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(turns),) * 2)
    _, firsts, group = np.unique(connected_components(graph)[1][marked], return_index=True, return_inverse=True)
    indices = np.bincount(group, turns[marked]) / _symmetry(channel)
    points, indices = vertices[marked[firsts[indices != 0]]], indices[indices != 0]
    if channel.type.rank > 1 or name not in field.channels or not len(points):
        return points, indices, [SADDLE if index == -1 and channel.type.rank == 1 else OTHER for index in indices]
    points, slopes = _refined(field, name, points, time, 1.5 * mesh.spacing * g.mean_scale)
    spreads, spins = np.trace(slopes, axis1=1, axis2=2), np.linalg.norm(slopes - slopes.mT, axis=(1, 2)) / 2**0.5
    kinds = np.where(spins > np.abs(spreads), VORTEX, np.where(spreads > 0, SOURCE, SINK))
    return points, indices, np.where(indices == 1, kinds, np.where(indices == -1, SADDLE, OTHER)).tolist()


def _symmetry(channel: Channel) -> int:
    """How many directions it has at a point."""
    if channel.along:
        return channel.along.frequency or int(channel.along.rank == 1)
    return int(channel.type == FieldType.vector(3))


def _turns(mesh: MeshSurface, channel: Channel, values: Array, known: Array) -> Array:
    """(V,): each inner vertex's index, times the symmetry."""
    from sinr_viewer.domains.curved.fans import Joins
    from sinr_viewer.domains.curved.potentials import on_the_rim

    is_known, order = known[mesh.faces].all(axis=1), _symmetry(channel)
    if not len(faces := mesh.faces[is_known]):
        return np.zeros(len(values))
    ahead, angles = unit(mesh.nodes[faces[:, 1]] - mesh.nodes[faces[:, 0]]), corner_angles(mesh.nodes, faces)
    frames = np.stack([ahead, np.cross(mesh.face_normals[is_known], ahead)], axis=-1)
    own = coefficients_of(FieldType(2, frequency=order), channel.type, frames, values[faces].sum(axis=1))
    # From each side's own direction, toward the inside of its triangle.
    sides = np.c_[np.zeros(len(faces)), np.pi - angles[:, 1], np.pi + angles[:, 0]]
    phases, joins = (np.arctan2(own[:, 1:], own[:, :1]) - order * sides).ravel(), Joins.of(faces)
    one, other = joins.sides.T
    steps = np.angle(np.exp(1j * (np.where(joins.alike, phases[other] + order * np.pi, -phases[other]) - phases[one])))
    sums = np.bincount(faces[:, [1, 2, 0]].ravel()[one], steps, len(values))
    sums -= np.bincount(faces.ravel()[one], steps, len(values))
    curvature = 2 * np.pi - np.bincount(faces.ravel(), angles.ravel(), len(values))
    return np.where(on_the_rim(faces, len(values)), 0, ((sums + order * curvature) / (2 * np.pi)).round())


def _refined(field: FieldLike, name: str, start: Array, time: float | None, reach: float) -> tuple[Array, Array]:
    """By Newton's method, where that stays within reach; and the (N, 3, 3) slopes along the surface."""
    points, times = start, None if time is None else np.full(len(start), time)
    for _ in range(3):
        slopes, normals = slopes_of(field, name, points, times)
        slopes = slopes - normals[..., None] * (normals[:, None] @ slopes)
        steps = np.linalg.pinv(slopes, 1e-6) @ field(points, time, channels=[name])[name][..., None]
        points = np.where(
            np.linalg.norm(points - steps[..., 0] - start, axis=1)[:, None] < reach, points - steps[..., 0], points
        )
        points = spots_on(field, points).points
    return points, slopes
