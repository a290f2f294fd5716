"""A dataset of values: named, typed arrays on a domain, at one time or at several."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from sinr_viewer.data.dataset import Dataset
from sinr_viewer.domains.base import Domain, Interpolator
from sinr_viewer.domains.curved.nodes import OnSurface
from sinr_viewer.domains.curved.support import SurfaceSupport
from sinr_viewer.domains.support import Mask, Support, frames_around
from sinr_viewer.fields import Channel, Picture
from sinr_viewer.fields.sampled import SampledField
from sinr_viewer.geometry import Array, Latent, Transform

# `smooth` is a formula, `measured` has noise and outliers, `sharp` has edges, and `simulated` is exact at its nodes.
Nature = Literal["smooth", "measured", "sharp", "simulated"]
Formula = Callable[[Array, Array | None], dict[str, Array]]
_MOST_INTERPOLATORS = 12  # Each may hold a copy of one array.


@dataclass(frozen=True, eq=False)
class Frame:
    """The (count, size) `arrays` of one time. The domain's gaps are the first channel's, and others may have more."""

    domain: Domain
    arrays: Mapping[str, Array]
    _domains: dict[str, Domain] = field(default_factory=dict, init=False)

    def domain_of(self, name: str) -> Domain:
        if name not in self._domains:
            bad = ~finite_rows(self.arrays[name])
            self._domains[name] = self.domain.without(bad if self.domain.valid is None else bad & self.domain.valid)
        return self._domains[name]

    def interpolator(self, name: str, channel: Channel) -> Interpolator:
        if not (domain := self.domain_of(name)).valid_count:
            return lambda points: np.zeros((len(points), self.arrays[name].shape[1]))
        more = [channel.transported] if isinstance(domain, OnSurface) else []
        return domain.interpolator(self.arrays[name], *more)


@dataclass(frozen=True, eq=False)
class Patch:
    """A named part of a simulation's boundary, which gives the (F, d, d) corners of its `pieces` when asked."""

    pieces: Callable[[], Array]
    is_still: bool


@dataclass(frozen=True, eq=False)
class Rows:
    """(N, C) `values` of the `channels`, side by side, at the `points` and perhaps at (N,) `times`."""

    channels: Mapping[str, Channel]
    points: Array
    values: Array
    times: Array | None

    def __getitem__(self, rows: Array | slice) -> Rows:
        return Rows(
            self.channels, self.points[rows], self.values[rows], None if self.times is None else self.times[rows]
        )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Values(Dataset):
    """The `frames` are at the rising `moments`, unless there is only one. The first channel is the main one.

    `axes` are z's vectors at rest. A function has a `formula`, which holds all over its `region`; no fit uses it.
    """

    is_shape = False

    frames: tuple[Frame, ...]
    channels: Mapping[str, Channel]
    nature: Nature
    moments: tuple[float, ...] = ()
    axes: Array | None = None
    pictures: tuple[Picture, ...] = ()
    formula: Formula | None = None
    region: Transform | None = None
    patches: Mapping[str, Patch] = field(default_factory=dict)

    @cached_property
    def box(self) -> Transform:
        boxes = list(dict.fromkeys(frame.domain.box for frame in self.frames))
        corners = np.concatenate([box.bounds() for box in boxes])
        return self.region or (boxes[0] if len(boxes) == 1 else Transform.box(corners.min(axis=0), corners.max(axis=0)))

    @property
    def cells(self) -> tuple[int, ...]:
        return (40,) * self.dim if self.formula else max(self._domains, key=lambda domain: domain.valid_count).cells

    @property
    def is_quick(self) -> bool:
        return bool(self.formula) or hasattr(self.frames[0].domain, "lines")

    @property
    def latent(self) -> Latent:
        first = self.frames[0].domain
        origin = first.origin if isinstance(first, OnSurface) else self.box @ np.full(self.dim, 0.5)
        return Latent(np.eye(self.dim) if self.axes is None else self.axes, origin)

    @cached_property
    def points(self) -> Array:
        """The valid nodes, frame after frame."""
        return np.concatenate([domain.nodes(domain.rows) for domain in self._domains])

    @cached_property
    def values(self) -> Array:
        """(N, C): the channels side by side, at the `points`."""
        rows = (np.column_stack([f.arrays[name][f.domain.rows] for name in self.channels]) for f in self.frames)
        return (values := np.concatenate(list(rows))).astype(np.result_type(values, np.float32), copy=False)

    @cached_property
    def times(self) -> Array | None:
        """(N,): of the `points`."""
        if (own := self.frames[0].domain.times) is not None:
            return own[self.frames[0].domain.rows]
        return np.repeat(self.moments, [domain.valid_count for domain in self._domains]) if self.moments else None

    def some(self, most: int, names: list[str] | None = None) -> Rows:
        """Of these channels, where the first of them is known: all rows, or a fair sample of about so many."""
        names, rng, parts = names or list(self.channels), np.random.default_rng(0), []
        domains = [frame.domain_of(names[0]) for frame in self.frames]
        share = most / sum(domain.valid_count for domain in domains)
        for frame, domain, moment in zip(self.frames, domains, self.moments or [0], strict=True):
            count = domain.valid_count
            rows = np.arange(count) if share >= 1 else np.sort(rng.integers(max(count, 1), size=round(share * count)))
            rows = rows if domain.valid is None else np.flatnonzero(domain.valid)[rows]
            times = np.full(len(rows), moment) if domain.times is None else domain.times[rows]
            parts.append((domain.nodes(rows), np.column_stack([frame.arrays[name][rows] for name in names]), times))
        points, values, times = map(np.concatenate, zip(*parts, strict=True))
        return Rows(
            {name: self.channels[name] for name in names}, points, values, times if self.about.time_range else None
        )

    def contents(self) -> str:
        count = sum(domain.valid_count for domain in self._domains)
        return f"{count:,} values of {', '.join(self.channels)}" + f", at {len(self.moments)} times" * bool(
            self.moments
        )

    def units(self) -> dict[str, str]:
        values = {name: channel.unit for name, channel in self.channels.items()}
        return super().units() | values | {"time": self.about.time_unit}

    def as_field(self) -> SampledField:
        return SampledField(source=self, latent=self.latent, pose=Transform.identity(self.dim), pictures=self.pictures)

    def only(self, names: list[str]) -> Values:
        """With these channels alone."""
        unused = {name: "not fitted" for name in self.channels if name not in names}
        return replace(self, channels={name: self.channels[name] for name in names}, unused={**self.unused, **unused})

    def covers(self, points: Array, times: Array | None, channel: str) -> Array:
        if self.formula and self.frames[0].domain.valid is None:
            return np.asarray((np.abs(self.box.inverse() @ points - 0.5) <= 0.5 + 1e-6).all(axis=1))
        covered = np.ones(len(points), dtype=bool)
        for index, rows, _ in self._frames_at(times):
            domain = self.frames[index].domain_of(channel)
            covered[rows] &= domain.covers(points[rows]) if domain.valid_count else False
        return covered

    def values_at(self, points: Array, times: Array | None, names: list[str]) -> dict[str, Array]:
        if self.formula:
            return self.formula(points, times)
        places = points if times is None or self.moments else np.c_[points, times]
        values = {name: np.zeros((len(points), self.channels[name].type.size)) for name in names}
        for index, rows, shares in self._frames_at(times):
            for name in names:
                values[name][rows] += shares * self._interpolator(index, name)(places[rows])
        return values

    def steps(self, points: Array) -> Array:
        if self.formula:
            return np.tile(1e-5 * self.box.sides, (len(points), 1))
        return max(self._domains, key=lambda domain: domain.valid_count).steps(points)

    def random_points(self, count: int, seed: int = 0) -> Array:
        """Even over what its fullest frame covers, or if that is too little of the box, at its nodes."""
        rng, domain = np.random.default_rng(seed), max(self._domains, key=lambda domain: domain.valid_count)
        if isinstance(domain, OnSurface):
            return domain.origin + domain.surface.random_points(count, seed, lambda x: domain.covers(x + domain.origin))
        points = domain.box @ rng.random((count, self.dim))
        if not (covered := domain.covers(points)).all():
            points[~covered] = domain.nodes(rng.choice(np.arange(domain.count)[domain.rows], count - covered.sum()))
        return points

    def support(self, box: Transform, *, whole: bool = False) -> Support:
        """What it covers, as masks over this box, for a fit to keep. With no gaps, it may cover the `whole` box."""
        made: list[tuple[Domain, Mask]] = []

        def mask_of(domain: Domain) -> Mask:
            if not (domain.valid_count or self.about.surface):
                return Mask(np.zeros((1,) * self.dim, dtype=bool))
            if domain.valid is None and (self.formula or (whole and self.is_quick)):
                return Mask(np.ones((1,) * self.dim, dtype=bool))
            same = (mask for old, mask in made if np.array_equal(old.valid, domain.valid) and old.lies_as(domain))  # type: ignore[arg-type]
            made.insert(0, (domain, next(same, None) or domain.mask(box)))
            del made[2:]
            return made[0][1]

        def of(name: str) -> Support:
            masks, local = tuple(mask_of(f.domain_of(name)) for f in self.frames), self.latent.to_world.inverse() @ box
            if len(set(masks)) == 1:
                return Support(masks[0], local, self.about.time_range or ())
            return Support(Mask.union(masks), local, self.moments, masks)

        own = [name for name in self.channels if any(f.domain_of(name) is not f.domain for f in self.frames)]
        support = replace(of(next(iter(self.channels))), narrower={name: of(name) for name in own})
        return SurfaceSupport.of(support, self.about.surface) if self.about.surface else support

    @property
    def _domains(self) -> list[Domain]:
        return [frame.domain for frame in self.frames]

    @cached_property
    def _interpolators(self) -> dict[tuple[int, str], Interpolator]:
        return {}

    def _interpolator(self, index: int, name: str) -> Interpolator:
        if (found := self._interpolators.get((index, name))) is None:
            if len(self._interpolators) >= _MOST_INTERPOLATORS:
                self._interpolators.clear()
            found = self._interpolators[index, name] = self.frames[index].interpolator(name, self.channels[name])
        return found

    def _frames_at(self, times: Array | None) -> Iterator[tuple[int, Array | slice, Array | float]]:
        """Each frame that counts, for which of the points, and by how much."""
        if times is None or not self.moments:
            yield 0, slice(None), 1.0
            return
        for index, rows, shares in frames_around(times, self.moments):
            yield index, rows, shares[:, None]


def finite_rows(array: Array) -> Array:
    """Column by column, which is several times quicker than along a short axis."""
    finite, each = np.ones(len(array), dtype=bool), np.isfinite(array)
    for column in () if each.all() else each.reshape(len(array), -1).T:
        finite &= column
    return finite
