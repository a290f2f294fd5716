"""z itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Arrows
from sinr_viewer.views.view import Sight, View

FRAME_COLOURS = ("#ff4d4d", "#3ddc6b", "#4d9bff")


@dataclass(frozen=True, kw_only=True)
class FrameView(View):
    name = "z"
    tip = "The latent's vectors, from its origin: the first is red, the second green, the third blue."
    asked: bool = False  # It is in a figure of a user's field only if it was switched on.

    @classmethod
    def default_for(cls, field: FieldLike) -> Self:
        return cls(shown=not field.about.surface or bool(field.about.fit.demo))

    def changed(self, field: FieldLike, settings: Mapping[str, Any]) -> Self:
        return super().changed(field, {"asked": bool(settings.get("shown", self.asked)), **settings})

    @property
    def follows(self) -> bool:
        return True

    def time_range(self, field: FieldLike, display: DisplayScale) -> None:
        return None

    def vectors(self, field: FieldLike, display: DisplayScale) -> Array:
        """In 3D the origin is often inside a shape, so the arrows reach out of it."""
        return field.latent.frame.T * display.unit * (0.75 if field.latent.dim == 3 else 0.3)

    def shears(self, field: FieldLike) -> bool:
        return True

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Arrows:
        latent, shown = field.latent, len(sight.centre)
        vectors = self.vectors(field, display)
        width = float(np.linalg.norm(vectors, axis=1).max()) * (0.024 if latent.dim == 3 else 0.04)
        colours = np.array([rgba(colour) for colour in FRAME_COLOURS[: latent.dim]])
        return Arrows(
            np.tile(latent.origin[:shown], (latent.dim, 1)),
            vectors[:, :shown],
            colours,
            width,
            rim=True,
            sides=16,
        )
