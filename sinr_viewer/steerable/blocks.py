"""What deeper networks need: residual blocks, dropout, and going on with a smaller group."""

import numpy as np
from torch import Tensor
from torch.nn import functional

from sinr_viewer.domains.curved.neighbours import Framed
from sinr_viewer.errors import InputError
from sinr_viewer.geometry.groups import PlaneGroup
from sinr_viewer.steerable.fields import Fields, Kind, Regular
from sinr_viewer.steerable.layer import AtEachPoint, Layer


class Residual(Layer):
    """The `body`'s output plus its input, which goes through a `shortcut` first if its types or its size differ."""

    def __init__(self, body: Layer, shortcut: Layer | None = None) -> None:
        beside = (shortcut.takes, shortcut.gives) if shortcut else (body.takes, body.takes)
        if beside != (body.takes, body.gives):
            raise InputError(f"A residual block from {body.takes} to {body.gives} needs a shortcut between those.")
        super().__init__(body.takes, body.gives)
        self.body, self.shortcut = body, shortcut

    def map(self, maps: Tensor) -> Tensor:
        return self.body(maps) + (self.shortcut(maps) if self.shortcut else maps)

    def on_surface(self, features: Tensor, surface: Framed | None) -> Tensor:
        return self.body(features, surface) + (self.shortcut(features, surface) if self.shortcut else features)

    def after(self, surface: Framed) -> Framed:
        return self.body.after(surface)


class Dropout(AtEachPoint):
    """In training, each field is dropped whole at each point, with the chance `p`."""

    fields: Tensor

    def __init__(self, fields: Fields, p: float = 0.5) -> None:
        if not 0 <= p <= 1:
            raise InputError(f"The chance of a dropout is from 0 to 1, not {p}.")
        super().__init__(fields, fields)
        self.p = p
        self.keep("fields", np.arange(len(fields.kinds)).repeat(fields.sizes))

    def map(self, maps: Tensor) -> Tensor:
        if not (self.training and self.p):
            return maps
        kept = functional.dropout(maps.new_ones(len(maps), len(self.takes.kinds), *maps.shape[2:]), self.p)
        return maps * kept.index_select(1, self.fields)


class Restrict(AtEachPoint):
    """The same features under a subgroup. A regular field becomes several of the subgroup's."""

    order: Tensor

    def __init__(self, fields: Fields, subgroup: str | PlaneGroup) -> None:
        group, smaller, kinds, order = fields.group, PlaneGroup.of(subgroup), list[Kind](), list[int]()
        if any(np.abs(group.nearest(g) - g).max() > 1e-6 for g in smaller.generators()):
            raise InputError(f"{smaller} is not a subgroup of {group}.")
        for kind in fields.kinds:
            own = _by_cosets(group, smaller) if isinstance(kind, Regular) else list(range(kind.size))
            kinds += [Regular(smaller)] * (kind.size // Regular(smaller).size) if isinstance(kind, Regular) else [kind]
            order += [len(order) + channel for channel in own]
        super().__init__(fields, Fields(smaller, tuple(kinds)))
        self.keep("order", order)

    def map(self, maps: Tensor) -> Tensor:
        return maps.index_select(1, self.order)


def _by_cosets(group: PlaneGroup, smaller: PlaneGroup) -> list[int]:
    elements, order = group.elements(), list[int]()
    for index, element in enumerate(elements):
        if index not in order:
            order += np.abs(smaller.elements()[:, None] @ element - elements).max(axis=(2, 3)).argmin(axis=1).tolist()
    return order
