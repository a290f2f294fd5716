"""A dataset's values as the numbers that a body learns: centred, of about 1, and with no entry twice."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from sinr_viewer.data import Values
from sinr_viewer.fields import Channel, Network
from sinr_viewer.fields.channels import channel_columns
from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.geometry import Array, Transform

_MARGIN = 0.02  # Of a range: how far beyond the data a peak between its samples may go.


@dataclass(frozen=True, eq=False)
class Columns:
    """Each column's `centre` and `spread`, and the (2, C) `limits` that it stays within, in the body's units.

    A channel's components share a spread, so that errors stay isotropic. Of a positive tensor, a body learns the root.
    """

    channels: Mapping[str, Channel]
    centre: Array
    spread: Array
    limits: Array

    @classmethod
    def of(cls, data: Values, held: str | None = None) -> Columns:
        """A channel that is `held` at 0 on walls is not centred."""
        channels, centres, spreads, limits = data.channels, list[float](), list[float](), []
        for name, channel in channels.items():
            some = learnt(channel, data.some(50_000, [name]).values.astype(float))
            centre = np.median(some, axis=0) * (name != held)
            ends = np.array([_ends(frame.arrays[name], frame.domain_of(name).valid) for frame in data.frames])
            low, high = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
            if name == held:
                low, high = low.clip(max=0), high.clip(min=0)
            if channel.positive:
                low, high = np.outer([-2, 2], np.full(len(low), np.abs([low, high]).max() ** 0.5))
            # What the sample has missed may be all the variation there is. A constant is its centre alone.
            spread = np.sqrt(((some - centre) ** 2).sum(axis=1).mean()) or 1e-2 * (high - low).max()
            spread = spread or 1e-9 * (np.abs(centre).max() or 1e-9)
            margin = (high - low).max() * (_MARGIN if data.formula is None else 0.25)
            # What is of one sign keeps it.
            low, high = np.maximum(low - margin, np.where(low >= 0, low / 2, -np.inf)), high + margin
            centres, spreads = [*centres, *centre], [*spreads, *[spread] * len(centre)]
            limits.append((np.array([low, high]) - centre) / spread)
        return cls(channels, np.array(centres), np.array(spreads), np.concatenate(limits, axis=1))

    @cached_property
    def spans(self) -> dict[str, slice]:
        return channel_columns(self.channels)

    @cached_property
    def sources(self) -> Array:
        """For each column, the first that is the same: a symmetric matrix repeats its entries."""
        sources = np.arange(len(self.centre))
        for name, span in self.spans.items():
            if (kind := self.channels[name].type).symmetric:
                sources[span] = np.minimum(square := sources[span].reshape(kind.shape), square.T).ravel()
        return sources

    @cached_property
    def features(self) -> Array:
        """The columns that are not repeats."""
        return np.unique(self.sources)

    @cached_property
    def head(self) -> Array:
        """From the features to the columns."""
        return 1.0 * (self.sources[:, None] == self.features)

    def features_of(self, name: str) -> Array:
        return np.flatnonzero(self.head[self.spans[name]].any(axis=0))

    def normalised(self, name: str, values: Array) -> Array:
        """One channel's (N, size) values, in float32."""
        span, out = self.spans[name], np.empty(values.shape, dtype=np.float32, order="F")
        for own, given, centre in zip(out.T, learnt(self.channels[name], values).T, self.centre[span], strict=True):
            np.divide(given - centre, self.spread[span][0], out=own, casting="same_kind")
        return out

    def restored(self, name: str, values: Array) -> Array:
        span, channel = self.spans[name], self.channels[name]
        values = values.clip(*self.limits[:, span]) * self.spread[span] + self.centre[span]
        roots = values.reshape(len(values), *channel.type.shape)
        return (roots @ roots).reshape(values.shape) if channel.positive else values

    def outputs(self, frame: Array) -> Transform:
        """From the columns to the channels' coefficients in this frame of z."""
        to_frame = block_diag(*(channel.type.rho(np.linalg.inv(frame)) for channel in self.channels.values()))
        return Transform(to_frame) @ Transform(np.diag(self.spread), self.centre)

    def network(self, body: Body, inputs: Transform, frame: Array, *, limited: bool) -> Network:
        """A flow that is to have no divergence cannot be `limited`."""
        return Network(body, inputs, self.outputs(frame), self.channels, self.limits if limited else None)


def learnt(channel: Channel, values: Array) -> Array:
    """Of a positive tensor, its square root. Noise can make an eigenvalue negative."""
    if not channel.positive:
        return values
    roots, known = np.zeros(values.shape), np.isfinite(values).all(axis=1) & values.any(axis=1)
    sizes, axes = np.linalg.eigh(values[known].reshape(-1, *channel.type.shape))
    roots[known] = (axes * np.sqrt(sizes.clip(min=0))[:, None] @ axes.mT).reshape(len(sizes), values.shape[1])
    return roots


def _ends(values: Array, valid: Array | None) -> Array:
    columns = (column if valid is None else column[valid] for column in values.T)
    return np.array([(each.min(), each.max()) if len(each) else (np.inf, -np.inf) for each in columns], dtype=float).T
