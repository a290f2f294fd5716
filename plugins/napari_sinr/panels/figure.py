"""Figures, films and scripts of what is on screen. They are drawn as with no window, so without users' layers."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from magicgui import widgets
from napari.utils.notifications import show_info
from qtpy.QtCore import QSignalBlocker
from qtpy.QtGui import QImage
from qtpy.QtWidgets import QApplication, QCheckBox, QLineEdit, QSpinBox, QWidget

from napari_sinr.session.tasks import TaskBar
from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import ask_where, button, combo_box, form, row, spin_box
from sinr_viewer.files import replacing, writable
from sinr_viewer.geometry import Transform
from sinr_viewer.output.renderers.style import BACKGROUNDS, LARGEST_SIDE
from sinr_viewer.scene import motions
from sinr_viewer.scene.script import script_of
from sinr_viewer.scene.style import Style

_MOTIONS = ("time, or else a turntable", "turntable", *motions.SLIDERS, "keyframes")
_USUAL = (1600, 1200)
_WIDTHS = ("in pixels", "85 mm", "175 mm", "3.4 in", "7 in")
_SWITCHES = (
    ("tight", "tight", "Crop a figure or a film to what is drawn."),
    ("axes", "axes", "Ticks and units around a tight 2D figure."),
    ("time_stamp", "time stamp", "Say what time it is."),
)


class FigurePanel(QWidget):
    def __init__(self, controller: SceneController, tasks: TaskBar) -> None:
        super().__init__()
        self._controller, self._tasks = controller, tasks
        self._keys: list[Transform] = []
        self._width = spin_box("screenshot_width", _USUAL[0], (16, LARGEST_SIDE), "The width, in pixels.")
        self._height = spin_box("screenshot_height", _USUAL[1], (16, LARGEST_SIDE), "The height, in pixels.")
        self._background = widgets.ComboBox(choices=list(BACKGROUNDS), tooltip="Of a screenshot, a figure or a film.")
        self._background.native.setObjectName("background")
        self._motion = widgets.ComboBox(choices=_MOTIONS, tooltip="What moves in the film.")
        self._motion.native.setObjectName("motion")
        self._seconds = spin_box("film_seconds", 4, (1, 3600), "The film's length, in seconds.")
        self._key = button("Add key", "Keep this pose as the film's next keyframe.", self._add_key)
        self._paper = combo_box("figure_size", _WIDTHS, "Of a figure or a film: such as 85 mm, 3.4 in or 85 x 60 mm.")
        self._paper.setEditable(True)
        self._dpi = QSpinBox(objectName="figure_dpi", suffix=" dpi", minimum=20, maximum=2400, toolTip="On paper.")
        self._dpi.setValue(300)
        self._title = QLineEdit(objectName="figure_title", toolTip="Of a figure or a film.")
        self._title.textChanged.connect(lambda text: self._restyle(title=text))
        self._switches = {key: QCheckBox(text, objectName=f"figure_{key}", toolTip=tip) for key, text, tip in _SWITCHES}
        for key, switch in self._switches.items():
            switch.toggled.connect(lambda on, key=key: self._restyle(**{key: on}))
        self.buttons = [
            button("Screenshot…", "Save the canvas as a PNG, with your own layers.", self._screenshot),
            button("Copy", "Copy a screenshot to the clipboard.", self._copy_screenshot, "copy_screenshot"),
            button("Figure…", "Write a PNG, an SVG or a PDF, with axes and keys.", self._figure),
            button("Film…", "Write an MP4 or a GIF.", self._film),
        ]
        rows = form(self)
        rows.addRow("background", self._background.native)
        rows.addRow("width, pixels", self._width.native)
        rows.addRow("height, pixels", self._height.native)
        rows.addRow("figure's size", row(self._paper, self._dpi))
        rows.addRow("title", self._title)
        rows.addRow(row(*self._switches.values()))
        rows.addRow(button("Copy as Python", "Copy a script that remakes this figure.", self._copy))
        rows.addRow("film's motion", self._motion.native)
        rows.addRow("film's seconds", self._seconds.native)
        self._key_row = row(self._key, button("Clear keys", "Forget the keyframes.", self._clear_keys))
        rows.addRow(self._key_row)
        self._key_row.hide()
        self._motion.changed.connect(lambda name: self._key_row.setVisible(name == "keyframes"))
        controller.replaced.connect(self._clear_keys)
        controller.replaced.connect(self._show_style)
        self._show_style()

    def _show_style(self) -> None:
        style = self._controller.scene.style if self._controller.scene else Style()
        with QSignalBlocker(self._title):
            self._title.setText(style.title)
        for key, switch in self._switches.items():
            with QSignalBlocker(switch):
                switch.setChecked(getattr(style, key) is not False)

    def _restyle(self, **changes: Any) -> None:
        if scene := self._controller.scene:
            self._controller.update(replace(scene, style=replace(scene.style, **changes)))

    @property
    def _options(self) -> dict[str, Any]:
        """Pixels that were left as they are only bound a tight figure."""
        pixels, paper = (self._width.value, self._height.value), self._paper.currentText().strip()
        size = {"size": None if pixels == _USUAL and self._switches["tight"].isChecked() else pixels}
        on_paper = {"size": paper, "dpi": self._dpi.value()}
        return {"background": self._background.value, **(size if paper in ("", _WIDTHS[0]) else on_paper)}

    def _shot(self) -> Any:
        from napari_sinr.screenshot import screenshot

        return screenshot(self._controller, (self._width.value, self._height.value), self._background.value)

    def _screenshot(self) -> None:
        scene = self._controller.scene
        if path := ask_where(self, scene.item.name if scene else "screenshot", [".png"]):
            with replacing(writable(path, [".png"], scene.inputs if scene else ())) as draft:
                self._shot().save(draft, "png")
            show_info(f"Saved {path}")

    def _copy_screenshot(self) -> None:
        image = self._shot().convert("RGBA")
        QApplication.clipboard().setImage(QImage(image.tobytes(), *image.size, QImage.Format.Format_RGBA8888).copy())
        show_info("Copied the screenshot.")

    def _figure(self) -> None:
        from sinr_viewer.output.pictures import PICTURE_SUFFIXES, render

        scene = self._controller.snapshot()
        if path := ask_where(self, scene.item.name, PICTURE_SUFFIXES):
            self._tasks.start(partial(render, scene, path, **self._options), path)

    def _copy(self) -> None:
        QApplication.clipboard().setText(script_of(self._controller.snapshot(), **self._options))
        show_info("Copied a script that remakes this figure.")

    def _add_key(self) -> None:
        self._keys.append(self._controller.snapshot().item.pose)
        self._key.setText(f"Add key ({len(self._keys)} so far)")

    def _clear_keys(self) -> None:
        self._keys = []
        self._key.setText("Add key")

    def _film(self) -> None:
        from sinr_viewer.output.films import FILM_SUFFIXES, film

        scene, name = self._controller.snapshot(), self._motion.value
        motion: motions.Motion | None = motions.sweep(name) if name in motions.SLIDERS else motions.turntable()
        motion = motions.keyframes(self._keys) if name == "keyframes" else motion
        motion = None if name == _MOTIONS[0] else motion
        if path := ask_where(self, scene.item.name, FILM_SUFFIXES):
            self._tasks.start(partial(film, scene, path, motion, seconds=self._seconds.value, **self._options), path)
