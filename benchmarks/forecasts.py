"""Forecasts of 2D Navier–Stokes, beside neuraloperator's FNO with the same data and seconds of training."""

import argparse
import time
import warnings

import numpy as np
import torch
from neuralop.models import FNO
from table import Table

import sinr_viewer as sv
from sinr_viewer.demos import navier_stokes as solver
from sinr_viewer.fields.forecasting.waves import Waves
from sinr_viewer.fitting.forecasting.forecasts import decoded

SERIES, SEEN, TESTS = 36, 32, 16  # `train_forecast` withholds the last four.
NODES = np.indices((32, 32))[::-1].reshape(2, -1).T * solver.SIDE / 32
WAVES = Waves((32, 32))


class Rival(torch.nn.Module):
    """It reads the velocity and the vorticity, and gives the vorticity's change. So it too has no divergence."""

    def __init__(self, modes, width):
        super().__init__()
        self.fno = FNO((modes, modes), 3, 1, width, n_layers=3, positional_embedding=None)

    def forward(self, velocity):
        vorticity = WAVES.vorticity(velocity)
        change = self.fno(torch.cat([2 * velocity, 7 * WAVES.maps(vorticity)], 1)) / 50
        return WAVES.velocity(vorticity + WAVES.of(change))


def varied(maps, generator):
    """A random one of the square's eight symmetries. An FNO follows shifts as it is."""
    swaps, across, down = torch.randint(2, (3,), generator=generator).tolist()
    maps = maps.mT.flip(-3) if swaps else maps
    for flips, axis, signs in ((across, -1, [-1, 1]), (down, -2, [1, -1])):
        maps = maps.flip(axis) * torch.tensor(signs)[:, None, None] if flips else maps
    return maps


def rival(runs, seconds, augmented, modes=16, width=24, rate=5e-3, batch=2, ahead=1):
    """These settings did best of four that were tried on the withheld training series."""
    torch.manual_seed(0)
    network, generator, began = Rival(modes, width), torch.Generator().manual_seed(0), time.perf_counter()
    optimiser = torch.optim.Adam(network.parameters(), rate)
    while (share := (time.perf_counter() - began) / seconds) < 1:
        rows, starts = (torch.randint(n, (batch, 1), generator=generator) for n in (len(runs), 21 - ahead))
        truth = runs[rows, starts + torch.arange(ahead + 1)]
        truth = varied(truth, generator) if augmented else truth
        now, loss = truth[:, 0], 0
        for step in range(1, ahead + 1):
            loss = loss + ((now := network(now)) - truth[:, step]).flatten(1).norm(dim=1).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.param_groups[0]["lr"] = rate * min(30 * share + 0.01, 1 - share)
        optimiser.step()
    return network


def rolled(network, maps):
    with torch.no_grad():
        for _ in range(solver.STEPS):
            maps = network(maps)
    return maps


def on_nodes(field, when):
    return torch.tensor(field(NODES, when)["velocity"].T).float().view(2, 32, 32)


def errors(found, truth):
    shares = 100 * (found - truth).flatten(1).norm(dim=1) / truth.flatten(1).norm(dim=1)
    return f"{shares.mean():.2f} % (worst {shares.max():.2f})"


def maps_of(states):
    return torch.tensor(solver.as_series(solver.solved(states))["source"]).movedim(-1, 2)


def symmetries(model):
    """Vortices in the middle of the box, so that turning them about it hardly meets their periodic copies."""
    table, rng = (
        Table("the input is", "gap from the forecast moved alike", "the solver's own", "error against the solver"),
        np.random.default_rng(0),
    )
    places, spins = np.pi + rng.uniform(-1, 1, (4, 2)), solver.SPIN * np.array([1, -1, 1, -1])
    x, cell = np.pi + rng.uniform(-1.5, 1.5, (2000, 2)), solver.SIDE / 32

    def gaps(g):
        states = solver.vortices(places, spins), solver.vortices(g @ places, -spins if g.mirrors else spins)
        ours = [sv.forecast(model, each.permute(1, 2, 0)) for each in states]
        true = [decoded(model, solver.solved(each[None])[0]) for each in states]
        pairs = [*((g @ rest, moved) for rest, moved in (ours, true)), (ours[1], true[1])]
        values = ([each(g @ x, 5)["velocity"] for each in pair] for pair in pairs)
        return [f"{np.linalg.norm(a - b) / np.linalg.norm(b):.1e}" for a, b in values]

    turn, shift = sv.Transform.rotate_degrees, sv.Transform.translate
    for name, g in {
        "turned by 90°": turn(90).about([np.pi] * 2),
        "mirrored": sv.Transform.scale([-1, 1]).about([np.pi] * 2),
        "shifted by (3, −1) cells": shift([3 * cell, -cell]),
        "shifted by (0.5, 0.3) cells": shift([0.5 * cell, 0.3 * cell]),
        "turned by 30°": turn(30).about([np.pi] * 2),
    }.items():
        table.row(name, *gaps(g))


def main(seconds):
    train, test = maps_of(solver.random_states(SERIES, seed=1)), maps_of(states := solver.random_states(TESTS, seed=2))
    series = {"bounds": [[0, 0], [solver.SIDE] * 2], "time_step": solver.STEP}
    model, rng = sv.train_forecast(train.movedim(2, -1), seconds=seconds, **series), np.random.default_rng(0)
    whole = [sv.forecast(model, each.movedim(0, -1)) for each in test[:, 0]]
    picks = [rng.choice(len(NODES), len(NODES) // 20, replace=False) for _ in test]
    sparse = [sv.forecast(model, NODES[k], each.flatten(1).T[k]) for each, k in zip(test[:, 0], picks, strict=True)]
    table = Table("network", "weights", "error after 20 steps", "from 5 % of the points")
    ours = (errors(torch.stack([on_nodes(each, 5) for each in fields]), test[:, -1]) for fields in (whole, sparse))
    table.row("ours", sum(weight.numel() for weight in model.encoder.parameters()), *ours)
    starts = test[:, 0], torch.stack([on_nodes(each, 0) for each in sparse])
    for name, augmented in (("FNO", False), ("FNO, with turns and mirrors", True)):
        network = rival(train[:SEEN], seconds, augmented)
        weights = sum(weight.numel() for weight in network.parameters())
        table.row(name, f"{weights:,}", *(errors(rolled(network, each), test[:, -1]) for each in starts))
    table.row("the initial state, kept", "", *(errors(each, test[:, -1]) for each in starts))
    with torch.no_grad():
        future = model.encoder(model.encoder.encoded(states), 200, limited=False).vorticity[:, :, None]
    energy = WAVES.energy(future).flatten(1)
    growth = (energy[:, 1:] / energy[:, :-1]).max()
    print(f"\nIn 200 steps with no limit, a step multiplies the energy by at most {growth:.5f}.")
    symmetries(sv.load("turbulence"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    warnings.filterwarnings("ignore", "The initial state is unlike")
    main(parser.parse_args().seconds)
