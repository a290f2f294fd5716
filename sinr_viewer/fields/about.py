"""What a field's numbers mean, where they came from, and how well they were fitted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

import numpy as np

from sinr_viewer.domains.curved.base import CurvedSurface
from sinr_viewer.files import KnownFile
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.plane import Plane


class Figures(TypedDict):
    """The sizes of the errors at `count` points. With none, there are no other figures."""

    count: int
    unit: str
    mean: NotRequired[float]
    median: NotRequired[float]
    rms: NotRequired[float]
    max: NotRequired[float]
    mse: NotRequired[float]
    relative_rms: NotRequired[float]
    rms_over_size: NotRequired[float]  # In files before version 3, which judged an error against the data's mean too.
    chamfer: NotRequired[float]
    area_ratio: NotRequired[float]


# For each channel, or for the "surface".
Errors = dict[str, Figures]


@dataclass(frozen=True)
class EncoderReport:
    """By the shape's or the flow's name: the usual error of the frame, or why there can be none."""

    degrees: Mapping[str, float] = field(default_factory=dict)
    symmetric: list[str] = field(default_factory=list)
    featureless: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class FitReport:
    """How a fit was made, and its errors on `withheld` data and, in the end, on all of the training data."""

    recipe: str = ""
    seed: int = 0
    steps: int = 0
    seconds: float = 0.0
    device: str = "cpu"
    stopped: bool = False
    data: str = ""
    periods: Mapping[str, float] = field(default_factory=dict)
    incompressible: bool = False
    walls: bool = False
    smoothing: float = 0.0
    warnings: list[str] = field(default_factory=list)
    withheld: Errors = field(default_factory=dict)
    final: Errors = field(default_factory=dict)
    encoder: EncoderReport = field(default_factory=EncoderReport)
    demo: str = ""


@dataclass(frozen=True)
class Voxels:
    """The grid of an image or a volume: so many along x, y(, z), and the flat matrix from an index to the world."""

    shape: tuple[int, ...]
    affine: tuple[float, ...]

    @classmethod
    def of(cls, shape: Sequence[int], placement: Transform) -> Voxels:
        return cls(tuple(map(int, shape)), tuple(placement.homogeneous().ravel().tolist()))

    @property
    def dim(self) -> int:
        return len(self.shape)

    @property
    def placement(self) -> Transform:
        matrix = np.reshape(self.affine, (self.dim + 1, self.dim + 1))
        return Transform(matrix[:-1, :-1], matrix[:-1, -1])


@dataclass(frozen=True)
class About:
    """`inputs` are the files that it was made from, and `frames` are those that hold its photographs, in order.

    A field from an image or a volume knows its `voxels`. One from `labels` has, for each piece of them, its number and
    a point deep inside it, in local coordinates. A curved `surface` that it lives on is in those too.
    """

    name: str = "field"
    y_down: bool = False
    time_range: tuple[float, float] | None = None
    position_unit: str = ""
    time_unit: str = ""
    credit: str = ""
    fit: FitReport = field(default_factory=FitReport)
    plane: Plane | None = None
    inputs: tuple[KnownFile, ...] = ()
    frames: tuple[KnownFile, ...] = ()
    voxels: Voxels | None = None
    labels: tuple[tuple[float, ...], ...] = ()
    surface: CurvedSurface | None = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class Picture:
    """A photograph that belongs to a 2D field: (H, W, 3) uint8 `pixels` that fill the field's box.

    One that is `embedded` came inside a `.sinr`, which may be its only copy.
    """

    pixels: Array
    embedded: bool = False
