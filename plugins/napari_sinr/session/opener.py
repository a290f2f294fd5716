"""Opening files in the window. Where a file can be read in several ways, it asks."""

import re
from collections.abc import Sequence
from typing import Any

from qtpy.QtCore import QObject, QTimer

from napari_sinr.sync.controller import SceneController
from napari_sinr.widgets.messages import ask_which, reporting, waiting
from sinr_viewer.errors import ChoiceNeeded
from sinr_viewer.scene import Scene, open_scenes

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_ONE_DROP = 200  # Milliseconds between two files that napari hands over, if they came together.


class Opener(QObject):
    def __init__(self, controller: SceneController) -> None:
        super().__init__(controller)
        self._controller, self._handed = controller, list[str]()
        self._timer = QTimer(self, singleShot=True, interval=_ONE_DROP)
        self._timer.timeout.connect(self._open_handed)

    def open(self, sources: Sequence[str], **reading: Any) -> None:
        if scene := self.read(sources, **reading):
            self._controller.show_now(scene)

    def read(self, sources: Sequence[str], **reading: Any) -> Scene | None:
        """The first of their scenes, with the others in the chooser. None if the user has been told or asked."""
        with reporting():
            try:
                with waiting():
                    first, *others = open_scenes(sources, self._controller.device, **reading)
            except ChoiceNeeded as question:
                ask_which(
                    self._controller.window,
                    question,
                    reading,
                    lambda answer: self.open([answer.pop("source")] if "source" in answer else sources, **answer),
                )
                return None
            for scene in others:
                self._controller.recent.keep(scene)
            return first
        return None

    def handed(self, source: str) -> Scene | None:
        """napari hands a reader one file at a time. Numbered ones that follow at once join the first as a series."""
        follows = self._timer.isActive() and source not in self._handed
        if follows and _NUMBER.split(source) == _NUMBER.split(self._handed[0]):
            self._handed.append(source)
            scene = None
        else:
            self._open_handed()
            self._handed, scene = [source], self.read([source])
        self._timer.start()
        return scene

    def _open_handed(self) -> None:
        sources, self._handed = self._handed, []
        if len(sources) > 1:
            self.open(sources)
