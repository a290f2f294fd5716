"""Words in the scene."""

from dataclasses import dataclass

import numpy as np

from sinr_viewer.fields import FieldLike
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Labels
from sinr_viewer.views.view import Sight, View


@dataclass(frozen=True, kw_only=True)
class TitleView(View):
    """`texts` that stay at `places` in the world, whatever the pose."""

    name = "titles"
    annotates = True
    tip = "What each panel shows."
    texts: tuple[str, ...]
    places: tuple[tuple[float, ...], ...]
    room: float | None = None

    @classmethod
    def default_for(cls, field: FieldLike) -> None:
        return None

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return True

    def shears(self, field: FieldLike) -> bool:
        return True

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Labels:
        return Labels(np.array(self.places)[:, : len(sight.centre)], self.texts, room=self.room)
