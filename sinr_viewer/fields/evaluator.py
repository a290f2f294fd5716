"""The batched evaluator: f(x; z) = ρ(V) network(V⁻¹(x − t)), in chunks, so that memory stays bounded."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sinr_viewer.fields.devices import CPU, float64_home, using
from sinr_viewer.fields.networks.network import Network
from sinr_viewer.fields.networks.plan import Plan
from sinr_viewer.fields.threads import on_all_cores
from sinr_viewer.geometry import Latent
from sinr_viewer.geometry.transform import is_live

# Numbers in a chunk's widest layer. On the CPU they should stay in the cache; a GPU needs many to be busy.
_CHUNK = {"cpu": 768 << 10, "mps": 1 << 23, "cuda": 1 << 26}
_WORTH_A_CORE = 128 << 10
_WORTH_A_GPU = 2048  # Points. Fewer stay on the CPU, if that is where they are.
_MOST_PLANS = 16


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
        if device == CPU and not (latent.is_live or is_live(points, times)):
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


def _plan(network: Network, latent: Latent, names: tuple[str, ...], device: torch.device) -> Plan:
    """A surface or a streamline takes hundreds of batches with one z, whose constants go to the device once."""
    key = (latent.frame.tobytes(), latent.origin.tobytes(), latent.scalars.tobytes(), names, device)
    if latent.is_live or (plan := network.plans.get(key)) is None:
        if len(network.plans) >= _MOST_PLANS:
            network.plans.clear()
        with torch.inference_mode(False):  # A later call may want gradients.
            z = latent.tensors(torch.zeros((), dtype=torch.float64, device=float64_home(device)))
            plan = Plan(network.maps, network.on(device), z, names)
        if not latent.is_live:
            network.plans[key] = plan
    return plan
