"""Where a quantity has one value: an isosurface in 3D, and contour lines in 2D."""

from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from sinr_viewer.extract import has_surface
from sinr_viewer.extract.levels import Baked, signed_distance
from sinr_viewer.extract.scalars import Scalar, scalars_of
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.views.coloured import PLAIN, ColouredView, numbers_of
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.display import DisplayScale, telling_quantity
from sinr_viewer.views.drawables import DrawnMesh, Lines
from sinr_viewer.views.settings import read_level, setting
from sinr_viewer.views.view import Sight, View

_DRAFT_RESOLUTION = {2: 64, 3: 24}
_DRAFT_FACES = 12_000
# By network or data: the last grid that was evaluated, what it was of, and z then. A new level needs no new grid.
_KEPT: WeakKeyDictionary[Any, tuple[object, Transform, Baked]] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class LevelView(ColouredView):
    channel: str = setting("", "The quantity that has the level.", among=numbers_of)
    level: float | None = setting(None, "Its value there.", read=read_level, control="level")
    colour: str = setting(PLAIN, "What the colours show.", among=lambda field: (PLAIN, *numbers_of(field)))

    @classmethod
    def _for(cls, field: FieldLike) -> Self:
        distance, usual = signed_distance(field), telling_quantity(field)
        return cls(
            channel=distance or (usual if usual in numbers_of(field) else numbers_of(field)[0]), shown=bool(distance)
        )

    def changed(self, field: FieldLike, settings: Any) -> Self:
        """A level belongs to a quantity, so it goes with it."""
        view = super().changed(field, settings)
        return view if view.channel == self.channel or "level" in settings else replace(view, level=None)

    @property
    def follows(self) -> bool:
        return True

    def carried(self, field: FieldLike, step: Array) -> bool:
        return super().carried(field, step) and _is_carried(scalars_of(field)[self.channel], Transform(step))

    def resembles(self, other: View) -> bool:
        return other == self

    def usual_level(self, field: FieldLike, display: DisplayScale) -> float:
        """Its own, or else one that shows the higher values."""
        if self.level is not None or self.channel == signed_distance(field):
            return self.level or 0.0
        low, high = display.ranges[self.channel]
        level = 0.25 * high if low < 0 < high else low + 0.35 * (high - low)
        return round(level, 2 - int(np.floor(np.log10(high - low))))

    def baked(self, field: FieldLike, sight: Sight, resolution: int) -> Baked:
        scalar, pose = scalars_of(field)[self.channel], field.latent.to_world
        owner = next((getattr(field, name) for name in ("network", "source", "module") if hasattr(field, name)), field)
        wanted = scalar, sight.time, resolution, field.latent.scalars.tolist()
        if (kept := _KEPT.get(owner)) and kept[0] == wanted:
            step = pose @ kept[1].inverse()
            if kept[1] == pose or (field.steerable and _is_carried(scalar, step)):
                return kept[2] if kept[1] == pose else replace(kept[2], placement=step @ kept[2].placement)
        if sight.draft:
            return Baked.of(field, scalar, _DRAFT_RESOLUTION[pose.dim], sight.time)
        _KEPT[owner] = wanted, pose, (baked := Baked.of(field, scalar, resolution, sight.time, sight.on_batch))
        return baked


def _is_carried(scalar: Scalar, step: Transform) -> bool:
    return scalar.follows(step.matrix) and (step.keeps_angles or not scalar.channel.metric)


@dataclass(frozen=True, kw_only=True)
class IsosurfaceView(LevelView):
    name = "isosurface"
    tip = "The surface on which a quantity has one value."
    resolution: int = setting(96, "Cells along the longest side.", span=(16, 384))
    tint: str = "#f4e3c1"

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls._for(field) if field.latent.dim == 3 and not has_surface(field) else None

    def visible_in(self, sight: Sight) -> bool:
        return not sight.flat

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        baked, level = self.baked(field, sight, self.resolution), self.usual_level(field, display)
        # The count of faces follows the square of the resolution.
        rough = max(max(baked.values.shape) // 24, 1)
        light = baked.coarser(rough).surface(level)
        step = int(np.clip(np.ceil(rough * (len(light.faces) / _DRAFT_FACES) ** 0.5), 1, rough))
        steps = [step] if sight.draft or step == 1 else [1, step]
        meshes = (DrawnMesh.of(baked.coarser(each).surface(level)) for each in steps)
        drawn = [self._coloured(mesh, field, display, sight) for mesh in meshes if len(mesh.faces)]
        return replace(drawn[0], lighter=tuple(drawn[1:])) if drawn else None

    def _coloured(self, mesh: DrawnMesh, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh:
        if scale := self.colour_scale(field, display):
            return replace(mesh, values=self.numbers(field, sight, mesh.vertices)).in_scale(scale)
        return replace(mesh, colours=rgba(self.tint))


@dataclass(frozen=True, kw_only=True)
class ContourView(LevelView):
    name = "contours"
    tip = "Lines along which a quantity has one value."
    count: int = setting(10, "About how many levels, unless one is chosen.", span=(2, 40))
    tint: str = "#808080"

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls._for(field) if field.latent.dim == 2 else None

    def levels(self, field: FieldLike, display: DisplayScale) -> list[float]:
        from matplotlib.ticker import MaxNLocator

        if self.level is not None or self.channel == signed_distance(field):
            return [self.level or 0.0]
        low, high = display.ranges[self.channel]
        return [float(level) for level in MaxNLocator(self.count + 1).tick_values(low, high) if low < level < high]

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Lines | None:
        baked = self.baked(field, sight, 256)
        if not (curves := [line for level in self.levels(field, display) for line in baked.lines(level)]):
            return None
        points, curve = np.concatenate(curves), np.arange(len(curves)).repeat([len(each) for each in curves])
        widths = np.full(len(points), field.box.sides.max() / 350)
        lines = Lines(points, curve, np.tile(rgba(self.tint), (len(points), 1)), widths)
        scale = self.colour_scale(field, display)
        return replace(lines, values=self.numbers(field, sight, points)).in_scale(scale) if scale else lines
