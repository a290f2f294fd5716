"""Where a field has something to say."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sinr_viewer.geometry import Array, Latent, Transform

# Points on the box's faces count as inside, whatever rounding did to them. It is a share of the box.
_SLACK = 1e-6


@dataclass(frozen=True, eq=False)
class Support:
    """A boolean `mask` of equal cells, indexed [x, y(, z)], over a `box`: the unit box in local coordinates."""

    mask: Array
    box: Transform

    def placed(self, latent: Latent) -> Transform:
        """From the unit box to the world."""
        return latent.to_world @ self.box

    def random_points(self, latent: Latent, count: int, seed: int = 0) -> Array:
        """(count, d) points of the support, in the world."""
        rng = np.random.default_rng(seed)
        cells = np.stack(np.unravel_index(rng.choice(np.flatnonzero(self.mask), count), self.mask.shape), axis=1)
        return self.placed(latent) @ ((cells + rng.random(cells.shape)) / self.mask.shape)

    def covers(self, points: Array, latent: Latent) -> Array:
        unit = self._to_box.matrix @ np.linalg.inv(latent.frame) @ (points - latent.origin).T
        unit += self._to_box.translation[:, None]
        inside = np.abs(unit - 0.5).max(axis=0) <= 0.5 + _SLACK
        cells = (np.where(inside, unit, 0) * np.array(self.mask.shape)[:, None]).astype(np.intp)
        return (
            inside
            & self.mask[tuple(axis.clip(0, count - 1) for axis, count in zip(cells, self.mask.shape, strict=True))]
        )

    @cached_property
    def _to_box(self) -> Transform:
        return self.box.inverse()
