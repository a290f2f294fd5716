"""Where a 2D field lies in space."""

from dataclasses import dataclass

import numpy as np

from sinr_viewer.geometry.transform import Array


@dataclass(frozen=True)
class Plane:
    """A slice along two `axes` of space, such as "xz", at an `offset` on the third. It reaches `depth` to each side."""

    axes: str = "xy"
    offset: float = 0.0
    depth: float = 0.0

    def __post_init__(self) -> None:
        if self.axes not in ("xy", "xz", "yz"):
            raise ValueError(f"there is no plane '{self.axes}'")

    @property
    def indices(self) -> list[int]:
        return ["xyz".index(axis) for axis in self.axes]

    @property
    def across(self) -> int:
        """The third axis."""
        return 3 - sum(self.indices)

    def lifted(self, values: Array, fill: float = 0.0, axis: int = -1) -> Array:
        """Points or vectors of the plane, in space: `fill` is their third number."""
        return np.insert(np.asarray(values), self.across, fill, axis)

    def holds(self, points: Array, slack: float) -> Array:
        """Which of (N, 3) points lie in the slice."""
        return np.abs(points[:, self.across] - self.offset) <= self.depth + slack
