"""A flow as streamlines at one time, and as particles that it carries through time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sinr_viewer.extract.streamlines import flow_channel, pathlines, streamlines
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.units import travel
from sinr_viewer.geometry import Array
from sinr_viewer.views.coloured import PLAIN, ColouredView, numbers_of
from sinr_viewer.views.colours import BRIGHT, SPEED, rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Arrows, Lines
from sinr_viewer.views.kinds.probes import SeedLineView
from sinr_viewer.views.settings import Point, read_line, read_points, setting
from sinr_viewer.views.view import Sight, View

_TRAIL = 0.4  # The share of a particle's path that is drawn behind it.


@dataclass(frozen=True, kw_only=True)
class _FlowView(ColouredView):
    colour: str = setting(SPEED, "What the colours show.", among=lambda field: (SPEED, PLAIN, *numbers_of(field)))
    tint: str = "#59c3f0"

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls(shown=False) if flow_channel(field) else None

    @property
    def follows(self) -> bool:
        return True

    def quantities(self, field: FieldLike) -> list[str]:
        return [str(flow_channel(field)), *super().quantities(field)]

    def colouring(self, field: FieldLike) -> tuple[str, str] | None:
        if self.colour == SPEED:
            return str(flow_channel(field)), BRIGHT if field.pictures else SPEED
        return super().colouring(field)

    def _tinted(self, count: int) -> Array:
        return np.tile(rgba(self.tint), (count, 1))


@dataclass(frozen=True, kw_only=True)
class StreamlineView(_FlowView):
    name = "streamlines"
    tip = "Curves that run along the vectors, as they are at this time."
    handles = ("line",)
    density: int = setting(30, "About how many lines fit across the field, or start on the line.", span=(8, 80))
    seeds: tuple[Point, ...] = setting((), "Points that the lines pass through.", read=read_points)
    line: tuple[Point, ...] = setting((), "The ends of a line that they pass through.", read=read_line)

    @property
    def follows(self) -> bool:
        """Given seeds stay where they are."""
        return not (self.seeds or self.line)

    @property
    def companions(self) -> tuple[View, ...]:
        return (SeedLineView(line=self.line, tint="#ff7f0e"),) * bool(self.line)

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return True

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Lines | None:
        dim, size = field.latent.dim, float(field.box.sides.max())
        if len(sight.centre) != dim:
            return None
        gap = size / (self.density if self.follows else 30) * (1 if _is_sheet(field) else 1.5)
        curves = self._spread(field, sight, size, gap) if self.follows else self._seeded(field, sight, size)
        if not curves:
            return None
        points, counts = np.concatenate(curves), np.array([len(curve) for curve in curves])
        width, middles = gap * 0.1, counts.cumsum() - counts // 2 - 1
        ahead = points[middles + 1] - points[middles]
        ahead *= 11 * width / np.linalg.norm(ahead, axis=1, keepdims=True)
        values = self.numbers(field, sight, points)
        heads = Arrows(
            points[middles] - 0.6 * ahead, ahead, rgba(self.tint), 1.3 * width, shaft=False, values=values[middles]
        )
        curve = np.arange(len(curves)).repeat(counts)
        lines = Lines(points, curve, self._tinted(len(points)), np.full(len(points), width), heads, values=values)
        return lines.in_scale(scale) if (scale := self.colour_scale(field, display)) else lines

    def _spread(self, field: FieldLike, sight: Sight, size: float, gap: float) -> list[Array]:
        dim, steps = field.latent.dim, round(self.density * (1 if sight.draft else 4))
        count = self.density**2 // (1 if field.about.surface else 3 if dim == 2 else 6)
        halves = _both_ways(field, sight, _seeds(field, sight, count), 0.8 * size, steps)
        cells = np.floor((field.box.inverse() @ halves) * field.box.sides / gap) @ (1024.0 ** np.arange(dim))
        return _kept_apart(halves, cells, shortest=round(2.5 * gap * steps / (0.8 * size)))

    def _seeded(self, field: FieldLike, sight: Sight, size: float) -> list[Array]:
        seeds = np.array([*self.seeds, *(np.linspace(self.line[0], self.line[1], self.density) if self.line else ())])
        backs, fronts = np.split(_both_ways(field, sight, seeds, 2 * size, 50 if sight.draft else 300), 2)
        curves = (line[np.isfinite(line[:, 0])] for line in np.concatenate([backs[:, :0:-1], fronts], axis=1))
        return [curve for curve in curves if len(curve) > 1]


def _is_sheet(field: FieldLike) -> bool:
    return field.latent.dim == 2 or bool(field.about.surface)


def _both_ways(field: FieldLike, sight: Sight, seeds: Array, length: float, steps: int) -> Array:
    """The lines against the flow, and then those along it."""
    twice, lengths = np.r_[seeds, seeds], np.repeat([-length, length], len(seeds))
    return streamlines(field, twice, lengths, steps=steps, time=sight.time, rough=sight.draft, on_batch=sight.on_batch)


def _seeds(field: FieldLike, sight: Sight, count: int) -> Array:
    """The same points of the field in every pose. In 3D, where lines hide each other, the fast ones."""
    if _is_sheet(field):
        return field.random_points(count)
    points = field.random_points(40 * count)
    speeds = np.linalg.norm(sight.values(field, points, str(flow_channel(field))), axis=1)
    return points[np.argsort(-speeds * np.random.default_rng(0).random(len(points)) ** 3)[:count]]


def _kept_apart(halves: Array, cells: Array, shortest: int) -> list[Array]:
    """Join each seed's two halves, and cut them where they enter a cell that a line has been through."""
    count, taken, curves = len(halves) // 2, set[float](), []
    lengths = np.isfinite(cells).sum(axis=1)
    for seed in np.argsort(-(lengths[:count] + lengths[count:]), kind="stable"):
        mine, ends = set[float](), []
        for half in (seed, seed + count):
            path, end = cells[half, : lengths[half]].tolist(), 0
            for end, cell in enumerate(path):
                if cell in taken or (end and cell != path[end - 1] and cell in mine and len(mine) > 4):
                    break
                mine.add(cell)
            ends.append(end)
        if sum(ends) >= max(shortest, 2):
            taken |= mine
            curves.append(np.r_[halves[seed, ends[0] : 0 : -1], halves[seed + count, : ends[1] + 1]])
    return curves


@dataclass(frozen=True, kw_only=True)
class ParticleView(_FlowView):
    """Each particle lives for a while and is then released anew, so any time can be drawn without those before."""

    name = "particles"
    tip = "Particles that the flow carries along. Press Play."
    count: int = setting(500, "How many particles.", span=(50, 3000))

    def time_range(self, field: FieldLike, display: DisplayScale) -> tuple[float, float]:
        """A steady flow is given three lifetimes, after which its particles repeat."""
        return field.about.time_range or (0.0, 3 * _pace_and_life(field, display)[1])

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Lines | None:
        if len(sight.centre) != field.latent.dim:
            return None
        (first, _), (pace, life) = self.time_range(field, display), _pace_and_life(field, display)
        now, index = first if sight.time is None else sight.time, np.arange(self.count)
        lives, age = np.divmod((now - first) / life + index / self.count, 1)
        seeds = _seeds(field, Sight(sight.centre, 1, (1, 1), time=first), 3 * self.count)
        seeds = seeds[3 * index + lives.astype(int) % 3]
        steps = 10 if sight.draft else 20
        sight.on_batch(4 * steps * len(seeds))
        paths = pathlines(field, seeds, now - age * life, now, pace, steps, rough=sight.draft)
        times = np.linspace(now - age * life, now, steps + 1, axis=1).clip(min=first)
        inside = field.covers(paths.reshape(-1, paths.shape[2]), times.ravel()).reshape(paths.shape[:2]).all(axis=1)
        if not inside.any():
            return None
        trails, size = paths[inside, -round(_TRAIL * steps) - 1 :], float(field.box.sides.max())
        widths = size / 110 * np.minimum(8 * np.minimum(age, 1 - age), 1)[inside, None]
        ahead = trails[:, -1] - trails[:, -2]
        ahead *= widths / np.linalg.norm(ahead, axis=1, keepdims=True).clip(min=1e-300)
        # A trail widens towards the particle, and two more points round it off.
        trails = np.concatenate([trails, trails[:, -1:] + ahead[:, None] * [[0.35], [0.5]]], axis=1)
        shape = np.r_[np.linspace(0.05, 1, trails.shape[1] - 2), 0.7, 0.1]
        values = self.numbers(field, sight, trails[:, -3])
        curve, points = np.arange(len(trails)).repeat(len(shape)), trails.reshape(-1, trails.shape[2])
        lines = Lines(points, curve, self._tinted(len(points)), (widths * shape).ravel(), values=values[curve])
        return lines.in_scale(scale) if (scale := self.colour_scale(field, display)) else lines


def _pace_and_life(field: FieldLike, display: DisplayScale) -> tuple[float, float]:
    """The factor from the vectors' unit to position over time, and the time in which a fast particle goes far.

    Where the units do not tell the factor, as for a series with no time step, a life is half of the time range.
    """
    channel, about = str(flow_channel(field)), field.about
    unit, crossing = (
        field.channels[channel].unit,
        (0.3 if about.surface else 0.6) * display.radius / display.ranges[channel][1],
    )
    if not about.time_range:
        return 1.0, crossing
    if pace := travel(unit, about.position_unit, about.time_unit):
        return pace, crossing / pace
    life = (about.time_range[1] - about.time_range[0]) / 2
    return crossing / life, life
