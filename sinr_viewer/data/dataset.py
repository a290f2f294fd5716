"""What `read` gives: data in its own coordinates, with an account of what was read and what was not."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from sinr_viewer.domains.curved.globe import bounds_in_degrees
from sinr_viewer.fields import About
from sinr_viewer.fields.sampled import DataField
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.notebook import Pictured


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Dataset(Pictured, ABC):
    """`kind` is what a user would call it. `dropped` counts values by the reason, and `unused` gives the reason for
    each array, column or block that is not kept. `read` makes it again from the `files` and the `options`."""

    is_shape: ClassVar[bool]

    kind: str
    about: About
    dropped: Mapping[str, int] = field(default_factory=dict)
    unused: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    @abstractmethod
    def points(self) -> Array:
        """(N, d): all that are kept."""

    @property
    @abstractmethod
    def box(self) -> Transform:
        """From the unit box to the data's region."""

    @abstractmethod
    def contents(self) -> str: ...

    @abstractmethod
    def as_field(self) -> DataField:
        """A field that interpolates the data, with no fit."""

    @property
    def dim(self) -> int:
        return self.box.dim

    @property
    def left_out(self) -> Mapping[str, int]:
        return self.dropped

    def bounds(self) -> Array:
        """Returns the lowest and the highest corner of the data, as a (2, d) array."""
        return np.array([(axis.min(), axis.max()) for axis in self.points.T]).T

    def units(self) -> dict[str, str]:
        return {"position": self.about.position_unit}

    def headline(self) -> str:
        return f"{self.about.name}: {self.kind}, {self.contents()}"

    def summary(self) -> str:
        """What was read and what was not, for the user to check."""
        about, bounds = self.about, self.bounds()
        axes: Sequence[str] = about.plane.axes if about.plane else "xyz"
        if about.surface and about.surface.is_globe:
            axes, bounds = ("longitude", "latitude"), bounds_in_degrees(about.surface.nodes)
        shown = bounds.round(3 - int(np.floor(np.log10(np.ptp(bounds, axis=0).max())))) + 0.0
        spans = (f"{axis} {low:.10g} to {high:.10g}" for axis, low, high in zip(axes, *shown, strict=False))
        left_out = [f"{count:,} {reason}" for reason, count in self.left_out.items() if count]
        for reason in dict.fromkeys(self.unused.values()):
            left_out.append(f"{', '.join(name for name, why in self.unused.items() if why == reason)} ({reason})")
        units = [f"{what} in {unit}" for what, unit in self.units().items() if unit]
        lines = [
            self.headline(),  # After `left_out`, so that a shape counts what is kept.
            f"Left out: {'; '.join(left_out) or 'nothing'}",
            f"Bounds: {', '.join(spans)}" + "; y points down" * about.y_down,
            f"Units: {', '.join(units) or 'not stated'}",
        ]
        if about.time_range:
            lines.append("Time: {:.10g} to {:.10g}".format(*about.time_range))
        return "\n".join([*lines, *self.remarks()])

    def remarks(self) -> tuple[str, ...]:
        return self.notes

    def __repr__(self) -> str:
        return f"<Dataset {self.headline()}>"
