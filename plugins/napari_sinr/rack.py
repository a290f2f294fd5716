"""The layers that the plugin owns in a viewer: one for each part. It touches no others."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from napari.layers import Layer

from napari_sinr.axes import Axes
from napari_sinr.layers import Content, fill
from napari_sinr.slots import Drawing, Slot
from sinr_viewer.scene import Part
from sinr_viewer.scene.layers import Layer as Look
from sinr_viewer.views import Drawable, Sight


class Rack:
    def __init__(self, viewer: Any, on_visibility: Callable[[], None]) -> None:
        self._viewer, self._on_visibility = viewer, on_visibility
        self.slots: dict[str, Slot] = {}
        self.wanted: dict[str, Look] = {}  # How the layers that are yet to be made were shown before.
        self._leftovers: list[Any] = []
        self._made: WeakKeyDictionary[Any, object] = WeakKeyDictionary()

    def name_of(self, layer: Any) -> str | None:
        return next((name for name, slot in self.slots.items() if slot.layer is layer), None)

    def owns(self, layer: Any) -> bool:
        return self.name_of(layer) is not None or any(layer is other for other in self._leftovers)

    def adopt(self, layer: Any, drawing: Drawing, axes: Axes) -> None:
        slot = self.slots[drawing.part.name] = Slot(self._viewer, axes)
        slot.put(drawing)
        slot.layer = self._own(layer, drawing.content)

    def clear(self) -> None:
        """The layers go at the next `sweep`: napari does not allow that in the middle of its own events."""
        self._leftovers += [slot.layer for slot in self.slots.values() if slot.layer is not None]
        self.slots = {}

    def put_away(self) -> None:
        """Clear, and leave napari nothing to slice."""
        self.wanted = self.looks()
        self.clear()
        for layer in self._leftovers:
            layer.visible, layer.affine = False, np.eye(layer.ndim + 1)

    def sweep(self) -> None:
        while self._leftovers:
            if (layer := self._leftovers.pop()) in self._viewer.layers:
                self._viewer.layers.remove(layer)

    def keep_up(self, parts: list[Part], sight: Sight, axes: Axes, most_faces: float) -> None:
        old, self.slots = self.slots, {}
        for part in parts:
            self.slots[part.name] = old.pop(part.name) if part.name in old else Slot(self._viewer, axes)
        self._leftovers += [slot.layer for slot in old.values() if slot.layer is not None]
        shown = self._visible(parts)
        heavy = sum(bool(slot.drawing and slot.drawing.stand_ins) for slot in self.slots.values())
        for part in shown:
            self.slots[part.name].keep_up(part, sight, most_faces / max(heavy, 1))
        self._add_layers(sight, axes)

    def stale(self, parts: list[Part], sight: Sight) -> list[Part]:
        return [part for part in self._visible(parts) if not self.slots[part.name].is_settled(part, sight)]

    def swap_in(self, drawing: Drawing, sight: Sight, axes: Axes) -> None:
        self.slots[drawing.part.name].put(drawing)
        self._add_layers(sight, axes)

    def drawables(self) -> list[Drawable]:
        """All that can be seen."""
        return [slot.drawing.drawable for slot in self._shown() if slot.drawing and slot.drawing.drawable]

    def looks(self) -> dict[str, Look]:
        """By part: what the user has changed in the list of layers."""
        layers = {part: slot.layer for part, slot in self.slots.items() if slot.layer is not None}
        # napari numbers a name that is taken.
        names = {part: re.sub(rf"^{re.escape(part)}( \[\d+\])?$", "", layer.name) for part, layer in layers.items()}
        looks = {part: Look(names[part], float(layer.opacity), layer.visible) for part, layer in layers.items()}
        return {part: look for part, look in (self.wanted | looks).items() if look != Look()}

    def faces(self) -> int:
        """How many faces are on screen in the meshes that could be lighter."""
        return sum(slot.held.faces for slot in self._shown() if slot.held and slot.drawing and slot.drawing.stand_ins)

    def _shown(self) -> Iterable[Slot]:
        return (slot for slot in self.slots.values() if not slot.hidden)

    def _visible(self, parts: list[Part]) -> list[Part]:
        return [part for part in parts if part.name in self.slots and not self.slots[part.name].hidden]

    def _add_layers(self, sight: Sight, axes: Axes) -> None:
        """Give a layer to each slot that has something to show, under the layers of the slots after it."""
        layers, slots, added = self._viewer.layers, list(self.slots.items()), {}
        for index, (name, slot) in enumerate(slots):
            if slot.layer is None and slot.content is not None:
                above = [layers.index(other.layer) for _, other in slots[index:] if other.layer is not None]
                slot.layer = added[name] = self._placed(name, slot.content, min(above, default=len(layers)))
                if len(layers) == 1:  # napari moves the camera for its first layer.
                    axes.look(self._viewer, sight)
        self.sweep()
        # Only now are the names free.
        for name, layer in added.items():
            layer.name = name
        for name, slot in slots:
            if slot.layer is not None and (look := self.wanted.pop(name, None)):
                slot.layer.name, slot.layer.opacity, slot.layer.visible = look.name or name, look.opacity, look.visible

    def _placed(self, name: str, content: Content, index: int) -> Any:
        """A leftover layer is used again if it suits: removing one and making one takes as long as ten frames."""
        layers = self._viewer.layers
        spare = [old for old in self._leftovers if old in layers and old.visible and self._made[old] == content.build]
        if spare and content.kind == "surface":
            layer = next((old for old in spare if old.name == name), spare[0])
            self._leftovers.remove(layer)
            fill(layer, content)
            for key, value in {"opacity": 1.0, **content.style}.items():
                if getattr(layer, key) != value:
                    setattr(layer, key, value)
            layers.move(layers.index(layer), index)
            return layer
        layer = self._own(Layer.create(*content.layer_data(name)), content)
        layers.insert(index, layer)
        if layer.ndim == 3 and content.kind == "image":
            layer.affine = content.affine.homogeneous()
        return layer

    def _own(self, layer: Any, content: Content | None) -> Any:
        self._made[layer] = content and content.build
        layer.events.visible.connect(lambda _: self._on_visibility())
        return layer
