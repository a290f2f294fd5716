"""Keeps a viewer's layers in step with a scene. It outlives the docks, which are views of it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np
from qtpy.QtCore import QObject, QSignalBlocker, QTimer, Signal
from qtpy.QtWidgets import QMainWindow, QOpenGLWidget

from napari_sinr.from_layers import unit_of
from napari_sinr.sync.axes import Axes
from napari_sinr.sync.binding import Drawing
from napari_sinr.sync.first_layer import MARK
from napari_sinr.sync.layer_set import LayerSet
from napari_sinr.sync.meter import Meter
from napari_sinr.sync.recent import RecentScenes
from napari_sinr.sync.worker import Worker
from napari_sinr.widgets.messages import reporting
from sinr_viewer.errors import InputError
from sinr_viewer.fields.units import METRES
from sinr_viewer.geometry import Array
from sinr_viewer.scene import Comparison, FieldItem, Scene, SceneItem
from sinr_viewer.views import ColouredView, Sight

SETTLE_AFTER = 150  # Milliseconds.


def _selection(scene: Scene) -> tuple[object, ...]:
    return scene.selected, len(scene.items), scene.item.name, isinstance(scene.item, FieldItem) and scene.item.is_data


def _panels(item: SceneItem | None) -> int:
    return len(item.panels) if isinstance(item, Comparison) else 1


class SceneController(QObject):
    """A change shows at the next turn of the event loop, and is drawn in full once things have come to rest."""

    opened = Signal()  # Another field is selected, or none.
    replaced = Signal()  # By another scene, or by none.
    changed = Signal()
    ticked = Signal()  # A change has reached the layers.
    settled = Signal()

    def __init__(self, viewer: Any) -> None:
        super().__init__()
        self.viewer = viewer
        self.scene: Scene | None = None
        self.device: str | None = None
        self.window: QMainWindow | None = None
        self.worker, self.layer_set, self.meter, self.recent = (
            Worker(self),
            LayerSet(viewer, self._wake, self._on_colours),
            Meter(),
            RecentScenes(),
        )
        self.axes = Axes.none()
        self._tick_timer = self._timer(0, self.tick)
        self._settle_timer = self._timer(SETTLE_AFTER, self._settle)
        self._swap_timer = self._timer(1, self._swap_one)
        self._home_timer = self._timer(0, self._aim)
        self._drawn: list[Drawing] = []
        self._home: tuple[object, ...] = ()
        self._toggled: Sight | None = None
        self._last_solid: Sight | None = None
        self._ours = self._fresh = self._closed = False
        self._connections = [
            (viewer.layers.events.inserted, lambda event: self._adopt(event.value)),
            (viewer.layers.events.removing, self._on_removing),
            (viewer.layers.events.removed, self._on_removed),
            (viewer.scene.camera.events, self._on_camera),
            (viewer.canvas.events.size, self._on_resize),
            (viewer.dims.events.ndisplay, self._on_display),
            (viewer.dims.events.order, self._on_camera),
        ]
        for event, callback in self._connections:
            event.connect(callback, position="first")
        for layer in list(viewer.layers):
            self._adopt(layer)

    @property
    def item(self) -> SceneItem | None:
        return None if self.scene is None else self.scene.item

    @property
    def field_item(self) -> FieldItem | None:
        """The selected item, unless it is a picture of the Lab."""
        return self.item if isinstance(self.item, FieldItem) else None

    @property
    def pending(self) -> bool:
        """Whether a change has yet to reach the layers."""
        return self._tick_timer.isActive()

    @property
    def busy(self) -> bool:
        return self.pending or self._settle_timer.isActive() or self.worker.busy or bool(self._drawn)

    def sight(self) -> Sight:
        return self.axes.sight(self.viewer)

    def axes_for(self, dim: int) -> Axes:
        """In the unit of the user's own layers: napari takes the smallest."""
        units = [
            unit_of(each) for each in self.viewer.layers if not (self.layer_set.owns(each) or MARK in each.metadata)
        ]
        theirs = min(units, key=lambda unit: METRES.get(unit, 0)) if units else None
        return Axes.of(self.scene, dim, theirs) if self.scene else Axes.none()

    def screen(self) -> Array:
        """The matrix that takes a step in a flat world to one on the screen."""
        return self.sight().screen(bool(self.item and self.item.y_down))

    def show(self, shown: Scene | SceneItem | None) -> None:
        """Replace what is shown, and point the camera at it. What was there stays among the recent."""
        self.recent.keep(self.scene and replace(self.scene, layers=self.layer_set.looks()))
        self.layer_set.clear()
        self._last_solid = None
        self.scene, self._fresh = Scene((shown,)) if isinstance(shown, SceneItem) else shown, True
        if self.scene is not None:
            self.layer_set.wanted = dict(self.scene.layers)
            self.axes = self.axes_for(len(self.scene.sight((1, 1)).centre))
            self.layer_set.set_units(self.axes.units)
        self.replaced.emit()
        self.opened.emit()
        self.update(self.scene)

    def show_now(self, scene: Scene) -> None:
        """The same, but the canvas is painted before the docks build their controls."""
        with QSignalBlocker(self):
            self.show(scene)
            self.tick()
        if self.window is not None:
            self._canvas.repaint()
        for signal in (self.replaced, self.opened, self.changed):
            signal.emit()

    def update(self, shown: Scene | SceneItem | None) -> None:
        """A changed scene, or a changed selected item. Changes between two frames are coalesced."""
        before = self.scene
        self.scene = (before or Scene((shown,))).with_item(shown) if isinstance(shown, SceneItem) else shown
        if before and self.scene and before.is_map != self.scene.is_map:
            self._start_afresh(self.scene)
        self._wake()
        if before and self.scene and _selection(before) != _selection(self.scene):
            self.opened.emit()
        self.changed.emit()

    def rearrange(self, item: SceneItem) -> None:
        """Update the selected item. If it now has more panels or fewer, the camera takes them all in."""
        before = self.item
        self.update(item)
        if _panels(before) != _panels(item):
            self.go_home()

    def go_home(self, *, turning: bool = True) -> None:
        """Show everything: from the usual side, or without `turning` the camera."""
        if self.scene is not None:
            now = self.sight()
            camera = replace(
                self.scene.home(now.pixels), forward=now.forward, up=now.up, mirrored=now.mirrored, turns=now.turns
            )
            self.scene = replace(self.scene, camera=None if turning else camera)
            self._aim()

    def snapshot(self) -> Scene:
        """The scene as it is on screen: with the camera and the layers' looks, and hidden views switched off."""
        if (scene := self.scene) is None:
            raise InputError("There is no field. Open or fit one first.")
        self.tick()
        looks = self.layer_set.looks()
        for name, binding in self.layer_set.bindings.items():
            # One panel's view cannot be switched off alone, so there it is the layer that stays hidden.
            if (
                binding.hidden
                and binding.drawing
                and not any(isinstance(scene.items[k], Comparison) for k in binding.drawing.part.owners)
            ):
                scene, _ = scene.without(binding.drawing.part), looks.pop(name)
        tight = self.field_item is not None if scene.style.tight is None else scene.style.tight
        return replace(scene, camera=self.sight(), layers=looks, style=replace(scene.style, tight=tight))

    def tick(self) -> None:
        """Bring the layers up to date now."""
        began, fresh, toggled = time.perf_counter(), self._fresh, self._toggled
        self._tick_timer.stop()
        self._fresh, self._toggled = False, None
        with self._own_change(), reporting():
            if self.scene is None or toggled or self.viewer.dims.ndisplay != self.axes.to_napari.dim:
                self.layer_set.sweep()
            if self.scene is None:
                return
            if fresh:
                self.viewer.dims.ndisplay = self.axes.to_napari.dim
                if self.scene.camera:
                    self.axes.orient(self.viewer, self.scene.camera)
                self.viewer.window.add_plugin_dock_widget("sinr-viewer", "Steer")
                if self.field_item is None:
                    self.viewer.window.add_plugin_dock_widget("sinr-viewer", "Lab")
                self._aim()
            elif toggled:
                self.axes = self.axes_for(self.viewer.dims.ndisplay)
                self.axes.look(self.viewer, toggled)
            self._settle_timer.start()
            sight, layers = self.sight(), list(self.viewer.layers)
            self.layer_set.keep_up(self.scene.parts(sight), sight, self.axes, self.meter.most_faces)
            if layers == list(self.viewer.layers):  # Making a layer takes much longer than a frame of a drag.
                self.meter.ticked(began, self.layer_set.faces())
        self._settle_timer.start()
        self.ticked.emit()

    def draw_now(self, pixels: tuple[int, int]) -> None:
        """Settle at once, on this thread, for a canvas of this width and height at the camera's zoom."""
        self.tick()
        self._drop_work()
        if self.scene is not None:
            sight = self.sight()
            sight = replace(sight, pixels=pixels, height=sight.pixel * pixels[1])
            with self._own_change():
                for part in self.layer_set.stale(self.scene.parts(sight), sight):
                    self.layer_set.swap_in(Drawing.of(part, sight, self.axes), sight, self.axes)

    def watch(self, window: QMainWindow) -> None:
        """Time this window's frames."""
        self.window, self._canvas = window, window.findChild(QOpenGLWidget)
        self._canvas.frameSwapped.connect(self.meter.frame_shown)

    def close(self) -> None:
        self._closed, self.scene, self.window, self._drawn = True, None, None, []
        for timer in self.findChildren(QTimer):
            timer.stop()
        for worker in self.findChildren(Worker):
            worker.close()
        for event, callback in self._connections:
            event.disconnect(callback)

    def _timer(self, milliseconds: int, callback: Callable[[], None]) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=milliseconds)
        timer.timeout.connect(callback)
        return timer

    def _aim(self) -> None:
        if self.scene is not None:
            self.axes.look(self.viewer, self.scene.sight(self.sight().pixels))
            self._home = self._outlook()

    def _wake(self) -> None:
        if not self._closed:
            self._drop_work()
            self._tick_timer.start()

    def _drop_work(self) -> None:
        self.worker.cancel()
        self._drawn = []

    def _settle(self) -> None:
        if self.scene is None or self.pending:
            return
        sight, axes = self.sight(), self.axes
        stale = self.layer_set.stale(self.scene.parts(sight), sight)

        def draw(still_wanted: Callable[[], None]) -> list[Drawing]:
            began, counts = time.perf_counter(), []

            def on_batch(count: int) -> None:
                still_wanted()
                counts.append(count)

            drawings = [Drawing.of(part, replace(sight, on_batch=on_batch), axes) for part in stale]
            self.meter.evaluated(sum(counts), time.perf_counter() - began)
            return drawings

        self.worker.submit(draw, self._on_drawn)

    def _on_drawn(self, future: Future[list[Drawing]]) -> None:
        with reporting():
            self._drawn = future.result()
        self._swap_one()

    def _swap_one(self) -> None:
        """One layer at a time, so that the window answers in between."""
        if self._drawn:
            with self._own_change():
                self.layer_set.swap_in(self._drawn.pop(), self.sight(), self.axes)
        if self._drawn:
            self._swap_timer.start()
        elif not self.busy:
            with self._own_change():
                self.layer_set.show_colours()
                self.layer_set.darken_insides(self.sight().mirrored)
            self.settled.emit()

    @contextmanager
    def _own_change(self) -> Iterator[None]:
        before, self._ours = self._ours, True
        try:
            yield
        finally:
            self._ours = before

    def _adopt(self, layer: Any) -> None:
        if MARK in layer.metadata:
            scene, drawing = layer.metadata[MARK]
            self.show(scene)
            del layer.metadata[MARK]
            with self._own_change():
                self.layer_set.adopt(layer, drawing, self.axes)
                if self.axes.to_napari != Axes.of(scene, self.axes.to_napari.dim).to_napari:
                    redone = Drawing.ready(drawing.part, drawing.sight, drawing.drawable, self.axes)
                    self.layer_set.bindings[drawing.part.name].put(redone)
        elif not self._ours:
            self._match_units()

    def _match_units(self) -> None:
        """The user's layers have changed."""
        if self.scene is not None and (axes := self.axes_for(self.axes.to_napari.dim)) != self.axes:
            self.layer_set.set_units(axes.units)
            if axes.to_napari == self.axes.to_napari:
                self.axes = axes
            else:
                self._redraw_all()

    def _on_colours(self, layer: Any) -> None:
        """napari's colormap and contrast controls change the view's settings."""
        if self._ours or self.scene is None or (name := self.layer_set.name_of(layer)) is None:
            return
        binding = self.layer_set.bindings[name]
        if (
            (changes := binding.users_colours())
            and binding.drawing
            and isinstance(binding.drawing.part.view, ColouredView)
        ):
            index, view = binding.drawing.part.owners[0], binding.drawing.part.view.name
            with reporting():
                self.update(self.scene.with_item(self.scene.items[index].with_view(view, **changes), index))

    def _on_removing(self, _: object) -> None:
        """napari frees a layer's buffers in whichever OpenGL context is current. In the window's own, Qt crashes."""
        if self.window is not None:
            self._canvas.makeCurrent()

    def _on_removed(self, event: Any) -> None:
        """Deleting a layer switches its view off. Deleting the last one closes the scene."""
        if self._ours or self.scene is None:
            return
        if (name := self.layer_set.name_of(event.value)) is None:
            self._match_units()
            return
        drawing = self.layer_set.bindings.pop(name).drawing
        if drawing and any(binding.layer is not None for binding in self.layer_set.bindings.values()):
            self.update(self.scene.without(drawing.part))
        else:
            self.show(None)

    def _on_camera(self, _: object) -> None:
        if self.scene is not None and not self._ours:
            self._drop_work()
            self._settle_timer.start()

    def _on_resize(self, event: object) -> None:
        """The canvas finds its size only after the dock has opened. Until something moves, the camera follows."""
        if self._home == self._outlook():
            self._home_timer.start()
        self._on_camera(event)

    def _outlook(self) -> tuple[object, ...]:
        camera = self.viewer.scene.camera
        return self.scene, f"{camera.zoom:.4g}", [f"{value:.4g}" for value in camera.center]

    def _on_display(self, _: object) -> None:
        """napari cannot slice a turned 3D layer, so a true section takes the place of those."""
        if self.scene is None or self.scene.dim != 3 or self._ours:
            return
        if not self.scene.is_curved:
            self._redraw_all()
            return
        # A globe's flat display is its map. Any other curved surface has none, and goes back to 3D.
        with suppress(InputError):
            self.update(self.scene.item.with_view("map", shown=self.viewer.dims.ndisplay == 2))
        self._start_afresh(self.scene)

    def _start_afresh(self, scene: Scene) -> None:
        """In new layers and from the usual side, as a map or in 3D."""
        self.layer_set.put_away()
        self.scene, self._fresh, self._toggled = replace(scene, camera=None), True, scene.home((1, 1))
        self.axes = self.axes_for(2 if scene.is_map else 3)
        self._wake()

    def _redraw_all(self) -> None:
        """In new layers, with the camera where it is."""
        assert self.scene is not None
        self.layer_set.put_away()
        sight = self.sight()
        if not sight.flat:
            self._last_solid = sight
        elif self.scene.dim == 3:  # 3D display comes back at the angle that it had.
            solid = self._last_solid or self.scene.home(sight.pixels)
            sight = replace(solid, centre=np.r_[sight.centre, self.scene.item.display.origin[2]], height=sight.height)
        self._toggled = sight
        self._wake()
