"""The recipes. Each says which data it suits, and gives a field and its errors on withheld data."""

from collections.abc import Callable
from dataclasses import dataclass

from sinr_viewer.data import Dataset
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.recipes.default import best
from sinr_viewer.fitting.recipes.grids import grids
from sinr_viewer.fitting.recipes.paper import paper
from sinr_viewer.fitting.recipes.sines import sines
from sinr_viewer.fitting.training import Fitted, Run


@dataclass(frozen=True)
class Recipe:
    """`unsuited` gives the reason why it cannot fit such data under such laws, or nothing if it can."""

    fit: Callable[[Dataset, Run, Physics], Fitted]
    unsuited: Callable[[Dataset, Physics], str] = lambda data, physics: ""
    has_grids: bool = False


RECIPES = {
    "default": Recipe(best, has_grids=True),
    "grids": Recipe(grids, has_grids=True),
    "sines": Recipe(
        sines,
        lambda data, laws: (
            f"is for smooth values, not for a {data.kind}" * data.is_shape
            or "cannot have walls" * (laws.walls is not None)
        ),
    ),
    "paper": Recipe(
        paper, lambda _, laws: "is a plain MLP, which cannot be periodic or incompressible, or have walls" * bool(laws)
    ),
}
