"""f(x; z) = ρ(V) head(body(V⁻¹(x − t))), for fitted fields and for modules in training alike."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.fields.channels import Channel, channel_columns
from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.latent import LatentTensors

_FLOOR = 1e-5  # Of the trace: a positive tensor's smallest eigenvalue. It stays positive in float32.


class Output(NamedTuple):
    """A channel, its `rows` of the head, and the affine map from those to its coefficients, with the shift last."""

    channel: Channel
    rows: slice
    affine: Tensor


class Maps(NamedTuple):
    """The fixed float64 maps around a body."""

    inputs: Tensor
    outputs: dict[str, Output]
    limits: Tensor | None


def maps_of(inputs: Transform, outputs: Transform, channels: Mapping[str, Channel], limits: Array | None) -> Maps:
    def tensor(array: Array) -> Tensor:
        return torch.from_numpy(np.array(array, dtype=float))

    own = {
        name: Output(
            channel, rows, tensor(channel.type.projected(np.c_[outputs.matrix[rows, rows], outputs.translation[rows]]))
        )
        for channel, (name, rows) in zip(channels.values(), channel_columns(channels).items(), strict=True)
    }
    return Maps(tensor(inputs.homogeneous()[:-1]), own, None if limits is None else tensor(limits))


class Plan:
    """Some channels under one z, or under a batch of them. All around the body is in z's dtype, at z's `home`."""

    def __init__(self, maps: Maps, body: Body, z: LatentTensors, names: Sequence[str]) -> None:
        self.body, self.home, dim = body, z.frame.device, z.frame.shape[-1]
        inputs, outputs = maps.inputs.to(z.frame), [maps.outputs[name] for name in names]
        self._channels = {name: output.channel for name, output in zip(names, outputs, strict=True)}
        self._origin, self._shift, self._from_time = z.origin[..., None], inputs[:, -1:], inputs[:, dim:-1]
        self._from_space = inputs[:, :dim] @ torch.linalg.inv_ex(z.frame)[0]
        self._sizes = [output.channel.type.size for output in outputs]
        self._rules = [_rho(output.channel, z.frame) for output in outputs]
        self._affines = [
            output.affine.to(rule) if output.channel.positive else rule @ output.affine.to(rule)
            for output, rule in zip(outputs, self._rules, strict=True)
        ]
        head, scalars = [body.head.weight, body.head.bias[:, None]], z.scalars.to(body.head.weight)
        self._conditions = scalars[..., None] if body.settings.get("conditions") else None
        if self._conditions is None and (members := scalars.shape[-1]):  # A family has a head for each.
            head = [torch.tensordot(scalars, part.unflatten(0, (members, -1)), 1) for part in head]
        self._weight, self._bias = (torch.cat([part[..., each.rows, :] for each in outputs], -2) for part in head)
        self._limits = None
        if maps.limits is not None:
            self._limits = torch.cat([maps.limits[:, each.rows, None] for each in outputs], 1).to(z.frame)

    def __call__(self, points: Tensor, times: Tensor | None) -> dict[str, Tensor]:
        """Each channel's (…, C, N) values, at (…, N, d) points and (…, N) times."""
        x, weight = self._from_space @ (points.mT - self._origin) + self._shift, self._weight
        if times is not None:
            x = x + self._from_time * times[..., None, :].to(x.dtype)
        if self._conditions is not None:
            batch = torch.broadcast_shapes(x.shape[:-2], self._conditions.shape[:-2])
            x = torch.cat([part.to(x).expand(*batch, -1, x.shape[-1]) for part in (x, self._conditions)], -2)
        flat = x.movedim(-2, 0).flatten(1)
        features = self.body(flat if self.home == weight.device else flat.clamp(-1e6, 1e6).float().to(weight.device))
        features = features.view(*x.shape[:-2], x.shape[-1], features.shape[1])
        found = (weight @ features.mT + self._bias).to(self.home).to(x.dtype)
        found = found if self._limits is None else found.clamp(*self._limits)
        parts = zip(self._channels.items(), found.split(self._sizes, -2), self._affines, self._rules, strict=True)
        return {
            name: _finished(channel, affine[..., :-1] @ own + affine[..., -1:], rule)
            for (name, channel), own, affine, rule in parts
        }


def _finished(channel: Channel, values: Tensor, rule: Tensor) -> Tensor:
    if channel.positive:
        root = values.unflatten(-2, channel.type.shape)
        identity = torch.eye(channel.type.dim, dtype=root.dtype, device=root.device)
        floor = identity[..., None] * (_FLOOR * values.square().sum(-2) + 1e-30)[..., None, None, :]
        return rule @ ((root.unsqueeze(-2) * root.unsqueeze(-4)).sum(-3) + floor).flatten(-3, -2)
    if channel.type.normalised:
        return values * values.square().sum(-2, keepdim=True).clamp(min=torch.finfo(values.dtype).tiny).rsqrt()
    values = 4 * (1 - values.square()) if channel.band else values
    return values.sigmoid() if channel.probability else values


def _rho(channel: Channel, frame: Tensor) -> Tensor:
    """A network on a mesh has only a vertex's number for a place, and its field applies ρ."""
    if channel.type.dim == frame.shape[-1]:
        return channel.type.rho(frame)
    return torch.eye(channel.type.size, dtype=frame.dtype, device=frame.device)
