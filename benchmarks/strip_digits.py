"""Digits on a Möbius strip: trained in its middle, and tested anywhere along it, where they may be mirrored."""

from functools import partial

import torch
from classifying import arguments_for, count, digits, error, head, listed, trained
from table import Table
from torch import nn
from torch.nn import functional

from sinr_viewer import steerable as st

MODELS = {"regular": "regular", "scalar": "trivial", "sign-flip": "sign-flip", "conventional": None}
# Each convolution's channels, and whether the map is then halved.
PLAN = ((16, True), (32, False), (48, True), (64, False), (64, False), (64, False))


def shifted(images, shifts):
    """Along the strip, whose way round is 28 rows. What passes its end comes back mirrored."""
    twice = torch.cat([images, images.flip(3)], dim=2)
    return twice.gather(2, ((torch.arange(28) - shifts[:, None]) % 56)[:, None, :, None].expand_as(images))


def anywhere(images, generator):
    return shifted(images, torch.randint(56, (len(images),), generator=generator))


class Across(nn.Module):
    """The strip's padding for a conventional network, whose channels are all taken as they come."""

    def forward(self, maps):
        return torch.cat([maps[:, :, -2:].flip(3), maps, maps[:, :, :2].flip(3)], dim=2)


def conventional():
    layers, before = [], 1
    for width, halves in PLAN:
        layers += [Across(), nn.Conv2d(before, width, 5, padding=(0, 2), bias=False), nn.BatchNorm2d(width), nn.ELU()]
        layers, before = layers + [nn.MaxPool2d(2)] * halves, width
    return nn.Sequential(*layers), before


def equivariant(kind):
    layers, before = [], st.Fields.of("mirror", "trivial")
    for width, halves in PLAN:
        fields = st.Fields.of("mirror", f"{width // 2 if kind == 'regular' else width} {kind}")
        layers += [st.Conv(before, fields, 5, band=4, padding_mode="moebius", bias=False), st.BatchNorm(fields)]
        layers += [st.NormReLU(fields) if kind == "sign-flip" else st.Pointwise(fields, functional.elu)]
        layers, before = layers + [st.SpatialPool(fields, padding_mode="moebius")] * halves, fields
    pool = st.GroupPool(before)
    return st.Sequential(*layers, pool), pool.gives.size


def build(name):
    body, features = equivariant(MODELS[name]) if MODELS[name] else conventional()
    return nn.Sequential(body, nn.AdaptiveMaxPool2d(1), *head(features))


if __name__ == "__main__":
    asked = arguments_for(__doc__, MODELS, epochs=12)
    train, (images, labels) = digits(asked.validate)
    moved = anywhere(images, torch.Generator().manual_seed(0))
    table = Table("network", "weights", "error on shifted test digits, %", "on centred ones")
    for name in asked.models:
        networks = [trained(partial(build, name), seed, asked.epochs, *train) for seed in asked.seeds]
        errors = [listed(error(each, test, labels) for each in networks) for test in (moved, images)]
        table.row(name, f"{count(networks[0]):,}", *errors)
