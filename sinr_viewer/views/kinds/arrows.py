"""A vector field as arrows on a grid that is fixed in the world, so that steering moves the field through it."""

import dataclasses
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sinr_viewer.extract import has_surface
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.derived import DIRECTION_COLOURS
from sinr_viewer.geometry import Array
from sinr_viewer.views.coloured import PLAIN, ColouredView, numbers_of
from sinr_viewer.views.colours import BRIGHT, DIRECTION, SPEED, rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Arrows
from sinr_viewer.views.settings import setting
from sinr_viewer.views.view import Sight

_LONGEST = 3.0  # In spacings of the grid. Longer arrows would hide each other.
_MOST_SOLID = 1200


def _with_arrows(field: FieldLike) -> list[str]:
    names = (name for name, channel in field.quantities.items() if channel.type.rank == 1)
    return [] if has_surface(field) else [name for name in names if not name.startswith(DIRECTION_COLOURS)]


def _colourings(field: FieldLike) -> tuple[str, ...]:
    return (SPEED, *[DIRECTION] * (field.latent.dim == 2), PLAIN, *numbers_of(field))


@dataclass(frozen=True, kw_only=True)
class ArrowView(ColouredView):
    name = "arrows"
    tip = "The vectors, evaluated with the steered z on a grid that stays where it is."
    channel: str = setting("", "Which vectors.", among=_with_arrows)
    density: int = setting(30, "About how many arrows fit across the shorter side of the picture.", span=(8, 100))
    length: float = setting(1.0, "The arrows' length, relative to the usual one.", span=(0.2, 4.0))
    colour: str = setting(SPEED, "What the colours show.", among=_colourings)
    tint: str = "#ffffff"
    offset: float = dataclasses.field(default=0.0, metadata={"passing": True})  # Of a section: that of its slice.

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        if not (names := _with_arrows(field)):
            return None
        kinds = [channel.type for channel in field.channels.values()]
        shown = names[0] in field.channels or kinds[0].multivector
        # Over the flow colouring, colours on the arrows would say the same twice.
        return cls(
            channel=names[0], shown=shown, colour="plain" if "flow" in field.channels and not field.pictures else SPEED
        )

    def colouring(self, field: FieldLike) -> tuple[str, str] | None:
        if self.colour in (SPEED, DIRECTION):
            return self.channel, BRIGHT if self.colour == SPEED and field.pictures else self.colour
        return super().colouring(field)

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Arrows | None:
        channel, spacing = self.channel, grid_spacing(display, sight, self.density)
        top, shown = display.ranges[channel][1], len(sight.centre)
        anchor = display.origin + self.offset * display.radius * (np.arange(field.latent.dim) >= shown)
        points = world_grid(field.box.bounds(), anchor, sight, spacing)
        points = points[field.covers(points, sight.time, channel=channel)]
        vectors = sight.values(field, points, channel)
        if not sight.flat:
            # A solid grid hides itself. Thin it out, and keep the fast arrows, which show the flow.
            keep, thinning = _thinned(points, np.linalg.norm(vectors, axis=1) / top, display.origin, spacing)
            points, vectors, spacing = points[keep], vectors[keep], spacing * thinning
        return self.at(field, display, sight, points, vectors, spacing)

    def at(
        self, field: FieldLike, display: DisplayScale, sight: Sight, points: Array, vectors: Array, spacing: float
    ) -> Arrows | None:
        """The arrows for these vectors, at points that are about so far apart."""
        if not len(points):
            return None
        channel, shown, sizes = self.channel, len(sight.centre), np.linalg.norm(vectors, axis=1)
        top = display.ranges[channel][1]
        gain = 1.3 * self.length * spacing / top
        longest = _LONGEST * spacing * max(self.length, 1) / gain
        drawn = (vectors * (gain * longest / sizes.clip(min=longest))[:, None])[:, :shown]
        scale, round_value = self.colour_scale(field, display), float(f"{top:.0e}")
        reference = round_value * gain, f"{round_value:g} {field.quantities[channel].unit}".strip()
        rim = (scale is None and self.tint == "#ffffff") or "flow" in field.channels or field.latent.dim == 3
        arrows = Arrows(points[:, :shown] - drawn / 2, drawn, rgba(self.tint), spacing * 0.12, rim, None, reference)
        if scale is None or scale.wheel:
            return replace(arrows, colours=scale.colours(vectors), legend=scale) if scale else arrows
        values = sizes if self.colour == SPEED else self.numbers(field, sight, points)
        return replace(arrows, values=values).in_scale(scale)


def grid_spacing(display: DisplayScale, sight: Sight, density: int) -> float:
    """Zooming changes it in steps, and panning leaves the grid where it is."""
    side = 2 * max(sight.half.min(), sight.half.max() / 1.8)
    return display.radius * 2 ** (round(4 * np.log2(side / density / display.radius)) / 4)


def world_grid(bounds: Array, anchor: Array, sight: Sight, spacing: float) -> Array:
    """The grid's points that are both near the screen and within the bounds. A section has one layer."""
    low, high = bounds
    reach = sight.half + spacing if sight.flat else np.full(3, min(sight.half.max(), 0.7 * sight.height))
    shown, firsts, counts = len(sight.centre), np.zeros(len(low)), np.ones(len(low), dtype=int)
    origin = anchor[:shown]
    firsts[:shown] = np.ceil((np.maximum(low[:shown], sight.centre - reach) - origin) / spacing)
    lasts = np.floor((np.minimum(high[:shown], sight.centre + reach) - origin) / spacing)
    counts[:shown] = np.maximum(lasts - firsts[:shown] + 1, 0)
    return anchor + spacing * (np.indices(counts.tolist()).reshape(len(low), -1).T + firsts)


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
