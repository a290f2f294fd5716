"""What views give and renderers take: plain arrays in world coordinates. Colours are RGBA from 0 to 1."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sinr_viewer.geometry import Array, FieldType, Transform, TriangleMesh


@dataclass(frozen=True)
class Legend:
    """What colours mean: a bar of a Matplotlib colour map, or a wheel of hues that fades to `centre`."""

    label: str
    limits: tuple[float, float]
    colours: str
    wheel: Literal["", "up", "down"] = ""  # Where y points.


@dataclass(frozen=True, eq=False)
class DrawnMesh(TriangleMesh):
    """In 3D it is lit, and smoothly if it has normals. With no colours, it is coloured by its normals.

    `lighter` meshes can stand in for it while it moves. If it is a set of like glyphs, `each` is the number of
    vertices in one.
    """

    legend: Legend | None = None
    lighter: tuple[DrawnMesh, ...] = ()
    each: int = 0

    def alike(self, other: object) -> bool:
        return isinstance(other, DrawnMesh) and self.each == other.each != 0

    def padded(self, factor: float) -> DrawnMesh:
        """These and more glyphs, which have no size."""
        count = len(self.vertices) // (self.each or len(self.vertices) + 1)
        if not (more := int(count * (factor - 1))):
            return self
        vertices, colours = (
            np.pad(rows, ((0, more * self.each), (0, 0)), "edge") for rows in (self.vertices, self.rgba())
        )
        faces = np.r_[self.faces, self.faces[: len(self.faces) // count * more] + len(self.vertices)]
        return replace(self, vertices=vertices, faces=faces, colours=colours)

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
    legend: Legend | None = None
    reference: tuple[float, str] | None = None
    sides: int = 5
    shaft: bool = True

    def alike(self, other: object) -> bool:
        return isinstance(other, Arrows) and (self.rim, self.sides) == (other.rim, other.sides)

    def padded(self, factor: float) -> Arrows:
        """These and more arrows, which have no length."""
        more, colours = (
            int(len(self.tails) * (factor - 1)),
            np.broadcast_to(self.colours, (len(self.tails), 4)),
        )
        tails, colours = (np.pad(rows, ((0, more), (0, 0)), "edge") for rows in (self.tails, colours))
        return replace(self, tails=tails, colours=colours, vectors=np.pad(self.vectors, ((0, more), (0, 0))))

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
    legend: Legend | None = None

    @property
    def starts(self) -> Array:
        """The points that are joined to the next one."""
        return np.flatnonzero(np.diff(self.curve) == 0)

    def __rmatmul__(self, g: Transform) -> Lines:
        heads = self.heads and g @ self.heads
        return replace(self, points=g @ self.points, widths=self.widths * g.mean_scale, heads=heads)


@dataclass(frozen=True, eq=False)
class Raster:
    """(H, W, 4) uint8 `pixels`. `box` takes (column / W, row / H), with a 0 after it in 3D, to the world.

    If the colours show values that steering changes, `paint` gives the pixels as they would be after a g.
    `lighter` rasters hold the whole field, and can stand in for this one while it moves.
    """

    pixels: Array
    box: Transform
    legend: Legend | None = None
    paint: Callable[[Transform], Array] | None = None
    lighter: tuple[Raster, ...] = ()

    def alike(self, other: object) -> bool:
        """Whether they differ only in their colours, in the plane."""
        same_place = isinstance(other, Raster) and (self.pixels.shape, self.box) == (other.pixels.shape, other.box)
        return same_place and self.box.dim == 2

    def __rmatmul__(self, g: Transform) -> Raster:
        moved = replace(self, box=g @ self.box, lighter=tuple(g @ raster for raster in self.lighter))
        paint = self.paint
        return replace(moved, pixels=paint(g), paint=lambda h: paint(h @ g)) if paint else moved


@dataclass(frozen=True, eq=False)
class Volume:
    """A glow: `values` from 0 to 1, indexed [x, y, z], that fill a `box`."""

    values: Array
    box: Transform
    legend: Legend | None = None

    @property
    def brightest(self) -> float:
        """About the largest mean along a ray."""
        return max(float(np.quantile(self.values.mean(axis=axis), 0.99)) for axis in range(3)) or 1.0

    def __rmatmul__(self, g: Transform) -> Volume:
        return replace(self, box=g @ self.box)


@dataclass(frozen=True, eq=False)
class Labels:
    """`texts`, centred on (N, d) `places`. They are never markup."""

    places: Array
    texts: tuple[str, ...]
    legend: None = None

    def __rmatmul__(self, g: Transform) -> Labels:
        return replace(self, places=g @ self.places)


Drawable = DrawnMesh | Arrows | Lines | Raster | Volume | Labels


def as_seen(drawable: Drawable, opacity: float) -> Drawable:
    """As a layer of this opacity shows it."""
    if opacity == 1 or isinstance(drawable, Labels):
        return drawable
    if isinstance(drawable, Volume):
        return replace(drawable, values=drawable.values * opacity)
    factors = np.array([1, 1, 1, opacity])
    if isinstance(drawable, Raster):
        return replace(drawable, pixels=(drawable.pixels * factors).astype(np.uint8))
    if isinstance(drawable, Lines) and drawable.heads:
        drawable = replace(drawable, heads=replace(drawable.heads, colours=drawable.heads.colours * factors))
    return replace(
        drawable, colours=(drawable.rgba() if isinstance(drawable, DrawnMesh) else drawable.colours) * factors
    )


def legends_of(drawables: Iterable[Drawable | None]) -> list[Legend]:
    return list(dict.fromkeys(drawable.legend for drawable in drawables if drawable and drawable.legend))
