"""The region of a field that has no data to give it one."""

import numpy as np
from numpy.typing import ArrayLike

from sinr_viewer.domains.support import Mask, Support
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.geometry.transform import frozen


def corners_of(bounds: ArrayLike) -> Array:
    corners = frozen(bounds, "The bounds")
    if corners.shape not in ((2, 2), (2, 3)) or (corners[1] <= corners[0]).any():
        raise InputError("The bounds must be the lowest and the highest corner of a box in 2D or 3D.")
    return corners


def support_within(bounds: ArrayLike, latent: Latent, time_range: tuple[float, float] | None) -> Support:
    """All between these corners of the world, under this z."""
    box = latent.to_world.inverse() @ Transform.box(*corners_of(bounds))
    return Support(Mask(np.ones((16,) * latent.dim, dtype=bool)), box, times=time_range or ())
