"""What views and measures need of a field."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, Self

import torch

from sinr_viewer.fields.about import About, Picture
from sinr_viewer.fields.channels import Channel
from sinr_viewer.geometry import Array, Latent, Transform


class FieldLike(Protocol):
    """Anything that can be evaluated and steered: a fitted `Field`, the data itself, or a user's module."""

    @property
    def channels(self) -> Mapping[str, Channel]: ...
    @property
    def quantities(self) -> Mapping[str, Channel]:
        """The channels, and all that can be derived from them."""

    @property
    def latent(self) -> Latent: ...
    @property
    def about(self) -> About: ...
    @property
    def pictures(self) -> tuple[Picture, ...]: ...
    @property
    def device(self) -> torch.device: ...
    @property
    def box(self) -> Transform:
        """From the unit box to the field's region in the world."""

    @property
    def steerable(self) -> bool:
        """Whether f(x; g·z) = ρ(g) f(g⁻¹x; z) holds by construction, so that cached geometry may be moved."""

    @property
    def origin_word(self) -> str:
        """What gives the values, in a word for users: "network" or "data"."""

    def random_points(self, count: int, seed: int = 0) -> Array:
        """(count, d) points of its region, which are the same ones in every pose."""

    def __hash__(self) -> int: ...

    def covers(self, points: Any, time: Any = None, *, channel: str | None = None) -> Array:
        """Where there is data, at one time or at one for each point. By default that is the first time."""

    def __call__(self, points: Any, time: Any = None, *, channels: Iterable[str] | None = None) -> Any: ...
    def __rmatmul__(self, g: Transform) -> Self: ...
