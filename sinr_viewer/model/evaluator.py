"""The batched evaluator: f(x; z) = ρ(V) network(V⁻¹(x − t)), in chunks, so that memory stays bounded."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.geometry import Latent
from sinr_viewer.model.devices import float64_home
from sinr_viewer.model.network import Network

# Points in a chunk. On the CPU a chunk's activations should stay in the cache; a GPU needs many to be busy.
_CHUNK = {"cpu": 1 << 14, "mps": 1 << 17, "cuda": 1 << 19}


def evaluate(
    network: Network,
    latent: Latent,
    points: Tensor,
    times: Tensor | None,
    names: Sequence[str],
    device: torch.device,
) -> dict[str, Tensor]:
    """The named channels at (N, d) points and (N,) times, with the dtype and on the device of `points`."""
    body, home, dim = network.on(device), float64_home(device), latent.dim

    def precise(array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float64, device=home)

    origin, shift = precise(latent.origin[:, None]), precise(network.inputs.translation[:, None])
    from_space = precise(network.inputs.matrix[:, :dim] @ np.linalg.inv(latent.frame))
    from_time = precise(network.inputs.matrix[:, dim:])
    readers, results = {}, {}
    for name in names:
        columns, kind = network.columns[name], network.channels[name].type
        rho = kind.rho(latent.frame)
        matrix, offset = (
            rho @ network.outputs.matrix[columns, columns],
            rho @ network.outputs.translation[columns],
        )
        readers[name] = body.head.weight[columns], body.head.bias[columns], precise(matrix), precise(offset)
        results[name] = torch.empty(len(points), kind.size, dtype=points.dtype, device=home)

    source, step = points.to(home), _CHUNK[device.type]
    for start in range(0, len(points), step):
        chunk = slice(start, start + step)
        x = torch.addmm(shift, from_space, source[chunk].T.double() - origin)
        if times is not None:
            x = x + from_time * times[chunk].to(home).double()
        features = body(x if home == device else x.clamp(-1e6, 1e6).float().to(device))
        for name, (weight, bias, matrix_, offset_) in readers.items():
            raw = functional.linear(features, weight, bias).to(home)
            values = functional.linear(raw.double(), matrix_, offset_)
            channel = network.channels[name]
            if channel.probability:
                values = values.sigmoid()
            if channel.type.normalised:
                values = functional.normalize(values, dim=1, eps=1e-300)
            results[name][chunk] = values
    return {
        name: values.view(len(points), *network.channels[name].type.shape).to(points.device)
        for name, values in results.items()
    }
