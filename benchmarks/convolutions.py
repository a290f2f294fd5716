"""Steerable convolutions: the constraint, whole networks, and a trained layer's speed."""

from functools import partial
from itertools import product

import numpy as np
import torch
from scipy import ndimage
from table import Table
from timing import side_by_side, timed
from torch import nn
from torch.nn import functional

import sinr_viewer as sv
from sinr_viewer import steerable as st
from sinr_viewer.steerable import Fields, KernelBasis, PlaneGroup
from sinr_viewer.steerable.fields import type_names
from sinr_viewer.steerable.resampling import offsets

GROUPS = [PlaneGroup.of(name) for name in ("mirror", "SO(2)", "O(2)", *(f"{k}_{n}" for k in "CD" for n in range(2, 9)))]
PLACES = offsets(65, 65).numpy()
DISC = np.linalg.norm(PLACES, axis=2) < 24


def constraint():
    points, worst, pairs = np.random.default_rng(0).normal(size=(30, 2)), 0.0, 0
    for group in GROUPS:
        elements = group.elements(6)
        for takes, gives in product([Fields.of(group, name) for name in type_names(group)], repeat=2):
            basis, pairs = KernelBasis(takes, gives, 7), pairs + 1
            here = np.moveaxis(basis(points), 3, 0)
            for g in (*group.generators(), elements[-1]):
                steered = gives.rho(g).numpy() @ here @ takes.rho(g.T).numpy()
                worst = max(worst, np.abs(np.moveaxis(basis(points @ g.T), 3, 0) - steered).max(initial=0))
    return (
        f"the kernel constraint: the largest gap over {len(GROUPS)} groups and {pairs} pairs of types",
        f"{worst:.0e}",
    )


def network(group, seed):
    """Three 5 × 5 layers, from a scalar to a scalar and a vector."""
    torch.manual_seed(seed)
    hidden = Fields.of(group, "2 regular" if group.turns else "4 trivial + 4 irrep(1) + 2 irrep(2) + irrep(3)")
    grey, gated, out = Fields.of(group, "trivial"), st.Gated(hidden), Fields.of(group, "trivial + vector")
    layers = st.Conv(grey, gated.takes), gated, st.Conv(hidden, gated.takes), gated, st.Conv(hidden, out)
    return st.Sequential(*layers).eval()


def on_the_grid():
    worst = 0.0
    for group in GROUPS:
        net, maps = network(group, 0), torch.randn(2, 1, 32, 32)
        for g in (g for g in group.elements(3) if np.allclose(g, g.round())):
            expected = net.gives.transform(g, net(maps))
            worst = max(worst, float((net(net.takes.transform(g, maps)) - expected).abs().max() / expected.abs().max()))
    return "a whole network, where the grid maps to itself: the largest gap over the largest value", f"{worst:.0e}"


def error_at(net, g, seed):
    """On a sum of waves, about 16 pixels long, which can be turned exactly."""
    rng = np.random.default_rng(seed)
    waves, phases = rng.normal(size=(20, 2)) * np.pi / 8 / 2**0.5, rng.uniform(0, 2 * np.pi, 20)
    pictures = np.array([np.cos(places @ waves.T + phases).sum(-1) / 3 for places in (PLACES, PLACES @ g)])
    rest, turned = net(torch.tensor(pictures).float()[:, None]).numpy()
    back = np.array([ndimage.map_coordinates(part, (PLACES[DISC] @ g.T + 32).T[::-1]) for part in turned])
    back[1:] = g.T @ back[1:]
    return [np.linalg.norm((back - rest[:, DISC])[k]) / np.linalg.norm(rest[k, DISC]) for k in (np.s_[:1], np.s_[1:])]


def conventional(seed):
    torch.manual_seed(seed)
    convolutions = [nn.Conv2d(*pair, 5, padding=2, bias=False) for pair in ((1, 3), (3, 3), (3, 3))]
    return nn.Sequential(convolutions[0], nn.SiLU(), convolutions[1], nn.SiLU(), convolutions[2])


def at_other_angles():
    poses = [sv.Transform.rotate_degrees(a).matrix @ np.diag([s, 1]) for a in range(15, 360, 30) for s in (1, -1)]
    for name, make in (("O(2)", partial(network, PlaneGroup.of("O(2)"))), ("conventional", conventional)):
        errors = 100 * np.array([[error_at(make(seed), g, seed) for g in poses] for seed in range(5)])
        (mean, other), weights = errors.mean((0, 1)), sum(weight.numel() for weight in make(0).parameters())
        what = f"{name}, {weights} weights, at other angles: the mean RMS error of its scalar and vector; the largest"
        yield what, f"{mean:.2f} %, {other:.2f} %; {errors.max():.2f} %"


def speed(group, types, shape):
    fields = Fields.of(group, types)
    layer, maps = st.Conv(fields, fields).eval(), torch.randn(shape[0], fields.size, *shape[1:])
    plain = layer.as_conv2d()
    works = partial(layer, maps), partial(functional.conv2d, maps, plain.weight, plain.bias, padding=2)
    times = [[timed(work) for work in (*works, *works[::-1])] for _ in range(300)]
    ratio = np.median([(first + last) / (second + third) for first, second, third, last in times])
    return f"a trained layer over `conv2d`: {fields}, on {' × '.join(map(str, maps.shape))}", f"{ratio:.2f} ×"


def on_surface(level, count):
    """Against torch's sparse product with the same entries, and then a dense one of the same sizes."""
    sphere, fields = sv.Manifold.sphere(level), Fields.of("SO(2)", "8 trivial + 8 irrep(1)")
    kept = np.sort(np.argsort(sphere.vertices[:, 2])[:count])
    faces = np.searchsorted(kept, sphere.faces[np.isin(sphere.faces, kept).all(axis=1)])
    surface, layer = sv.Manifold.of_mesh(sphere.vertices[kept], faces), st.GaugeConv(fields, fields).eval()
    features = torch.randn(1, fields.size, len(surface.vertices))
    first, floors, size = timed(partial(layer, features, surface)), [], 0
    for kind, width in fields.runs:
        entries, starts, numbers = layer._gathering(surface, kind, features)._parts
        size += sum(part.nbytes for part in (entries, starts, numbers))
        shape = len(starts), len(surface.vertices) * kind.size
        matrix = torch.sparse_csr_tensor(functional.pad(starts, [0, 1], value=len(entries)), entries, numbers, shape)
        floors.append(
            (matrix, torch.randn(shape[1], width), torch.randn(shape[0] // len(surface.vertices) * width, fields.size))
        )
    ours, theirs = side_by_side(
        partial(layer, features, surface),
        lambda: [(matrix @ x).view(-1, len(weight)) @ weight for matrix, x, weight in floors],
        rounds=9,
    )
    figures = f"{1e3 * ours:.0f} ms, {ours / theirs:.2f} ×; its first call {first:.1f} s; it keeps {size / 1e6:.0f} MB"
    return f"a `GaugeConv` over a sparse and a dense product: {fields}, on {count:,} vertices", figures


if __name__ == "__main__":
    table = Table("what", "measured")
    with torch.no_grad():
        for cells in (constraint(), on_the_grid(), *at_other_angles()):
            table.row(*cells)
        table.row(*speed("C_8", "8 regular", (8, 32, 32)))
        table.row(*speed("O(2)", "8 trivial + 6 irrep(1) + 6 irrep(2)", (1, 64, 64)))
        table.row(*speed("C_4", "4 regular", (1, 28, 28)))
        for level in ((5, 10_000), (7, 100_000)):
            table.row(*on_surface(*level))
