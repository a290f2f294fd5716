"""A field's surface, as a triangle mesh."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.errors import InputError
from sinr_viewer.extract.lattice import Lattice, require_room
from sinr_viewer.extract.levels import baked_for
from sinr_viewer.extract.repair import capped
from sinr_viewer.extract.sparse import Contour, Level, along, at, contour, zero_between
from sinr_viewer.extract.thin import needed_resolution
from sinr_viewer.fields import Field, FieldLike, Support
from sinr_viewer.fields.devices import using
from sinr_viewer.fields.sampled import SampledShape
from sinr_viewer.geometry import Array, Transform, TriangleMesh

_BYTES_PER_VERTEX = 500  # The peak while meshing and writing a file.
_CLOSE_ENOUGH = 3e-4  # Of the longest side. A vertex that is further from the zero level is moved onto it.


def has_surface(field: FieldLike) -> bool:
    return field.latent.dim == 3 and {"occupancy", "normal"} <= field.channels.keys()


def has_colours(field: FieldLike) -> bool:
    return "colour" in field.channels


def usual_resolution(field: FieldLike) -> int:
    """256, or more where thin walls need it."""
    return max(256, needed_resolution(field))


def mesh_bytes(field: FieldLike, resolution: int) -> float:
    if isinstance(field, SampledShape):
        return 0.0
    mask = _support_of(field)
    return float(_BYTES_PER_VERTEX * mask.sum() * (resolution / max(mask.shape)) ** 2)


def surface(
    field: FieldLike,
    resolution: int | None = None,
    *,
    channel: str | None = None,
    level: float | None = None,
    time: float | None = None,
    within: Callable[[Array, float], Array] | None = None,
    on_batch: Callable[[int], None] = lambda count: None,
) -> TriangleMesh:
    """The mesh of `field`, from cubic cells, `resolution` of them along the longest side of its box.
    By default there are 256, or more where thin walls need it. Data gives its own mesh.

    With a `channel` and a `level` it is the isosurface of any quantity, at a `time`, by default from 128 cells.

    A shape's is the zero level of `distance` where `occupancy` is high, which keeps open surfaces open. A field with
    no `distance` is meshed at an occupancy of 0.5. The cells follow z, so the mesh of `g @ field` is g applied
    to the mesh of `field`. `on_batch` hears how many points are about to be evaluated, and may raise to cancel.
    `within` limits the mesh: it tells which (N, 3) points are within a given distance of the wanted region.
    """
    if field.latent.dim != 3:
        raise InputError(f"{field.about.name} has no surface: it is a 2D field of {', '.join(field.channels)}.")
    if not has_surface(field) or channel or level is not None:
        baked, level = baked_for(field, 128 if resolution is None else resolution, channel, level, time)
        return baked.surface(level)
    if isinstance(field, SampledShape):
        return field.pose @ field.source.exact()
    mask, resolution = _support_of(field), usual_resolution(field) if resolution is None else resolution
    if within is None:
        require_room(resolution, lambda n: mesh_bytes(field, n))
    lattice = Lattice.over(field.box, resolution)

    def values_at(index: Tensor, *names: str) -> dict[str, Tensor]:
        on_batch(len(index))
        return in_cells(index, channels=names)

    def height(index: Tensor) -> Tensor:
        return values_at(index, "distance")["distance"] if signed else 0.5 - values_at(index, "occupancy")["occupancy"]

    signed, in_cells = "distance" in field.channels, _in_cells(field, lattice.placement)
    is_closed = isinstance(field, Field) and not (field.network.body.settings.get("trimmed", True) or field.members)
    size = min(2 ** max(round(math.log2(resolution / max(mask.shape))), 0), 128)
    cubes = _cubes_near_support(field, lattice, size)
    if within is not None:
        centres = lattice.placement @ (np.argwhere(cubes) * size + (size - 1) / 2)
        cubes[cubes] = within(centres, float(np.linalg.norm(lattice.placement.sides)) * size / 2)
    with torch.no_grad(), using(field.device):
        found = contour(height, cubes, size, lattice.shape, field.device, is_distance=signed)
        index, faces = found.positions(), found.faces
        values = values_at(index, "normal", *["occupancy", "distance"] * signed, *["colour"] * has_colours(field))
        if signed:
            off = (values["distance"].abs() > resolution * _CLOSE_ENOUGH).nonzero()[:, 0]
            index[off] = _refined(found, off, values["distance"][off], height)
            for name, value in values_at(index[off], "occupancy", "normal").items():
                values[name][off] = value
        if signed and not is_closed:
            faces = at(faces, (at(values["occupancy"], faces) @ index.new_ones(3) > 1.5).nonzero()[:, 0])
        used = faces.flatten().bincount(minlength=len(index)) > 0
        kept, faces = used.nonzero()[:, 0], at(used.cumsum(0, dtype=torch.int32) - 1, faces)
        vertices, normals = (at(part, kept).cpu().double() for part in (index.contiguous(), values["normal"]))
        faces, colours = faces.cpu(), values.get("colour")
        rgba = None if colours is None else functional.pad(at(colours, kept), [0, 1], value=1).cpu().numpy()
    # As `to_world @ TriangleMesh(…)` would, but torch is several times quicker on rows of three.
    to_world = lattice.placement
    normals = normals @ normals.new_tensor(np.linalg.inv(to_world.matrix / to_world.mean_scale))
    normals *= (normals.square() @ normals.new_ones(3, 1)).clamp(min=1e-300).rsqrt()
    faces = faces.flip(1) if to_world.mirrors else faces
    mesh = TriangleMesh((to_world @ vertices).numpy(), faces.numpy(), normals.numpy(), rgba)
    return capped(mesh) if is_closed and within is None else mesh


def _support_of(field: FieldLike) -> Array:
    """The cells of its box in which a network's surface may lie."""
    support: Support | None = getattr(field, "support", None)
    return np.ones((16,) * 3, dtype=bool) if support is None else support.mask


def _in_cells(field: FieldLike, placement: Transform) -> Callable[..., dict[str, Tensor]]:
    """The field in the lattice's coordinates. Changing z does that for nothing, where that is exact."""
    if field.steerable:
        return placement.inverse() @ field

    def converted(index: Tensor, channels: Sequence[str]) -> dict[str, Tensor]:
        values, back = field(placement @ index.cpu().numpy(), channels=channels), placement.inverse().matrix
        return {name: index.new_tensor(field.channels[name].type.apply(back, values[name])) for name in channels}

    return converted


def _cubes_near_support(field: FieldLike, lattice: Lattice, size: int) -> Array:
    """Which cubes of `size`³ lattice points hold a point of the support."""
    mask = _support_of(field)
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
    starts, axes, ends = found.starts[:, which], found.axes[which], found.ends[:, which]
    bracket, share = ends.new_tensor([[0.0], [1.0]]).expand_as(ends), zero_between(ends)
    for step in range(3):
        value = level(along(starts, axes, share)) if step else value
        same_side = (ends < 0) == (value < 0)
        bracket, ends = share.where(same_side, bracket), value.where(same_side, ends)
        share = torch.lerp(bracket[0], bracket[1], zero_between(ends))
    return along(starts, axes, share)
