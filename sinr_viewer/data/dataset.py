"""What a reader returns: data in its own coordinates, ready to fit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.model import About, Channel, Mask, Picture, Support


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """`kind` is what a user would call it. `left_out` counts what was dropped, by the reason."""

    kind: str
    about: About
    points: Array
    left_out: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # With which `read` makes it from those files.

    @property
    def dim(self) -> int:
        return int(self.points.shape[1])

    def bounds(self) -> Array:
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    def contents(self) -> str:
        return f"{len(self.points):,} points"

    def units(self) -> dict[str, str]:
        return {"position": self.about.position_unit}

    def summary(self) -> str:
        """What was read, for the user to check before a fit."""
        spans = (f"{axis} {low:.10g} to {high:.10g}" for axis, low, high in zip("xyz", *self._shown(), strict=False))
        dropped = [f"{count:,} {reason}" for reason, count in self.left_out.items() if count]
        units = [f"{what} in {unit}" for what, unit in self.units().items() if unit]
        lines = [
            f"{self.about.name}: {self.kind}, {self.contents()}",
            f"Left out: {'; '.join(dropped) or 'nothing'}",
            f"Bounds: {', '.join(spans)}",
            f"Units: {', '.join(units) or 'not stated'}",
        ]
        if self.about.time_range:
            lines.append("Time: {:g} to {:g}".format(*self.about.time_range))
        return "\n".join([*lines, *self.notes])

    def _shown(self) -> Array:
        bounds = self.bounds()
        return bounds.round(3 - int(np.floor(np.log10(np.ptp(bounds, axis=0).max()))))


@dataclass(frozen=True, eq=False, kw_only=True)
class Mesh(Dataset):
    """(F, 3) `faces` over the points, wound counter-clockwise from outside."""

    faces: Array

    def contents(self) -> str:
        return f"{len(self.faces):,} triangles"


@dataclass(frozen=True, eq=False, kw_only=True)
class Cloud(Dataset):
    """Points on a surface, with (N, 3) unit `normals`. Each stands for a disc of one of the (N,) `radii`."""

    normals: Array
    radii: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples(Dataset):
    """(N, C) `values` of the `channels`, flattened side by side, at the points and perhaps at (N,) `times`.

    `box` takes the unit box to the data's region, and `mask` marks its cells that have data at some time. If
    that changes, each time has one of the `masks`. `cells` is the
    finest grid over the box that the data can fill. `nature` picks the recipe: `smooth` is a formula,
    `measured` has noise and outliers, `sharp` has edges, and `simulated` is exact at its points.
    `between` holds more points and values, interpolated in the cells of an irregular grid.
    `formula` gives the values at any points and times, where the data is a function. No fit uses it.
    """

    values: Array
    channels: Mapping[str, Channel]
    box: Transform
    mask: Mask
    cells: tuple[int, ...]
    nature: Literal["smooth", "measured", "sharp", "simulated"]
    times: Array | None = None
    masks: Mapping[float, Mask] = field(default_factory=dict)
    frame: Array | None = None
    pictures: tuple[Picture, ...] = ()
    between: tuple[Array, Array] | None = None
    formula: Callable[[Array, Array | None], Array] | None = None

    @property
    def latent(self) -> Latent:
        return Latent(np.eye(self.dim) if self.frame is None else self.frame, self.box @ np.full(self.dim, 0.5))

    @property
    def support(self) -> Support:
        times = tuple(self.masks) or self.about.time_range or ()
        return Support(self.mask, self.latent.to_world.inverse() @ self.box, times, tuple(self.masks.values()))

    def contents(self) -> str:
        return f"{len(self.points):,} values of {', '.join(self.channels)}"

    def units(self) -> dict[str, str]:
        values = {name: channel.unit for name, channel in self.channels.items()}
        return super().units() | values | {"time": self.about.time_unit}
