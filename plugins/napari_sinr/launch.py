"""Opening the explorer."""

import os
import sys
from collections.abc import Sequence

from sinr_viewer.errors import InputError
from sinr_viewer.scene import Scene


def launch(scenes: Sequence[Scene]) -> None:
    """Show the first scene, with the others in the chooser, until the window is closed."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        raise InputError("There is no display to open a window on. 'sinr-viewer render' writes pictures without one.")
    try:
        import qtpy  # noqa: F401
    except ImportError as error:
        raise InputError('The window needs Qt: install this package with its "qt" extra, or PyQt6.') from error
    import napari

    viewer = napari.Viewer(title="sinr-viewer", show=False)
    dock = viewer.window.add_plugin_dock_widget("sinr-viewer", "Steer")[1]
    for scene in scenes[1:]:
        dock.stage.shelf.keep(scene)
    dock.stage.device = str(scenes[0].item.field.device)
    viewer.show()
    dock.stage.show(scenes[0])
    napari.run()
