"""Turn a picture, run both networks on it, and turn their features back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from scipy import ndimage
from torch import nn

from sinr_viewer.errors import InputError
from sinr_viewer.fields.threads import on_all_cores
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.lab.networks import network_pair
from sinr_viewer.steerable import PlaneGroup
from sinr_viewer.steerable.resampling import offsets, shrunk, squared_radii

SIDE, RADIUS = 128, 54  # Pixels: the maps, and the disc in which no feature has seen their edge.
NETWORKS = ("steerable", "conventional")
ANGLES = np.arange(-180, 181, 5)
DISC = squared_radii(SIDE, SIDE).numpy() < RADIUS**2
_PLACES = offsets(SIDE, SIDE).numpy()


@dataclass(frozen=True, eq=False)
class Outcome:
    """`features` and the same turned `back` are (network, 3, H, W): a scalar, x and y.

    `errors` are (network, 2), of the scalar and of the vector: the RMS change of `back`, over their RMS at rest.
    """

    features: Array
    back: Array
    errors: Array


def _values(image: Array, places: Array) -> Array:
    """By cubic splines. Torch's own bicubic would add 2 % to the error, several times what the network has."""
    return np.asarray(ndimage.map_coordinates(image, np.moveaxis(places[..., ::-1] + (SIDE - 1) / 2, -1, 0)))


class Trial:
    def __init__(self, grey: Array, name: str, group: PlaneGroup, seed: int = 0) -> None:
        """`grey` is a whole picture, of which the central disc is used."""
        known = np.isfinite(grey)
        filled = torch.from_numpy(np.where(known, grey, grey[known].mean() if known.any() else np.float32(0)))
        # A little smoothed: only then can a pixel grid hold the turned picture.
        small = shrunk(filled, min(grey.shape) / SIDE, (SIDE, SIDE), blur=1.1)
        inside = torch.from_numpy(DISC)
        if not (spread := small[inside].std()) > 1e-5 * small.abs().max():
            raise InputError(f"{name}: is blank in the middle, so turning it would show nothing.")
        fade = ((SIDE / 2 - 1 - squared_radii(SIDE, SIDE).sqrt()) / 8).clamp(0, 1).mul(torch.pi / 2).sin().square()
        self.picture = ((small - small[inside].mean()) / spread * fade)[None, None]
        self.group, self.networks = group, network_pair(group, self.picture, seed)
        self._rest = np.array(on_all_cores(lambda network: network(self.picture)[0].numpy(), self.networks))
        self.curves: dict[bool, Array] = {}
        self.at = lru_cache(maxsize=2)(self._at)

    def _at(self, g: Transform) -> Outcome:
        """g is about the picture's centre. The vectors are turned back too: ρ(g)⁻¹ f(gx)."""

        picture = torch.from_numpy(_values(self.picture[0, 0].numpy(), g.inverse() @ _PLACES))[None, None]

        def run(network: nn.Module) -> Array:
            features = network(picture)[0].numpy()
            back = np.zeros_like(features)
            back[:, DISC] = [_values(channel, g @ _PLACES[DISC]) for channel in features]
            back[1:] = np.tensordot(g.inverse().matrix, back[1:], 1)
            return np.array([features, back])

        features, back = np.stack(on_all_cores(run, self.networks), axis=1)
        change, size = (
            np.add.reduceat((maps[..., DISC] ** 2).sum(-1), [0, 1], axis=1) for maps in (back - self._rest, self._rest)
        )
        return Outcome(features, back, np.sqrt(change / size))

    def by_angle(self, mirrored: bool, on_step: Callable[[int], None] = lambda count: None) -> Array:
        """(angle, network, 2): the errors at `ANGLES`, counter-clockwise on screen."""

        def errors(angle: float) -> Array:
            on_step(2 * SIDE**2)
            return self._at(Transform.rotate_degrees(-angle) @ Transform.scale([-1 if mirrored else 1, 1])).errors

        if mirrored not in self.curves:
            self.curves[mirrored] = np.array([errors(angle) for angle in ANGLES.tolist()])
        return self.curves[mirrored]
