"""A steerable neural field: a network and a latent."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, overload

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from sinr_viewer.errors import InputError
from sinr_viewer.files import KnownFile, PathLike
from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.geometry.plane import Plane
from sinr_viewer.geometry.transform import floating, frozen
from sinr_viewer.model.derived import Quantity, derive, quantities_of
from sinr_viewer.model.devices import choose_device, using
from sinr_viewer.model.encoder import Encoder, require_surface, thinned
from sinr_viewer.model.evaluator import evaluate
from sinr_viewer.model.network import Channel, Network
from sinr_viewer.model.picture_encoder import PictureEncoder
from sinr_viewer.model.support import Support


@dataclass(frozen=True)
class About:
    """What a field's numbers mean, and where they came from. `fit` records how it was made and scored.

    `inputs` are the files that it was made from, and `frames` are those that hold its photographs, in order.
    """

    name: str = "field"
    y_down: bool = False
    time_range: tuple[float, float] | None = None
    position_unit: str = ""
    time_unit: str = ""
    credit: str = ""
    fit: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    plane: Plane | None = None
    inputs: tuple[KnownFile, ...] = ()
    frames: tuple[KnownFile, ...] = ()


@dataclass(frozen=True, eq=False)
class Picture:
    """A photograph that belongs to a 2D field: (H, W, 3) uint8 `pixels` that fill the support's box.

    One that is `embedded` came inside a `.sinr`, which may be its only copy.
    """

    pixels: Array
    embedded: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Field:
    """f(x; z). `g @ field` has the latent g·z and the same network, so the whole field follows g exactly.

    A family has `members`: the latents that put each on its own data.
    """

    network: Network
    latent: Latent
    support: Support
    about: About = About()
    pictures: tuple[Picture, ...] = ()
    device: torch.device = dataclasses.field(default_factory=choose_device)
    members: Mapping[str, Latent] = dataclasses.field(default_factory=dict)
    encoder: Encoder | PictureEncoder | None = None

    steerable = True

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
        return _derived_from(tuple(self.channels.items()), self.about.position_unit)

    @property
    def box(self) -> Transform:
        """From the unit box to the field's region in the world; `box.bounds()` gives its corners."""
        return self.support.placed(self.latent)

    @property
    def cells(self) -> Array:
        """How many of the network's finest cells lie along each side of the box. 0 if it has no grids."""
        settings = self.network.body.settings
        cells = np.max(settings.get("levels", [[0] * self.dim]), axis=0)[: self.dim]
        # Where cells crowd, it takes more even ones to match them.
        crowding = [
            1 / (np.diff(at).min() * (len(at) - 1)) if at else 1 for at in settings.get("knots") or [[]] * self.dim
        ]
        return np.ceil(cells * np.minimum(crowding[: self.dim], 4) - 1e-6)

    def __rmatmul__(self, g: Transform) -> Field:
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
        tensor = self._points(points)
        names = list(
            dict.fromkeys(self.channels if channels is None else [channels] if isinstance(channels, str) else channels)
        )
        for name in names:
            if name not in self.channels and name not in self._derived:
                raise InputError(f"{self.about.name} has no channel '{name}', only {', '.join(self.quantities)}.")
        times, own = self._times(time, len(tensor)), [name for name in names if name in self.channels]
        found = evaluate(self.network, self.latent, tensor, times, own, self.device)
        values = {
            name: found[name] if name in found else self._derive(self._derived[name], tensor, times) for name in names
        }
        return values if isinstance(points, Tensor) else {k: v.detach().numpy() for k, v in values.items()}

    def covers(self, points: ArrayLike | Tensor, time: Any = None) -> Array:
        """(N,) booleans: where there is data, at one time or at (N,) times. By default that is the first time."""
        places = self._points(points).detach().cpu().numpy()
        times = self._times(time, len(places))
        return self.support.covers(places, self.latent, None if times is None else times.detach().cpu().numpy())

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
        points = self._points(cloud).detach().cpu().double()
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
        symmetric = self.about.fit.get("encoder", {}).get("symmetric", [])
        is_symmetric = list(self.members)[self.latent.scalars.argmax()] in symmetric if self.members else symmetric
        return isinstance(self.encoder, Encoder) and not is_symmetric

    @property
    def follows_pictures(self) -> bool:
        """Whether it has an encoder for pictures, and a frame that is neither blank nor symmetric."""
        return isinstance(self.encoder, PictureEncoder) and not self.about.fit.get("encoder", {}).get("featureless")

    def save(self, path: PathLike, *, embed_frames: bool = False) -> None:
        """Write a `.sinr` file, with z as it is now. It names its photographs' files, unless it is to embed them."""
        from sinr_viewer.model.storage import save

        save(self, path, embed_frames=embed_frames)

    def __repr__(self) -> str:
        return f"<Field {self.about.name!r}: {self.dim}D, {', '.join(self.channels)}, on {self.device}>"

    def _derive(self, quantity: Quantity, points: Tensor, times: Tensor | None) -> Tensor:
        def source(x: Tensor, t: Tensor | None) -> Tensor:
            return evaluate(self.network, self.latent, x, t, [quantity.source], self.device)[quantity.source]

        with using(self.device):  # Gradients run back through the device.
            return derive(quantity, source, points, times)

    def _points(self, points: Any) -> Tensor:
        tensor = _finite_tensor(points, "Points")
        if tensor.ndim != 2 or tensor.shape[1] != self.dim:
            raise InputError(
                f"{self.about.name} is a {self.dim}D field, so points must have the shape (N, {self.dim}), "
                f"not {tuple(tensor.shape)}."
            )
        return tensor

    def _times(self, time: Any, count: int) -> Tensor | None:
        """A steady field is the same at every time."""
        span = self.about.time_range
        times = _finite_tensor((span[0] if span else 0.0) if time is None else time, "The time")
        if times.shape not in ((), (1,), (count,)):
            raise InputError(f"The time must be one number or {count}, not of shape {tuple(times.shape)}.")
        return times.expand(count) if span else None


@lru_cache(maxsize=32)
def _derived_from(channels: tuple[tuple[str, Channel], ...], position_unit: str) -> Mapping[str, Quantity]:
    return quantities_of(dict(channels), position_unit)


def _finite_tensor(values: Any, what: str) -> Tensor:
    if not isinstance(values, Tensor):
        try:
            values = torch.from_numpy(np.require(values, np.float64, ["C", "W"]))
        except (TypeError, ValueError) as error:
            raise InputError(f"{what} must be an array of numbers.") from error
    tensor = floating(values)
    tensor = tensor if tensor.dtype == torch.float64 else tensor.float()
    if tensor.numel() and not (
        np.isfinite(tensor.detach().numpy()).all() if tensor.is_cpu else tensor.isfinite().all()
    ):
        raise InputError(f"{what} must be finite, not NaN or infinity.")
    return tensor
