"""The shapes of a scene that are not being steered, as one mesh. Copies of a field share one extraction."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from sinr_viewer.extract.previews import preview
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.scene.items.actions import BOTH
from sinr_viewer.scene.items.base import SceneItem
from sinr_viewer.scene.items.fields import Item
from sinr_viewer.views import CutView, DisplayScale, DrawnMesh, NormalView, Sight, SurfaceView, View
from sinr_viewer.views.glyphs import arrow_mesh

_RESOLUTIONS = np.array([16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512])
_PIXELS_PER_CELL = 3.0
_AT_REST: WeakKeyDictionary[FieldLike, dict[object, DrawnMesh]] = WeakKeyDictionary()


def joins_crowd(item: SceneItem, view: View) -> bool:
    plain = isinstance(item, Item) and isinstance(item.field, Field) and item.action == BOTH
    plain = plain and not any(isinstance(each, CutView) and each.shown for each in item.views)
    return plain and (isinstance(view, SurfaceView) or (isinstance(view, NormalView) and item.keeps_angles))


@dataclass(frozen=True, kw_only=True)
class CrowdView(View):
    name = "others"
    tip = "Each shape is as fine as its size on the screen needs."
    items: tuple[Item, ...]

    @classmethod
    def default_for(cls, field: FieldLike) -> None:
        return None

    @property
    def follows(self) -> bool:
        return True

    def resembles(self, other: View) -> bool:
        return other == self

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return all(_resolution(item, old) == _resolution(item, new) for item in self.items)

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        shells = []
        for item in self.items:
            for view in item.views:
                if view.shown and joins_crowd(item, view):
                    sight.on_batch(0)
                    shell = item.pose @ _at_rest(item, view, sight)
                    shells.append(view.coloured(shell, item.field) if isinstance(view, SurfaceView) else shell)
        shells = [shell for shell in shells if len(shell.faces)]
        return DrawnMesh.joined([replace(shell, colours=shell.rgba()) for shell in shells]) if shells else None


def _resolution(item: Item, sight: Sight) -> int:
    box = item.pose @ item.field.box
    seen = sight.shows((box @ np.full(3, 0.5))[None], float(np.linalg.norm(box.sides)) / 2)[0]
    wanted = max(seen * box.sides.max() / sight.pixel / _PIXELS_PER_CELL, 1)
    nearest = _RESOLUTIONS[np.abs(np.log(_RESOLUTIONS / wanted)).argmin()]
    return int(min(nearest, item.view("surface").settings()["resolution"]))


def _at_rest(item: Item, view: View, sight: Sight) -> DrawnMesh:
    shells, resolution = _AT_REST.setdefault(item.field, {}), _resolution(item, sight)
    key = resolution if isinstance(view, SurfaceView) else (view, resolution < 48)
    if key not in shells:
        if isinstance(view, NormalView) and (arrows := view.draw(item.field, item.display, sight)):
            shells[key] = arrow_mesh(replace(arrows, sides=3) if resolution < 48 else arrows)
        else:
            mesh = preview(item.field, resolution, sight.on_batch)
            shells[key] = DrawnMesh.of(mesh)
    return shells[key]
