"""Any torch module f(x, z) as a field. Nothing makes it steerable, so that is there to be tested."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from sinr_viewer.domains.support import Mask, Support
from sinr_viewer.errors import InputError
from sinr_viewer.fields.about import About
from sinr_viewer.fields.arguments import checked_names, checked_points, checked_times
from sinr_viewer.fields.channels import Channel, channel_columns
from sinr_viewer.fields.derived import Quantity, derive, quantities_of
from sinr_viewer.fields.devices import using
from sinr_viewer.geometry import Array, FieldType, Latent, Transform
from sinr_viewer.geometry.transform import frozen
from sinr_viewer.geometry.type_names import type_named
from sinr_viewer.notebook import Pictured

_CHUNK = 16_384


class LatentTensors(NamedTuple):
    """z as a module gets it: a (d, d) `frame` whose columns are the vectors, a (d,) `origin`, and `scalars`."""

    frame: Tensor
    origin: Tensor
    scalars: Tensor


@dataclass(frozen=True, eq=False)
class ModuleField(Pictured):
    """Steering changes the z that the module is given, and nothing else."""

    module: nn.Module
    channels: Mapping[str, Channel]
    latent: Latent
    support: Support
    about: About

    steerable = False
    origin_word = "network"
    pictures = ()
    device = torch.device("cpu")  # Where its values arrive. The module runs where its weights are.

    @property
    def quantities(self) -> Mapping[str, Channel]:
        return {**self.channels, **{name: quantity.channel for name, quantity in self._derived.items()}}

    @property
    def _derived(self) -> Mapping[str, Quantity]:
        return quantities_of(tuple(self.channels.items()), self.about.position_unit)

    @property
    def box(self) -> Transform:
        return self.support.placed(self.latent)

    def covers(self, points: Any, time: Any = None, *, channel: str | None = None) -> Array:
        return self.support.covers(
            frozen(points, "Points"), self.latent, time if time is None else frozen(time, "The time")
        )

    def random_points(self, count: int, seed: int = 0) -> Array:
        return self.support.random_points(self.latent, count, seed)

    def __rmatmul__(self, g: Transform) -> Self:
        return dataclasses.replace(self, latent=g @ self.latent)

    def __call__(self, points: Any, time: Any = None, *, channels: Iterable[str] | None = None) -> dict[str, Array]:
        names, places = checked_names(self, channels), checked_points(self, points).detach().cpu().double()
        times = checked_times(self, time, len(places))
        with torch.no_grad():
            own = self._evaluated(places, times) if set(names) & self.channels.keys() else {}
            return {name: (own[name] if name in own else self._derive(name, places, times)).numpy() for name in names}

    def _derive(self, name: str, places: Tensor, times: Tensor | None) -> Tensor:
        def source(x: Tensor, t: Tensor | None) -> dict[str, Tensor]:
            values = self._evaluated(x, t)[quantity.source]
            if x.requires_grad and not values.requires_grad:
                raise InputError(f"{self.about.name} passes on no gradient, so it has no {name}.")
            return {quantity.source: values}

        quantity = self._derived[name]
        return derive(quantity, source, places, times).detach()

    def _evaluated(self, places: Tensor, times: Tensor | None) -> dict[str, Tensor]:
        weights, latent = (*self.module.parameters(), *self.module.buffers()), self.latent
        like = next((weight for weight in weights if weight.is_floating_point()), torch.zeros(()))
        with using(like.device):
            z = LatentTensors(*(like.new_tensor(part) for part in (latent.frame, latent.origin, latent.scalars)))
            inputs = (given.to(like.dtype).to(like.device) for given in (places, times) if given is not None)
            chunks = zip(*(given.split(_CHUNK) for given in inputs), strict=True)
            parts = [self._checked(self.module(x, z, *t), len(x)) for x, *t in chunks if len(x)]
        table = torch.cat(parts or [places.new_zeros(0, self._width)])
        return {
            name: table[:, columns].reshape(len(table), *self.channels[name].type.shape)
            for name, columns in channel_columns(self.channels).items()
        }

    @property
    def _width(self) -> int:
        return sum(channel.type.size for channel in self.channels.values())

    def _checked(self, answer: Any, count: int) -> Tensor:
        """The channels side by side."""
        parts = [answer.get(name) for name in self.channels] if isinstance(answer, Mapping) else [answer]
        tensors = [part for part in parts if isinstance(part, Tensor) and part.shape[:1] == (count,)]
        if len(tensors) != len(parts) or sum(part.numel() for part in tensors) != count * self._width:
            raise InputError(
                f"{self.about.name} must give {self._width} numbers for each point, for {', '.join(self.channels)}: "
                "as one (N, C) tensor, or as a dict of tensors by name."
            )
        values = torch.cat([part.reshape(count, -1) for part in tensors], dim=1).cpu().double()
        if not values.isfinite().all():
            raise InputError(f"{self.about.name} gave NaN or infinity.")
        return values


def wrap(
    module: nn.Module,
    types: Mapping[str, str | FieldType],
    *,
    bounds: ArrayLike,
    latent: Latent | None = None,
    time_range: tuple[float, float] | None = None,
    name: str | None = None,
) -> ModuleField:
    """A field from a copy of `module`, called as `module(x, z)`, or as `module(x, z, t)` with a `time_range`.

    `types` declares the channels, in order. `bounds` are the lowest and highest corner of the region to show
    when z is `latent`, which by default is the world's axes at the world's origin.
    """
    corners = frozen(bounds, "The bounds")
    if corners.shape not in ((2, 2), (2, 3)) or (corners[1] <= corners[0]).any():
        raise InputError("The bounds must be the lowest and the highest corner of a box in 2D or 3D.")
    if not isinstance(module, nn.Module) or not isinstance(types, Mapping) or not types:
        raise InputError("wrap takes a torch.nn.Module, and its channels' types, such as {'velocity': 'vector'}.")
    dim = corners.shape[1]
    latent = latent or Latent(np.eye(dim), np.zeros(dim))
    channels = {key: Channel(type_named(kind, dim)) for key, kind in types.items()}
    support = Support(
        Mask(np.ones((16,) * dim, dtype=bool)),
        latent.to_world.inverse() @ Transform.box(*corners),
        times=time_range or (),
    )
    about = About(name or type(module).__name__, time_range=time_range)
    # A copy, so that looking at a module never changes its mode or its running statistics.
    field = ModuleField(copy.deepcopy(module).eval(), channels, latent, support, about)
    field(support.random_points(latent, 8))
    return field
