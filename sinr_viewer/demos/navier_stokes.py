"""2D Navier–Stokes in a periodic box of side 2π: a spectral solver, and initial states for it."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from sinr_viewer.fields.forecasting.forecaster import runge_kutta
from sinr_viewer.fields.forecasting.waves import Waves

SIDE, VISCOSITY, STEP, STEPS, CELLS = 2 * math.pi, 1e-3, 0.25, 20, 64
RADIUS, SPIN = 0.45, 3.0  # Of the demo's vortices: each has the vorticity SPIN · exp(−r² / 2 RADIUS²).
ANTICLOCKWISE = ((2.1, 3.9), (3.3, 4.2), (4.9, 1.5))
CLOCKWISE = ((1.5, 2.3), (3.8, 2.2), (5.2, 4.6))
_CELL = SIDE / CELLS


def solved(velocity: Tensor, steps: int = STEPS) -> Tensor:
    """(B, steps + 1, 2, 64, 64), from (B, 2, 64, 64). Waves of under three cells are dropped, against aliasing."""
    waves, mean = Waves(velocity.shape[-2:]), velocity.mean((2, 3), keepdim=True)
    substeps = max(math.ceil(float(velocity.norm(dim=1).max()) * STEP / _CELL), 2)
    step, kept = STEP / substeps / _CELL, waves.kept & (waves.squares < (2 * math.pi / 3) ** 2)
    filters, scale = torch.cat([waves.to_velocity, 1j * waves.k]), -step * kept
    decay, states = (-VISCOSITY / _CELL * waves.squares * step / 2).exp(), [waves.vorticity(velocity) * kept]

    def rate(vorticity: Tensor) -> Tensor:
        flow, slope = waves.maps(vorticity * filters).chunk(2, 1)
        return waves.of(((flow + mean) * slope).sum(1, keepdim=True)) * scale

    for _ in range(steps):
        states.append(states[-1])
        for _ in range(substeps):
            states[-1] = runge_kutta(rate, states[-1], decay)
    return waves.velocity(torch.stack(states, 1)) + mean[:, None]


def vortices(places: ArrayLike, spins: ArrayLike, radii: ArrayLike = RADIUS) -> Tensor:
    """The (2, 64, 64) velocity of Gaussian vortices at (N, 2) places. Their mean vorticity is taken away."""
    waves, at = Waves((CELLS, CELLS)), torch.tensor(np.reshape(places, (-1, 2)) / _CELL, dtype=torch.float32)
    spin, radius = (torch.tensor(np.broadcast_to(each, len(at)), dtype=torch.float32) for each in (spins, radii))
    k = waves.k.movedim(0, -1)
    sizes = spin * radius**2 * (-waves.squares[..., None] * (radius / _CELL) ** 2 / 2).exp() * (_CELL / SIDE)
    return waves.velocity((sizes * (-1j * (k @ at.T)).exp()).sum(-1))


def demo_state(anticlockwise: ArrayLike = ANTICLOCKWISE, clockwise: ArrayLike = CLOCKWISE) -> Tensor:
    one, other = (np.reshape(each, (-1, 2)) for each in (anticlockwise, clockwise))
    return vortices(np.r_[one, other], np.repeat([SPIN, -SPIN], [len(one), len(other)]))


def as_series(velocities: Tensor) -> dict[str, Any]:
    """([S,] T, 2, 64, 64) solutions, as `train_forecast` takes them, on 32 × 32 nodes."""
    given, coarse = Waves((CELLS, CELLS)), Waves((CELLS // 2, CELLS // 2))
    maps = coarse.maps(coarse.taken(given.of(velocities))).movedim(-3, -1)
    return {"source": maps.numpy(), "bounds": [[0, 0], [SIDE, SIDE]], "time_step": STEP}


def random_states(count: int, seed: int) -> Tensor:
    """(count, 2, 64, 64): by turns a few vortices like the demo's, and a crowd of all sizes and strengths."""
    rng, states = np.random.default_rng(seed), []
    for index in range(count):
        number, spread = (rng.integers(12, 30), 0.3) if index % 2 else (rng.integers(2, 12), 0.1)
        spins = rng.normal(0, 0.35 * SPIN, number) if index % 2 else rng.choice([-SPIN, SPIN], number)
        states.append(
            vortices(SIDE * rng.random((number, 2)), spins, RADIUS * rng.uniform(1 - spread, 1 + spread, number))
        )
    return torch.stack(states)
