"""What the classification benchmarks share: the digits, one way of training, and the error."""

import argparse
import os
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

DATA = Path(os.environ.get("SINR_DATA", "")) / "classification"


def arguments_for(description, models, epochs):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("models", nargs="*", default=list(models))
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument(
        "--validate", action="store_true", help="to choose settings: test on a sixth of the training set"
    )
    return parser.parse_args()


def split(train, test, validate):
    if not validate:
        return train, test
    held = torch.arange(len(train[1])) % 6 == 0
    return tuple(part[~held] for part in train), tuple(part[held] for part in train)


def digits(validate):
    """MNIST's first 12,000 training digits and its 10,000 test digits, each as (N, 1, 28, 28) and their labels."""
    file = np.load(DATA / "mnist.npz")
    parts = [
        (torch.tensor(file[f"{part}_images"]).view(-1, 1, 28, 28) / 255, torch.tensor(file[f"{part}_labels"]).long())
        for part in ("train", "test")
    ]
    return split(*parts, validate)


def count(network):
    return sum(weight.numel() for weight in network.parameters())


def head(features, hidden=64):
    return nn.Flatten(), nn.Linear(features, hidden), nn.BatchNorm1d(hidden), nn.SiLU(), nn.Linear(hidden, 10)


def error(network, inputs, labels):
    with torch.no_grad():
        guesses = torch.cat([network.eval()(batch).argmax(1) for batch in inputs.split(100)])
    return 100 * (guesses != labels).double().mean().item()


def trained(build, seed, epochs, inputs, labels, *, varied=lambda batch, _: batch, size=32, half=False):
    """AdamW on one cycle, with smoothed labels. `varied` changes each batch, with the generator it is given.

    `half` trains in bfloat16, which is quicker for wide networks on processors that have it.
    """
    torch.manual_seed(seed)
    network, generator, steps = build(), torch.Generator().manual_seed(seed), len(labels) // size
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, epochs * steps, pct_start=0.1)
    for _ in range(epochs):
        for batch in torch.randperm(len(labels), generator=generator).split(size)[:steps]:
            optimiser.zero_grad()
            given = varied(inputs[batch], generator)
            with torch.autocast("cpu", torch.bfloat16, enabled=half):
                loss = functional.cross_entropy(network(given), labels[batch], label_smoothing=0.1)
            loss.backward()
            optimiser.step()
            schedule.step()
    return network


def listed(errors):
    return ", ".join(f"{each:.2f}" for each in errors)
