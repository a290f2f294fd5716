"""Opening the explorer from Python. This is the library's only way into napari."""

import os

from sinr_viewer.files import PathLike
from sinr_viewer.model import FieldLike
from sinr_viewer.scene import Item, Scene, open_scene


def view(*shown: Scene | Item | FieldLike | PathLike) -> None:
    """Show the first in napari, with the others in the chooser, until the window is closed. By default the bunny."""
    scenes = [
        open_scene(each) if isinstance(each, str | os.PathLike) else Scene.of(each) for each in shown or ["bunny"]
    ]

    from napari_sinr.launch import launch

    launch(scenes)
