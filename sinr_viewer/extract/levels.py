"""Where a quantity has one value: isosurfaces in 3D, and contour lines in 2D."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract.lattice import Lattice, require_room
from sinr_viewer.extract.scalars import Scalar, scalar_named
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.arguments import require_time
from sinr_viewer.geometry import Array, FieldType, Transform, TriangleMesh

_BATCH = 1 << 17
_FEWEST_CELLS = 16  # Along any side, unless the longest has fewer.
_BYTES_PER_NODE = 16


def signed_distance(field: FieldLike) -> str | None:
    """The channel whose zero level is a surface: a length, or a scalar that is named as a distance."""
    for name, channel in field.channels.items():
        is_named = name.lower().replace("_", " ") in ("distance", "sdf", "signed distance") and not channel.type.shape
        if is_named or (channel.type == FieldType.length(field.latent.dim) and len(field.channels) == 1):
            return name
    return None


@dataclass(frozen=True, eq=False)
class Baked:
    """A quantity's `values`, as [(z,) y, x] and NaN in gaps. `placement` takes (x, y(, z)) indices to the world.

    They are counted from a `centre`, because float32 would lose a small variation of a large value.
    """

    values: Array
    placement: Transform
    centre: float

    @classmethod
    def of(
        cls,
        field: FieldLike,
        scalar: Scalar,
        resolution: int,
        time: float | None = None,
        on_batch: Callable[[int], None] = lambda count: None,
    ) -> Baked:
        """On the corners of nearly cubic cells that fill the field's box."""
        shares, source = field.box.sides / field.box.sides.max(), scalar.source
        require_room(resolution, lambda n: _BYTES_PER_NODE * float(np.prod(n * shares)))
        cells = np.maximum(np.ceil(resolution * shares - 1e-6), min(resolution, _FEWEST_CELLS)).astype(int)
        placement = field.box @ Transform.scale(1 / cells)
        counts, rise = (cells + 1).tolist(), placement.matrix[:, -1]
        layer = Lattice((1, *counts[-2::-1]), placement @ Transform(np.eye(len(cells))[::-1])).points()
        values, each = np.full((counts[-1], len(layer)), np.nan, np.float32), max(_BATCH // len(layer), 1)
        centre = float(np.median(scalar.of(field(field.random_points(16), time, channels=[source])[source])))
        for start in range(0, counts[-1], each):
            part = values[start : start + each].reshape(-1)
            points = (layer + np.arange(start, counts[-1])[:each, None, None] * rise).reshape(len(part), -1)
            covered = field.covers(points, time, channel=source)
            on_batch(int(covered.sum()))
            rows = slice(None) if covered.all() else covered
            part[rows] = scalar.of(field(points[rows], time, channels=[source])[source]) - centre
        return cls(values.reshape(counts[::-1]), placement, centre)

    def coarser(self, step: int) -> Baked:
        values = np.ascontiguousarray(self.values[(slice(None, None, step),) * self.values.ndim])
        return Baked(values, self.placement @ Transform.scale([step] * values.ndim), self.centre)

    def surface(self, level: float) -> TriangleMesh:
        """It faces the side that fills more of the box's faces, and ends at gaps."""
        import pyvista
        from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

        filled, gaps = self._without_gaps
        image, edges = pyvista.ImageData(dimensions=filled.shape[::-1]), vtkFlyingEdges3D()
        image.point_data.set_scalars(filled.ravel(), "values")
        edges.SetInputData(image)
        edges.SetValue(0, level - self.centre)
        edges.ComputeScalarsOff()
        edges.Update()
        if not (found := pyvista.wrap(edges.GetOutput())).n_cells:
            return TriangleMesh(np.empty((0, 3)), np.empty((0, 3), np.int64), np.empty((0, 3)))
        index, faces = np.array(found.points, dtype=float), np.array(found.regular_faces)
        normals = np.array(found.point_data.active_normals, dtype=float)  # They point to the lower values.
        if gaps is not None:
            low, high = (gaps[*rounded(index).astype(int).T[::-1]] for rounded in (np.floor, np.ceil))
            faces = faces[~(low | high)[faces].any(axis=1)]
            used = np.bincount(faces.ravel(), minlength=len(index)) > 0
            index, normals, faces = index[used], normals[used], (used.cumsum() - 1)[faces]
        if self._outer_value > level - self.centre:
            faces, normals = faces[:, ::-1], -normals
        return self.placement @ TriangleMesh(index, faces, normals)

    def lines(self, level: float) -> list[Array]:
        """(N, 2) points for each. A closed one ends where it began."""
        from contourpy import contour_generator

        lines = contour_generator(z=self.values, line_type="Separate").lines(level - self.centre)
        return [self.placement @ np.asarray(line) for line in lines]

    @cached_property
    def _without_gaps(self) -> tuple[Array, Array | None]:
        gaps = np.isnan(self.values)
        return (np.where(gaps, 0, self.values), gaps) if gaps.any() else (self.values, None)

    @cached_property
    def _outer_value(self) -> float:
        sides = np.concatenate([self.values.take([0, -1], axis).ravel() for axis in range(3)])
        return float(np.median(known)) if len(known := sides[np.isfinite(sides)]) else 0.0


def baked_for(
    field: FieldLike, resolution: int, channel: str | None, level: float | None, time: float | None
) -> tuple[Baked, float]:
    """With the level, which for a signed distance may be left out."""
    require_time(field, time)
    name = channel or signed_distance(field) or next(iter(field.channels))
    if level is None and name != signed_distance(field):
        raise InputError(
            f"{field.about.name} has no surface: its channels are {', '.join(field.channels)}. "
            "For an isosurface or a contour, give a channel and a level."
        )
    if level is not None and not (isinstance(level, numbers.Real) and math.isfinite(level)):
        raise InputError(f"The level must be a finite number, not {level!r}.")
    return Baked.of(field, scalar_named(field, name), resolution, time), float(level or 0)


def contours(
    field: FieldLike,
    resolution: int = 256,
    *,
    channel: str | None = None,
    level: float | None = None,
    time: float | None = None,
) -> list[Array]:
    """The lines, as (N, 2) points each, along which a quantity of a 2D field has this level."""
    if field.latent.dim != 2:
        raise InputError(f"{field.about.name} is 3D, so its levels are surfaces: use sv.surface.")
    baked, level = baked_for(field, resolution, channel, level, time)
    return baked.lines(level)
