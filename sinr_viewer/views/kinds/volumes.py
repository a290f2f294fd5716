"""A 3D field as a glow, like an X-ray picture."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sinr_viewer.extract import Lattice
from sinr_viewer.fields import FieldLike
from sinr_viewer.views.display import DisplayScale, main_channel
from sinr_viewer.views.drawables import Volume
from sinr_viewer.views.view import Sight, View

_VOXELS = 64  # Along the longest side. Software OpenGL draws larger volumes too slowly to steer.


@dataclass(frozen=True, kw_only=True)
class VolumeView(View):
    name = "volume"
    tip = "The occupancy, or the size of the first channel, as a glow. Hide the surface to see inside."

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls(shown=False) if field.latent.dim == 3 else None

    @property
    def follows(self) -> bool:
        return True

    def quantities(self, field: FieldLike) -> list[str]:
        return [main_channel(field) or next(iter(field.channels))]

    def visible_in(self, sight: Sight) -> bool:
        return not sight.flat

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Volume:
        from scipy.ndimage import gaussian_filter

        (channel,) = self.quantities(field)
        sides = (field.latent.to_world.inverse() @ field.box).sides
        voxels = Lattice.centres(field.box, tuple(np.ceil(sides / sides.max() * _VOXELS - 1e-6).astype(int).tolist()))
        centres = voxels.points()
        covered = field.covers(centres, sight.time, channel=channel)
        # A surface's band is thinner than a voxel, so each voxel is the mean of several points.
        each = 4 if field.channels[channel].probability and not sight.draft else 1
        offsets = (np.indices((each,) * 3).reshape(3, -1).T + 0.5) / each - 0.5
        points = centres[covered][:, None] + offsets @ voxels.placement.matrix.T
        values = sight.values(field, points.reshape(-1, 3), channel)
        sizes = (
            (values if values.ndim == 1 else np.linalg.norm(values.reshape(len(values), -1), axis=1))
            .reshape(-1, each**3)
            .mean(axis=1)
        )
        (low, high), glow = display.ranges[channel], np.zeros(voxels.size, dtype=np.float32)
        glow[covered] = ((sizes - low) / (high - low)).clip(0, 1)
        return Volume(gaussian_filter(glow.reshape(voxels.shape), 0.6), field.box)
