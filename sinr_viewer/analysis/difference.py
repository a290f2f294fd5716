"""One field minus another, as a field."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sinr_viewer.data import Dataset
from sinr_viewer.data.over_time import moments_of
from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.fields import About, Channel, Field, FieldLike, FitReport
from sinr_viewer.fields.sampled import SampledField
from sinr_viewer.fields.units import factor_between, rate_of
from sinr_viewer.geometry import Array, Transform

_STEP = 1e-3  # Of a side: the differences that give a network's slopes.


@dataclass(frozen=True, eq=False)
class Pair:
    """The `first` field minus the `second`, where and when both have values. Channels are paired by their names."""

    first: FieldLike
    second: FieldLike

    is_quick = False

    @cached_property
    def partners(self) -> dict[str, tuple[str, float]]:
        """For each of the first one's channels: the second's, and the factor to the first one's unit."""
        ours, theirs = self.first.channels, self.second.channels
        names = {name: name for name in ours if name in theirs} or {next(iter(ours)): next(iter(theirs))}
        names = {a: b for a, b in names.items() if ours[a].type == theirs[b].type and not ours[a].type.normalised}
        if not names:
            contents = (f"{f.about.name} is a {f.latent.dim}D field of {', '.join(f.channels)}" for f in self._both)
            raise InputError(f"{', and '.join(contents)}: they have no channel of one type.")
        for what in ("position_unit", "time_unit"):
            if self._factor(*(getattr(field.about, what) for field in self._both)) != 1:
                raise self._unlike(*(getattr(field.about, what) for field in self._both))
        return {a: (b, self._factor(ours[a].unit, theirs[b].unit)) for a, b in names.items()}

    @cached_property
    def channels(self) -> Mapping[str, Channel]:
        own = self.first.channels
        return {
            name: Channel(own[name].type, own[name].unit, metric=own[name].metric, along=own[name].along)
            for name in self.partners
        }

    @cached_property
    def about(self) -> About:
        first, second = self.first.about, self.second.about
        spans = np.array([about.time_range for about in (first, second) if about.time_range]).reshape(-1, 2)
        if len(spans) and not spans[:, 0].max() < spans[:, 1].min():
            raise InputError(f"{first.name} and {second.name} have no times in common.")
        return replace(
            first,
            name=f"{first.name} − {second.name}",
            time_range=(float(spans[:, 0].max()), float(spans[:, 1].min())) if len(spans) else None,
            time_unit=first.time_unit or second.time_unit,
            credit=" ".join(dict.fromkeys([first.credit, second.credit])).strip(),
            fit=FitReport(),
            inputs=(*first.inputs, *second.inputs),
            frames=(),
        )

    @property
    def box(self) -> Transform:
        return self.first.box

    @property
    def cells(self) -> tuple[int, ...]:
        cells = self.first.cells if isinstance(self.first, Field | SampledField) else np.zeros(self.box.dim)
        return tuple(int(count or 64) for count in cells)

    @property
    def moments(self) -> tuple[float, ...]:
        first, last = self.about.time_range or (0, 0)
        return tuple(time for time in moments_of(self.first) or moments_of(self.second) if first <= time <= last)

    def covers(self, points: Array, times: Array | float | None, channel: str) -> Array:
        names = channel, self.partners[channel][0]
        ours, theirs = (f.covers(points, times, channel=name) for f, name in zip(self._both, names, strict=True))
        return np.asarray(ours & theirs)

    def values_at(self, points: Array, times: Array | None, names: list[str]) -> dict[str, Array]:
        others, factors = zip(*(self.partners[name] for name in names), strict=True)
        ours, theirs = self.first(points, times, channels=names), self.second(points, times, channels=others)
        return {a: ours[a] - factor * theirs[b] for a, b, factor in zip(names, others, factors, strict=True)}

    def steps(self, points: Array) -> Array:
        data = (field for field in self._both if isinstance(field, SampledField))
        steps = [field.source.steps(field.pose.inverse() @ points) * field.pose.mean_scale for field in data]
        return np.max(steps, axis=0) if steps else np.tile(_STEP * self.box.sides, (len(points), 1))

    def random_points(self, count: int, seed: int) -> Array:
        points = self.first.random_points(count, seed)
        shared = points[self.second.covers(points, (self.about.time_range or [None])[0])]
        return np.resize(shared, points.shape) if len(shared) else points

    @property
    def _both(self) -> tuple[FieldLike, FieldLike]:
        return self.first, self.second

    def _factor(self, ours: str, theirs: str) -> float:
        if not (ours and theirs):
            return 1.0
        top, bottom = map(factor_between, rate_of(theirs), rate_of(ours))
        if top is None or bottom is None:
            raise self._unlike(ours, theirs)
        return top / bottom

    def _unlike(self, ours: str, theirs: str) -> InputError:
        return InputError(f"{self.first.about.name} is in {ours}, and {self.second.about.name} is in {theirs}.")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Difference(SampledField):
    source: Pair

    origin_word = "difference"


def difference(a: FieldLike | Dataset, b: FieldLike | Dataset) -> Difference:
    """The field a − b, of the channels that they share, as both are posed. It has a's z, and can be steered."""
    first, second = (each.as_field() if isinstance(each, Dataset) else each for each in (a, b))
    if has_surface(first) or has_surface(second):
        raise InputError("Shapes are not subtracted. Use sv.check(a, against=b) for the distances between them.")
    pair = Pair(first, second)
    channel, start = next(iter(pair.channels)), (pair.about.time_range or [None])[0]
    if not pair.covers(pair.random_points(2000, 0), start, channel).any():
        raise InputError(f"{first.about.name} and {second.about.name} have no place in common.")
    return Difference(source=pair, latent=first.latent, pose=Transform.identity(first.latent.dim))
