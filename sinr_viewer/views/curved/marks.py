"""Dots on a curved surface: critical points, and the probes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract.curved.critical import KINDS, OTHER, found_on, with_directions
from sinr_viewer.extract.curved.lines import first_hit, geodesic_on
from sinr_viewer.extract.curved.maps import is_globe, places_of, points_at
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.surface_quantities import spots_on, surface_of
from sinr_viewer.geometry import Array
from sinr_viewer.views import glyphs
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.curved.base import OnSurfaceView, map_side, mapped
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import DrawnMesh, Lines
from sinr_viewer.views.kinds.probes import ProbeView, dots
from sinr_viewer.views.settings import setting
from sinr_viewer.views.view import Sight

_TINTS = dict(zip(KINDS, ("#ff3b30", "#2f7bff", "#ff9d1c", "#22c55e", "#ff4fd8"), strict=True))


@dataclass(frozen=True, kw_only=True)
class CriticalView(OnSurfaceView):
    name = "critical points"
    tip = (
        "Sources are red, sinks blue and vortices orange: their index is 1. A negative index, as of a saddle, is green."
    )
    lags = True
    channel: str = setting("", "Of which vectors, lines or crosses.", among=with_directions)

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls(channel=names[0], shown=False) if (names := with_directions(field)) else None

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        points, indices, kinds = found_on(field, self.channel, sight.time)
        tints = [
            _TINTS["saddle" if kind == OTHER and index < 0 else kind]
            for kind, index in zip(kinds, indices, strict=True)
        ]
        if not tints:
            return None
        if sight.flat:
            return dots(places_of(field, points), map_side(field) / 170, tints)
        return dots(points, surface_of(field).size * field.latent.to_world.mean_scale / 75, tints)


@dataclass(frozen=True, kw_only=True)
class SurfaceProbeView(ProbeView):
    """Each lies at its nearest place on the surface, and the line is a geodesic."""

    stays = False

    def changed(self, field: FieldLike, settings: Any) -> Self:
        """On a globe, points may be typed as a longitude and a latitude."""
        for name in settings.keys() & {"pins", "line"} if is_globe(field) else ():
            given = settings[name]
            rows = [row.replace(",", " ").split() for row in given.split(";")] if isinstance(given, str) else given
            with suppress(ValueError, TypeError):
                if (places := np.array(rows, dtype=float, ndmin=2)).shape[1:] == (2,):
                    settings = {**settings, name: points_at(field, places)}
        return super().changed(field, settings)

    def placed(self, field: FieldLike, point: Array, sight: Sight) -> Array:
        mesh = surface_of(field).mesh
        hit = first_hit(field.latent.to_world @ mesh.nodes, mesh.faces, point, sight.forward)
        return spots_on(field, (point if hit is None else hit)[None]).points[0]

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        if not self.pins + self.line:
            return None
        points, radius = spots_on(field, np.array(self.pins + self.line)).points, sight.half.max() / 80
        parts = [dots(places_of(field, points) if sight.flat else points, radius, self.tints)]
        with suppress(InputError):  # No line joins two separate parts.
            if self.line:
                path = geodesic_on(field, points[-2], points[-1], 120)[0]
                line = Lines(path, np.zeros(120), np.tile(rgba(self.tint), (120, 1)), np.full(120, radius / 2))
                drawn = mapped(line, field, radius / 2) if sight.flat else line
                parts += [glyphs.line_mesh(drawn)] if drawn else []
        return DrawnMesh.joined(parts[::-1])
