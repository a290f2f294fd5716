"""What is shown: fields, each with its pose and its views."""

from sinr_viewer.scene.item import Item, open_item
from sinr_viewer.scene.part import Part
from sinr_viewer.scene.pose import Pose
from sinr_viewer.scene.scene import Scene
from sinr_viewer.scene.storage import open_scene, save_scene

__all__ = ["Item", "Part", "Pose", "Scene", "open_item", "open_scene", "save_scene"]
