"""Any torch module as a field. A plain f(x) is made steerable. Whether an f(x, z) is so is there to be tested."""

from __future__ import annotations

import copy
import dataclasses
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from sinr_viewer.domains.support import Support
from sinr_viewer.errors import InputError
from sinr_viewer.fields.about import About
from sinr_viewer.fields.arguments import checked_names, checked_points, checked_times
from sinr_viewer.fields.channels import Channel, channel_columns
from sinr_viewer.fields.derived import Quantity, derive, quantities_of
from sinr_viewer.fields.devices import using
from sinr_viewer.fields.module import SINR
from sinr_viewer.fields.neural import Field
from sinr_viewer.fields.regions import corners_of, support_within
from sinr_viewer.geometry import Array, FieldType, Latent, Transform
from sinr_viewer.geometry.transform import frozen
from sinr_viewer.geometry.type_names import type_named
from sinr_viewer.notebook import Pictured

_CHUNK = 16_384


@dataclass(frozen=True, eq=False)
class ModuleField(Pictured):
    """Steering changes the z that the module is given, and nothing else. It is a copy of the `original`.

    A module that takes no z holds at the latent `rest`, and is moved from there.
    """

    module: nn.Module
    channels: Mapping[str, Channel]
    latent: Latent
    support: Support
    about: About
    original: nn.Module | None = None
    rest: Latent | None = None

    origin_word = "network"
    pictures = ()
    device = torch.device("cpu")  # Where its values arrive. The module runs where its weights are.

    @property
    def steerable(self) -> bool:
        return self.rest is not None

    def renewed(self) -> Self:
        """With the original's weights as they are now."""
        return dataclasses.replace(self, module=_copy_of(self.original or self.module))

    def save(self, path: object) -> None:
        raise InputError(
            f"{self.about.name} is code, which a .sinr file never holds. Save sv.fit(field), or train an sv.SINR."
        )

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
        pose = self.rest and latent.to_world @ self.rest.to_world.inverse()
        with using(like.device):
            places, z = (pose.inverse() @ places, []) if pose else (places, [latent.tensors(like)])
            inputs = (given.to(like.dtype).to(like.device) for given in (places, times) if given is not None)
            chunks = zip(*(given.split(_CHUNK) for given in inputs), strict=True)
            parts = [self._checked(self.module(x, *z, *t), len(x)) for x, *t in chunks if len(x)]
        table = torch.cat(parts or [places.new_zeros(0, self._width)])
        values = {}
        for name, columns in channel_columns(self.channels).items():
            own, kind = table[:, columns], self.channels[name].type
            if pose:
                own = own @ own.new_tensor(kind.rho(pose.matrix)).T
                own = functional.normalize(own, eps=1e-300) if kind.normalised else own
            values[name] = own.reshape(len(table), *kind.shape)
        return values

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


class _Function(nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.forward = function


def _copy_of(module: nn.Module) -> nn.Module:
    """So that looking at a module never changes its mode or its running statistics."""
    return copy.deepcopy(module).eval()


def _takes(module: nn.Module, count: int) -> bool:
    """A compiled module's own signature takes anything."""
    try:
        inspect.signature(getattr(module, "_orig_mod", module).forward).bind(*[None] * count)
    except TypeError:
        return False
    return True


def wrap(
    module: nn.Module | Callable[..., Any],
    types: Mapping[str, str | FieldType] | None = None,
    *,
    bounds: ArrayLike,
    latent: Latent | None = None,
    time_range: tuple[float, float] | None = None,
    name: str | None = None,
) -> ModuleField | Field:
    """A field from a copy of `module`, called as `module(x, z)` or as a plain `module(x)`, which is made steerable.

    With a `time_range` it also gets t. `types` declares the channels, in order. `bounds` are the lowest and highest
    corner of the region to show when z is `latent`, which by default is the world's axes at the world's origin.
    """
    if isinstance(module, SINR):
        return module.as_field(latent, bounds=bounds, name=name)
    dim = corners_of(bounds).shape[1]
    if not callable(module) or not isinstance(types, Mapping) or not types:
        raise InputError("wrap takes a torch.nn.Module, and its channels' types, such as {'velocity': 'vector'}.")
    about = About(name or getattr(module, "__name__", type(module).__name__).strip("<>"), time_range=time_range)
    own, more = module if isinstance(module, nn.Module) else _Function(module), bool(time_range)
    if not (takes_z := _takes(own, 2 + more)) and not _takes(own, 1 + more):
        raise InputError(f"{about.name} must take (x{', t' * more}) or (x, z{', t' * more}).")
    latent = (latent or Latent(np.eye(dim), np.zeros(dim))).detached()
    channels = {key: Channel(type_named(kind, dim)) for key, kind in types.items()}
    support = support_within(bounds, latent, time_range)
    field = ModuleField(_copy_of(own), channels, latent, support, about, own, None if takes_z else latent)
    field(support.random_points(latent, 8))
    return field
