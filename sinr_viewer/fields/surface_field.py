"""A neural field on a curved surface. Its network gives coefficients in the surface's frames, so it is tangent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.domains.curved.tangents import embedded, in_space
from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.derived import Quantity
from sinr_viewer.fields.evaluator import evaluate
from sinr_viewer.fields.neural import Field
from sinr_viewer.fields.surface_quantities import SurfaceQuantity, derived_for, slopes_of, surface_of
from sinr_viewer.geometry import Array, Latent


def lifted(flat: Channel, *, two_sided: bool) -> Channel:
    """The channel in space of one in a surface's frames. One that is 3D already is not along the surface."""
    if flat.type.dim == 3:
        return flat
    kind = in_space(flat.type, two_sided=two_sided)
    return replace(flat, type=kind, along=flat.type, metric=flat.metric or kind.rank != flat.type.rank)


def flattened(channel: Channel) -> Channel:
    return replace(channel, type=channel.along or channel.type, along=None)


@dataclass(frozen=True, eq=False, repr=False)
class SurfaceField(Field):
    """A point that is off the surface has the values of its nearest place. The surface is searched on the CPU."""

    @cached_property
    def channels(self) -> Mapping[str, Channel]:
        two_sided = surface_of(self).two_sided
        return {name: lifted(flat, two_sided=two_sided) for name, flat in self.network.channels.items()}

    @property
    def cells(self) -> Array:
        return np.zeros(3)

    @property
    def _derived(self) -> Mapping[str, Quantity]:
        return derived_for(self.channels, self.about)

    def _evaluated(self, points: Tensor, times: Tensor | None, names: Sequence[str]) -> dict[str, Tensor]:
        places, when = _arrays(points, times)
        found = {}
        for name, values in self._at_rest(self.latent.to_world.inverse() @ places, when, names).items():
            kind = self.channels[name].type
            found[name] = torch.from_numpy(kind.apply(self.latent.frame, values)).to(points)
            if points.requires_grad and torch.is_grad_enabled():
                slopes = torch.from_numpy(slopes_of(self, name, places, when)[0]).to(points)
                found[name] = found[name] + (slopes * (points - points.detach())[:, None]).sum(2)
            found[name] = found[name].view(len(points), *kind.shape)
        return found

    def _at_rest(self, local: Array, times: Array | None, names: Sequence[str]) -> dict[str, Array]:
        surface, channels = surface_of(self), {name: self.channels[name] for name in names}
        found = {name: np.empty((len(local), channel.type.size)) for name, channel in channels.items()}
        for taps in surface.taps(local) if names else ():
            places = taps.places.reshape(-1, taps.places.shape[2])
            when = None if times is None else torch.from_numpy(times[taps.rows].repeat(taps.places.shape[1]))
            rest = Latent(np.eye(places.shape[1]), np.zeros(places.shape[1]))
            own = evaluate(self.network, rest, torch.from_numpy(places.astype(float)), when, names, self.device)
            frames = surface.frames_of(places)
            for name, channel in channels.items():
                values, kind = own[name].numpy().reshape(len(places), -1), channel.along
                values = embedded(kind, channel.type, frames, values) if kind else values
                found[name][taps.rows] = taps.mixed(values.reshape(*taps.weights.shape, -1), channel.transported)
        return found

    def _derive(self, quantity: Quantity, points: Tensor, times: Tensor | None) -> Tensor:
        if not isinstance(quantity, SurfaceQuantity):
            return super()._derive(quantity, points, times)
        return torch.from_numpy(quantity.compute(self, quantity.source, *_arrays(points, times))).to(points)


def _arrays(points: Tensor, times: Tensor | None) -> tuple[Array, Array | None]:
    return points.detach().cpu().double().numpy(), None if times is None else times.detach().cpu().double().numpy()
