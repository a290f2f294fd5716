"""What views give and renderers take: plain arrays in world coordinates. Colours are RGBA from 0 to 1."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sinr_viewer.geometry import Array, FieldType, Transform


@dataclass(frozen=True)
class Key:
    """What colours mean: a bar of a Matplotlib colour map, or a wheel of hues that fades to `centre`."""

    label: str
    limits: tuple[float, float]
    colours: str
    wheel: Literal["", "up", "down"] = ""  # Where y points.


@dataclass(frozen=True, eq=False)
class Shell:
    """A triangle mesh with a colour for each vertex. It is lit if it has `normals`.

    With no `colours`, it is coloured by its normals. `lighter` meshes can stand in for it while it moves.
    """

    vertices: Array
    faces: Array
    normals: Array | None
    colours: Array | None
    key: Key | None = None
    lighter: tuple[Shell, ...] = ()

    def rgba(self) -> Array:
        if self.colours is not None:
            return np.broadcast_to(self.colours, (len(self.vertices), 4))
        assert self.normals is not None
        return np.c_[self.normals * 0.5 + 0.5, np.ones(len(self.normals))]

    def __rmatmul__(self, g: Transform) -> Shell:
        return replace(
            self,
            vertices=g @ self.vertices,
            faces=self.faces[:, ::-1] if g.mirrors else self.faces,
            normals=None if self.normals is None else FieldType.normal(3).apply(g.matrix, self.normals),
            lighter=tuple(g @ shell for shell in self.lighter),
        )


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
    key: Key | None = None
    reference: tuple[float, str] | None = None

    def __rmatmul__(self, g: Transform) -> Arrows:
        return replace(
            self, tails=g @ self.tails, vectors=self.vectors @ g.matrix.T, width=self.width * g.mean_scale
        )


@dataclass(frozen=True, eq=False)
class Raster:
    """(H, W, 4) uint8 `pixels`. `box` takes (column / W, row / H), with a 0 after it in 3D, to the world."""

    pixels: Array
    box: Transform
    key: Key | None = None

    def __rmatmul__(self, g: Transform) -> Raster:
        return replace(self, box=g @ self.box)


@dataclass(frozen=True, eq=False)
class Volume:
    """A glow: `values` from 0 to 1, indexed [x, y, z], that fill a `box`."""

    values: Array
    box: Transform
    key: Key | None = None

    def __rmatmul__(self, g: Transform) -> Volume:
        return replace(self, box=g @ self.box)


Drawable = Shell | Arrows | Raster | Volume


def keys_of(drawables: Iterable[Drawable | None]) -> list[Key]:
    return list(dict.fromkeys(drawable.key for drawable in drawables if drawable and drawable.key))
