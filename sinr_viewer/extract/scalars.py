"""One number at each point, by name: a scalar quantity, the size of any other, or one component."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.fields import Channel, FieldLike
from sinr_viewer.fields.derived import DIRECTION_COLOURS
from sinr_viewer.geometry import Array


@dataclass(frozen=True)
class Scalar:
    """Of the quantity `source`, which is of this `channel`: the component at a flat `index`, or else all of it."""

    name: str
    source: str
    channel: Channel
    index: int | None = None

    @property
    def is_size(self) -> bool:
        return self.index is None and bool(self.channel.type.shape)

    def of(self, values: Array) -> Array:
        """(N,), from the source's values."""
        flat = values.reshape(len(values), self.channel.type.size)
        return np.sqrt(np.einsum("ij,ij->i", flat, flat)) if self.is_size else flat[:, self.index or 0]

    def follows(self, matrix: Array) -> bool:
        """Whether steering by this matrix carries its values along unchanged."""
        rho, identity = self.channel.type.rho(matrix), np.eye(self.channel.type.size)
        kept = rho.T @ rho if self.is_size else rho[self.index or 0]
        return bool(np.allclose(kept, identity if self.is_size else identity[self.index or 0], atol=1e-9))


def scalars_of(field: FieldLike) -> Mapping[str, Scalar]:
    """Components are along the world's axes, and named as "velocity x". A globe has "velocity east" in their place."""
    plane, surface = field.about.plane, field.about.surface
    return _scalars(
        tuple(field.quantities.items()), "" if surface and surface.is_globe else plane.axes if plane else "xyz"
    )


@lru_cache(maxsize=32)
def _scalars(quantities: tuple[tuple[str, Channel], ...], axes: str) -> dict[str, Scalar]:
    found = {}
    for source, channel in quantities:
        found[source] = Scalar(source, source, channel)
        has_components = axes and channel.type.rank in (1, 2) and not source.startswith(DIRECTION_COLOURS)
        for index, part in enumerate(channel.type.components if has_components else ()):
            name = f"{source} {part.translate(str.maketrans('xy', axes[:2]))}"
            if not (channel.type.symmetric and part > part[::-1]):
                found.setdefault(name, Scalar(name, source, channel, index))
    return found


def usual_name(field: FieldLike, name: str) -> str:
    """For another spelling, such as "Velocity_x", "u", "speed" or "|velocity|"."""
    if name in (scalars := scalars_of(field)):
        return name
    vector = next((key for key, channel in field.channels.items() if channel.type.rank == 1), "")
    others = {"speed": vector, "u": f"{vector} x", "v": f"{vector} y", "w": f"{vector} z", "q": "Q-criterion"}
    others |= {"u": f"{vector} east", "v": f"{vector} north"} if f"{vector} east" in scalars else {}
    spellings = {key: own for key, own in others.items() if own in scalars} | {_key(own): own for own in scalars}
    return spellings.get(_key(name), name)


def scalar_named(field: FieldLike, name: str) -> Scalar:
    if (scalar := scalars_of(field).get(usual_name(field, str(name)))) is None:
        raise InputError(f"{field.about.name} has no quantity '{name}', only {', '.join(scalars_of(field))}.")
    return scalar


def _key(name: str) -> str:
    return re.sub(r"[\s_.-]+", " ", name.strip("| ").lower())
