"""The reader and the samples. Each gives napari one layer, which the viewer's controller then takes over."""

from collections.abc import Callable
from functools import partial
from typing import Any

LayerData = tuple[Any, ...]


def get_reader(path: str | list[str]) -> Callable[[Any], list[LayerData]]:
    """The manifest says which suffixes come here."""
    return _read


def _read(source: str | list[str]) -> list[LayerData]:
    import napari

    from napari_sinr.session.session import session_of
    from napari_sinr.sync.first_layer import first_layer
    from sinr_viewer.scene import open_scene
    from sinr_viewer.scene.looks import introduced

    if (viewer := napari.current_viewer()) is None:
        return [first_layer(introduced(open_scene(source)))]
    # If a reader raises, the window says only that the plugin failed, and not why. So the opener tells the user.
    opener = session_of(viewer).opener
    scene = opener.read(source) if isinstance(source, list) else opener.handed(str(source))
    return [first_layer(introduced(scene), viewer.layers) if scene else (None,)]


bunny = partial(_read, "bunny")
flow = partial(_read, "flow")
dimetrodon = partial(_read, "dimetrodon")
motorcycle = partial(_read, "motorcycle")
types = partial(_read, "types")
family = partial(_read, "family")
wind = partial(_read, "wind")
moebius = partial(_read, "moebius")
turbulence = partial(_read, "turbulence")
