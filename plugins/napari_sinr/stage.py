"""Keeps a viewer's layers in step with an item. It outlives the docks, which are views of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from napari.layers import Layer
from qtpy.QtCore import QObject, QTimer, Signal
from qtpy.QtWidgets import QMainWindow

from napari_sinr.axes import Axes
from napari_sinr.messages import reporting
from napari_sinr.slots import Drawing, Slot
from napari_sinr.worker import Worker
from sinr_viewer.scene import Item, Part
from sinr_viewer.views import Key, Sight, keys_of

SETTLE_AFTER = 150  # Milliseconds.
_MARK = "sinr-viewer"
_STAGES: dict[int, Stage] = {}


def stage_of(viewer: Any) -> Stage:
    """The viewer's one stage."""
    viewer = getattr(viewer, "__wrapped__", viewer)
    if id(viewer) not in _STAGES:
        _STAGES[id(viewer)] = Stage(viewer)
    return _STAGES[id(viewer)]


def first_layer(item: Item) -> tuple[Any, dict[str, Any], str]:
    """A draft of the item's first part, as layer data. A stage that meets the layer shows the whole item."""
    sight = replace(item.home((800, 600)), draft=True)
    drawings = (Drawing.of(part, sight, Axes.of(item, item.dim)) for part in item.parts(sight))
    drawing, content = next((drawing, drawing.content) for drawing in drawings if drawing.content)
    data, attributes, kind = content.layer_data(f"{item.name} {drawing.part.name}")
    return data, attributes | {"metadata": {_MARK: (item, drawing)}}, kind


class Stage(QObject):
    """A change shows at the next turn of the event loop, and is drawn in full once things have come to rest."""

    opened = Signal()  # Another field, or none.
    changed = Signal()
    settled = Signal()

    def __init__(self, viewer: Any) -> None:
        super().__init__()
        self.viewer = viewer
        self.item: Item | None = None
        self.device: str | None = None
        self.slots: dict[str, Slot] = {}
        self.window: QMainWindow | None = None
        self.worker = Worker(self)
        self._tick_timer, self._settle_timer = (
            self._timer(0, self.tick),
            self._timer(SETTLE_AFTER, self._settle),
        )
        self._home_timer = self._timer(0, self.go_home)
        self._at_home = False
        self._ours, self._fresh, self._closed = False, False, False
        self._leftovers: list[Any] = []
        self._connections = [
            (viewer.layers.events.inserted, lambda event: self._adopt(event.value)),
            (viewer.layers.events.removed, self._on_removed),
            (viewer.scene.camera.events, self._on_camera),
            (viewer.canvas.events.size, self._on_resize),
            (viewer.dims.events.ndisplay, self._on_display),
        ]
        for event, callback in self._connections:
            event.connect(callback, position="first")
        for layer in list(viewer.layers):
            self._adopt(layer)

    def _timer(self, milliseconds: int, callback: Callable[[], None]) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=milliseconds)
        timer.timeout.connect(callback)
        return timer

    @property
    def busy(self) -> bool:
        return self._tick_timer.isActive() or self._settle_timer.isActive() or self.worker.busy

    @property
    def axes(self) -> Axes:
        assert self.item is not None
        return Axes.of(self.item, min(self.item.dim, self.viewer.dims.ndisplay))

    def sight(self) -> Sight:
        return self.axes.sight(self.viewer)

    def show(self, item: Item | None) -> None:
        """Replace what is shown, and point the camera at it."""
        self._leftovers += [slot.layer for slot in self.slots.values()]
        self.slots, self.item, self._fresh = {}, item, True
        self.opened.emit()
        self.update(item)

    def update(self, item: Item | None) -> None:
        """The same item with another pose, time, views or weights. Changes between two frames are coalesced."""
        self.item = item
        self._wake()
        self.changed.emit()

    def go_home(self) -> None:
        if self.item is not None:
            self.axes.look(self.viewer, self.item.home(self.sight().pixels))
            self._at_home = True

    def _wake(self, *_: object) -> None:
        if not self._closed:
            self.worker.cancel()
            self._tick_timer.start()

    def tick(self) -> None:
        """Bring the layers up to date now."""
        self._tick_timer.stop()
        fresh, self._fresh = self._fresh, False
        with self._own_change():
            self._remove(self._leftovers)
            if self.item is None:
                return
            if fresh:
                self.viewer.dims.ndisplay = self.item.dim
                self._open_dock()
                self.go_home()
            sight, axes = self.sight(), self.axes
            parts = self.item.parts(sight)
            self._remove(
                [self.slots.pop(name).layer for name in self.slots.keys() - {part.name for part in parts}]
            )
            self.slots = {part.name: self.slots.get(part.name) or Slot(axes) for part in parts}
            with reporting():
                for part in self._visible(parts):
                    self.slots[part.name].keep_up(part, sight)
            self._add_layers(sight)
        self._settle_timer.start()

    def _visible(self, parts: list[Part]) -> list[Part]:
        return [part for part in parts if part.name in self.slots and not self.slots[part.name].hidden]

    def _settle(self) -> None:
        if self.item is None or self._tick_timer.isActive():
            return
        sight, axes = self.sight(), self.axes
        stale = self._stale(sight)

        def draw(still_wanted: Callable[[], None]) -> list[Drawing]:
            watched = replace(sight, on_batch=lambda count: still_wanted())
            return [Drawing.of(part, watched, axes) for part in stale]

        self.worker.submit(draw, self._on_drawn)

    def draw_now(self, pixels: tuple[int, int]) -> None:
        """Settle at once, on this thread, for a canvas of this width and height at the camera's zoom."""
        self.tick()
        self.worker.cancel()
        if self.item is not None:
            sight = self.sight()
            sight = replace(sight, pixels=pixels, height=sight.pixel * pixels[1])
            self._swap_in([Drawing.of(part, sight, self.axes) for part in self._stale(sight)])

    def keys(self) -> list[Key]:
        """The keys to the colours that can be seen."""
        drawings = (slot.drawing for slot in self.slots.values() if slot.drawing and not slot.hidden)
        return keys_of(drawing.drawable for drawing in drawings)

    def _stale(self, sight: Sight) -> list[Part]:
        parts = self._visible(self.item.parts(sight)) if self.item else []
        return [part for part in parts if not self.slots[part.name].is_settled(part, sight)]

    def _on_drawn(self, future: Future[list[Drawing]]) -> None:
        with reporting():
            self._swap_in(future.result())

    def _swap_in(self, drawings: list[Drawing]) -> None:
        with self._own_change():
            for drawing in drawings:
                self.slots[drawing.part.name].put(drawing)
            self._add_layers(self.sight())
        self.settled.emit()

    def _add_layers(self, sight: Sight) -> None:
        """Give a layer to each slot that has something to show, under the layers of the slots after it."""
        assert self.item is not None
        layers, slots = self.viewer.layers, list(self.slots.items())
        for index, (name, slot) in enumerate(slots):
            if slot.layer is None and slot.content is not None:
                above = [layers.index(other.layer) for _, other in slots[index:] if other.layer is not None]
                self._take(slot, Layer.create(*slot.content.layer_data(f"{self.item.name} {name}")))
                layers.insert(min(above, default=len(layers)), slot.layer)
                if len(layers) == 1:  # napari moves the camera for its first layer.
                    self.axes.look(self.viewer, sight)

    def _take(self, slot: Slot, layer: Any) -> None:
        slot.layer = layer
        layer.events.visible.connect(self._wake)

    def _remove(self, layers: list[Any]) -> None:
        while layers:
            if (layer := layers.pop()) is not None and layer in self.viewer.layers:
                self.viewer.layers.remove(layer)

    @contextmanager
    def _own_change(self) -> Iterator[None]:
        before, self._ours = self._ours, True
        try:
            yield
        finally:
            self._ours = before

    def _adopt(self, layer: Any) -> None:
        if _MARK in layer.metadata:
            item, drawing = layer.metadata.pop(_MARK)
            self.show(item)
            self.slots[drawing.part.name] = Slot(Axes.of(item, item.dim), None, drawing, drawing.content)
            self._take(self.slots[drawing.part.name], layer)

    def _on_removed(self, event: Any) -> None:
        """Deleting a layer switches its view off. Deleting the last one closes the field."""
        for name in [
            name for name, slot in self.slots.items() if slot.layer is event.value and not self._ours
        ]:
            assert self.item is not None
            del self.slots[name]
            if any(slot.layer is not None for slot in self.slots.values()):
                self.update(self.item.with_view(name, shown=False))
            else:
                self.show(None)

    def _on_camera(self, event: Any) -> None:
        if self.item is not None and not self._ours and not self._closed:
            self.worker.cancel()
            self._settle_timer.start()

    def _on_resize(self, event: object) -> None:
        """The canvas finds its size only after the dock has opened. Until the user moves the camera, it follows."""
        if self._at_home and not self._ours:
            self._home_timer.start()
        self._on_camera(event)

    def _on_display(self, _: object) -> None:
        """napari cannot slice a turned 3D layer, so those go before it tries, and a true section comes instead."""
        if self.item is not None and self.item.dim == 3 and not self._ours:
            with self._own_change():
                self._remove([slot.layer for slot in self.slots.values()])
            self.slots = {}
            self._home_timer.start()
            self._wake()

    def _open_dock(self) -> None:
        self.viewer.window.add_plugin_dock_widget("sinr-viewer", "Steer")

    def watch(self, window: QMainWindow) -> None:
        """Stop all work when this window closes."""
        if self.window is None:
            self.window = window
            window.destroyed.connect(self.close)

    def close(self) -> None:
        self._closed, self.item = True, None
        for timer in self.findChildren(QTimer):
            timer.stop()
        self.worker.close()
        for event, callback in self._connections:
            event.disconnect(callback)
        _STAGES.pop(id(self.viewer), None)
