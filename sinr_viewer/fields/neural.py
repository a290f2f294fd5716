"""A steerable neural field: a network and a latent."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from sinr_viewer.domains.support import Support
from sinr_viewer.errors import InputError
from sinr_viewer.fields.about import About, Picture
from sinr_viewer.fields.arguments import checked_names, checked_points, checked_times
from sinr_viewer.fields.channels import Channel
from sinr_viewer.fields.derived import Quantity, derive, quantities_of
from sinr_viewer.fields.devices import CPU, choose_device, using
from sinr_viewer.fields.encoders.clouds import Encoder, require_surface, thinned
from sinr_viewer.fields.encoders.pictures import PictureEncoder
from sinr_viewer.fields.evaluator import evaluate
from sinr_viewer.fields.forecasting.forecaster import Forecaster
from sinr_viewer.fields.networks.network import Network
from sinr_viewer.fields.saving import save
from sinr_viewer.fields.threads import on_all_cores
from sinr_viewer.files import PathLike
from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.geometry.transform import frozen, is_live
from sinr_viewer.notebook import Pictured

if TYPE_CHECKING:
    from sinr_viewer.fields.module import SINR

_WORTH_SHARING = 2048  # Points, among the cores.


@dataclass(frozen=True, eq=False, repr=False)
class Field(Pictured):
    """f(x; z). `g @ field` has the latent g·z and the same network, so the whole field follows g exactly.

    A family has `members`: the latents that put each on its own data.
    """

    network: Network
    latent: Latent
    support: Support
    about: About = dataclasses.field(default_factory=About)
    pictures: tuple[Picture, ...] = ()
    device: torch.device = dataclasses.field(default_factory=choose_device)
    members: Mapping[str, Latent] = dataclasses.field(default_factory=dict)
    encoder: Encoder | PictureEncoder | Forecaster | None = None

    steerable = True
    origin_word = "network"

    @property
    def dim(self) -> int:
        return self.latent.dim

    @property
    def channels(self) -> Mapping[str, Channel]:
        return self.network.channels

    @property
    def quantities(self) -> Mapping[str, Channel]:
        """All that can be asked for by name: the channels, and what is derived from them."""
        return {**self.channels, **{name: quantity.channel for name, quantity in self._derived.items()}}

    @property
    def _derived(self) -> Mapping[str, Quantity]:
        return quantities_of(tuple(self.channels.items()), self.about.position_unit)

    @property
    def box(self) -> Transform:
        """From the unit box to the field's region in the world; `box.bounds()` gives its corners."""
        return self.support.placed(self.latent)

    @property
    def cells(self) -> Array:
        """How many of the network's finest cells lie along each side of the box. 0 if it has no grids."""
        settings = self.network.body.settings
        cells = np.max(settings.get("levels", [settings.get("extent", [0] * self.dim)]), axis=0)[: self.dim]
        # Where cells crowd, it takes more even ones to match them.
        crowding = [
            1 / (np.diff(at).min() * (len(at) - 1)) if at else 1 for at in settings.get("knots") or [[]] * self.dim
        ]
        return np.ceil(cells * np.minimum(crowding[: self.dim], 4) - 1e-6)

    def __rmatmul__(self, g: Transform) -> Self:
        if not isinstance(g, Transform):
            return NotImplemented
        return dataclasses.replace(self, latent=g @ self.latent)

    def to(self, device: str | torch.device | None) -> Field:
        """The same field, evaluated on another device."""
        return dataclasses.replace(self, device=choose_device(device))

    @overload
    def __call__(
        self, points: Tensor, time: Any = None, *, channels: Iterable[str] | None = None
    ) -> dict[str, Tensor]: ...
    @overload
    def __call__(
        self, points: ArrayLike, time: Any = None, *, channels: Iterable[str] | None = None
    ) -> dict[str, Array]: ...
    def __call__(self, points: Any, time: Any = None, *, channels: Iterable[str] | None = None) -> Any:
        """The channels at (N, d) points, at one time or at (N,) times. Tensors in give tensors out.

        `channels` picks some of the `quantities`, such as "vorticity".
        """
        tensor = checked_points(self, points)
        names = checked_names(self, channels)
        times, own = checked_times(self, time, len(tensor)), [name for name in names if name in self.channels]
        found = self._evaluated(tensor, times, own)
        values = {
            name: found[name] if name in found else self._derive(self._derived[name], tensor, times) for name in names
        }
        return values if isinstance(points, Tensor) else {k: v.detach().numpy() for k, v in values.items()}

    def covers(self, points: ArrayLike | Tensor, time: Any = None, *, channel: str | None = None) -> Array:
        """(N,) booleans: where there is data, at one time or at (N,) times. By default that is the first time."""
        places = checked_points(self, points).detach().cpu().numpy()
        times = checked_times(self, time, len(places))
        source = self._derived[channel].source if channel and channel in self._derived else channel
        covered = self.support.narrower.get(str(source), self.support).covers(
            places, self.latent, None if times is None else times.detach().cpu().numpy()
        )
        if walls := getattr(self.network.body, "walls", None):
            covered[covered] = self._at_walls(walls.is_open, places[covered])
        return covered

    def clearance(self, points: ArrayLike) -> Array:
        """(N,): near its walls, about the distance from them, which is negative in the solid. Far off, it is huge."""
        places = checked_points(self, points).detach().cpu().numpy()
        if not (walls := getattr(self.network.body, "walls", None)):
            return np.full(len(places), 1e30)
        cell = self.box.sides[0] * walls.settings["sides"][0] / walls.settings["cells"][0]
        return np.where((gate := self._at_walls(walls, places)) < 0.999, gate * cell / walls.settings["rise"], 1e30)

    def _at_walls(self, function: Callable[[Tensor], Tensor], places: Array) -> Array:
        inputs, local = self.network.inputs, self.latent.to_world.inverse() @ places
        unit = local @ inputs.matrix[: self.dim, : self.dim].T + inputs.translation[: self.dim]
        return torch.cat([function(part.T) for part in torch.from_numpy(unit).split(1 << 15)]).numpy()

    def random_points(self, count: int, seed: int = 0) -> Array:
        """Returns so many random points at which the field has values, as an (N, d) array."""
        return self.support.random_points(self.latent, count, seed)

    def member(self, name: str) -> Field:
        """One of a family, where its data was."""
        if name not in self.members:
            raise InputError(
                f"{self.about.name} has no member '{name}'. Its members are: {', '.join(self.members) or 'none'}."
            )
        return dataclasses.replace(self, latent=self.members[name])

    def blend(self, weights: ArrayLike) -> Field:
        """A family with other scalars s, in the same pose: a weight for each member. They are made to sum to 1."""
        shares = frozen(weights, "A blend's weights")
        if shares.shape != (len(self.members),) or (shares < 0).any() or not shares.any():
            raise InputError(
                f"{self.about.name} has {len(self.members)} members. "
                "A blend needs a weight for each: none negative, and not all 0."
            )
        return dataclasses.replace(self, latent=Latent(self.latent.frame, self.latent.origin, shares / shares.sum()))

    def encode(self, cloud: ArrayLike | Tensor) -> Field:
        """The field with the z that its encoder reads from (N, 3) points that are spread over the whole surface.

        Of a family, it picks the member. A symmetric member keeps the pose that the field has.
        """
        if not isinstance(self.encoder, Encoder):
            raise InputError(f"{self.about.name} has no encoder for clouds. Use align, for a scan or a picture.")
        points = checked_points(self, cloud).detach().cpu().double()
        require_surface(points.numpy(), "The cloud")
        member, frame, origin = self.encoder(thinned(points))
        picked = self.blend(member) if self.members else self
        if picked.follows_clouds:
            return dataclasses.replace(self, latent=Latent(frame, origin, picked.latent.scalars))
        if not self.members:
            raise InputError(f"{self.about.name} is symmetric, so no frame can follow a cloud of it. Use align.")
        return picked

    @property
    def follows_clouds(self) -> bool:
        """Whether it has an encoder, and is, or is most like, a shape that is not symmetric."""
        symmetric = self.about.fit.encoder.symmetric
        is_symmetric = list(self.members)[self.latent.scalars.argmax()] in symmetric if self.members else symmetric
        return isinstance(self.encoder, Encoder) and not is_symmetric

    @property
    def follows_pictures(self) -> bool:
        """Whether it has an encoder for pictures, and a frame that is neither blank nor symmetric."""
        return isinstance(self.encoder, PictureEncoder) and not self.about.fit.encoder.featureless

    def module(self) -> SINR:
        """A copy of its network, as a torch module that can be trained further. Its z by default is this field's."""
        from sinr_viewer.fields.module import SINR

        return SINR.of(self)

    def save(self, path: PathLike, *, embed_frames: bool = False) -> None:
        """Write a `.sinr` file, with z as it is now. It names its photographs' files, unless it is to embed them."""

        save(self, path, embed_frames=embed_frames)

    def __repr__(self) -> str:
        return f"<Field {self.about.name!r}: {self.dim}D, {', '.join(self.channels)}, on {self.device}>"

    def _evaluated(self, points: Tensor, times: Tensor | None, names: Sequence[str]) -> dict[str, Tensor]:
        return evaluate(self.network, self.latent, points, times, names, self.device)

    def _derive(self, quantity: Quantity, points: Tensor, times: Tensor | None) -> Tensor:
        def source(x: Tensor, t: Tensor | None) -> dict[str, Tensor]:
            return self._evaluated(x, t, [quantity.source, *quantity.others])

        def piece(rows: slice) -> Tensor:
            with torch.inference_mode(False):
                return derive(quantity, source, points[rows], None if times is None else times[rows])

        with using(self.device):  # Gradients run back through the device.
            is_plain = self.device == CPU and points.is_cpu and not (self.latent.is_live or is_live(points, times))
            if not (is_plain and quantity.differentiates and len(points) >= _WORTH_SHARING):
                return derive(quantity, source, points, times)
            step = -(-len(points) // torch.get_num_threads())
            return torch.cat(on_all_cores(piece, [slice(k, k + step) for k in range(0, len(points), step)]))
