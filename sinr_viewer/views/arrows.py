"""A vector field as arrows on a grid that is fixed in the world, so that steering moves the field through it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sinr_viewer.geometry import Array
from sinr_viewer.model import FieldLike
from sinr_viewer.views.colours import BRIGHT, DIRECTION, SPEED, colours_of, key_of, rgba
from sinr_viewer.views.drawables import Arrows
from sinr_viewer.views.gauge import Gauge, main_channel
from sinr_viewer.views.view import Sight, View, setting

_LONGEST = 3.0  # In spacings of the grid. Longer arrows would hide each other.
_MOST_SOLID = 1200


def _colourings(field: FieldLike) -> tuple[str, ...]:
    return (SPEED, DIRECTION, "plain") if field.latent.dim == 2 else (SPEED, "plain")


@dataclass(frozen=True, kw_only=True)
class ArrowView(View):
    name = "arrows"
    tip = "The vectors, evaluated with the steered z on a grid that stays where it is."
    density: int = setting(30, "About how many arrows fit across the shorter side of the picture.", span=(8, 100))
    length: float = setting(1.0, "The arrows' length, relative to the usual one.", span=(0.2, 4.0))
    colour: str = setting(SPEED, "What the colours show.", among=_colourings)
    tint: str = "#ffffff"

    @classmethod
    def suiting(cls, field: FieldLike) -> Self | None:
        if main_channel(field, order=1) is None:
            return None
        # Over the flow colouring, colours on the arrows would say the same twice.
        return cls(colour="plain" if "flow" in field.channels and not field.pictures else SPEED)

    def draw(self, field: FieldLike, gauge: Gauge, sight: Sight) -> Arrows | None:
        channel = main_channel(field, order=1)
        assert channel is not None
        top, shown = gauge.ranges[channel][1], len(sight.centre)
        # Zooming changes the spacing in steps, and panning leaves the grid where it is.
        spacing = gauge.radius * 2 ** (round(4 * np.log2(2 * sight.half.min() / self.density / gauge.radius)) / 4)
        points = _grid(field, gauge, sight, spacing)
        points = points[field.covers(points)]
        vectors = sight.values(field, points, channel)
        sizes = np.linalg.norm(vectors, axis=1)
        if not sight.flat:
            # A solid grid hides itself. Thin it out, and keep the fast arrows, which show the flow.
            keep, thinning = _thinned(points, sizes / top, gauge.origin, spacing)
            points, vectors, sizes, spacing = points[keep], vectors[keep], sizes[keep], spacing * thinning
        if not len(points):
            return None
        gain = 1.1 * self.length * spacing / top
        longest = _LONGEST * spacing * max(self.length, 1) / gain
        drawn = (vectors * (gain * longest / sizes.clip(min=longest))[:, None])[:, :shown]
        colouring = BRIGHT if self.colour == SPEED and field.pictures else self.colour
        key = None if colouring == "plain" else key_of(field, gauge, channel, colouring)
        colours = colours_of(vectors, key) if key else rgba(self.tint)
        round_value = float(f"{top:.0e}")
        reference = round_value * gain, f"{round_value:g} {field.channels[channel].unit}".strip()
        rim = (key is None and self.tint == "#ffffff") or "flow" in field.channels or field.latent.dim == 3
        return Arrows(points[:, :shown] - drawn / 2, drawn, colours, spacing * 0.12, rim, key, reference)


def _grid(field: FieldLike, gauge: Gauge, sight: Sight, spacing: float) -> Array:
    """The grid's points that are both near the screen and in the field's box. A section has one layer."""
    low, high = field.box.bounds()
    reach = sight.half + spacing if sight.flat else np.full(3, min(sight.half.max(), 0.7 * sight.height))
    shown, firsts, counts = len(sight.centre), np.zeros(len(low)), np.ones(len(low), dtype=int)
    origin = gauge.origin[:shown]
    firsts[:shown] = np.ceil((np.maximum(low[:shown], sight.centre - reach) - origin) / spacing)
    lasts = np.floor((np.minimum(high[:shown], sight.centre + reach) - origin) / spacing)
    counts[:shown] = np.maximum(lasts - firsts[:shown] + 1, 0)
    return gauge.origin + spacing * (np.indices(counts.tolist()).reshape(len(low), -1).T + firsts)


def _thinned(points: Array, speeds: Array, origin: Array, spacing: float) -> tuple[Array, float]:
    """Which points to keep, and by how much their spacing grows."""
    keep = speeds > 0.04
    if keep.sum() <= _MOST_SOLID:
        return keep, 1.4
    index = ((points - origin) / spacing).round().astype(int)
    for thinning, on_lattice in (
        (1.6, index.sum(axis=1) % 2 == 0),
        (2.0, (index % 2 == index[:, :1] % 2).all(axis=1)),
    ):
        if (keep & on_lattice).sum() <= _MOST_SOLID:
            return keep & on_lattice, thinning
    return keep & (index % 2 == 0).all(axis=1), 2.2
