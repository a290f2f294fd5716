"""The reader and the samples. Each gives napari one layer, which the viewer's stage then takes over."""

from collections.abc import Callable
from functools import partial
from typing import Any

LayerData = tuple[Any, ...]


def get_reader(path: str | list[str]) -> Callable[[Any], list[LayerData]] | None:
    first = path[0] if isinstance(path, list) else path
    return _read if str(first).lower().endswith((".sinr", ".scene.json")) else None


def _read(source: str | list[str]) -> list[LayerData]:
    import napari
    from napari.utils.notifications import show_error

    from napari_sinr.first_layer import first_layer
    from napari_sinr.stage import stage_of
    from sinr_viewer.errors import InputError
    from sinr_viewer.scene import open_scene

    viewer = napari.current_viewer()
    stage = None if viewer is None else stage_of(viewer)
    try:
        return [first_layer(open_scene(source[0] if isinstance(source, list) else source, stage and stage.device))]
    except InputError as error:
        if stage is None:
            raise
        # If a reader raises, the window says only that the plugin failed, and not why.
        show_error(str(error))
        return [(None,)]


bunny = partial(_read, "bunny")
flow = partial(_read, "flow")
dimetrodon = partial(_read, "dimetrodon")
motorcycle = partial(_read, "motorcycle")
types = partial(_read, "types")
family = partial(_read, "family")
