"""Several fields in one picture."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sinr_viewer.data import Dataset
from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.curved.maps import map_box
from sinr_viewer.fields import Field, FieldLike
from sinr_viewer.fields.module import SINR
from sinr_viewer.files import KnownFile, PathLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.notebook import Pictured
from sinr_viewer.scene.crowd import CrowdView, joins_crowd
from sinr_viewer.scene.items.actions import BOTH
from sinr_viewer.scene.items.base import SceneItem
from sinr_viewer.scene.items.fields import Comparison, FieldItem, Item
from sinr_viewer.scene.items.panels import is_mapped
from sinr_viewer.scene.items.sources import Stored
from sinr_viewer.scene.layers import Layer
from sinr_viewer.scene.part import Part
from sinr_viewer.scene.style import Style
from sinr_viewer.views import BoxView, ColouredView, CutView, FrameView, IsosurfaceView, Sight, SurfaceView, View

MOST_ITEMS = 2000
PALETTE = ("#f4e3c1", "#8ecae6", "#f4a6a0", "#a8d5a2", "#c9b1e8", "#ffcf70", "#7fd1c7", "#f2b5d9")


@dataclass(frozen=True, eq=False)
class Scene(Pictured):
    """`items`, one of which is `selected`, and the `camera`, if one was chosen.

    `stored` is the file that the scene was last in, and its items then. `layers` are by the names of the parts.
    """

    items: Sequence[SceneItem]
    selected: int = 0
    camera: Sight | None = None
    stored: tuple[str, Sequence[SceneItem]] | None = None
    layers: Mapping[str, Layer] = dataclasses.field(default_factory=dict)
    style: Style = dataclasses.field(default_factory=Style)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "items", tuple(item if isinstance(item, SceneItem) else Item.of(item) for item in self.items)
        )
        if not 0 <= self.selected < len(self.items) <= MOST_ITEMS:
            raise InputError(f"A scene holds from 1 to {MOST_ITEMS} fields, and one of them is selected.")
        first = self.items[0]
        for item in self.items:
            if self.items[1:] and not isinstance(item, FieldItem):
                raise InputError(f"'{item.name}' is a picture of the Lab, which cannot share a scene.")
            if item.dim != first.dim:
                raise InputError(f"{item.name} is {item.dim}D, so it cannot share a scene with {first.name}.")
            if item.y_down != first.y_down:
                raise InputError(f"{item.name} and {first.name} cannot share a scene: y is down in only one of them.")

    @classmethod
    def of(cls, shown: Scene | SceneItem | FieldLike | Dataset | SINR) -> Scene:
        """Returns a scene of a field or an item. A scene is returned as it is."""
        return shown if isinstance(shown, Scene) else cls([shown if isinstance(shown, SceneItem) else Item.of(shown)])

    @property
    def item(self) -> SceneItem:
        return self.items[self.selected]

    @property
    def fields(self) -> list[FieldItem]:
        """Its items, for what only fields can do."""
        if not isinstance(self.item, FieldItem):
            raise InputError(f"'{self.item.name}' is a picture of the Lab. Keep it as a figure, a film or a script.")
        return self._fields

    @property
    def field_item(self) -> FieldItem:
        """The selected one of those."""
        return self.fields[self.selected]

    @property
    def _fields(self) -> list[FieldItem]:
        return [item for item in self.items if isinstance(item, FieldItem)]

    @property
    def dim(self) -> int:
        return self.item.dim

    @property
    def is_map(self) -> bool:
        """Whether it is one field on the globe, which is shown flat."""
        return isinstance(self.item, Item) and len(self.items) == 1 and is_mapped(self.item.views)

    @property
    def is_curved(self) -> bool:
        return any(item.about.surface or (item.dim == 3 and not isinstance(item, FieldItem)) for item in self.items)

    @property
    def unsaved(self) -> bool:
        """Whether it holds a fit or an arrangement that is in no file. One field's pose alone does not count."""
        if any(isinstance(item.field, Field) and not item.is_saved for item in self._fields):
            return True
        return self.items != self.stored[1] if self.stored else len(self.items) > 1

    def with_item(self, item: SceneItem, index: int | None = None) -> Scene:
        """The scene with this in place of an item, by default of the selected one."""
        index = self.selected if index is None else index
        return replace(self, items=(*self.items[:index], item, *self.items[index + 1 :]))

    def at(self, time: float) -> Scene:
        """The scene at another time. Items whose times end before the selected one's wait there."""
        items = [
            item.at(time if index == self.selected else float(np.clip(time, *span)))
            if (span := item.time_range)
            else item
            for index, item in enumerate(self.items)
        ]
        return replace(self, items=items)

    def with_source(self, field: Field, path: PathLike) -> Scene:
        """The scene once this field has been saved."""
        stored = Stored.of(field, path)
        saved = [_network(item.field) is _network(field) for item in self.fields]
        items = (
            replace(item, source=str(stored.file.path), stored=stored) if on else item
            for item, on in zip(self.fields, saved, strict=True)
        )
        return replace(self, items=tuple(items))

    @property
    def inputs(self) -> list[KnownFile]:
        """The files of data that it was made from, which nothing may write over."""
        abouts = (source.about for item in self._fields for source in (item.field, item.data) if source)
        return list(dict.fromkeys(file for about in abouts for file in about.inputs))

    def layer_of(self, part: Part) -> Layer:
        return self.layers.get(part.name, Layer())

    def visible_parts(self, sight: Sight) -> list[Part]:
        return [part for part in self.parts(sight) if self.layer_of(part).visible]

    def shown_items(self, *, meshes: bool) -> list[FieldItem]:
        """Those of which more than z can be seen, or if it is about `meshes`, the surface. One alone always counts."""
        kinds = SurfaceView | IsosurfaceView if meshes else View
        shown = [
            item
            for item in self.fields
            if any(
                view.shown and isinstance(view, kinds) and not isinstance(view, FrameView | BoxView)
                for view in item.views
            )
            or (meshes and not has_surface(item.field) and any(view.shown for view in item.views))
        ]
        if not shown and self.items[1:]:
            raise InputError("All of the scene's fields are hidden, so there is nothing to export.")
        return shown or self.fields

    def added(self, item: FieldItem) -> Scene:
        """The scene with one more item, selected, in the next colour, and in a free place near the selected one.

        Copies share a network. An item that would be a speck or a giant beside the selected one takes its size.
        """
        twin = next((other for other in self.fields if _same_file(item, other)), item)
        weights, item = (
            item.latent.scalars,
            replace(item.alone(), field=twin.field, display=twin.display, stored=twin.stored),
        )
        item = item if np.array_equal(weights, twin.field.latent.scalars) else item.blended(weights)
        item = replace(item, views=tuple(replace(v, shown=False) if isinstance(v, CutView) else v for v in item.views))
        Scene([self.item, item])  # It refuses a field of another dimension, which could not be placed.
        centre, ratio = _centre(item), _radius(self.item) / _radius(item)
        resized = Transform.scale(np.full(self.dim, 1 if 0.2 < ratio < 5 else ratio)).about(centre)
        item = item.posed(resized @ item.pose)
        item = item.posed(Transform.translate(self._free_place(_radius(item)) - centre) @ item.pose)
        items = (*self.items, item.coloured(PALETTE[len(self.items) % len(PALETTE)]))
        return replace(self, items=items, selected=len(self.items))

    def removed(self) -> Scene:
        """The scene without the selected item."""
        items = (*self.items[: self.selected], *self.items[self.selected + 1 :])
        return replace(self, items=items, selected=max(self.selected - 1, 0))

    def without(self, part: Part) -> Scene:
        """The scene with what the part shows switched off."""
        scene = self
        for index in part.owners:
            item = self.items[index]
            crowd = isinstance(part.view, CrowdView)
            names = [
                v.name
                for v in item.views
                if (joins_crowd(item, v) if crowd else v.name == (part.view.belongs_to or part.view.name))
            ]
            if isinstance(item, Item) and not names:
                item = item.acting(item.action if item.mark else BOTH)
            elif isinstance(item, Comparison):
                item = item.alone()
            else:
                item = replace(item, views=tuple(replace(v, shown=False) if v.name in names else v for v in item.views))
            scene = scene.with_item(item, index)
        return scene

    def parts(self, sight: Sight) -> list[Part]:
        """What to draw, from the back. Only the selected item shows its z."""
        if len(self.items) == 1:
            return self.item.parts(sight)
        parts, own, crowd = [], [], []
        for index, item in enumerate(self.fields):
            shown = [view for view in item.views if view.shown and not isinstance(view, FrameView)]
            if index != self.selected and not sight.flat and any(joins_crowd(item, view) for view in shown):
                crowd.append(index)
                if all(joins_crowd(item, view) for view in shown) and not (isinstance(item, Item) and item.mark):
                    continue
            for part in item.parts(sight):
                if not _follows_selection(item, part.view):
                    parts.append(replace(part, name=f"{index + 1}: {part.name}", owners=(index,)))
                elif index == self.selected:
                    own.append(replace(part, name=f"selected {part.view.name}", owners=(index,)))
        if crowd:
            view = CrowdView(items=tuple(one for index in crowd if isinstance(one := self.items[index], Item)))
            first = view.items[0]
            parts.insert(0, Part("others", view, first.field, first.display, Transform.identity(3), None, tuple(crowd)))
        # Translucent parts must come after solid ones in 3D. In 2D, z must come last.
        return parts + own if sight.flat else own + parts

    def home(self, pixels: tuple[int, int]) -> Sight:
        """The sight that shows everything."""
        if self.is_map:
            return sight_of(map_box(self.field_item.steered) @ np.array([[-0.02, -0.02], [1.02, 1.02]]), pixels)
        return self.holding(np.concatenate([item.reach(at_rest=len(self.items) == 1) for item in self.items]), pixels)

    def holding(self, corners: Array, pixels: tuple[int, int]) -> Sight:
        """The sight from the usual side that holds these points."""
        sight = sight_of(corners, pixels)
        if not (outlook := self.items[0].outlook) or (self.items[1:] and has_surface(self.items[0].subject)):
            return sight
        sides = np.ptp(corners, axis=0)
        is_round = not any(isinstance(view, BoxView) for view in self.items[0].views)
        side = (
            1.15 * np.linalg.norm(sides)
            if self.items[1:]
            else sides.max() * (1.35 if not is_round else 1.15 if self.is_curved else 1)
        )
        return replace(sight, forward=outlook[0], up=outlook[1], height=side * max(pixels[1] / pixels[0], 1))

    def sharing_colours(self) -> Scene:
        """The scene with one colour scale for all views that show the same quantity: the widest of their limits."""
        scales = {
            (index, view.name): scale
            for index, item in enumerate(self.fields)
            for view in item.views
            if view.shown and isinstance(view, ColouredView) and (scale := view.colour_scale(*item.drawn_from(view)))
        }
        items = list(self.fields)
        for (index, name), own in scales.items():
            alike = [scale for scale in scales.values() if scale.label == own.label]
            ends, kind = np.array([scale.limits for scale in alike]), "log" if all(s.log for s in alike) else "auto"
            shared = {"limits": (ends.min(), ends.max()), "scale": kind} | {"colormap": alike[0].colormap * own.is_bar}
            items[index] = items[index].with_view(name, **shared)
        return replace(self, items=items)

    def sight(self, pixels: tuple[int, int]) -> Sight:
        is_stale = self.camera is None or (self.is_curved and self.camera.flat != self.is_map)
        return self.home(pixels) if self.camera is None or is_stale else self.camera.fitted(pixels)

    def _free_place(self, radius: float) -> Array:
        """The nearest free place on a grid in the plane of x and y, to the right by preference."""
        steps = np.indices((61, 61)).reshape(2, -1).T - 30
        steps = steps[np.argsort(np.linalg.norm((steps - [0.2, -0.1]) * [1, 1.3], axis=1), kind="stable")]
        reach = 0.8 if self.dim == 3 else 0.95
        places = _centre(self.item) + np.pad(steps, ((0, 0), (0, self.dim - 2))) * reach * (radius + _radius(self.item))
        free = np.ones(len(places), dtype=bool)
        for other in self.items:
            free &= np.linalg.norm(places - _centre(other), axis=1) > 0.99 * reach * (radius + _radius(other))
        return places[free.argmax()]


def sight_of(corners: Array, pixels: tuple[int, int]) -> Sight:
    """The sight from the front that just holds these points."""
    low, high = corners.min(axis=0), corners.max(axis=0)
    width, height = (high - low)[:2]
    return Sight((low + high) / 2, float(max(height, width * pixels[1] / pixels[0])), pixels)


def _follows_selection(item: SceneItem, view: View) -> bool:
    return joins_crowd(item, view) or (isinstance(view, FrameView) and not isinstance(item, Comparison))


def _same_file(item: FieldItem, other: FieldItem) -> bool:
    return bool(item.source) and item.source == other.source and item.is_saved and other.is_saved


def _network(field: FieldLike) -> object:
    """Blends of one family are one file."""
    return getattr(field, "network", field) if len(field.latent.scalars) else field


def _centre(item: SceneItem) -> Array:
    return item.pose @ item.display.origin


def _radius(item: SceneItem) -> float:
    return item.display.radius * item.pose.mean_scale
