"""Opening the explorer."""

import os
import sys
from collections.abc import Sequence
from typing import Any

from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field
from sinr_viewer.fields.module import SINR
from sinr_viewer.fields.wrapped import ModuleField
from sinr_viewer.scene import Scene
from sinr_viewer.scene.looks import introduced


def open_window(scenes: Sequence[Scene], device: str | None = None) -> Any:
    """A viewer that shows the first scene, with the others in the chooser."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        raise InputError("There is no display to open a window on. 'sinr-viewer render' writes pictures without one.")
    try:
        import qtpy  # noqa: F401
    except ImportError as error:
        raise InputError('The window needs Qt: install this package with its "qt" extra, or PyQt6.') from error
    import napari
    from qtpy.QtWidgets import QOpenGLWidget

    from napari_sinr.session.napari_docks import show_layer_docks

    viewer = napari.Viewer(title="sinr-viewer", show=False)
    dock = viewer.window.add_plugin_dock_widget("sinr-viewer", "Steer")[1]
    controller, window = dock.controller, dock.window()
    (canvas := window.findChild(QOpenGLWidget)).setFormat(_antialiased(canvas.format()))

    def show_docks_for_users_layer(event: Any) -> None:
        if not controller.layer_set.owns(event.value):
            show_layer_docks(window, True)

    viewer.layers.events.inserted.connect(show_docks_for_users_layer, position="last")
    for scene in scenes[1:]:
        controller.recent.keep(scene)
    controller.device = next(
        (str(item.subject.device) for item in scenes[0].items if isinstance(item.subject, Field)), device
    )
    controller.show(introduced(scenes[0]))
    controller.tick()  # So that the window is not drawn empty first.
    show_layer_docks(window, False)
    viewer.show()
    return viewer


def require_followable(shown: Any) -> None:
    if not isinstance(shown, SINR | ModuleField):
        raise InputError("Only an sv.SINR, or a module that sv.wrap has made a field of, can be followed.")


def follow_training(viewer: Any, shown: Any) -> None:
    from napari_sinr.session.following import Follower
    from napari_sinr.session.session import session_of

    Follower(session_of(viewer).controller, shown)


def _antialiased(surface: Any) -> Any:
    surface.setSamples(4)
    return surface


def run() -> None:
    import napari

    napari.run()
