"""The edges of a 3D field's region, with the coordinates along them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sinr_viewer.extract import has_surface
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.spacetime import drifts
from sinr_viewer.fields.units import titled
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Labels, Lines
from sinr_viewer.views.view import Sight, View

# For each axis, the starts of the unit box's four edges along it.
_STARTS = np.array([np.roll([[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1]], axis, axis=1) for axis in range(3)], float)


@dataclass(frozen=True, kw_only=True)
class BoxView(View):
    name = "box"
    tip = "The field's region. Edges that lie along x, y or z show their coordinates."

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls() if field.latent.dim == 3 and not has_surface(field) else None

    @property
    def follows(self) -> bool:
        return True

    @property
    def companions(self) -> tuple[View, ...]:
        return (TickView(),)

    def time_range(self, field: FieldLike, display: DisplayScale) -> tuple[float, float] | None:
        return field.about.time_range if drifts(field) else None

    def visible_in(self, sight: Sight) -> bool:
        return not sight.flat

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Lines | Labels | None:
        ends = field.box @ np.stack([_STARTS, _STARTS + np.eye(3)[:, None]], axis=2).reshape(-1, 3)
        widths = np.full(24, np.linalg.norm(field.box.sides) / 450)
        return Lines(ends, np.arange(24) // 2, np.tile(rgba("#8c8c8c"), (24, 1)), widths)


@dataclass(frozen=True, kw_only=True)
class TickView(BoxView):
    name = "ticks"
    belongs_to = "box"

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return bool(np.allclose([old.forward, old.up], [new.forward, new.up], atol=1e-5))

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Labels | None:
        """Along the edge that is lowest on the screen, or for an upright one, the furthest to the left."""
        from matplotlib.ticker import MaxNLocator

        box, places, texts = field.box, [], []
        size, screen = np.linalg.norm(box.sides), np.stack([sight.right, sight.up])
        for starts, edge in zip(_STARTS, box.matrix.T, strict=True):
            axis, length = int(np.abs(edge).argmax()), np.linalg.norm(seen := screen @ edge)
            if abs(edge[axis]) < (1 - 1e-6) * np.linalg.norm(edge) or length < 0.05 * size:
                continue
            out = np.array([seen[1], -seen[0]]) / length
            out *= -np.sign(out @ [0.2, 1])
            start = max(box @ starts, key=lambda corner: out @ screen @ corner)
            low, high = sorted([start[axis], start[axis] + edge[axis]])
            ticks = np.array(MaxNLocator(int(np.clip(8 * length / size, 1, 5)), steps=[1, 2, 5]).tick_values(low, high))
            ticks = ticks[(ticks >= low - 1e-9 * size) & (ticks <= high + 1e-9 * size)]
            words = [f"{tick + 0.0:.10g}".replace("-", "−") for tick in ticks.round(9 - int(np.log10(size)))]
            title, wide = titled("xyz"[axis], field.about.position_unit), abs(out[0]) * 0.011 * size
            gap = 0.03 * size + wide * max(map(len, words), default=0)
            places += [start + edge * (tick - start[axis]) / edge[axis] + gap * out @ screen for tick in ticks]
            places.append(start + edge / 2 + (2 * gap + 0.015 * size + wide * len(title)) * out @ screen)
            texts += [*words, title]
        return Labels(np.array(places), tuple(texts), small=True) if texts else None
