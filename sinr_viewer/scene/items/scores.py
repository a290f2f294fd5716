"""Each panel's error as a caption, and the plot of the errors against the angle. They are drawn in the scene."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sinr_viewer.data import Dataset, Values
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.previews import preview
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.views import Arrows, DisplayScale, Labels, Lines, Sight, View
from sinr_viewer.views.colours import rgba

COLOURS = {"green": "#1fae54", "red": "#f0554a", "orange": "#f0a000"}
_ANGLES = np.arange(-180, 181, 10)
_DECADES = (-6, 0.3)
_POINTS = 1000


@dataclass(frozen=True, eq=False)
class Judge:
    """The true `values` of a channel at some `points` and `times`, at rest. Errors are relative to the `size`."""

    channel: str
    points: Array
    times: Array | None
    values: Array
    size: float
    against: str
    curves: dict[Any, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, fit: FieldLike, data: Dataset | None) -> Judge:
        """With no data, the fit at rest is the truth."""
        against, span = "the data" if data else "the SINR at rest", fit.about.time_range
        if has_surface(fit):
            points = data.as_field().random_points(_POINTS) if data else preview(fit, 48).vertices
            points = points[:: len(points) // _POINTS + 1]
            name, value = ("distance", 0) if "distance" in fit.channels else ("occupancy", 1)
            return cls(name, points, None, np.full(len(points), value), value or float(fit.box.sides.max()), against)
        if isinstance(data, Values):
            rows = data.some(_POINTS, [name := next(name for name in data.channels if name in fit.channels)])
            points, times, values = rows.points, rows.times, rows.values
        else:
            name, points = next(iter(fit.channels)), fit.random_points(_POINTS)
            values = fit(points, times := np.linspace(*span, _POINTS) if span else None)[name]
        variation = float(np.sqrt(values.reshape(len(values), -1).var(axis=0).sum()))
        return cls(name, points, times, values, variation or 1.0, against)

    def error(self, network: FieldLike, g: Transform) -> float:
        """The RMS, of the network with the latent g·z, as it is once g is undone."""
        found = (g @ network)(g @ self.points, self.times, channels=[self.channel])[self.channel]
        gaps = network.channels[self.channel].type.apply(g.inverse().matrix, found) - self.values.reshape(found.shape)
        return float(np.sqrt((gaps**2).sum() / len(gaps)) / self.size)

    def curve(self, network: FieldLike, on_batch: Callable[[int], None]) -> Array:
        """At each angle about the third axis."""
        if network not in self.curves:
            latent, errors = network.latent, []
            for angle in _ANGLES:
                on_batch(len(self.points))
                turn = Transform.rotate_degrees(*([0.0, 0.0] if latent.dim == 3 else []), float(angle))
                errors.append(self.error(network, turn.about(latent.origin)))
            self.curves[network] = np.array(errors)
        return self.curves[network]


@dataclass(frozen=True, kw_only=True)
class _ScoreView(View):
    """Of the `networks` under the pose `g`. It stays where it is."""

    tip = "How far each network is from the truth."
    annotates = True
    judge: Judge
    networks: tuple[FieldLike, ...]

    @classmethod
    def default_for(cls, field: FieldLike) -> None:
        return None

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return not old.draft

    def time_range(self, field: FieldLike, display: DisplayScale) -> None:
        return None


@dataclass(frozen=True, kw_only=True)
class CaptionView(_ScoreView):
    """A caption for each network at its place. With a `plot`, the angle stands over that."""

    name = "errors"
    lags = True
    g: Transform
    places: tuple[tuple[float, ...], ...]
    room: float
    plot: Transform | None = None

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Labels:
        errors = (100 * self.judge.error(network, self.g) for network in self.networks)
        places, texts = list(self.places), [f"RMS error {error:.{2 + (error >= 100)}g} %" for error in errors]
        if self.plot:
            places.append(tuple(_on(self.plot, [0.5], [1.12])[0]))
            texts.append(f"turned by {_angle_of(self.g):.0f}°".replace("-", "−") + ", mirrored" * self.g.mirrors)
        return Labels(np.array(places)[:, : len(sight.centre)], tuple(texts), room=self.room)


@dataclass(frozen=True, kw_only=True)
class CurveView(_ScoreView):
    """`plot` takes the unit square to the world."""

    name = "plot"
    plot: Transform

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Lines | Labels:
        grey, width = rgba("#707880"), float(self.plot.sides[1]) / 70
        lines = [(_on(self.plot, [0, 1], _height([10.0**decade] * 2)), grey, width / 3) for decade in (0, -2, -4, -6)]
        lines += [(_on(self.plot, [x, x], [0, 1]), grey, width / 3) for x in np.linspace(0, 1, 5)]
        for network, colour in zip(self.networks, COLOURS.values(), strict=False):
            if not sight.draft or network in self.judge.curves:
                points = _on(self.plot, _ANGLES / 360 + 0.5, _height(self.judge.curve(network, sight.on_batch)))
                # Piece by piece, because a ribbon pinches at a sharp corner.
                lines += [(points[index : index + 2], rgba(colour), width) for index in range(len(points) - 1)]
        ends, colours, widths = (np.array(part) for part in zip(*lines, strict=True))
        pairs = np.arange(len(lines)).repeat(2)
        return Lines(ends.reshape(len(pairs), -1)[:, : len(sight.centre)], pairs, colours[pairs], widths[pairs])


@dataclass(frozen=True, kw_only=True)
class CurveLabelView(CurveView):
    name = "plot's labels"

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Labels:
        ticks, levels = np.linspace(0, 1, 5), 10.0 ** np.array([0, -2, -4])
        places = np.r_[_on(self.plot, ticks, [-0.08] * 5), _on(self.plot, [-0.09] * 3, _height(levels))]
        texts = [f"{360 * x - 180:.0f}°".replace("-", "−") for x in ticks] + [f"{100 * y:g} %" for y in levels]
        places, texts = (
            np.r_[places, _on(self.plot, [0.5], [-0.21])],
            [*texts, f"RMS error against {self.judge.against}"],
        )
        return Labels(places[:, : len(sight.centre)], tuple(texts), small=True, room=float(self.plot.sides[0]))


@dataclass(frozen=True, kw_only=True)
class AngleView(_ScoreView):
    name = "angle"
    g: Transform
    plot: Transform

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Arrows:
        top, bottom = _on(self.plot, [_angle_of(self.g) / 360 + 0.5] * 2, [1.04, 0])[:, : len(sight.centre)]
        return Arrows(top[None], (bottom - top)[None], rgba("#1e9bff"), float(self.plot.sides[1]) / 70)


def _angle_of(g: Transform) -> float:
    """About the third axis. A mirror flips x, so it is that of y."""
    return float(np.degrees(np.arctan2(-g.matrix[0, 1], g.matrix[1, 1])).round(6) + 0.0)


def _height(errors: Sequence[float] | Array) -> Array:
    return np.interp(np.log10(np.maximum(errors, 1e-30)), _DECADES, (0, 1))


def _on(plot: Transform, x: Sequence[float] | Array, y: Sequence[float] | Array) -> Array:
    return plot @ np.c_[x, y, np.zeros(len(x))][:, : plot.dim]
