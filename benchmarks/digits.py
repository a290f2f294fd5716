"""Rotated digits: a conventional CNN against steerable ones, with as many weights and the same training."""

from functools import partial

import numpy as np
import torch
from classifying import arguments_for, count, digits, error, head, listed, trained
from table import Table
from torch import nn

from sinr_viewer import steerable
from sinr_viewer.steerable import Fields
from sinr_viewer.steerable.pooling import halved
from sinr_viewer.steerable.resampling import moved

MODELS = ("conventional", "C_4", "C_8", "D_8", "SO(2)")
WEIGHTS = 20_000
# Each convolution's share of the width, its size, its padding, and whether the map is then halved: 28, 12, 4, 2.
PLAN = ((1.0, 7, 1, True), (1.5, 5, 0, True), (2.5, 5, 2, False), (3.0, 3, 0, False))


class Halve(nn.Module):
    def forward(self, maps):
        return halved(maps)


def conventional(widths):
    layers, before = [], 1
    for width, (_, size, padding, halves) in zip(widths, PLAN, strict=True):
        layers += [nn.Conv2d(before, width, size, padding=padding, bias=False), nn.BatchNorm2d(width), nn.SiLU()]
        layers += [Halve()] * halves
        before = width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1)), before


def equivariant(group, widths):
    """Regular fields, or under SO(2) gated irreducible ones up to the frequency 3."""
    layers, before = [], Fields.of(group, "trivial")
    for width, (_, size, padding, halves) in zip(widths, PLAN, strict=True):
        waves = (f"{len(range(k, width, 4))} irrep({k})" for k in range(4))
        fields = Fields.of(group, *waves if group == "SO(2)" else [f"{width} regular"])
        gated = steerable.Gated(fields)
        layers += [steerable.Conv(before, gated.takes, size, padding=padding, bias=False)]
        layers += [steerable.BatchNorm(gated.takes), gated, *[steerable.SpatialPool(fields)] * halves]
        before = fields
    pool = steerable.GroupPool(before)
    return steerable.Sequential(*layers, pool, steerable.GlobalPool(pool.gives)), pool.gives.size


def build(name, widths):
    body, features = (conventional if name == "conventional" else partial(equivariant, name))(widths)
    return nn.Sequential(body, *head(features))


def widths_of(name):
    """Those nearest to the budget of weights. The last width takes up what rounding leaves."""

    def gap(widths):
        return abs(count(build(name, widths)) - WEIGHTS)

    *first, last = min(([round(base * row[0]) for row in PLAN] for base in np.arange(2, 24, 0.5)), key=gap)
    return min(([*first, last + more] for more in range(-3, 6)), key=gap)


def turned(images, generator):
    angles = 2 * torch.pi * torch.rand(len(images), generator=generator)
    return moved(images, torch.stack([angles.cos(), -angles.sin(), angles.sin(), angles.cos()], 1).view(-1, 2, 2))


if __name__ == "__main__":
    asked = arguments_for(__doc__, MODELS, epochs=30)
    train, (images, labels) = digits(asked.validate)
    images = turned(images, torch.Generator().manual_seed(0))
    table = Table("network", "weights", "test error on each seed, %", "on the training digits")
    for name in asked.models:
        network = partial(build, name, widths_of(name))
        networks = [trained(network, seed, asked.epochs, *train, varied=turned) for seed in asked.seeds]
        seen = [error(each, turned(train[0], torch.Generator()), train[1]) for each in networks]
        table.row(
            name, f"{count(networks[0]):,}", listed(error(each, images, labels) for each in networks), listed(seen)
        )
