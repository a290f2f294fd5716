"""How a scene gets from a reader to a viewer: napari takes only layers, so one of them carries it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from napari_sinr.sync.axes import Axes
from napari_sinr.sync.binding import Drawing
from sinr_viewer.scene import Part, Scene
from sinr_viewer.views import FrameView

MARK = "sinr-viewer"


def first_layer(scene: Scene, beside: Sequence[Any] = ()) -> tuple[Any, dict[str, Any], str]:
    """A draft of the scene's first part, as layer data. A controller that meets the layer shows the whole scene.

    Until then it has the unit of the layers `beside` it, or napari would warn that they differ.
    """
    sight = replace(scene.sight((800, 600)), draft=True)
    item = scene.item
    frame = Part("z", FrameView(), item.subject, item.display, item.pose, None)  # In case that nothing is shown.
    parts = [*scene.parts(sight), frame]
    axes = Axes.of(scene, len(sight.centre))
    drawings = (Drawing.of(part, sight, axes) for part in parts)
    drawing, content = next((drawing, drawing.content) for drawing in drawings if drawing.content)
    data, attributes, kind = content.layer_data(drawing.part.name)
    units = beside[0].units[-1:] * len(axes.units) if beside else axes.units
    return data, attributes | {"units": units, "metadata": {MARK: (scene, drawing)}}, kind
