"""Arrows and glyphs, spread evenly over a curved surface."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from sinr_viewer.domains.curved.base import CurvedSurface
from sinr_viewer.domains.curved.tangents import any_frames, coefficients_of
from sinr_viewer.extract.spreading import spread
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.surface_quantities import spots_on, surface_of
from sinr_viewer.geometry import Array
from sinr_viewer.views import glyphs
from sinr_viewer.views.coloured import PLAIN
from sinr_viewer.views.curved.base import OnSurfaceView, on_map
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Arrows, DrawnMesh
from sinr_viewer.views.kinds.arrows import ArrowView
from sinr_viewer.views.kinds.tensor_glyphs import GlyphView
from sinr_viewer.views.view import Sight

_MOST = 6000  # At a time.


@dataclass(frozen=True, kw_only=True)
class _Spread(OnSurfaceView):
    density: int

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        is_whole = not (old.flat or new.flat or _zooms(field, old) or _zooms(field, new))
        return is_whole or old.same_camera(new)

    def spots(self, field: FieldLike, sight: Sight, channel: str) -> tuple[Array, float]:
        """Covered points in the world, and their spacing at rest. Zooming in adds more of those in sight."""
        surface, g, zooms = surface_of(field), field.latent.to_world, _zooms(field, sight)
        spacing = surface.size / (0.9 * self.density) / 2**zooms
        spacing = max(spacing, np.sqrt(surface.mesh.triangles.area / _MOST) / 2**zooms)
        if zooms:
            local = _candidates(surface, spacing)
            local = local[sight.shows(g @ local, spacing * g.mean_scale)]
            points = g @ _evened(surface, local, spacing)
        else:
            points = g @ _whole(surface, spacing)
        return points[field.covers(points, sight.time, channel=channel)], spacing


@dataclass(frozen=True, kw_only=True)
class SurfaceArrowView(ArrowView, _Spread):
    tip = "The vectors, at points that are fixed to the surface."

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        if (view := super().default_for(field)) is None:
            return None
        # The surface's colours show the speed, and a sign-flip.
        names = [name for name, own in field.channels.items() if (own.along or own.type).rank == 1]
        tint = "#20242b" if next(iter(field.channels.values())).type.odd else view.tint
        return replace(view, colour=PLAIN, channel=[*names, view.channel][0], shown=bool(names), density=22, tint=tint)

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Arrows | None:
        if sight.flat:
            return super().draw(*on_map(field, display), sight)
        points, spacing = self.spots(field, sight, self.channel)
        arrows = self.at(field, display, sight, points, sight.values(field, points, self.channel), spacing)
        return arrows and replace(arrows, width=0.85 * arrows.width * field.latent.to_world.mean_scale)


@dataclass(frozen=True, kw_only=True)
class SurfaceGlyphView(GlyphView, _Spread):
    tip = "A symmetric tensor as an ellipse along its eigenvectors, and a line, a cross or another value as lobes."
    tilt: float = 0.0
    turn: float = 0.0
    offset: float = 0.0

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        view = super().default_for(field)
        return view and replace(
            view, shown=view.channel == next(iter(field.channels)), colour=PLAIN, tint="#1f5fbf", density=22
        )

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        if sight.flat:
            return super().draw(*on_map(field, display), sight)
        (points, spacing), channel = self.spots(field, sight, self.channel), field.quantities[self.channel]
        if not len(points):
            return None
        values, top = sight.values(field, points, self.channel), display.ranges[self.channel][1]
        spacing *= field.latent.to_world.mean_scale
        if not (kind := channel.along):
            return self.at(field, display, sight, points, self.shapes(channel, values, top, 3), spacing)
        frames = any_frames(normals := spots_on(field, points).normals)
        flat = coefficients_of(kind, channel.type, frames, values.reshape(len(values), -1)).reshape(-1, *kind.shape)
        top /= 2 ** (max(kind.frequency - 1, 0) / 2)
        offsets, _, longest = self.shapes(replace(channel, type=kind), flat, top, 2)
        # A flat shape is drawn just above the surface and just below it, because either side may be seen.
        both = np.concatenate([offsets @ frames.mT + side * normals[:, None] for side in (0.12, -0.12)], axis=1)
        lit = np.concatenate(
            [np.broadcast_to(side * normals[:, None], (*offsets.shape[:2], 3)) for side in (1, -1)], axis=1
        )
        disc = glyphs.ball(2)[1]
        faces = np.r_[disc, disc[:, ::-1] + offsets.shape[1]]
        return self.at(field, display, sight, points, (both, lit, longest), spacing, faces)


def _zooms(field: FieldLike, sight: Sight) -> int:
    """How often the size on the screen has doubled."""
    size = surface_of(field).size * field.latent.to_world.mean_scale
    return int(np.clip(np.floor(np.log2(size / (2 * sight.half.min())) + 0.5), 0, 4))


@lru_cache(maxsize=4)
def _whole(surface: CurvedSurface, spacing: float) -> Array:
    return _evened(surface, _candidates(surface, spacing), spacing)


def _is_round(surface: CurvedSurface) -> bool:
    return surface.is_globe and surface.mesh.triangles.area > 0.1


@lru_cache(maxsize=2)
def _candidates(surface: CurvedSurface, spacing: float) -> Array:
    """On a globe, Fibonacci's spiral, which is even already."""
    if not _is_round(surface):
        return surface.mesh.scattered(min(int(8 * surface.mesh.triangles.area / spacing**2) + 1, 2_000_000), 0)
    steps = np.arange(count := min(int(4 * np.pi / spacing**2) + 1, 2_000_000)) + 0.5
    heights, angles = 1 - 2 * steps / count, steps * np.pi * (3 - 5**0.5)
    return np.c_[np.sqrt(1 - heights**2)[:, None] * np.c_[np.cos(angles), np.sin(angles)], heights]


def _evened(surface: CurvedSurface, points: Array, spacing: float) -> Array:
    return points if _is_round(surface) or not len(points) else points[spread(points, min(len(points) // 8 + 1, _MOST))]
