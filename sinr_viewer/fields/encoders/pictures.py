"""From a picture to how it is turned and mirrored, by a steerable network.

Only the central disc is read, because no turn changes what lies in it. An O(2)-steerable CNN describes the patch
around each of about a hundred places. Taken along and across the radius there, its features are the same at every turn,
and from those an MLP tells where around the fitted frame's centre the patch lay, and with which hand. Each place
thus votes for a pose. Covered places scatter their votes, and those of another picture do not agree.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sinr_viewer.fields.devices import CPU, using
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.groups import MIRROR
from sinr_viewer.steerable import Conv, Fields, Gated, Sequential, SpatialPool
from sinr_viewer.steerable.resampling import offsets, shrunk, squared_radii

SIDE, BINS = 48, 64  # Cells across the disc, and angles around it.
SMALLEST_FRAME = 16  # Pixels.
_FINE = 14_400  # The angles at which the votes are counted.
_AGREEING, _APART = 12.0, 30.0  # Degrees: within which a vote is for a pose, and past which a pose is another one.
_ENOUGH, _TIE = 0.18, 0.5  # The share of the votes that makes a match, and how near to it a rival must not come.


@dataclass(frozen=True, eq=False)
class Vote:
    """The `matrix` that turns the frame into the picture, the `share` of the votes that it has, and its `rival`'s."""

    matrix: Array
    share: float
    rival: float

    @property
    def matches(self) -> bool:
        return self.share >= _ENOUGH

    @property
    def is_tied(self) -> bool:
        return self.rival > _TIE * self.share


def disc_of(greys: Tensor, diameter: float) -> Tensor:
    """(…, SIDE, SIDE): the contrast in the pictures' central disc. It is the same for any brightness and unit."""
    inside = (squared_radii(*greys.shape[-2:]) < (diameter / 2 - 0.5) ** 2).to(greys)
    sums, areas = (shrunk(part, diameter / SIDE, (SIDE, SIDE)) for part in (greys * inside, inside))
    weights = (SIDE / 2 - squared_radii(SIDE, SIDE).sqrt()).clamp(0, 1).to(greys)

    def around(values: Tensor) -> Tensor:
        return _blurred(values * weights) / _blurred(weights).clamp(min=1e-6)

    means = sums / areas.clamp(min=1e-6)
    detail = means - around(means)
    # Faint regions are lifted, but not so far that noise, or the rounding of a blank picture, counts as detail.
    usual = (detail.abs() * weights).mean((-2, -1), keepdim=True) + 1e-4 * means.abs().mean((-2, -1), keepdim=True)
    return weights * detail / (around(detail.square()).sqrt() + 0.5 * usual).clamp(min=1e-30)


def _blurred(values: Tensor) -> Tensor:
    steps = torch.arange(SIDE).to(values)
    blur = (-((steps[:, None] - steps) / 1.5).square().clamp(max=40) / 2).exp()
    return blur @ values @ blur


class PictureEncoder(nn.Module):
    """For a frame of this `size`: its width and height in pixels."""

    kind = "picture"

    def __init__(self, *, size: tuple[int, int], generator: torch.Generator | None = None) -> None:
        super().__init__()
        width, height = map(int, size)
        self.settings, self.size = {"size": [width, height]}, np.array([width, height])
        self.diameter = min(width, height)
        if self.diameter < SMALLEST_FRAME:
            raise ValueError("its encoder's frame is too small")
        self.frame_box = Transform.box([-0.5, -0.5], self.size - 0.5)
        grey, edges, patches = (
            Fields.of("O(2)", types)
            for types in (
                "trivial",
                "3 trivial + 2 irrep(1) + 2 irrep(2)",
                "8 trivial + 8 irrep(1) + 6 irrep(2) + 4 irrep(3)",
            )
        )
        generator = generator or torch.Generator()
        # The patches are small, so that the votes are nearly independent, and a cover spoils few of them.
        self.features = Sequential(
            Conv(grey, (gated := Gated(edges)).takes, 5, generator=generator),
            gated,
            SpatialPool(edges),
            Conv(edges, (gated := Gated(patches)).takes, 5, generator=generator),
            gated,
            SpatialPool(patches),
            Conv(patches, patches, 3, generator=generator),
        )
        places = offsets(SIDE // 4, SIDE // 4).flatten(0, 1) / (SIDE // 8)
        self._voters = (places.norm(dim=1) < 1).nonzero()[:, 0]
        x, y = places[self._voters].T
        self.bearings = torch.atan2(y, x)
        self._rings = (torch.hypot(x, y)[:, None] * torch.arange(1, 9) * torch.pi).cos()
        # Into each voter's own frame, whose x is along the radius: as it is, and mirrored across the radius.
        frames = [Transform.rotate_degrees(-angle).matrix for angle in self.bearings.rad2deg().tolist()]
        self._to_radial = torch.stack(
            [torch.stack([patches.rho(hand @ g) for g in frames]) for hand in (np.eye(2), -MIRROR)]
        ).float()
        sizes = (patches.size + self._rings.shape[1], 128, 128, BINS + 1)
        self.layers = nn.ModuleList(nn.Linear(*pair, device="meta") for pair in pairwise(sizes))
        for weight in self.layers.to_empty(device="cpu").parameters():
            nn.init.normal_(weight, 0, (2 / weight.shape[1]) ** 0.5 if weight.ndim == 2 else 0.01, generator)

    def forward(self, discs: Tensor) -> Tensor:
        """(B, voters, 2 BINS + 1) logits: for each bearing in the frame, the same mirrored, and for "not from here"."""
        features = self.features(discs[:, None]).flatten(2)[..., self._voters]
        radial = torch.einsum("hvoi,biv->bvho", self._to_radial.to(features), features)
        values = torch.cat([radial, self._rings.to(features)[:, None].expand(*radial.shape[:3], -1)], dim=-1)
        for index, layer in enumerate(self.layers):
            values = layer(functional.silu(values) if index else values)
        return torch.cat([values[..., :BINS].flatten(2), values[..., BINS:].mean(2)], dim=-1)

    def read(self, grey: Tensor, diameter: float | None = None) -> Vote:
        """Of an (H, W) picture that holds the disc. That has the frame's `diameter`, unless the picture was resized."""
        with torch.no_grad(), using(CPU):
            chances = self(disc_of(grey.float(), diameter or self.diameter)[None])[0].double().softmax(-1)
        # A patch from the bearing a that is seen at b was turned by b − a, or mirrored and turned by b + a − 180°.
        waves = torch.fft.rfft(chances[:, :-1].view(-1, 2, BINS))[..., :-1]
        steps = torch.arange(waves.shape[-1])
        waves = torch.stack([waves[:, 0].conj(), waves[:, 1] * (-1) ** steps], dim=1)
        spectrum = (waves * (-1j * self.bearings[:, None, None] * steps).exp()).mean(0)
        density = torch.fft.irfft(spectrum, _FINE)
        hand, peak = divmod(int(density.argmax()), _FINE)
        window = torch.sinc(steps * _AGREEING / 180) * _FINE * _AGREEING / 180
        shares = torch.fft.irfft(spectrum * window, _FINE).roll(-peak, 1)
        apart = round(_FINE * _APART / 360)
        rival = max(shares[1 - hand].max(), shares[hand, apart:-apart].max())
        turn = Transform.rotate_degrees(360 * peak / _FINE).matrix
        return Vote(turn @ MIRROR if hand else turn, float(shares[hand, 0].clamp(0, 1)), float(rival))
