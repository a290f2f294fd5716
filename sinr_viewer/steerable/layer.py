"""What every layer has: the types that it takes and gives, which are checked wherever layers meet."""

from itertools import pairwise

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from sinr_viewer.errors import InputError
from sinr_viewer.steerable.fields import Fields


class Layer(nn.Module):
    """Maps are plain tensors. A layer notes the types of its output, so that the next one can check them."""

    def __init__(self, takes: Fields, gives: Fields) -> None:
        super().__init__()
        self.takes, self.gives = takes, gives

    def forward(self, maps: Tensor) -> Tensor:
        if (given := getattr(maps, "field_types", None)) and given[0] != self.takes.tag[0]:
            raise InputError(f"{type(self).__name__} takes {self.takes}, but was given {given[1]}.")
        if maps.ndim != 4 or maps.shape[1] != self.takes.size:
            wanted = f"(B, {self.takes.size}, H, W), not {tuple(maps.shape)}"
            raise InputError(f"{type(self).__name__} takes {self.takes}: maps of the shape {wanted}.")
        result = self.map(maps)
        result.field_types = self.gives.tag  # type: ignore[attr-defined]
        return result

    def map(self, maps: Tensor) -> Tensor:
        raise NotImplementedError

    def keep(self, name: str, values: ArrayLike) -> None:
        """A constant that goes with the layer to a device or a dtype, and is not stored with its weights."""
        tensor = torch.tensor(values)
        self.register_buffer(name, tensor.float() if tensor.is_floating_point() else tensor, persistent=False)

    def extra_repr(self) -> str:
        return f"{self.takes.names} → {self.gives}"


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
