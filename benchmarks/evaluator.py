"""The evaluator alone. It needs only torch, NumPy and safetensors: `python benchmarks/evaluator.py [DEVICE]`."""

import sys
from pathlib import Path

import numpy as np
import torch
from table import Table
from timing import side_by_side

sys.path.insert(0, str(Path(__file__).parent.parent))

import sinr_viewer as sv
from sinr_viewer.fields import Field, Network
from sinr_viewer.fields.devices import describe_device
from sinr_viewer.fields.networks.bodies import PaperBody

COLUMNS = ("work", "against", "ours", "theirs", "ratio", "target")


def paper_field(bunny, width):
    """The paper's architecture. Its speed does not depend on its weights, so these are random."""
    channels = {name: bunny.channels[name] for name in ("occupancy", "normal")}
    body = PaperBody(inputs=3, dim=3, hidden=[width] * 4, outputs=4)
    network = Network(body, sv.Transform.scale([12.0] * 3), sv.Transform.identity(4), channels)
    return Field(network, bunny.latent, bunny.support, device=bunny.device)


def finished(work, device):
    def run():
        work()
        if device.type != "cpu":
            getattr(torch, device.type).synchronize()

    return run


def on_device(points, device):
    return torch.tensor(points, dtype=torch.float32 if device.type == "mps" else torch.float64, device=device)


def flops(table, bunny):
    field, device = paper_field(bunny, 128), bunny.device
    points, square = (
        on_device(np.random.default_rng(0).random((1 << 19, 3)) / 10, device),
        torch.rand(2048, 2048, device=device),
    )
    each = 2 * sum(weight.numel() for weight in field.network.parameters() if weight.ndim == 2)
    ours, theirs = side_by_side(
        finished(lambda: field(points), device), finished(lambda: square @ square, device), rounds=5
    )
    ours, theirs = each * len(points) / ours / 1e9, 2 * 2048**3 / theirs / 1e9
    table.row(
        "the `paper` recipe's evaluation",
        "a float32 matrix product",
        f"{ours:.0f} GFLOP/s",
        f"{theirs:.0f} GFLOP/s",
        f"{ours / theirs:.2f} ×",
        "≥ 0.6 ×",
    )


def channels(table, bunny):
    points = on_device(bunny.random_points(1_000_000), bunny.device)
    works = (
        finished(lambda names=names: bunny(points, channels=names), bunny.device) for names in (["distance"], None)
    )
    one, every = side_by_side(*works, rounds=5)
    table.row(
        "1 million points, `distance` alone",
        "all channels",
        f"{one * 1e3:.0f} ms",
        f"{every * 1e3:.0f} ms",
        f"{one / every:.2f} ×",
        "",
    )


def on_gpu(table, bunny):
    if bunny.device.type == "cpu":
        return
    steered = sv.Transform.rotate_degrees(10, 20, 30) @ bunny
    ours, theirs = side_by_side(*(lambda field=field: sv.surface(field, 256) for field in (steered, steered.to("cpu"))))
    cells = f"{ours * 1e3:.0f} ms", f"{theirs * 1e3:.0f} ms", f"{theirs / ours:.1f} × faster"
    table.row("the steered bunny's mesh at 256³", "the CPU", *cells, "≤ 33 ms on an H100")


PARTS = (flops, channels, on_gpu)

if __name__ == "__main__":
    demo = sv.load("bunny", device=(sys.argv[1:] or [None])[0])
    print(describe_device(demo.device))
    rows = Table(*COLUMNS)
    for part in PARTS:
        part(rows, demo)
