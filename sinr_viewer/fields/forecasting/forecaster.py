"""The networks that encode a flow as a grid of typed latents, and step those in time. All is in cells and steps."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sinr_viewer import progress, steerable
from sinr_viewer.fields.forecasting.waves import Waves

MOST_CELLS, MOST_SUBSTEPS = 96, 12
_CELLS = 1.1
_RINGS, _MOST_WAVES, _CHUNK = 48, 600, 4096


class State(NamedTuple):
    """The (B, 1, ·, ·) spectrum of the vorticity, and the (B, 2, 1, 1) mean velocity, which a periodic flow keeps."""

    vorticity: Tensor
    mean: Tensor


def runge_kutta(rate: Callable[[Tensor], Tensor], now: Tensor, decay: Tensor) -> Tensor:
    """One step of the fourth order. `decay` is what a linear term alone leaves after half of it."""
    first, half = decay * rate(now), decay * now
    second = rate(half + first / 2)
    third = rate(half + second / 2)
    return decay * (half + (first + 2 * (second + third)) / 6) + rate(decay * (half + third)) / 6


class Forecaster(nn.Module):
    """It follows quarter turns, mirrors and shifts by whole cells, whatever its weights.

    The `settings` hold what its training data was like: the grid's `shape`, the `sizes` of the three latents, the
    `pace` in cells at which a unit of speed moves things in a step, and the most `growth` of the energy in a step,
    which a forecast never exceeds. `spectrum` is that data's power, by rings.
    """

    kind = "forecaster"
    spectrum: Tensor

    def __init__(
        self, *, shape: Sequence[int], sizes: Sequence[float], pace: float, growth: float, width: int = 1, **more: Any
    ) -> None:
        super().__init__()
        if not (4 <= min(shape) <= max(shape) <= MOST_CELLS and 0 < width <= 64):
            raise ValueError("its forecaster has an impossible size")
        self.settings: dict[str, Any] = {"shape": list(shape), "sizes": list(sizes), "pace": pace, "growth": growth}
        self.settings |= {"width": width, **more}
        self.waves = waves = Waves(shape)
        # The latents: the velocity, the vorticity, and the curl of that.
        latents, hidden = (steerable.Fields.of("D_4", each) for each in ("vector + sign-flip + vector", "regular"))
        self._filters = torch.cat([waves.to_velocity / sizes[0], waves.kept[None] / sizes[1], waves.turned / sizes[2]])
        options: dict[str, Any] = {"padding_mode": "circular", "generator": torch.Generator().manual_seed(0)}
        self.first = steerable.Conv(latents, hidden * (2 * width), 3, **options)
        self.last = steerable.Conv(hidden * width, steerable.Fields.of("D_4", "sign-flip"), 3, **options)
        self.last.weights[0].data *= 0.01
        self.friction = nn.Parameter(torch.tensor([-8.0, -5, -5, -4]))
        self.register_buffer("spectrum", torch.ones(_RINGS))

    @property
    def rings(self) -> Tensor:
        return (self.waves.squares.sqrt() * (_RINGS / 4.5) + 0.013).long()

    def encoded(self, velocity: Tensor) -> State:
        """Of (B, 2, ·, ·) maps of the same box, on this grid or on another."""
        given = Waves(velocity.shape[-2:])
        own = self.waves.taken(given.of(velocity) * given.kept)
        return State((own * self.waves.turned.conj()).sum(1, keepdim=True), velocity.mean((2, 3), keepdim=True))

    def encoded_samples(self, places: Tensor, velocities: Tensor, noise: float = 0.01) -> State:
        """The likeliest flow, under the spectrum, that has (N, 2) velocities at these (N, 2) places."""
        waves, size = self.waves, self.settings["sizes"][0]
        limit = waves.squares.flatten().sort().values[:_MOST_WAVES][-1] * 1.0001
        used = waves.kept & (waves.squares <= limit) & ((waves.k[0] > 0) | (waves.k[1] > 0))
        k, spreads = waves.k[:, used].double(), self.spectrum[self.rings[used]].double().sqrt() / size
        directions, gram, sums = 2 * waves.to_velocity[:, used].imag.double() * spreads, 0.0 * k[0, 0], 0.0 * k[0, 0]
        for at, given in zip(places.double().split(_CHUNK), velocities.double().split(_CHUNK), strict=True):
            phases, means = (at @ k)[:, None], torch.eye(2).expand(len(at), 2, 2)
            rows = torch.cat([-phases.sin() * directions, -phases.cos() * directions, means], 2).flatten(0, 1)
            gram, sums = gram + rows.T @ rows, sums + rows.T @ given.flatten() / size
        found = torch.linalg.solve(gram + noise**2 * torch.eye(len(gram)), sums) * size
        spectrum = torch.zeros_like(waves.turned[0])
        spectrum[used] = (torch.complex(*found[:-2].view(2, -1)) * spreads).to(spectrum.dtype)
        spectrum[:, 0] += spectrum[:, 0].flip(0).roll(1).conj()
        return State(spectrum[None, None], found[-2:].float().view(1, 2, 1, 1))

    def velocity(self, state: State) -> Tensor:
        return self.waves.velocity(state.vorticity) + state.mean

    def forward(self, state: State, steps: int, *, limited: bool = True) -> State:
        """With (B, steps + 1, ·, ·) vorticities, of which the first is the given one."""
        waves, (speed, spin, _), states = self.waves, self.settings["sizes"], [state.vorticity]
        layers, mean = (self.first.expanded(), self.last.expanded()), functional.pad(state.mean / speed, [0] * 5 + [3])
        friction = torch.tensordot(self.friction.exp(), (waves.squares / 4) ** torch.arange(4)[:, None, None], 1)
        # So many that the fastest fluid crosses about a cell in each.
        cells = float(self.velocity(state).detach().square().sum(1).max().sqrt()) * self.settings["pace"]
        substeps = min(int(cells / _CELLS) + 1, MOST_SUBSTEPS)
        decay, scale = (-friction / substeps).exp(), waves.kept * (spin / substeps)

        def rate(vorticity: Tensor) -> Tensor:
            latents = functional.pad(waves.maps(vorticity * self._filters) + mean, [2] * 4, "circular")
            values, gates = functional.conv2d(latents, *layers[0]).chunk(2, 1)
            return waves.of(functional.conv2d(values * gates, *layers[1])) * scale

        for _ in range(steps):
            progress.report()
            most = waves.energy(now := states[-1]) * self.settings["growth"]
            for _ in range(substeps):
                now = runge_kutta(rate, now, decay)
                now = now * (most / waves.energy(now).clamp(min=1e-30)).clamp(max=1).sqrt() if limited else now
            states.append(now)
        return State(torch.cat(states, 1), state.mean)
