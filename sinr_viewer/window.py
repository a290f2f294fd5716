"""Opening the explorer. This is the library's only way into napari."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING, Any

from sinr_viewer.files import is_path

if TYPE_CHECKING:
    from sinr_viewer.data import Dataset
    from sinr_viewer.fields import FieldLike
    from sinr_viewer.fields.module import SINR
    from sinr_viewer.files import PathLike
    from sinr_viewer.scene import Scene, SceneItem


def view(
    *shown: Scene | SceneItem | FieldLike | Dataset | SINR | PathLike,
    wait: bool = True,
    follow: bool = False,
    device: str | None = None,
) -> Any:
    """Show the first in napari, with the others in the chooser. By default it is the bunny. Data is fitted meanwhile.

    It returns napari's viewer: once the window is closed, or at once in IPython or if it is not to `wait`.
    With `follow` it does not wait, and the window shows a `SINR` or a wrapped module anew while an optimiser trains it.
    """
    from napari_sinr.launch import follow_training, open_window, require_followable
    from sinr_viewer.scene import Scene, open_scenes

    if follow:
        require_followable(shown[0] if shown else None)
    scenes = []
    for are_paths, run_of in groupby(shown or ["bunny"], is_path):
        sources: list[Any] = list(run_of)
        scenes += open_scenes(sources, device) if are_paths else list(map(Scene.of, sources))
    viewer = open_window(scenes, device)
    if follow:
        follow_training(viewer, shown[0])
    elif wait:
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
