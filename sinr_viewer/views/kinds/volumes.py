"""A 3D field as a glow, like an X-ray picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sinr_viewer.extract import Lattice
from sinr_viewer.fields import FieldLike
from sinr_viewer.views.coloured import ColouredView, numbers_of
from sinr_viewer.views.display import DisplayScale, main_channel
from sinr_viewer.views.drawables import Volume
from sinr_viewer.views.settings import setting
from sinr_viewer.views.view import Sight

_VOXELS = 64  # Along the longest side. Software OpenGL draws larger volumes too slowly to steer.


@dataclass(frozen=True, kw_only=True)
class VolumeView(ColouredView):
    name = "volume"
    tip = "A quantity as a glow. Hide the surface to see inside."
    shows = "channel"
    channel: str = setting("", "What to show. A vector or a tensor shows its size.", among=numbers_of)

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return (
            cls(shown=False, channel=main_channel(field) or next(iter(field.channels)))
            if field.latent.dim == 3
            else None
        )

    @property
    def follows(self) -> bool:
        return True

    def colouring(self, field: FieldLike) -> tuple[str, str]:
        return self.channel, "magma"

    def visible_in(self, sight: Sight) -> bool:
        return not sight.flat

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Volume:
        channel, scale = self.quantities(field)[0], self.colour_scale(field, display)
        assert scale
        sides = (field.latent.to_world.inverse() @ field.box).sides
        voxels = Lattice.centres(field.box, tuple(np.ceil(sides / sides.max() * _VOXELS - 1e-6).astype(int).tolist()))
        centres = voxels.points()
        covered = field.covers(centres, sight.time, channel=channel)
        # A surface's band is thinner than a voxel, so each voxel is the mean of several points.
        each = 4 if field.quantities[channel].probability and not sight.draft else 1
        offsets = (np.indices((each,) * 3).reshape(3, -1).T + 0.5) / each - 0.5
        points = centres[covered][:, None] + offsets @ voxels.placement.matrix.T
        values = np.full(voxels.size, np.nan)
        values[covered] = self.numbers(field, sight, points.reshape(-1, 3)).reshape(-1, each**3).mean(axis=1)
        return Volume(values.reshape(voxels.shape), field.box, scale).in_scale(scale)
