"""What views and measures need of a field."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, Self

import torch

from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.model.network import Channel
from sinr_viewer.model.support import Support

if TYPE_CHECKING:
    from sinr_viewer.model.field import About, Picture


class FieldLike(Protocol):
    """Anything that can be evaluated and steered: a fitted `Field`, or the data itself."""

    @property
    def channels(self) -> Mapping[str, Channel]: ...
    @property
    def quantities(self) -> Mapping[str, Channel]:
        """The channels, and all that can be derived from them."""

    @property
    def latent(self) -> Latent: ...
    @property
    def support(self) -> Support: ...
    @property
    def about(self) -> "About": ...
    @property
    def pictures(self) -> tuple["Picture", ...]: ...
    @property
    def device(self) -> torch.device: ...
    @property
    def box(self) -> Transform:
        """From the unit box to the field's region in the world."""

    @property
    def steerable(self) -> bool:
        """Whether f(x; g·z) = ρ(g) f(g⁻¹x; z) holds by construction, so that cached geometry may be moved."""

    def __hash__(self) -> int: ...

    def covers(self, points: Any, time: Any = None) -> Array:
        """Where there is data, at one time or at one for each point. By default that is the first time."""

    def __call__(self, points: Any, time: Any = None, *, channels: Iterable[str] | None = None) -> Any: ...
    def __rmatmul__(self, g: Transform) -> Self: ...
