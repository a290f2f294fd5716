"""What every layer has: the types that it takes and gives, which are checked wherever layers meet."""

from itertools import pairwise
from typing import Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from sinr_viewer.domains.curved.neighbours import Framed
from sinr_viewer.errors import InputError
from sinr_viewer.steerable.fields import Fields


class Layer(nn.Module):
    """Maps are plain tensors. A layer notes the types of its output, so that the next one can check them."""

    def __init__(self, takes: Fields, gives: Fields) -> None:
        super().__init__()
        self.takes, self.gives = takes, gives

    def forward(self, maps: Tensor, manifold: Framed | None = None) -> Tensor:
        """Of (B, C, H, W) maps, or of (B, C, V) features on a `manifold`."""
        if (given := getattr(maps, "field_types", None)) and given[0] != self.takes.tag[0]:
            raise InputError(f"{type(self).__name__} takes {self.takes}, but was given {given[1]}.")
        if maps.ndim not in (3, 4) or maps.shape[1] != self.takes.size:
            wanted = f"(B, {self.takes.size}, H, W) or (B, {self.takes.size}, V), not {tuple(maps.shape)}"
            raise InputError(f"{type(self).__name__} takes {self.takes}: maps of the shape {wanted}.")
        result = self.map(maps) if maps.ndim == 4 else self.on_surface(maps, manifold)
        result.field_types = self.gives.tag  # type: ignore[attr-defined]
        return result

    def map(self, maps: Tensor) -> Tensor:
        raise NotImplementedError

    def on_surface(self, features: Tensor, surface: Framed | None) -> Tensor:
        raise InputError(f"{type(self).__name__} takes planar maps of the shape (B, {self.takes.size}, H, W).")

    def after(self, surface: Framed) -> Framed:
        """The manifold that its output lies on."""
        return surface

    def checked(self, features: Tensor, surface: Framed | None) -> Framed:
        if surface is None or len(surface.vertices) != features.shape[2]:
            has = "" if surface is None else f", and this one has {len(surface.vertices):,}"
            raise InputError(
                f"{type(self).__name__} needs the features' Manifold of {features.shape[2]:,} vertices{has}."
            )
        return surface

    def keep(self, name: str, values: ArrayLike) -> None:
        """A constant that goes with the layer to a device or a dtype, and is not stored with its weights."""
        tensor = torch.tensor(values)
        self.register_buffer(name, tensor.float() if tensor.is_floating_point() else tensor, persistent=False)

    def extra_repr(self) -> str:
        return f"{self.takes.names} → {self.gives}"


class AtEachPoint(Layer):
    """It looks at no neighbour, so it is the same in the plane and on a surface."""

    def on_surface(self, features: Tensor, surface: Framed | None) -> Tensor:
        return self.map(features[..., None])[..., 0]


class Sequential(Layer):
    def __init__(self, *layers: Layer) -> None:
        if not layers or not all(isinstance(layer, Layer) for layer in layers):
            raise InputError("A steerable network is one or more steerable layers: others have no types to check.")
        for index, (first, second) in enumerate(pairwise(layers), start=1):
            if first.gives != second.takes:
                raise InputError(
                    f"Layer {index} ({type(first).__name__}) gives {first.gives}, "
                    f"but layer {index + 1} ({type(second).__name__}) takes {second.takes}."
                )
        super().__init__(layers[0].takes, layers[-1].gives)
        self.layers = nn.Sequential(*layers)

    def map(self, maps: Tensor) -> Tensor:
        return self.layers(maps)

    def on_surface(self, features: Tensor, surface: Framed | None) -> Tensor:
        layer: Any
        for layer in self.layers:
            features, surface = layer(features, surface), surface and layer.after(surface)
        return features

    def after(self, surface: Framed) -> Framed:
        layer: Any
        for layer in self.layers:
            surface = layer.after(surface)
        return surface
