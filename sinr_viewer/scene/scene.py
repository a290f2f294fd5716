"""Several fields in one picture."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sinr_viewer.scene.item import Item, Part
from sinr_viewer.views import Sight


@dataclass(frozen=True, eq=False)
class Scene:
    """`items`, one of which is `selected`."""

    items: tuple[Item, ...]
    selected: int = 0

    @property
    def item(self) -> Item:
        return self.items[self.selected]

    @property
    def dim(self) -> int:
        return self.item.dim

    @property
    def unsaved(self) -> bool:
        return any(item.source is None and item.field.about.fit for item in self.items)

    def without(self, part: Part) -> Scene:
        """The scene with the part's view switched off."""
        if part.view.name in (view.name for view in self.item.views) and not self.item.panels:
            return self.with_item(self.item.with_view(part.view.name, shown=False))
        return self.with_item(replace(self.item, panels=()))

    def with_item(self, item: Item) -> Scene:
        """The scene with this in place of the selected item."""
        return replace(self, items=(*self.items[: self.selected], item, *self.items[self.selected + 1 :]))

    def parts(self, sight: Sight) -> list[Part]:
        return self.item.parts(sight)

    def home(self, pixels: tuple[int, int]) -> Sight:
        """The sight that shows everything, from the front."""
        corners = np.concatenate([item.reach() for item in self.items])
        low, high = corners.min(axis=0), corners.max(axis=0)
        width, height = (high - low)[:2]
        return Sight((low + high) / 2, float(max(height, width * pixels[1] / pixels[0])), pixels)
