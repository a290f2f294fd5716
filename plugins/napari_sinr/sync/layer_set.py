"""The layers that the plugin owns in a viewer: one for each part. It touches no others."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from napari.layers import Layer

from napari_sinr.from_layers import unit_of
from napari_sinr.sync import vispy_fast_path
from napari_sinr.sync.axes import Axes
from napari_sinr.sync.binding import Drawing, LayerBinding
from napari_sinr.sync.content import Content, fill
from sinr_viewer.scene import Part
from sinr_viewer.scene.layers import Layer as Look
from sinr_viewer.views import Drawable, DrawnMesh, Sight
from sinr_viewer.views.drawables import INSIDE


class LayerSet:
    def __init__(self, viewer: Any, on_visibility: Callable[[], None], on_colours: Callable[[Any], None]) -> None:
        self._viewer, self._on_visibility, self._on_colours = viewer, on_visibility, on_colours
        self.bindings: dict[str, LayerBinding] = {}
        self.wanted: dict[str, Look] = {}  # How the layers that are yet to be made were shown before.
        self._leftovers: list[Any] = []
        self._coming: Any = None
        self._made: WeakKeyDictionary[Any, object] = WeakKeyDictionary()

    def name_of(self, layer: Any) -> str | None:
        return next((name for name, binding in self.bindings.items() if binding.layer is layer), None)

    def owns(self, layer: Any) -> bool:
        return self.name_of(layer) is not None or any(layer is other for other in [*self._leftovers, self._coming])

    def adopt(self, layer: Any, drawing: Drawing, axes: Axes) -> None:
        binding = self.bindings[drawing.part.name] = LayerBinding(self._viewer, axes)
        binding.put(drawing)
        binding.layer = self._own(layer, drawing.content)
        layer.units = axes.units
        binding.show_colours()

    def clear(self) -> None:
        """The layers go at the next `sweep`: napari does not allow that in the middle of its own events."""
        self._leftovers += [binding.layer for binding in self.bindings.values() if binding.layer is not None]
        self.bindings = {}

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
        old, self.bindings = self.bindings, {}
        for part in parts:
            self.bindings[part.name] = old.pop(part.name) if part.name in old else LayerBinding(self._viewer, axes)
        self._leftovers += [binding.layer for binding in old.values() if binding.layer is not None]
        shown = self._visible(parts)
        heavy = sum(bool(binding.drawing and binding.drawing.stand_ins) for binding in self.bindings.values())
        for part in shown:
            self.bindings[part.name].keep_up(part, sight, most_faces / max(heavy, 1))
        self._add_layers(sight, axes)

    def stale(self, parts: list[Part], sight: Sight) -> list[Part]:
        return [part for part in self._visible(parts) if not self.bindings[part.name].is_settled(part, sight)]

    def swap_in(self, drawing: Drawing, sight: Sight, axes: Axes) -> None:
        self.bindings[drawing.part.name].put(drawing)
        self._add_layers(sight, axes)

    def drawables(self) -> list[Drawable]:
        """All that can be seen."""
        return [binding.drawing.drawable for binding in self._shown() if binding.drawing and binding.drawing.drawable]

    def looks(self) -> dict[str, Look]:
        """By part: what the user has changed in the list of layers."""
        layers = {part: binding.layer for part, binding in self.bindings.items() if binding.layer is not None}
        # napari numbers a name that is taken.
        names = {part: re.sub(rf"^{re.escape(part)}( \[\d+\])?$", "", layer.name) for part, layer in layers.items()}
        looks = {part: Look(names[part], float(layer.opacity), layer.visible) for part, layer in layers.items()}
        return {part: look for part, look in (self.wanted | looks).items() if look != Look()}

    def show_colours(self) -> None:
        for binding in self.bindings.values():
            binding.show_colours()

    def darken_insides(self, mirrored: bool) -> None:
        for binding in self.bindings.values():
            drawable = binding.drawing and binding.drawing.drawable
            if binding.layer is not None and binding.content and binding.content.kind == "surface":
                is_hollow = isinstance(drawable, DrawnMesh) and drawable.hollow
                vispy_fast_path.darken_backs(binding.layer, INSIDE if is_hollow else 1.0, mirrored)

    def has_moved(self) -> bool:
        """Whether any of the field that can be seen was moved, and not evaluated where it is."""
        return any(binding.has_moved for binding in self._shown())

    @contextmanager
    def lettered(self, ink: str, factor: float) -> Iterator[None]:
        """For a while, our words have this colour, and are so much larger."""
        texts = [b.layer.text for b in self.bindings.values() if b.layer is not None and hasattr(b.layer, "text")]
        usual = [(text.color, text.size) for text in texts]
        try:
            for text in texts:
                text.color, text.size = ink, text.size * factor
            yield
        finally:
            for text, (colour, size) in zip(texts, usual, strict=True):
                text.color, text.size = colour, size

    def set_units(self, units: tuple[str, ...]) -> None:
        for layer in filter(self.owns, self._viewer.layers):
            if (unit_of(layer) or "pixel") != units[0]:
                layer.units = units[:1] * layer.ndim

    def faces(self) -> int:
        """How many faces are on screen in the meshes that could be lighter."""
        return sum(
            binding.held.faces
            for binding in self._shown()
            if binding.held and binding.drawing and binding.drawing.stand_ins
        )

    def _shown(self) -> Iterable[LayerBinding]:
        return (binding for binding in self.bindings.values() if not binding.hidden)

    def _visible(self, parts: list[Part]) -> list[Part]:
        return [part for part in parts if part.name in self.bindings and not self.bindings[part.name].hidden]

    def _add_layers(self, sight: Sight, axes: Axes) -> None:
        """Give a layer to each binding that has something to show, under the layers of the bindings after it."""
        layers, bindings, added = self._viewer.layers, list(self.bindings.items()), {}
        for index, (name, binding) in enumerate(bindings):
            if (spent := binding.spent) is not None:
                self.wanted[name] = Look(spent.name if spent.name != name else "", float(spent.opacity), spent.visible)
                self._leftovers, binding.spent = [*self._leftovers, spent], None
            if binding.layer is None and binding.content is not None:
                above = [layers.index(other.layer) for _, other in bindings[index:] if other.layer is not None]
                binding.layer = added[name] = self._placed(name, binding.content, min(above, default=len(layers)), axes)
                binding.show_colours()
                if len(layers) == 1:  # napari moves the camera for its first layer.
                    axes.look(self._viewer, sight)
        self.sweep()
        if added:
            self.darken_insides(sight.mirrored)
        # Only now are the names free.
        for name, layer in added.items():
            layer.name = name
        for name, binding in bindings:
            if binding.layer is not None and (look := self.wanted.pop(name, None)):
                binding.layer.name, binding.layer.opacity, binding.layer.visible = (
                    look.name or name,
                    look.opacity,
                    look.visible,
                )

    def _placed(self, name: str, content: Content, index: int, axes: Axes) -> Any:
        """A leftover layer is used again if it suits: removing one and making one takes as long as ten frames."""
        layers = self._viewer.layers
        spare = [old for old in self._leftovers if old in layers and old.visible and self._made[old] == content.build]
        if spare and (content.kind == "surface" or (content.kind == "image" and content.affine.dim == 2)):
            layer = next((old for old in spare if old.name == name), spare[0])
            self._leftovers.remove(layer)
            fill(layer, content)
            for key, value in {"opacity": 1.0, **content.style}.items():
                if getattr(layer, key) != value:
                    setattr(layer, key, value)
            layers.move(layers.index(layer), index)
            return layer
        data, attributes, kind = content.layer_data(name)
        layer = self._coming = self._own(Layer.create(data, attributes | {"units": axes.units}, kind), content)
        layers.insert(index, layer)
        self._coming = None
        if layer.ndim == 3 and content.kind == "image":
            layer.affine = content.affine.homogeneous()
        return layer

    def _own(self, layer: Any, content: Content | None) -> Any:
        self._made[layer] = content and content.build
        layer.events.visible.connect(lambda _: self._on_visibility())
        if hasattr(layer, "contrast_limits"):
            for event in (layer.events.colormap, layer.events.contrast_limits):
                event.connect(lambda event: self._on_colours(event.source))
        return layer
