"""What views give and renderers take: plain arrays in world coordinates. Colours are RGBA from 0 to 1.

Those whose colours show a quantity carry its values, and a ColourScale as their `legend`.
`in_scale` gives them another, with no new evaluation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sinr_viewer.geometry import Array, FieldType, Transform, TriangleMesh
from sinr_viewer.views.colours import ColourScale

INSIDE = 0.22  # How bright the inside of a hollow mesh is.


@dataclass(frozen=True, eq=False)
class DrawnMesh(TriangleMesh):
    """In 3D it is lit, and smoothly if it has normals. With no colours, it is coloured by its normals.

    `lighter` meshes can stand in for it while it moves. If it is a set of like glyphs, `each` is the number of
    vertices in one. If it is `hollow`, the backs of its faces are dark.
    """

    legend: ColourScale | None = None
    lighter: tuple[DrawnMesh, ...] = ()
    each: int = 0
    hollow: bool = False
    values: Array | None = None

    def in_scale(self, scale: ColourScale) -> DrawnMesh:
        lighter = tuple(mesh.in_scale(scale) for mesh in self.lighter)
        return replace(self, lighter=lighter, **_recoloured(self.values, scale))

    def alike(self, other: object) -> bool:
        return isinstance(other, DrawnMesh) and self.each == other.each != 0 and _same_scale(self, other)

    def padded(self, factor: float) -> DrawnMesh:
        """These and more glyphs, which have no size."""
        count = len(self.vertices) // (self.each or len(self.vertices) + 1)
        if not (more := int(count * (factor - 1))):
            return self
        vertices, colours = (
            np.pad(rows, ((0, more * self.each), (0, 0)), "edge") for rows in (self.vertices, self.rgba())
        )
        faces = np.r_[self.faces, self.faces[: len(self.faces) // count * more] + len(self.vertices)]
        return replace(
            self, vertices=vertices, faces=faces, colours=colours, values=_padded(self.values, more * self.each)
        )

    def rgba(self, g: Transform | None = None) -> Array:
        """The colours, as they would be after g."""
        if self.colours is not None:
            return np.broadcast_to(self.colours, (len(self.vertices), 4))
        assert self.normals is not None
        normals = self.normals if g is None else FieldType.normal(3).apply(g.matrix, self.normals)
        return np.c_[normals * 0.5 + 0.5, np.ones(len(normals))]

    @classmethod
    def of(cls, mesh: TriangleMesh) -> DrawnMesh:
        return cls(mesh.vertices, mesh.faces, mesh.normals, mesh.colours)

    def __rmatmul__(self, g: Transform) -> DrawnMesh:
        return replace(super().__rmatmul__(g), lighter=tuple(g @ mesh for mesh in self.lighter))


@dataclass(frozen=True, eq=False)
class Arrows:
    """Arrows from (N, d) `tails` along `vectors`, with shafts of a `width`. Flat ones may have a dark `rim`.

    `reference` is a drawn length and the value that it stands for, as text.
    """

    tails: Array
    vectors: Array
    colours: Array
    width: float
    rim: bool = False
    legend: ColourScale | None = None
    reference: tuple[float, str] | None = None
    sides: int = 5
    shaft: bool = True
    values: Array | None = None

    def in_scale(self, scale: ColourScale) -> Arrows:
        return replace(self, **_recoloured(self.values, scale))

    def alike(self, other: object) -> bool:
        return (
            isinstance(other, Arrows)
            and (self.rim, self.sides) == (other.rim, other.sides)
            and _same_scale(self, other)
        )

    def padded(self, factor: float) -> Arrows:
        """These and more arrows, which have no length."""
        more, colours = (
            int(len(self.tails) * (factor - 1)),
            np.broadcast_to(self.colours, (len(self.tails), 4)),
        )
        tails, colours = (np.pad(rows, ((0, more), (0, 0)), "edge") for rows in (self.tails, colours))
        vectors = np.pad(self.vectors, ((0, more), (0, 0)))
        return replace(self, tails=tails, colours=colours, vectors=vectors, values=_padded(self.values, more))

    def __rmatmul__(self, g: Transform) -> Arrows:
        return replace(self, tails=g @ self.tails, vectors=self.vectors @ g.matrix.T, width=self.width * g.mean_scale)


@dataclass(frozen=True, eq=False)
class Lines:
    """Curves through (M, d) `points`, each with a colour and a width. (M,) `curve` says which one a point is on."""

    points: Array
    curve: Array
    colours: Array
    widths: Array
    heads: Arrows | None = None
    legend: ColourScale | None = None
    values: Array | None = None

    def in_scale(self, scale: ColourScale) -> Lines:
        return replace(self, heads=self.heads and self.heads.in_scale(scale), **_recoloured(self.values, scale))

    @property
    def starts(self) -> Array:
        """The points that are joined to the next one."""
        return np.flatnonzero(np.diff(self.curve) == 0)

    def __rmatmul__(self, g: Transform) -> Lines:
        heads = self.heads and g @ self.heads
        return replace(self, points=g @ self.points, widths=self.widths * g.mean_scale, heads=heads)


@dataclass(frozen=True, eq=False)
class Raster:
    """`pixels` are (H, W, 4) uint8, or (H, W) values that are NaN in gaps.

    `box` takes (column / W, row / H), with a 0 after it in 3D, to the world.

    If the colours show values that steering changes, `paint` gives the pixels as they would be after a g.
    `lighter` rasters hold the whole field, and can stand in for this one while it moves.
    """

    pixels: Array
    box: Transform
    legend: ColourScale | None = None
    paint: Callable[[Transform], Array] | None = None
    lighter: tuple[Raster, ...] = ()
    opacity: float = 1.0

    @property
    def values(self) -> Array | None:
        return self.pixels if self.pixels.ndim == 2 else None

    def in_scale(self, scale: ColourScale) -> Raster:
        lighter = tuple(replace(raster, legend=scale) for raster in self.lighter)
        return replace(self, legend=scale.marking(self.pixels), lighter=lighter)

    def rgba(self) -> Array:
        """As uint8."""
        pixels = self.legend.picture(self.pixels) if self.legend and self.values is not None else self.pixels
        return pixels if self.opacity == 1 else (pixels * [1, 1, 1, self.opacity]).astype(np.uint8)

    def alike(self, other: object) -> bool:
        """Whether they differ only in their colours, and in 3D in their place."""
        if not (isinstance(other, Raster) and self.pixels.shape == other.pixels.shape and _same_scale(self, other)):
            return False
        return self.box.dim == other.box.dim == 3 or self.box == other.box

    def __rmatmul__(self, g: Transform) -> Raster:
        moved = replace(self, box=g @ self.box, lighter=tuple(g @ raster for raster in self.lighter))
        paint = self.paint
        return replace(moved, pixels=paint(g), paint=lambda h: paint(h @ g)) if paint else moved


@dataclass(frozen=True, eq=False)
class Volume:
    """A glow: `values`, indexed [x, y, z] and NaN in gaps, that fill a `box`."""

    values: Array
    box: Transform
    legend: ColourScale
    opacity: float = 1.0

    def in_scale(self, scale: ColourScale) -> Volume:
        return replace(self, legend=scale.marking(self.values))

    @cached_property
    def shares(self) -> Array:
        """Of the colormap, slightly blurred. In a gap it is that of no glow."""
        from scipy.ndimage import gaussian_filter

        shares = np.nan_to_num(self.legend.shares(self.values), nan=self.darkest)
        return np.asarray(gaussian_filter(shares.astype(np.float32), 0.6))

    @property
    def darkest(self) -> float:
        """The share that does not glow: that of 0, or of the lower limit."""
        return float(self.legend.shares(np.zeros(1))[0]) if self.legend.limits[1] > 0 else 0.0

    @property
    def brightest(self) -> float:
        """About the furthest from the darkest that the mean along a ray gets, in shares of the way to the end."""
        gaps = (np.quantile(np.abs(self.shares.mean(axis=axis) - self.darkest), 0.99) for axis in range(3))
        return float(max(gaps)) / max(self.darkest, 1 - self.darkest) or 1.0

    def __rmatmul__(self, g: Transform) -> Volume:
        return replace(self, box=g @ self.box)


@dataclass(frozen=True, eq=False)
class Labels:
    """`texts`, centred on (N, d) `places`. They are never markup, and no wider than any `room`."""

    places: Array
    texts: tuple[str, ...]
    small: bool = False
    room: float | None = None
    legend: None = None
    values: None = None

    def __rmatmul__(self, g: Transform) -> Labels:
        return replace(self, places=g @ self.places)


Drawable = DrawnMesh | Arrows | Lines | Raster | Volume | Labels


def as_seen(drawable: Drawable, opacity: float) -> Drawable:
    """As a layer of this opacity shows it."""
    if opacity == 1 or isinstance(drawable, Labels):
        return drawable
    if isinstance(drawable, Volume | Raster):
        return replace(drawable, opacity=opacity)
    factors = np.array([1, 1, 1, opacity])
    if isinstance(drawable, Lines) and drawable.heads:
        drawable = replace(drawable, heads=replace(drawable.heads, colours=drawable.heads.colours * factors))
    return replace(
        drawable, colours=(drawable.rgba() if isinstance(drawable, DrawnMesh) else drawable.colours) * factors
    )


def legends_of(drawables: Iterable[Drawable | None]) -> list[ColourScale]:
    """Those that are shared are there once."""
    marks: dict[ColourScale, tuple[bool, bool]] = {}
    for scale in (drawable.legend for drawable in drawables if drawable and drawable.legend):
        below, above = marks.get(plain := replace(scale, clipped=(False, False)), (False, False))
        marks[plain] = below or scale.clipped[0], above or scale.clipped[1]
    return [replace(scale, clipped=clipped) for scale, clipped in marks.items()]


def _recoloured(values: Array | None, scale: ColourScale) -> dict[str, Any]:
    assert values is not None
    return {"colours": scale.colours(values), "legend": scale.marking(values)}


def _same_scale(one: Drawable, other: Drawable) -> bool:
    return legends_of([one, other])[1:] == [] and (one.values is None) == (other.values is None)


def _padded(values: Array | None, more: int) -> Array | None:
    return None if values is None else np.pad(values, (0, more), "edge")
