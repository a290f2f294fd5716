"""Values that are neither numbers nor arrows, as small shapes on a grid that is fixed in the world."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sinr_viewer.fields import Channel, FieldLike
from sinr_viewer.fields.derived import DIRECTION_COLOURS
from sinr_viewer.fields.units import titled
from sinr_viewer.geometry import Array, FieldType
from sinr_viewer.views import glyphs
from sinr_viewer.views.coloured import PLAIN, numbers_of
from sinr_viewer.views.colours import SPEED, ColourScale, rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import DrawnMesh
from sinr_viewer.views.kinds.arrows import grid_spacing, world_grid
from sinr_viewer.views.kinds.slices import PlaneView
from sinr_viewer.views.settings import setting
from sinr_viewer.views.view import Sight

_THINNEST = 0.12  # Of an ellipsoid's longest axis.

# Each glyph's vertices about its centre, their normals, and a symmetric tensor's main eigenvalue.
Shapes = tuple[Array, Array | None, Array | None]


def _with_glyphs(field: FieldLike) -> list[str]:
    return [name for name, channel in field.quantities.items() if channel.type.rank > 1 or channel.type.frequency]


@dataclass(frozen=True, kw_only=True)
class GlyphView(PlaneView):
    name = "glyphs"
    tip = "A symmetric tensor as an ellipsoid along its eigenvectors, and any other value as lobes. In 3D, on a plane."
    channel: str = setting("", "Which values.", among=_with_glyphs)
    density: int = setting(26, "About how many glyphs fit across the shorter side of the picture.", span=(8, 100))
    colour: str = setting("value", "What the colours show.", among=lambda field: ("value", PLAIN, *numbers_of(field)))
    tint: str = "#59a8f0"

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        names = _with_glyphs(field)
        if not names:
            return None
        is_own = names[0] in field.channels
        return cls(
            channel=names[0], shown=is_own and (field.latent.dim == 2 or not field.channels[names[0]].type.symmetric)
        )

    def colouring(self, field: FieldLike) -> tuple[str, str] | None:
        if self.colour != "value":
            return super().colouring(field)
        is_diffusion = field.quantities[self.channel].positive and DIRECTION_COLOURS in field.quantities
        return (DIRECTION_COLOURS, "") if is_diffusion else (self.channel, SPEED)

    def colour_scale(self, field: FieldLike, display: DisplayScale) -> ColourScale | None:
        """A symmetric tensor's value is its eigenvalue of the greatest size."""
        scale, channel = super().colour_scale(field, display), field.quantities[self.channel]
        if not (scale and scale.is_bar and self.colour == "value" and channel.type.symmetric):
            return scale
        limits = scale.limits if self.limits or scale.log else (-scale.limits[1], scale.limits[1])
        return ColourScale(titled("main eigenvalue", channel.unit), limits, self.colormap or "coolwarm", log=scale.log)

    def quantities(self, field: FieldLike) -> list[str]:
        return [self.channel] if self.colour == "value" else super().quantities(field)

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        spacing, channel = grid_spacing(display, sight, self.density), field.quantities[self.channel]
        if not len(points := self._points(field, display, sight, spacing)):
            return None
        values, top = sight.values(field, points, self.channel), display.ranges[self.channel][1]
        return self.at(field, display, sight, points, self.shapes(channel, values, top, len(sight.centre)), spacing)

    @staticmethod
    def shapes(channel: Channel, values: Array, top: float, shown: int) -> Shapes:
        if not channel.type.symmetric:
            return _lobes(channel.type, values / top, shown), None, None
        sizes, axes = np.linalg.eigh(values)
        longest = np.take_along_axis(sizes, np.abs(sizes).argmax(axis=1)[:, None], axis=1)
        radii = np.abs(sizes / np.where(longest, longest, 1)).clip(min=_THINNEST)
        radii *= 1 if channel.positive else np.sqrt((np.abs(longest) / top * 1.3).clip(max=1))
        return *_ellipsoids(axes * radii[:, None] @ axes.mT, shown), longest

    def at(
        self,
        field: FieldLike,
        display: DisplayScale,
        sight: Sight,
        points: Array,
        shapes: Shapes,
        spacing: float,
        faces: Array | None = None,
    ) -> DrawnMesh:
        """The shapes at points that are about so far apart. Unless they have their own `faces`, they have a ball's."""
        (offsets, normals, longest), shown = shapes, len(sight.centre)
        each, scale = offsets.shape[1], self.colour_scale(field, display)
        faces = glyphs.copies(glyphs.ball(shown)[1] if faces is None else faces, each, len(points))
        vertices = (points[:, None, :shown] + 0.48 * spacing * offsets).reshape(-1, shown)
        lit = normals.reshape(-1, 3) if shown == 3 and normals is not None else None
        mesh = DrawnMesh(vertices, faces, lit, rgba(self.tint), each=each)
        if scale and scale.is_bar:
            numbers = self.numbers(field, sight, points) if longest is None or self.colour != "value" else longest[:, 0]
            return replace(mesh, values=numbers.repeat(each)).in_scale(scale)
        if scale:
            colours = 0.35 + 0.65 * scale.colours(1.3 * sight.values(field, points, DIRECTION_COLOURS))
            return replace(mesh, colours=colours.repeat(each, axis=0), legend=scale)
        return mesh

    def _points(self, field: FieldLike, display: DisplayScale, sight: Sight, spacing: float) -> Array:
        if field.latent.dim == 2:
            points = world_grid(field.box.bounds(), display.origin, sight, spacing)
        else:
            plane = self.plane(display, sight)
            middle = sight.centre - plane.translation[:2] if sight.flat else (plane.inverse() @ sight.centre)[:2]
            points = plane @ world_grid(
                (plane.inverse() @ field.box).bounds(), np.zeros(3), replace(sight, centre=middle), spacing
            )
        return points[field.covers(points, sight.time, channel=self.channel)]


def _ellipsoids(matrices: Array, shown: int) -> tuple[Array, Array]:
    """The images of a ball, or their outlines as seen along z, and their normals."""
    if matrices.shape[1] > shown:
        sizes, axes = np.linalg.eigh((matrices @ matrices)[:, :2, :2])
        matrices = axes * np.sqrt(sizes.clip(min=0))[:, None] @ axes.mT
    normals = glyphs.ball(shown)[0] @ np.linalg.pinv(matrices, hermitian=True)
    return glyphs.ball(shown)[0] @ matrices, glyphs.unit(normals)


def _lobes(kind: FieldType, values: Array, shown: int) -> Array:
    """In each direction, as far as the value is positive along it."""
    directions = glyphs.ball(shown)[0]
    profile = kind.profile(values, np.pad(directions, ((0, 0), (0, kind.dim - shown))))
    gain = 1 if kind.frequency else 2 ** ((kind.rank - 1) / 2) / 1.3
    return (profile * gain).clip(0.06, 1.3)[..., None] * directions
