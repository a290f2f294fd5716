"""Digits on the sphere: trained upright at the pole, and tested at random turns, beside a CNN on the map."""

from functools import partial

import numpy as np
import torch
from classifying import arguments_for, count, digits, error, head, listed, trained
from scipy.spatial.transform import Rotation
from table import Table
from torch import nn
from torch.nn import functional

import sinr_viewer as sv
from sinr_viewer import steerable as st

SPHERE = sv.Manifold.sphere(3)
ROWS = 26  # The map has about as many pixels as the sphere has vertices.
LATITUDES, LONGITUDES = np.meshgrid(*[(np.arange(ROWS) + 0.5) / ROWS * np.pi * k for k in (1, 2)], indexing="ij")
MAP = np.stack([np.sin(LATITUDES) * np.cos(LONGITUDES), np.sin(LATITUDES) * np.sin(LONGITUDES), np.cos(LATITUDES)], -1)


def projected(images, points, turns):
    """(N, 1, P): each digit at the (P, 3) points, laid on the northern half by stereographic projection, and turned."""
    there = torch.tensor(points @ turns, dtype=torch.float32).expand(len(images), -1, -1)
    places = 0.8 * there[..., :2] / (1 + there[..., 2:]).clamp(min=1e-6)
    smooth = functional.avg_pool2d(images, 3, 1, 1)
    return functional.grid_sample(smooth, places[:, None], align_corners=False)[:, :, 0]


class OnSphere(nn.Module):
    """Each convolution has so many gated fields of SO(2), a size, and may be followed by a pooling."""

    def __init__(self, plan=((4, 5, False), (8, 3, True), (16, 5, False), (16, 5, False))):
        super().__init__()
        layers, before = [], st.Fields.of("SO(2)", "trivial")
        for width, size, pools in plan:
            fields = st.Fields.of("SO(2)", f"{width} trivial + {width} irrep(1) + {width // 2} irrep(2)")
            gated = st.Gated(fields)
            layers += [st.GaugeConv(before, gated.takes, size, bias=False), st.BatchNorm(gated.takes), gated]
            layers, before = layers + [st.SpatialPool(fields)] * pools, fields
        last = st.Fields.of("SO(2)", "64 trivial")
        layers += [st.GaugeConv(before, last, 3, bias=False), st.BatchNorm(last), st.Pointwise(last)]
        self.body, self.head = st.Sequential(*layers, st.GlobalPool(last)), nn.Sequential(*head(last.size))

    def forward(self, features):
        return self.head(self.body(features, SPHERE))


def planar():
    layers = [nn.Unflatten(2, (ROWS, ROWS))]
    for before, width, stride in ((1, 16, 1), (16, 24, 2), (24, 32, 2), (32, 48, 1)):
        layers += [nn.Conv2d(before, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width), nn.SiLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), *head(48))


MODELS = {"GaugeConv": (OnSphere, SPHERE.vertices), "planar": (planar, MAP.reshape(-1, 3))}

if __name__ == "__main__":
    asked = arguments_for(__doc__, MODELS, epochs=6)
    train, (images, labels) = digits(asked.validate)
    turns = Rotation.random(len(images), np.random.default_rng(0)).as_matrix()
    table = Table("network", "weights", "error at random turns, %", "upright")
    for name in asked.models:
        build, points = MODELS[name]
        upright = partial(projected, points=points, turns=np.eye(3))
        networks = [trained(build, seed, asked.epochs, upright(train[0]), train[1]) for seed in asked.seeds]
        tests = projected(images, points, turns), upright(images)
        errors = [listed(error(each, test, labels) for each in networks) for test in tests]
        table.row(name, f"{count(networks[0]):,}", *errors)
