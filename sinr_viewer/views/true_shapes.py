"""The mesh or cloud that a shape was fitted to, and the fitted surface coloured by its distance from it."""

from dataclasses import dataclass, replace

import numpy as np

from sinr_viewer.data import Cloud, Mesh
from sinr_viewer.geometry import Transform
from sinr_viewer.measure.truth import TrueSurface
from sinr_viewer.model import FieldLike
from sinr_viewer.views.colours import colours_of, rgba
from sinr_viewer.views.drawables import Key, Shell
from sinr_viewer.views.gauge import Gauge
from sinr_viewer.views.surfaces import SolidView, SurfaceView
from sinr_viewer.views.view import Sight

_MOST_FACES = 400_000
_COLOUR = "#b9d4ea"


@dataclass(frozen=True, kw_only=True)
class DataView(SolidView):
    """`shell` is in the field's local coordinates."""

    name = "surface"
    tip = "The data."
    shell: Shell

    def draw(self, field: FieldLike, gauge: Gauge, sight: Sight) -> Shell:
        return field.latent.to_world @ self.shell


@dataclass(frozen=True, kw_only=True)
class SurfaceErrorView(SurfaceView):
    """`to_truth` takes local coordinates to the data's. The colours run to ± `largest`."""

    truth: TrueSurface
    to_truth: Transform
    largest: float

    def coloured(self, shell: Shell, field: FieldLike) -> Shell:
        unit = field.about.position_unit
        key = Key("distance outside the truth" + f" ({unit})" * bool(unit), (-self.largest, self.largest), "coolwarm")
        errors = self.truth.distances((self.to_truth @ field.latent.to_world.inverse()) @ shell.vertices)
        return replace(shell, colours=colours_of(errors, key), key=key)


def shell_of(shape: Mesh | Cloud) -> Shell:
    """A mesh as it is, unless it is too heavy to draw. A cloud as a small triangle for each point."""
    if isinstance(shape, Cloud):
        some = slice(None, None, -(-len(shape.points) // _MOST_FACES))
        points, normals, radii = shape.points[some], shape.normals[some], shape.radii[some, None, None]
        across = np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)])
        spokes = np.array([[1, 0], [-0.5, 0.87], [-0.5, -0.87]]) @ np.stack([across, np.cross(normals, across)], 1)
        vertices = (points[:, None] + 0.8 * radii * spokes).reshape(-1, 3)
        faces = np.arange(len(vertices)).reshape(-1, 3)
    else:
        vertices, faces = shape.points, shape.faces
    if len(faces) > _MOST_FACES:
        cells = ((vertices - vertices.min(axis=0)) / np.ptp(vertices, axis=0).max() * 255).astype(np.int32)
        _, firsts, cluster = np.unique(cells @ [1 << 16, 1 << 8, 1], return_index=True, return_inverse=True)
        vertices, faces = vertices[firsts], cluster[faces]
        faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    return Shell(vertices, faces, None, rgba(_COLOUR))
