"""Data as a field: it interpolates, and is steered, drawn, probed and exported like a fit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
import torch

from sinr_viewer.domains.support import in_range
from sinr_viewer.fields.about import About, Picture
from sinr_viewer.fields.arguments import checked_names, checked_points, checked_times
from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.derived import Quantity
from sinr_viewer.fields.devices import CPU
from sinr_viewer.fields.surface_quantities import SurfaceQuantity, derived_for
from sinr_viewer.geometry import Array, Latent, Transform, TriangleMesh
from sinr_viewer.notebook import Pictured


class Source(Protocol):
    """A dataset, in its own coordinates. Times are (N,), or None if it is steady."""

    @property
    def about(self) -> About: ...

    @property
    def channels(self) -> Mapping[str, Channel]: ...

    @property
    def box(self) -> Transform: ...

    def covers(self, points: Array, times: Array | None, channel: str) -> Array: ...

    def values_at(self, points: Array, times: Array | None, names: list[str]) -> dict[str, Array]:
        """Each as (N, size)."""

    def random_points(self, count: int, seed: int) -> Array: ...


class ValueSource(Source, Protocol):
    @property
    def cells(self) -> tuple[int, ...]: ...

    @property
    def moments(self) -> tuple[float, ...]: ...

    @property
    def is_quick(self) -> bool:
        """Whether a look-up takes no search."""

    def steps(self, points: Array) -> Array:
        """(N, d): the data's spacing along the axes of its box."""


class ShapeSource(Source, Protocol):
    def exact(self) -> TriangleMesh:
        """As it is. A cloud has no faces."""

    def drawn(self, most_faces: int, *, draft: bool) -> TriangleMesh: ...


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class DataField(Pictured, ABC):
    """`pose` takes the data to the world, and moves z with it."""

    latent: Latent
    pose: Transform
    pictures: tuple[Picture, ...] = ()

    steerable = True
    origin_word = "data"
    device = CPU

    @property
    @abstractmethod
    def _source(self) -> Source: ...

    @property
    def about(self) -> About:
        return self._source.about

    @property
    def dim(self) -> int:
        return self.latent.dim

    @property
    def channels(self) -> Mapping[str, Channel]:
        return self._source.channels

    @property
    def quantities(self) -> Mapping[str, Channel]:
        return {**self.channels, **{name: quantity.channel for name, quantity in self._derived.items()}}

    @property
    def box(self) -> Transform:
        return self.pose @ self._source.box

    def __rmatmul__(self, g: Transform) -> Self:
        if not isinstance(g, Transform):
            return NotImplemented
        return replace(self, latent=g @ self.latent, pose=g @ self.pose)

    def with_latent(self, latent: Latent) -> Self:
        """The same values, with this z as their handle."""
        return replace(self, latent=latent)

    def random_points(self, count: int, seed: int = 0) -> Array:
        return self.pose @ self._source.random_points(count, seed)

    def covers(self, points: Any, time: Any = None, *, channel: str | None = None) -> Array:
        places, times = self._at_rest(points, time)
        name = channel or next(iter(self.channels))
        covered = self._source.covers(places, times, self._derived[name].source if name in self._derived else name)
        return (
            covered if times is None or not self.about.time_range else covered & in_range(times, self.about.time_range)
        )

    def __call__(self, points: Any, time: Any = None, *, channels: Iterable[str] | None = None) -> Any:
        """As a fit is called, but tensors get no gradients."""
        names, (places, times) = checked_names(self, channels), self._at_rest(points, time)
        own = self._steered(places, times, [name for name in names if name in self.channels])
        values = {
            name: own[name] if name in own else self._derive(self._derived[name], places, times) for name in names
        }
        if not isinstance(points, torch.Tensor):
            return values
        return {name: torch.from_numpy(part).to(checked_points(self, points)) for name, part in values.items()}

    def __repr__(self) -> str:
        return f"<Data {self.about.name!r}: {self.dim}D, {', '.join(self.channels)}>"

    @property
    def _derived(self) -> Mapping[str, Quantity]:
        return derived_for(self.channels, self.about)

    @cached_property
    def _back(self) -> Transform:
        return self.pose.inverse()

    def _at_rest(self, points: Any, time: Any) -> tuple[Array, Array | None]:
        places = checked_points(self, points).detach().cpu().double().numpy()
        times = checked_times(self, time, len(places))
        return self._back @ places, None if times is None else times.detach().cpu().double().numpy()

    def _steered(self, places: Array, times: Array | None, names: list[str]) -> dict[str, Array]:
        found = self._source.values_at(places, times, names) if names else {}
        kinds = {name: self.channels[name].type for name in names}
        return {
            n: kind.apply(self.pose.matrix, found[n].reshape(len(places), *kind.shape)) for n, kind in kinds.items()
        }

    def _derive(self, quantity: Quantity, places: Array, times: Array | None) -> Array:
        if isinstance(quantity, SurfaceQuantity):
            return quantity.compute(self, quantity.source, self.pose @ places, times)
        if quantity.differentiates:
            given = [self._derivatives(quantity.source, places, times)]
        else:
            given = list(self._steered(places, times, [quantity.source, *quantity.others]).values())
        return quantity.compute(*map(torch.from_numpy, given)).numpy()

    def _derivatives(self, name: str, places: Array, times: Array | None) -> Array:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SampledField(DataField):
    """Values, interpolated in space and in time."""

    source: ValueSource

    @property
    def _source(self) -> Source:
        return self.source

    @property
    def cells(self) -> Array:
        """How many of the data's cells lie along each side of the box."""
        return np.array(self.source.cells)

    def _derivatives(self, name: str, places: Array, times: Array | None) -> Array:
        """(N, *shape, d): central differences over the data's own spacing, and one-sided ones beside a gap."""
        box, slopes = self.source.box, []
        for direction, step in zip((box.matrix / box.sides).T, self.source.steps(places).T, strict=True):
            reaches = [
                side * step * self.source.covers(places + np.outer(side * step, direction), times, name)
                for side in (1, -1)
            ]
            ahead, behind = (self._steered(places + np.outer(r, direction), times, [name])[name] for r in reaches)
            slopes.append(((ahead - behind).T / np.maximum(reaches[0] - reaches[1], 1e-300)).T)
        return np.stack(slopes, axis=-1) @ np.linalg.inv(self.pose.matrix @ box.matrix / box.sides)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SampledShape(DataField):
    """A mesh or a cloud, with the channels of a fitted shape."""

    source: ShapeSource

    @property
    def _source(self) -> Source:
        return self.source
