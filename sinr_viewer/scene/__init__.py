"""What is shown: fields, each with its pose and its views."""

from sinr_viewer.scene.items.base import SceneItem
from sinr_viewer.scene.items.fields import Comparison, FieldItem, Item
from sinr_viewer.scene.opening import open_item
from sinr_viewer.scene.part import Part
from sinr_viewer.scene.pose import Pose
from sinr_viewer.scene.scene import Scene
from sinr_viewer.scene.storage import open_scene, open_scenes, save_scene

__all__ = [
    "Comparison",
    "FieldItem",
    "Item",
    "Part",
    "Pose",
    "Scene",
    "SceneItem",
    "open_item",
    "open_scene",
    "open_scenes",
    "save_scene",
]
