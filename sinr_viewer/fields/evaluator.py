"""The batched evaluator: f(x; z) = ρ(V) network(V⁻¹(x − t)), in chunks, so that memory stays bounded."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.fields.channels import Channel, channel_columns
from sinr_viewer.fields.devices import CPU, float64_home, using
from sinr_viewer.fields.networks.network import Network
from sinr_viewer.fields.threads import on_all_cores
from sinr_viewer.geometry import Array, Latent

# Numbers in a chunk's widest layer. On the CPU they should stay in the cache; a GPU needs many to be busy.
_CHUNK = {"cpu": 768 << 10, "mps": 1 << 23, "cuda": 1 << 26}
_WORTH_A_CORE = 128 << 10
_WORTH_A_GPU = 2048  # Points. Fewer stay on the CPU, if that is where they are.
_MOST_PLANS = 16
_FLOOR = 1e-5  # Of the trace: a positive tensor's smallest eigenvalue. It stays positive in float32.


def evaluate(
    network: Network,
    latent: Latent,
    points: Tensor,
    times: Tensor | None,
    names: Sequence[str],
    device: torch.device,
) -> dict[str, Tensor]:
    """The named channels at (N, d) points and (N,) times, with the dtype and on the device of `points`."""
    if not names:
        return {}
    device = CPU if points.is_cpu and len(points) < _WORTH_A_GPU else device
    with using(device):
        plan = _plan(network, latent, tuple(names), device)
        source, times = points.to(plan.home), None if times is None else times.to(plan.home)
        results = {name: source.new_empty(len(points), network.channels[name].type.size) for name in names}
        step = _chunk(len(points), max(plan.body.head.in_features, 32), device)

        def fill(start: int) -> None:
            chunk = slice(start, start + step)
            for name, values in plan(source[chunk], None if times is None else times[chunk]).items():
                results[name][chunk] = values.T

        starts = range(0, len(points), step)
        if device == CPU and not any(given is not None and given.requires_grad for given in (points, times)):
            on_all_cores(fill, starts)
        else:
            for start in starts:
                fill(start)
        return {
            name: values.view(len(points), *network.channels[name].type.shape).to(points.device)
            for name, values in results.items()
        }


def _chunk(count: int, width: int, device: torch.device) -> int:
    share = max(-(-count // torch.get_num_threads()), _WORTH_A_CORE // width) if device == CPU else count
    return max(min(share, _CHUNK.get(device.type, _CHUNK["mps"]) // width), 1)


def _plan(network: Network, latent: Latent, names: tuple[str, ...], device: torch.device) -> "_Plan":
    """A surface or a streamline takes hundreds of batches with one z, whose constants go to the device once."""
    key = (latent.frame.tobytes(), latent.origin.tobytes(), latent.scalars.tobytes(), names, device)
    if (plan := network.plans.get(key)) is None:
        if len(network.plans) >= _MOST_PLANS:
            network.plans.clear()
        with torch.inference_mode(False):  # A later call may want gradients.
            plan = network.plans[key] = _Plan(network, latent, names, device)
    return plan


class _Plan:
    """Some channels under one z. The other channels are not computed."""

    def __init__(self, network: Network, latent: Latent, names: Sequence[str], device: torch.device) -> None:
        self.body, self.device, self.home, dim = network.on(device), device, float64_home(device), latent.dim
        self.channels = {name: network.channels[name] for name in names}
        self.columns = channel_columns(self.channels)
        inputs, spans = network.inputs, [network.columns[name] for name in names]
        self.origin, self.shift = (self._precise(vector[:, None]) for vector in (latent.origin, inputs.translation))
        self.from_space = self._precise(inputs.matrix[:, :dim] @ np.linalg.inv(latent.frame))
        self.from_time = self._precise(inputs.matrix[:, dim:])
        # Each channel has its own block of `outputs`, and ρ keeps to that block.
        blocks = [
            _in_world(channel, latent.frame, network.output_rows[span])
            for channel, span in zip(self.channels.values(), spans, strict=True)
        ]
        whole, rows = np.concatenate(blocks), [row for span in spans for row in range(span.start, span.stop)]
        self.matrix, self.offset = self._precise(whole[:, rows]), self._precise(whole[:, -1:])
        self.rules = {
            name: self._precise(_rho(channel, latent.frame))
            for name, channel in self.channels.items()
            if channel.positive
        }
        head: list[Tensor] = [network.body.head.weight, network.body.head.bias[:, None]]
        if count := len(latent.scalars):
            head = [
                torch.tensordot(part.new_tensor(latent.scalars), part.unflatten(0, (count, -1)), 1) for part in head
            ]
        self.weight, self.bias = (part[rows].to(device) for part in head)
        self.limits = None if network.limits is None else self._precise(network.limits[:, rows, None])

    def __call__(self, points: Tensor, times: Tensor | None) -> dict[str, Tensor]:
        """Each channel's (C, N) values."""
        x = torch.addmm(self.shift, self.from_space, points.T - self.origin)
        if times is not None:
            x = x + self.from_time * times.double()
        features = self.body(x if self.home == self.device else x.clamp(-1e6, 1e6).float().to(self.device))
        outputs = torch.addmm(self.bias, self.weight, features.T).to(self.home).double()
        values = torch.addmm(self.offset, self.matrix, outputs if self.limits is None else outputs.clamp(*self.limits))
        return {name: self._finished(name, values[rows]) for name, rows in self.columns.items()}

    def _finished(self, name: str, values: Tensor) -> Tensor:
        channel = self.channels[name]
        if channel.positive:
            root = values.view(*channel.type.shape, -1)
            identity = torch.eye(len(root), dtype=root.dtype, device=root.device)
            floor = identity[..., None] * (_FLOOR * values.square().sum(0) + 1e-30)
            return self.rules[name] @ ((root[:, :, None] * root).sum(1) + floor).flatten(0, 1)
        if channel.type.normalised:
            return values * values.square().sum(0).clamp(min=1e-300).rsqrt()
        values = 4 * (1 - values.square()) if channel.band else values
        return values.sigmoid() if channel.probability else values

    def _precise(self, array: Array) -> Tensor:
        return torch.from_numpy(np.array(array)).to(self.home)


def _in_world(channel: Channel, frame: Array, rows: Array) -> Array:
    rows = channel.type.projected(rows)
    return rows if channel.positive else _rho(channel, frame) @ rows


def _rho(channel: Channel, frame: Array) -> Array:
    """A network on a mesh has only a vertex's number for a place, and its field applies ρ."""
    return channel.type.rho(frame) if channel.type.dim == len(frame) else np.eye(channel.type.size)
