"""A SINR as an ordinary torch module."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from sinr_viewer.errors import InputError
from sinr_viewer.fields.about import About, FitReport
from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.fields.networks.network import Network
from sinr_viewer.fields.networks.open_body import BODIES, OpenBody
from sinr_viewer.fields.networks.plan import Plan, maps_of
from sinr_viewer.fields.neural import Field
from sinr_viewer.fields.regions import support_within
from sinr_viewer.files import PathLike
from sinr_viewer.geometry import FieldType, Latent, Transform
from sinr_viewer.geometry.latent import LatentTensors
from sinr_viewer.geometry.transform import floating, frozen, tensor_like
from sinr_viewer.geometry.type_names import type_named


class SINR(nn.Module):
    """f(x; z) with typed channels, which follows every transform of z exactly, whatever its weights.

    `types` names the channels, as in {"velocity": "vector"}. The `body` is "sines", whose first layer has up to this
    `frequency`; "mlp"; or "grid", which reads features from so many `cells` a side. It has `depth` layers of this
    `width`, and also reads so many of z's `scalars`. It suits x from about −1 to 1 in z's frame.
    """

    def __init__(
        self,
        dim: int,
        types: Mapping[str, str | FieldType],
        *,
        body: str = "sines",
        width: int = 64,
        depth: int = 3,
        scalars: int = 0,
        time_range: tuple[float, float] | None = None,
        frequency: float = 4.0,
        cells: int = 32,
    ) -> None:
        super().__init__()
        if dim not in (2, 3) or not isinstance(types, Mapping) or not types:
            raise InputError("A SINR has 2 or 3 dimensions, and typed channels such as {'velocity': 'vector'}.")
        if body not in BODIES or min(width, depth, cells, scalars + 1) < 1 or not frequency > 0:
            raise InputError(f"A SINR's body is one of {', '.join(BODIES)}, and its sizes are positive.")
        span = frozen((-1, 1) if time_range is None else time_range, "The time range")
        if span.shape != (2,) or span[0] >= span[1]:
            raise InputError(f"The time range is a first and a later last time, not {time_range}.")
        channels, count = {name: Channel(type_named(kind, dim)) for name, kind in types.items()}, dim + bool(time_range)
        size = sum(channel.type.size for channel in channels.values())
        sizes: dict[str, Any] = {"inputs": count, "conditions": scalars, "hidden": [width] * depth, "outputs": size}
        own = OpenBody(dim=dim, frequency=frequency * (body == "sines"), cells=cells * (body == "grid"), **sizes)
        inputs = Transform.box(np.r_[[0] * dim, span.mean()][:count], np.r_[[1] * dim, span[1]][:count]).inverse()
        latent = Latent(np.eye(dim), np.zeros(dim), np.zeros(scalars))
        about = About("SINR", time_range=time_range and (float(span[0]), float(span[1])))
        support = support_within([[-1] * dim, [1] * dim], latent, about.time_range)
        self._adopt(Field(Network(own, inputs, Transform.identity(size), channels), latent, support, about))

    @classmethod
    def of(cls, field: Field) -> SINR:
        """Returns a copy of a fitted field's network."""
        if field.about.surface:
            raise InputError(f"{field.about.name} lies on a curved surface, and has no module of x and z.")
        nn.Module.__init__(module := cls.__new__(cls))
        module._adopt(field)
        return module

    def _adopt(self, field: Field) -> None:
        network, old = field.network, field.about.fit
        self.body: Body = copy.deepcopy(network.body)
        self.body.thaw()
        self.channels, self._maps = network.channels, maps_of(network.inputs, network.outputs, network.channels, None)
        # Its errors would soon be out of date.
        laws = FitReport(periods=old.periods, incompressible=old.incompressible, walls=old.walls)
        self._rest = replace(field, about=replace(field.about, fit=laws), latent=field.latent.detached())
        self._scalars, self._dim = len(field.latent.scalars), field.dim

    def forward(self, x: Tensor, z: Any = None, t: Any = None) -> dict[str, Tensor]:
        """Each channel at (N, d) points. A batch of latents, or (B, N, d) points, gives (B, N, …) values.

        z is a `Latent` or a list of them. The time `t` is one number, or has one for each point.
        """
        x = floating(torch.as_tensor(x, device=self.body.head.weight.device))
        z, span = self._rest.latent if z is None else z, self._rest.about.time_range
        is_traced = torch.compiler.is_compiling() and not isinstance(z, LatentTensors)  # It cannot read frozen arrays.
        z = (torch.compiler.disable(_tensors) if is_traced else _tensors)(z, x)
        if x.ndim < 2 or {x.shape[-1], z.frame.shape[-1]} != {self._dim} or z.scalars.shape[-1] != self._scalars:
            raise InputError(
                f"This SINR takes (N, {self._dim}) points, and a {self._dim}D latent with {self._scalars} scalars. "
                f"It got {tuple(x.shape)}, and {z.frame.shape[-1]}D with {z.scalars.shape[-1]}."
            )
        times = torch.atleast_1d(tensor_like(span[0] if t is None else t, x)) if span else None
        values = Plan(self._maps, self.body, z, list(self.channels))(x, times)
        return {
            name: own.mT.reshape(*own.shape[:-2], own.shape[-1], *self.channels[name].type.shape)
            for name, own in values.items()
        }

    def as_field(self, z: Latent | None = None, *, bounds: ArrayLike | None = None, name: str | None = None) -> Field:
        """Returns a copy as it is now, to view, measure or save. `bounds` are the corners of its region under this z.

        By default that is where it was fitted, or from −1 to 1 in z's frame.
        """
        rest, body = self._rest, copy.deepcopy(self.body).float()
        if not isinstance(latent := rest.latent if z is None else z, Latent):
            raise InputError("A field has one Latent, and not a batch.")
        if not all(weight.isfinite().all() for weight in body.parameters()):
            raise InputError("The module's weights are not finite: its training has diverged.")
        with torch.no_grad():
            self(self.body.head.weight.new_zeros(1, self._dim), latent := latent.detached())
        support = rest.support if bounds is None else support_within(bounds, latent, rest.about.time_range)
        network = Network(body, rest.network.inputs, rest.network.outputs, self.channels)
        about = replace(rest.about, name=name or rest.about.name)
        return replace(rest, network=network, latent=latent, support=support, about=about)

    def save(self, path: PathLike, z: Latent | None = None, *, bounds: ArrayLike | None = None) -> None:
        """Write `as_field(z, bounds=bounds)` as a `.sinr` file."""
        self.as_field(z, bounds=bounds).save(path)


def _tensors(z: Any, like: Tensor) -> LatentTensors:
    if isinstance(z, Latent):
        return z.tensors(like)
    if isinstance(z, LatentTensors):
        return LatentTensors(*(part.to(like) for part in z))
    if not (isinstance(z, Sequence) and z and all(isinstance(each, Latent) for each in z)):
        raise InputError(f"z is a Latent or a list of them, not {type(z).__name__}.")
    return LatentTensors(*(torch.stack(parts) for parts in zip(*(each.tensors(like) for each in z), strict=True)))
