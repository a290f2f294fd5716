"""Figures, films and scripts of what is on screen. They are drawn as with no window, so without users' layers."""

from __future__ import annotations

from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from typing import Any

from magicgui import widgets
from napari.utils.notifications import show_info
from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import QApplication, QCheckBox, QLineEdit, QProgressDialog, QSpinBox, QWidget

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.controls import ask_where, button, combo_box, form, row, spin_box
from sinr_viewer.geometry import Transform
from sinr_viewer.output.renderers.style import BACKGROUNDS, LARGEST_SIDE
from sinr_viewer.scene import motions
from sinr_viewer.scene.script import script_of
from sinr_viewer.scene.style import Style

_MOTIONS = ("turntable", *motions.SLIDERS, "keyframes")
_USUAL = (1600, 1200)
_WIDTHS = ("in pixels", "85 mm", "175 mm", "3.4 in", "7 in")
_SWITCHES = (
    ("tight", "tight", "Crop a figure or a film to what is drawn."),
    ("axes", "axes", "Ticks and units around a tight 2D figure."),
    ("time_stamp", "time stamp", "Say what time it is."),
)


class FigurePanel(QWidget):
    def __init__(self, controller: SceneController) -> None:
        super().__init__()
        self._controller = controller
        self._keys: list[Transform] = []
        self._width = spin_box("screenshot_width", _USUAL[0], (16, LARGEST_SIDE), "The width, in pixels.")
        self._height = spin_box("screenshot_height", _USUAL[1], (16, LARGEST_SIDE), "The height, in pixels.")
        self._background = widgets.ComboBox(choices=list(BACKGROUNDS), tooltip="Of a figure or a film.")
        self._background.native.setObjectName("background")
        self._motion = widgets.ComboBox(choices=_MOTIONS, tooltip="What moves in the film.")
        self._motion.native.setObjectName("motion")
        self._seconds = spin_box("film_seconds", 4, (1, 3600), "The film's length, in seconds.")
        self._key = button("Add key", "Keep this pose as the film's next keyframe.", self._add_key)
        self._paper = combo_box("figure_size", _WIDTHS, "Of a figure or a film: such as 85 mm, 3.4 in or 85 x 60 mm.")
        self._paper.setEditable(True)
        self._dpi = QSpinBox(objectName="figure_dpi", suffix=" dpi", minimum=20, maximum=2400, toolTip="On paper.")
        self._dpi.setValue(300)
        self._title = QLineEdit(objectName="figure_title", placeholderText="title", toolTip="Of a figure or a film.")
        self._title.textChanged.connect(lambda text: self._restyle(title=text))
        self._switches = {key: QCheckBox(text, objectName=f"figure_{key}", toolTip=tip) for key, text, tip in _SWITCHES}
        for key, switch in self._switches.items():
            switch.toggled.connect(lambda on, key=key: self._restyle(**{key: on}))
        rows = form(self)
        rows.addRow(row(self._width.native, self._height.native, self._background.native))
        rows.addRow(row(self._paper, self._dpi, self._title))
        rows.addRow(row(*self._switches.values()))
        shoot = button("Screenshot…", "Save the canvas as a PNG of this size, with your own layers.", self._screenshot)
        figure = button("Figure…", "Write a PNG, an SVG or a PDF.", self._figure)
        script = button("Copy as Python", "Copy a script that remakes this figure.", self._copy)
        rows.addRow(row(shoot, figure, script))
        rows.addRow(
            row(button("Film…", "Write an MP4 or a GIF.", self._film), self._motion.native, self._seconds.native)
        )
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

    def _screenshot(self) -> None:
        from napari_sinr.screenshot import save_screenshot

        if path := ask_where(self, self._controller.item.name if self._controller.item else "screenshot", [".png"]):
            show_info(f"Saved {save_screenshot(self._controller, path, (self._width.value, self._height.value))}")

    def _figure(self) -> None:
        from sinr_viewer.output.pictures import PICTURE_SUFFIXES, render

        scene = self._controller.snapshot()
        if path := ask_where(self, scene.item.name, PICTURE_SUFFIXES):
            show_info(f"Saved {render(scene, path, **self._options)}")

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
        """On this thread, because macOS allows OpenGL windows on no other. The dialog keeps the window alive."""
        from sinr_viewer.output.films import FILM_SUFFIXES, film

        scene, name = self._controller.snapshot(), self._motion.value
        motion = motions.sweep(name) if name in motions.SLIDERS else motions.turntable()
        motion = motions.keyframes(self._keys) if name == "keyframes" else motion
        if not (path := ask_where(self, scene.item.name, FILM_SUFFIXES)):
            return
        dialog = QProgressDialog("Drawing the film…", "Cancel", 0, 1, self, objectName="film_progress")
        dialog.setWindowModality(Qt.WindowModality.WindowModal)
        dialog.setMinimumDuration(0)

        def on_frame(done: int, count: int) -> None:
            dialog.setMaximum(count)
            dialog.setValue(done)
            QApplication.processEvents()
            if dialog.wasCanceled():
                raise CancelledError

        try:
            with suppress(CancelledError):
                film(scene, path, motion, seconds=self._seconds.value, on_frame=on_frame, **self._options)
                show_info(f"Saved {path}")
        finally:
            dialog.close()
            dialog.deleteLater()
