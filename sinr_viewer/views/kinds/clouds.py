"""A cloud of points on a shape, for its encoder to read."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sinr_viewer.domains.surface import points_on
from sinr_viewer.extract.previews import preview
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import DrawnMesh
from sinr_viewer.views.glyphs import copies
from sinr_viewer.views.kinds.surfaces import SolidView
from sinr_viewer.views.view import Sight

_CORNERS = np.r_[np.eye(3), -np.eye(3)]
_FACES = np.array([[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]])


@lru_cache(maxsize=4)
def cloud_of(field: FieldLike) -> Array:
    """1,024 random points of the surface."""
    mesh = preview(field, 96)
    return points_on(mesh, 1024, seed=1)[0]


@dataclass(frozen=True, kw_only=True)
class CloudView(SolidView):
    name = "cloud"
    tip = "The points that the encoder reads."
    rest: FieldLike

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh:
        points, g = cloud_of(self.rest), display.pose_of(field)
        vertices = (points[:, None] + 0.014 * display.radius * _CORNERS).reshape(-1, 3)
        faces = copies(_FACES, len(_CORNERS), len(points))
        return g @ DrawnMesh(vertices, faces, np.tile(_CORNERS, (len(points), 1)), rgba("#ff7a1c"))
