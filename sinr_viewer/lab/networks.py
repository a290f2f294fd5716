"""Two small CNNs with as many weights each, from a grey picture to a scalar and a vector. Neither is trained."""

import torch
from torch import Tensor, nn

from sinr_viewer import steerable
from sinr_viewer.steerable import Fields, PlaneGroup
from sinr_viewer.steerable.resampling import shrunk

KERNEL, BAND = 5, 3


class _Blur(nn.Module):
    """Features as fine as the pixels could neither be drawn as arrows nor be turned back by interpolation."""

    def forward(self, maps: Tensor) -> Tensor:
        return shrunk(maps, 1, (maps.shape[2], maps.shape[3]), blur=1.8)


def count_weights(network: nn.Module) -> int:
    return sum(weight.numel() for weight in network.parameters())


def network_pair(group: PlaneGroup, picture: Tensor, seed: int) -> tuple[nn.Module, nn.Module]:
    """The steerable one and the conventional one. Each layer of both is normalised on this (1, 1, H, W) picture."""
    generator = torch.Generator().manual_seed(seed)
    first = _steerable(group, generator)
    pair = first, _conventional(count_weights(first), generator)
    for network in pair:
        network.requires_grad_(False)(picture)
        network.eval()
    return pair


def _steerable(group: PlaneGroup, generator: torch.Generator) -> nn.Module:
    copies = max(round(14 / len(group.elements())), 2 if len(group.elements()) <= 16 else 1)
    hidden = Fields.of(group, f"{copies} regular" if group.turns else "5 trivial + 3 irrep(1) + 2 irrep(2)")
    grey, features, gated = Fields.of(group, "trivial"), Fields.of(group, "trivial + vector"), steerable.Gated(hidden)
    layers: list[steerable.Layer] = []
    for takes, gives in ((grey, gated.takes), (hidden, gated.takes), (hidden, features)):
        layers += [steerable.Conv(takes, gives, KERNEL, band=BAND, bias=False, generator=generator)]
        layers += [steerable.BatchNorm(gives, momentum=1), gated]
    return nn.Sequential(steerable.Sequential(*layers[:-2]), _Blur(), layers[-2])


def _conventional(weights: int, generator: torch.Generator) -> nn.Module:
    def count(widths: tuple[int, int]) -> int:
        return KERNEL**2 * (widths[0] + widths[0] * widths[1] + 3 * widths[1]) + 2 * (sum(widths) + 3)

    near = ((a, b) for a in range(2, 20) for b in range(2, 20) if max(a, b) <= 2 * min(a, b))
    first, second = min(near, key=lambda widths: abs(count(widths) - weights))
    layers: list[nn.Module] = []
    for takes, gives in ((1, first), (first, second), (second, 3)):
        convolution = nn.Conv2d(takes, gives, KERNEL, padding=KERNEL // 2, bias=False, device="meta")
        convolution.weight = nn.Parameter(torch.randn(convolution.weight.shape, generator=generator) / KERNEL)
        layers += [convolution, nn.BatchNorm2d(gives, momentum=1), nn.SiLU()]
    return nn.Sequential(*layers[:-2], _Blur(), layers[-2])
