"""What was on screen earlier. Turning to another field drops nothing: it can be chosen again."""

from pathlib import Path

from sinr_viewer.demos import DEMOS
from sinr_viewer.scene import FieldItem, Scene


class RecentScenes:
    def __init__(self) -> None:
        self.scenes: dict[str, Scene] = {}

    def keep(self, scene: Scene | None) -> None:
        """A demo alone is not kept, nor a picture of the Lab, because they can be opened afresh."""
        if scene is not None and isinstance(scene.item, FieldItem) and (title := self.title(scene)) not in DEMOS:
            self.scenes[title] = scene

    def take(self, title: str) -> Scene:
        return self.scenes.pop(title)

    def title(self, scene: Scene) -> str:
        """A name that no other recent scene has."""
        item = scene.item
        if len(scene.items) == 1 and isinstance(item, FieldItem) and item.source in DEMOS and not scene.stored:
            return str(item.source)
        name = Path(scene.stored[0]).name if scene.stored else f"scene of {item.name}" if scene.items[1:] else item.name
        taken = {title for title, other in self.scenes.items() if other is not scene} | set(DEMOS)
        return next(title for n in range(len(taken) + 1) if (title := name + f" ({n + 1})" * bool(n)) not in taken)

    def unsaved(self, shown: Scene | None) -> list[str]:
        scenes = self.scenes | ({self.title(shown): shown} if shown else {})
        return [title for title, scene in scenes.items() if scene.unsaved]
