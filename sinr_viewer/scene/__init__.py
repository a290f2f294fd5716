"""What is shown: a field, its pose and its views."""

from sinr_viewer.scene.item import Item, Part, open_item
from sinr_viewer.scene.pose import Pose

__all__ = ["Item", "Part", "Pose", "open_item"]
