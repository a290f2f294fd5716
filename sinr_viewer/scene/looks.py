"""The paper's ways to show a shape, and what the window says of an item."""

from dataclasses import replace

from sinr_viewer.demos import TABLE
from sinr_viewer.extract import has_surface
from sinr_viewer.scene.items.base import SceneItem
from sinr_viewer.scene.items.fields import FieldItem, Item
from sinr_viewer.scene.scene import Scene
from sinr_viewer.views import SurfaceView

LOOKS = OCCUPANCY, NORMAL_COLOURS, QUIVERS = ("occupancy", "normals as colours", "quivers")


def in_look(item: FieldItem, look: str) -> FieldItem:
    usual = SurfaceView.default_for(item.field) or SurfaceView()
    item = item.with_view("surface", shown=True, colour="normal" if look == NORMAL_COLOURS else usual.colour)
    item = item.with_view("normals", shown=look == QUIVERS)
    return item.with_view("cut-away", shown=look == OCCUPANCY) if "distance" in item.field.channels else item


def introduced(scene: Scene) -> Scene:
    """The bunny, as it is first seen in the window: with its occupancy beside its normals."""
    item = scene.item
    is_fresh = isinstance(item, Item) and item.source == "bunny" and not (scene.items[1:] or scene.stored)
    if not (is_fresh and item.views == item.as_opened().views):
        return scene
    return replace(scene, items=[item.with_view("cut-away", shown=True)])


def sentence_for(item: SceneItem | None) -> str:
    """What is shown, and what the sliders do."""
    if item is None:
        return "Drop a file of data on the window, or choose a demo."
    if not isinstance(item, FieldItem) and item.dim == 3:
        return "This is a picture of the Lab. The surface stays, and the sliders try an isometry on what lies on it."
    if not isinstance(item, FieldItem):
        return "This is a picture of the Lab. The sliders turn and mirror what the networks are given."
    if item.field.origin_word != "network":
        what = "your data, interpolated" if item.is_data else "a difference between two fields"
        return f"This is {what}. The sliders turn, scale and move it."
    if item.about.fit.demo == "turbulence":
        return "A network forecasts this flow. Drag its vortices, or Shift+click to add, reverse and remove one."
    what = "shape" if has_surface(item.field) else "field"
    if (demo := item.about.fit.demo) in TABLE:
        what = TABLE[demo].subject
    return (
        f"This {what} is a neural network, and the sliders change its latent z, "
        "which sets its position, orientation and size."
    )
