"""Where a comparison's panels, their words and its plot lie."""

from dataclasses import dataclass

import numpy as np

from sinr_viewer.geometry import Array, Transform

MOST_COLUMNS = 4


@dataclass(frozen=True)
class Sheet:
    """So many panels about the world's origin, each with this much `room` around its own. A plot follows the last."""

    count: int
    room: float
    dim: int
    y_down: bool
    has_plot: bool = False

    @property
    def up(self) -> Array:
        return np.eye(self.dim)[1] * self.room * (-1 if self.y_down else 1)

    @property
    def shifts(self) -> Array:
        return self.cells[: self.count]

    @property
    def titles(self) -> Array:
        return self.shifts + 1.15 * self.up

    @property
    def captions(self) -> Array:
        return self.shifts - 1.06 * self.up

    @property
    def plot(self) -> Transform | None:
        """From the unit square."""
        if not self.has_plot:
            return None
        (first, *_, last), right = self.cells[self.count :], np.eye(self.dim)[0] * self.room
        sides = np.array([last - first + 1.3 * right, 1.5 * self.up, np.eye(3)[2, : self.dim]])
        return Transform(sides[: self.dim].T, first - 0.45 * right - 0.6 * self.up)

    @property
    def cells(self) -> Array:
        columns = 3 if self.has_plot else MOST_COLUMNS
        rows, across = np.divmod(np.arange(6 if self.has_plot else self.count), columns)
        right = np.eye(self.dim)[0] * self.room
        return np.outer(across - across.max() / 2, 2.05 * right) - np.outer(rows - rows.max() / 2, 2.65 * self.up)
