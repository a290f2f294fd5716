"""A field's surface, as a triangle mesh."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.errors import InputError
from sinr_viewer.extract.lattice import Lattice, require_room
from sinr_viewer.extract.sparse import Contour, Level, along, contour, zero_between
from sinr_viewer.geometry import Array, FieldType, Transform
from sinr_viewer.model import FieldLike
from sinr_viewer.model.devices import float64_home

_BYTES_PER_VERTEX = 500  # The peak while meshing and writing a file.
_CLOSE_ENOUGH = 3e-4  # Of the longest side. A vertex that is further from the zero level is moved onto it.


@dataclass(frozen=True, eq=False)
class Surface:
    """(V, 3) `vertices` with unit `normals`, and (F, 3) `faces` that wind counter-clockwise from outside."""

    vertices: Array
    faces: Array
    normals: Array

    def __rmatmul__(self, g: Transform) -> Surface:
        faces = np.ascontiguousarray(self.faces[:, ::-1]) if g.mirrors else self.faces
        return Surface(g @ self.vertices, faces, FieldType.normal(3).apply(g.matrix, self.normals))

    @classmethod
    def joined(cls, parts: Sequence[Surface]) -> Surface:
        firsts = np.cumsum([0, *(len(part.vertices) for part in parts)])
        faces = np.concatenate([part.faces + first for part, first in zip(parts, firsts, strict=False)])
        return cls(np.concatenate([p.vertices for p in parts]), faces, np.concatenate([p.normals for p in parts]))

    @property
    def area(self) -> float:
        a, b, c = self.vertices[self.faces.T]
        return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2)


def has_surface(field: FieldLike) -> bool:
    return field.latent.dim == 3 and {"occupancy", "normal"} <= field.channels.keys()


def surface(
    field: FieldLike,
    resolution: int = 256,
    *,
    within: Callable[[Array, float], Array] | None = None,
    on_batch: Callable[[int], None] = lambda count: None,
) -> Surface:
    """The mesh of `field`, from cubic cells, `resolution` of them along the longest side of its box.

    It is the zero level of `distance` where `occupancy` is high, which keeps open surfaces open. A field with
    no `distance` is meshed at an occupancy of 0.5. The cells follow z, so the mesh of `g @ field` is g applied
    to the mesh of `field`. `on_batch` hears how many points are about to be evaluated, and may raise to cancel.
    `within` limits the mesh: it tells which (N, 3) points are within a given distance of the wanted region.
    """
    if not has_surface(field):
        raise InputError(f"{field.about.name} has no surface: its channels are {', '.join(field.channels)}.")
    mask = field.support.mask
    if within is None:
        require_room(resolution, lambda n: _BYTES_PER_VERTEX * mask.sum() * (n / max(mask.shape)) ** 2)
    lattice = Lattice.over(field.box, resolution)
    home = float64_home(field.device)

    def at(index: Tensor, *names: str) -> dict[str, Tensor]:
        on_batch(len(index))
        return field(lattice.placement @ index.double(), channels=names)

    def level(index: Tensor) -> Tensor:
        if signed:
            return (at(index, "distance")["distance"] / cell).float()
        return (0.5 - at(index, "occupancy")["occupancy"]).float()

    signed, cell = "distance" in field.channels, lattice.placement.mean_scale
    size = min(2 ** max(round(math.log2(resolution / max(mask.shape))), 0), 128)
    with torch.no_grad():
        cubes = _cubes_near_support(field, lattice, size)
        if within is not None:
            centres = lattice.placement @ (np.argwhere(cubes) * size + (size - 1) / 2)
            cubes[cubes] = within(centres, float(np.linalg.norm(lattice.placement.sides)) * size / 2)
        found = contour(level, cubes, size, lattice.shape, home, is_distance=signed)
        index = found.positions()
        values = at(index, *field.channels.keys() & {"occupancy", "distance", "normal"})
        faces = found.faces
        if signed:
            off = (values["distance"].abs() > cell * resolution * _CLOSE_ENOUGH).nonzero()[:, 0]
            index[off] = _refined(found, off, (values["distance"][off] / cell).float(), level)
            for name, value in at(index[off], "occupancy", "normal").items():
                values[name][off] = value
            faces = faces[values["occupancy"].take(faces).sum(1) > 1.5]
        used = torch.zeros(len(index), dtype=torch.bool, device=home).index_fill_(0, faces.flatten(), True)
        faces = (used.cumsum(0) - 1).take(faces.flip(1) if lattice.placement.mirrors else faces)
        vertices = lattice.placement @ index[used].double()
    return Surface(vertices.cpu().numpy(), faces.cpu().numpy(), values["normal"][used].cpu().numpy())


def _cubes_near_support(field: FieldLike, lattice: Lattice, size: int) -> Array:
    """Which cubes of `size`³ lattice points hold a point of the support."""
    mask = field.support.mask
    to_cells = Transform.scale(mask.shape) @ field.box.inverse() @ lattice.placement
    for axis, count in enumerate(lattice.shape):
        edges = (np.arange(0, count + size, size) - 0.5) * to_cells.matrix[axis, axis] + to_cells.translation[axis]
        # At a coarse resolution, the ends of a cut edge can lie outside a thin support.
        slack = (to_cells.matrix[axis, axis] / 2 if size == 1 else 0) - 1e-6
        low = np.floor(edges[:-1] - slack).astype(int).clip(0, mask.shape[axis])
        high = np.ceil(edges[1:] + slack).astype(int).clip(0, mask.shape[axis])
        running = np.insert(mask.cumsum(axis, dtype=np.int16), 0, 0, axis)
        mask = running.take(high, axis) > running.take(low, axis)
    return mask


def _refined(found: Contour, which: Tensor, value: Tensor, level: Level) -> Tensor:
    """Regula falsi along the edges of the vertices `which`, where `level` was `value`."""
    starts, axes, ends = found.starts[which], found.axes[which], found.ends[which]
    bracket, share = torch.tensor([0.0, 1.0], device=ends.device).expand_as(ends), zero_between(ends)
    for step in range(3):
        value = level(along(starts, axes, share)) if step else value
        same_side = (ends < 0) == (value < 0)[:, None]
        bracket, ends = share[:, None].where(same_side, bracket), value[:, None].where(same_side, ends)
        share = torch.lerp(bracket[:, 0], bracket[:, 1], zero_between(ends))
    return along(starts, axes, share)
