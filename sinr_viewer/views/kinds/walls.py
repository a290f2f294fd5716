"""The solid that a flow was fitted around."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sinr_viewer.extract import Lattice
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.spacetime import at_rest, drifts
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import DrawnMesh, Raster
from sinr_viewer.views.view import Sight, View

_THINNEST = 0.004  # Of the box: how far a wall with no solid behind it is drawn to each side.


@dataclass(frozen=True, kw_only=True)
class WallView(View):
    name = "walls"
    tip = "The walls, on which the velocity is 0, and the solid behind them."
    tint: str = "#8d939c"

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        """In 3D, walls that would hide the flow are off."""
        if not field.about.fit.walls or not hasattr(at_rest(field), "clearance"):
            return None
        clearance = _sampled(field, field.box, 12)
        sides = np.concatenate([clearance.take([0, -1], axis).ravel() for axis in range(clearance.ndim)])
        return cls(shown=clearance.ndim == 2 or bool(np.mean(sides < 0.06 * field.box.sides.max()) < 0.4))

    @property
    def follows(self) -> bool:
        return True

    def time_range(self, field: FieldLike, display: DisplayScale) -> tuple[float, float] | None:
        return field.about.time_range if drifts(field) else None

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Raster | DrawnMesh | None:
        if len(sight.centre) != (dim := field.latent.dim) or not hasattr(at_rest(field), "clearance"):
            return None
        size, search = field.box.sides.max(), 256 if dim == 2 else 48
        margin = 2 * _THINNEST * size / field.box.sides
        box = field.box @ Transform.box(-margin, 1 + margin)
        found = np.argwhere((rough := _sampled(field, box, search)) < size / search)
        if not len(found):
            return None
        box = box @ Transform.box(
            (found.min(0) - 1).clip(min=0) / rough.shape, np.minimum(found.max(0) + 2, rough.shape) / rough.shape
        )
        clearance = _sampled(
            field, box, count := (150 if sight.draft else 700) if dim == 2 else 32 if sight.draft else 80
        )
        pixel = box.sides.max() / count
        level = max(_THINNEST * size * (clearance.min() > -pixel), 0.6 * pixel * (dim == 3))
        if dim == 2:
            alpha = (0.5 + (level - clearance.T) / pixel).clip(0, 1)
            return Raster(
                (255 * np.dstack([np.ones((*alpha.shape, 3)) * rgba(self.tint)[:3], alpha])).astype(np.uint8), box
            )
        from skimage.measure import marching_cubes

        if not clearance.min() < level < clearance.max():
            return None
        vertices, faces = marching_cubes(clearance, level)[:2]
        colours = np.tile(rgba(self.tint), (len(vertices), 1))
        return box @ DrawnMesh((vertices + 0.5) / clearance.shape, faces, None, colours)


def _sampled(field: FieldLike, box: Transform, count: int) -> Array:
    shape = tuple(np.ceil(count * box.sides / box.sides.max() - 1e-6).astype(int).clip(min=2))
    return np.reshape(field.clearance(Lattice.centres(box, shape).points()), shape)  # type: ignore[attr-defined]
