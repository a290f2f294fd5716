"""The recipes. Each says which data it suits, and gives a field and its errors on withheld data."""

from collections.abc import Callable
from dataclasses import dataclass

from sinr_viewer.data import Dataset
from sinr_viewer.fields import Errors, Field
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.recipes import choosing
from sinr_viewer.fitting.training import Run


@dataclass(frozen=True)
class Recipe:
    """`unsuited` gives the reason why it cannot fit such data under such laws, or nothing if it can."""

    fit: Callable[[Dataset, Run, Physics], tuple[Field, Errors]]
    unsuited: Callable[[Dataset, Physics], str] = lambda data, physics: ""


RECIPES = {
    "default": Recipe(choosing.best),
    "grids": Recipe(choosing.grids),
    "sines": Recipe(choosing.sines, lambda data, _: f"is for smooth values, not for a {data.kind}" * data.is_shape),
    "paper": Recipe(
        choosing.paper, lambda _, laws: "is a plain MLP, which cannot be periodic or incompressible" * bool(laws)
    ),
}
