"""The sliders that steer z."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from magicgui import widgets
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import NumberControl, button, form, row
from sinr_viewer.geometry import Transform
from sinr_viewer.geometry.groups import Group
from sinr_viewer.scene import Pose


class PosePanel(QWidget):
    """A view of the item's transform. It keeps its own angles, because many sets of angles give one rotation."""

    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller, self._pose = controller, Pose()
        self._transform: Transform | None = None
        self._span: tuple[float, ...] | None = ()
        self._group: Group | None = None
        self._rows, self.turns = form(self), QWidget()
        self._turns = form(self.turns)  # Buttons for exact turns, which the dock puts elsewhere.
        self._quarters: dict[NumberControl, QWidget] = {}
        self.rotate = [self._rotation_row(axis) for axis in "xyz"]
        self.scale = NumberControl("scale", "A factor, about z's origin.", self._on_scale, logarithmic=True)
        self.scale.setRange(0.1, 10)
        self._rows.addRow("scale", self.scale)
        self.stretch = [self._distortion_row("stretch", index, axis) for index, axis in enumerate("xyz")]
        self.shear = [self._distortion_row("shear", index, axes) for index, axes in enumerate(("xy", "xz", "yz"))]
        self.move_by = [self._move_row(axis) for axis in "xyz"]
        self.mirror = widgets.CheckBox(text="mirror", tooltip="Flip x, before scaling and turning.")
        self.mirror.native.setObjectName("mirror")
        self.mirror.changed.connect(lambda on: self._steer(mirror=on))
        reset = button("Reset", "Back to the pose in which the field was opened.", self.reset)
        home = button("Centre view", "Point the camera at the field.", controller.go_home)
        self.time = NumberControl("time", "The time at which the field is evaluated.", self._on_time)
        self.time.loops = True
        self.time.button.setObjectName("play")
        self._rows.addRow("time", self.time)
        self._rows.addRow(self.mirror.native, row(reset, home))
        controller.opened.connect(self._on_opened)
        controller.changed.connect(self._on_changed)
        self._on_opened()

    def _rotation_row(self, axis: str) -> NumberControl:
        change = partial(self._on_component, "rotate", "xyz".index(axis))
        control = NumberControl(f"rotate_{axis}", f"Degrees about {axis}, through z's origin.", change)
        control.setRange(-180, 180)
        quarters = [
            button(
                f"{step:+}°".replace("-", "−"),
                f"Turn by {step}°.",
                partial(self._turn, control, step),
                f"rotate_{axis}_{name}_90",
            )
            for name, step in (("minus", -90), ("plus", 90))
        ]
        control.loops, self._quarters[control] = True, row(*quarters)
        self._rows.addRow(f"rotate {axis.upper()}", control)
        self._turns.addRow(f"turn about {axis.upper()}", self._quarters[control])
        return control

    def _move_row(self, axis: str) -> NumberControl:
        change = partial(self._on_component, "move", "xyz".index(axis))
        control = NumberControl(f"move_{axis}", f"A shift along {axis}, in the data's units.", change)
        self._rows.addRow(f"move {axis.upper()}", control)
        return control

    def _distortion_row(self, part: str, index: int, axes: str) -> NumberControl:
        tip = f"A factor along {axes}." if part == "stretch" else f"How much of {axes[-1]} is added to {axes[0]}."
        change = partial(self._on_component, part, index)
        control = NumberControl(f"{part}_{axes}", tip, change, logarithmic=part == "stretch")
        control.setRange(*(0.25, 4) if part == "stretch" else (-1.5, 1.5))
        self._rows.addRow(f"{part} {axes.upper()}", control)
        return control

    def reset(self) -> None:
        if item := self._controller.item:
            NumberControl.stop_all(self)
            self._transform = None
            self._controller.update(replace(item, pose=Transform.identity(item.dim)))

    def _on_component(self, part: str, axis: int, value: float) -> None:
        dim = len(self._pose.move)
        values = list(getattr(self._pose, part)) or ([1.0] * dim if part == "stretch" else [0.0] * (2 * dim - 3))
        # A 2D field has one angle, which the z control sets.
        index = axis - (3 - len(values)) if part == "rotate" else axis
        if 0 <= index < len(values):
            values[index] = value
            self._steer(**{part: tuple(values)})

    def _on_scale(self, value: float) -> None:
        self._steer(scale=value)

    def _steer(self, **changes: Any) -> None:
        if item := self._controller.item:
            pose, group = replace(self._pose, **changes), item.group
            if "stretch" in changes or "shear" in changes:
                item = item.within(group := Group("affine"))
            pose = pose if group in (Group(), Group("affine")) else pose.within(group)
            self._transform, self._pose = pose.transform(item), pose
            self._controller.update(replace(item, pose=self._transform))
            if group.discrete:
                QTimer.singleShot(0, self._show_pose)

    def _on_time(self, time: float) -> None:
        if (scene := self._controller.scene) and scene.item.time_range:
            self._controller.update(scene.at(time))

    def _on_opened(self) -> None:
        item, self._transform = self._controller.item, None
        NumberControl.stop_all(self)
        self.setEnabled(item is not None)
        solid = item is None or item.dim == 3
        self._group = None
        self._rows.labelForField(self.rotate[2]).setText("rotate Z" if solid else "rotate")
        scene, reach = self._controller.scene, item.display.radius if item else 1.0
        if scene and item and scene.items[1:]:
            reach = max(float(np.abs(other.reach(at_rest=False) - item.display.origin).max()) for other in scene.items)
        reach = float(f"{reach:.1e}")
        for control in self.move_by:
            control.setRange(-reach, reach)
        self._on_changed()

    def _show_row(self, widget: QWidget, shown: bool) -> None:
        self._rows.setRowVisible(widget, shown)

    def _on_changed(self) -> None:
        item = self._controller.item
        if (span := item and item.time_range) != self._span:
            self._span = span or None
            self.time.play(False)
            self._show_row(self.time, bool(span))
            self.time.setRange(*(span or (0, 1)))
        if item is not None:
            self.time.display(item.time or 0.0)
        if (group := item.group if item else Group()) != self._group:
            self._group = group
            self._offer(group, item.dim if item else 3)
        if item is not None and item.pose is self._transform:
            return
        self._transform = item.pose if item else None
        self._pose = Pose.of(item.pose, item) if item else Pose(rotate=(0, 0, 0), move=(0, 0, 0))
        self._show_pose()

    def _show_pose(self) -> None:
        pose = self._pose
        values = [*np.r_[0, 0, pose.rotate][-3:], *np.r_[pose.move, 0][:3], pose.scale]
        values += [*np.r_[pose.stretch, 1, 1, 1][:3], *np.r_[pose.shear, 0, 0, 0][:3]]
        for control, value in zip(
            [*self.rotate, *self.move_by, self.scale, *self.stretch, *self.shear], values, strict=True
        ):
            control.display(float(value))
        with self.mirror.changed.blocked():
            self.mirror.value = pose.mirror

    def _offer(self, group: Group, dim: int) -> None:
        """Only the controls that the group and the dimension have."""
        flat = ("rotate_z", "scale", "move_x", "move_y", "stretch_x", "stretch_y", "shear_xy")
        for control in (*self.rotate, self.scale, *self.stretch, *self.shear, *self.move_by):
            offered = group.allows(name := control.objectName()) and (dim == 3 or name in flat)
            self._show_row(control, offered)
            if control in self._quarters:
                self._turns.setRowVisible(self._quarters[control], offered)
        self.mirror.enabled = group.allows("mirror")
        step = 360 / group.order if group.discrete else 90
        for name, sign in (("minus", "−"), ("plus", "+")):
            self.turns.findChild(QWidget, f"rotate_z_{name}_90").setText(f"{sign}{step:.3g}°")

    def _turn(self, control: NumberControl, degrees: float) -> None:
        if self._group and self._group.discrete:
            degrees *= 4 / self._group.order
        control.setValue(180 - (180 - control.value() - degrees) % 360)
