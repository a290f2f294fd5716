"""A scene's drawables, for figures and films."""

from dataclasses import replace

from sinr_viewer.scene import Part, Scene
from sinr_viewer.views import Drawable, Sight
from sinr_viewer.views.drawables import as_seen


class Drawer:
    """It draws a part again only if that has changed."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[Part, Sight, Drawable | None]] = {}

    def __call__(self, scene: Scene, sight: Sight, *, roughly: bool = False) -> list[Drawable]:
        """`roughly`, what would have to be drawn again for another camera is only a draft."""
        last, self._last = self._last, {}
        for part in scene.visible_parts(sight):
            old = last.get(part.name)
            kept = old and part.looks_like(old[0]) and not old[1].draft
            if old and kept and part.view.cache_valid(old[1], sight, part.pose @ part.field):
                self._last[part.name] = old
            else:
                own = replace(sight, draft=roughly and not part.view.follows)
                self._last[part.name] = part, own, part.draw(own)
        return [as_seen(drawn, scene.layer_of(part).opacity) for part, _, drawn in self._last.values() if drawn]
