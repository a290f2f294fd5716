"""The batched evaluator: f(x; z) = ρ(V) network(V⁻¹(x − t)), in chunks, so that memory stays bounded."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.geometry import Array, Latent
from sinr_viewer.model.bodies import Body
from sinr_viewer.model.devices import float64_home
from sinr_viewer.model.network import Channel, Network, channel_columns
from sinr_viewer.model.threads import on_all_cores

# Numbers in a chunk's widest layer. On the CPU they should stay in the cache; a GPU needs many to be busy.
_CHUNK = {"cpu": 768 << 10, "mps": 1 << 23, "cuda": 1 << 26}
_WORTH_A_CORE = 128 << 10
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
    body, home, dim = network.on(device), float64_home(device), latent.dim
    origin, shift = (_precise(vector[:, None], home) for vector in (latent.origin, network.inputs.translation))
    from_space = _precise(network.inputs.matrix[:, :dim] @ np.linalg.inv(latent.frame), home)
    from_time = _precise(network.inputs.matrix[:, dim:], home)
    reader = _reader(network, body, latent, names, home)
    columns = channel_columns({name: network.channels[name] for name in names})
    results = {name: points.new_empty(len(points), network.channels[name].type.size, device=home) for name in names}
    source, width = points.to(home), max(body.head.in_features, 32)
    share = (
        max(-(-len(points) // torch.get_num_threads()), _WORTH_A_CORE // width) if device.type == "cpu" else len(points)
    )
    step = max(min(share, _CHUNK[device.type] // width), 1)
    times = None if times is None else times.to(home)

    def fill(start: int) -> None:
        chunk = slice(start, start + step)
        x = torch.addmm(shift, from_space, source[chunk].T - origin)
        if times is not None:
            x = x + from_time * times[chunk].double()
        values = reader(body(x if home == device else x.clamp(-1e6, 1e6).float().to(device)))
        for name, rows in columns.items():
            results[name][chunk] = _finished(values[rows], network.channels[name], latent.frame).T

    starts = range(0, len(points), step)
    if device.type == "cpu" and not any(given is not None and given.requires_grad for given in (points, times)):
        on_all_cores(fill, starts)
    else:
        for start in starts:
            fill(start)
    return {
        name: values.view(len(points), *network.channels[name].type.shape).to(points.device)
        for name, values in results.items()
    }


def _reader(
    network: Network, body: Body, latent: Latent, names: Sequence[str], home: torch.device
) -> Callable[[Tensor], Tensor]:
    """From (N, width) features to the (C, N) values of the named channels. The other channels are not computed."""
    spans = [network.columns[name] for name in names]
    # Each channel has its own block of `outputs`, and ρ keeps to that block.
    blocks = [
        _in_world(network.channels[name], latent.frame, network.output_rows[span])
        for name, span in zip(names, spans, strict=True)
    ]
    whole, rows = np.concatenate(blocks), [row for span in spans for row in range(span.start, span.stop)]
    matrix, offset = _precise(whole[:, rows], home), _precise(whole[:, -1:], home)
    picked = slice(rows[0], rows[-1] + 1) if rows == list(range(rows[0], rows[-1] + 1)) else rows
    head: list[Tensor] = [body.head.weight, body.head.bias[:, None]]
    if count := len(latent.scalars):
        head = [torch.tensordot(part.new_tensor(latent.scalars), part.unflatten(0, (count, -1)), 1) for part in head]
    weight, bias = (part[picked] for part in head)
    return lambda features: torch.addmm(offset, matrix, torch.addmm(bias, weight, features.T).to(home).double())


def _in_world(channel: Channel, frame: Array, rows: Array) -> Array:
    rows = channel.type.projected(rows)
    return rows if channel.positive else channel.type.rho(frame) @ rows


def _finished(values: Tensor, channel: Channel, frame: Array) -> Tensor:
    if channel.positive:
        root = values.view(*channel.type.shape, -1)
        floor = torch.eye(len(root)).to(values)[..., None] * (_FLOOR * values.square().sum(0) + 1e-30)
        return values.new_tensor(channel.type.rho(frame)) @ ((root[:, :, None] * root).sum(1) + floor).flatten(0, 1)
    if channel.type.normalised:
        return values * values.square().sum(0).clamp(min=1e-300).rsqrt()
    values = 4 * (1 - values.square()) if channel.band else values
    return values.sigmoid() if channel.probability else values


def _precise(array: Array, home: torch.device) -> Tensor:
    return torch.from_numpy(np.array(array)).to(home)
