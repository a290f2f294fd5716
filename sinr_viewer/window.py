"""Opening the explorer. This is the library's only way into napari."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sinr_viewer.files import PathLike
    from sinr_viewer.model import FieldLike
    from sinr_viewer.scene import Item, Scene


def view(*shown: Scene | Item | FieldLike | PathLike, wait: bool = True) -> Any:
    """Show the first in napari, with the others in the chooser. By default it is the bunny.

    It returns napari's viewer: once the window is closed, or at once in IPython or if it is not to `wait`.
    """
    from napari_sinr.launch import open_window
    from sinr_viewer.scene import Scene, open_scene

    sources = shown or ["bunny"]
    viewer = open_window([open_scene(one) if isinstance(one, str | os.PathLike) else Scene.of(one) for one in sources])
    if wait:
        run()
    return viewer


@contextmanager
def starting_up() -> Iterator[None]:
    """Keep the garbage collector away from what is made here, for good. Only for a process of our own.

    Searching the libraries' objects again and again is a fifth of the start-up, and napari does it once more, for
    half a second, whenever a layer is removed.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def run() -> None:
    """Run the window's event loop."""
    from napari_sinr import launch

    launch.run()
