"""What is shown: a field, its pose and its views."""

from sinr_viewer.scene.item import Item, Part, open_item
from sinr_viewer.scene.pose import Pose
from sinr_viewer.scene.scene import Scene

__all__ = ["Item", "Part", "Pose", "Scene", "open_item"]
