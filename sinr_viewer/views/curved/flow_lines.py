"""Streamlines and particles on a curved surface. On the map they are those of the globe, projected."""

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Transform
from sinr_viewer.views.coloured import PLAIN
from sinr_viewer.views.curved.base import OnSurfaceView, map_side, mapped
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Lines
from sinr_viewer.views.kinds.flow_lines import ParticleView, StreamlineView
from sinr_viewer.views.view import Sight

# By network or data: what was last drawn for a map, the lines, and z then. Turning the map needs no new ones.
_KEPT: WeakKeyDictionary[Any, tuple[object, Lines | None, Transform]] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class _Projected(OnSurfaceView):
    @classmethod
    def default_for(cls, field: FieldLike) -> Any:
        view: Any = super().default_for(field)
        return view and replace(view, colour=PLAIN, tint="#ffffff")

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Lines | None:
        draw: Any = super().draw  # type: ignore[safe-super]
        if not sight.flat:
            lines = draw(field, display, sight)
            return lines and replace(lines, widths=1.5 * lines.widths)  # Half of each lies under the surface.
        owner, pose = getattr(field, "network", None) or getattr(field, "source", field), field.latent.to_world
        wanted, kept = (self, sight.time), _KEPT.get(owner)
        if not (kept and kept[0] == wanted and sight.draft and field.steerable):
            kept = wanted, draw(field, display, replace(sight, centre=np.zeros(3))), pose
            _KEPT.update({} if sight.draft else {owner: kept})
        lines = kept[1] and (pose @ kept[2].inverse()) @ kept[1]
        return lines and mapped(lines, field, 0.4 * lines.widths.max() / field.box.sides.max() * map_side(field))


@dataclass(frozen=True, kw_only=True)
class SurfaceStreamlineView(_Projected, StreamlineView):
    @property
    def follows(self) -> bool:
        return not (self.seeds or self.line)


@dataclass(frozen=True, kw_only=True)
class SurfaceParticleView(_Projected, ParticleView):
    pass
