"""Recipes and the training loop. The package is not called `fit`, because `sinr_viewer.fit` is the function."""

from sinr_viewer.fitting.schedule import fit
from sinr_viewer.fitting.table import RECIPES
from sinr_viewer.fitting.training import Progress

__all__ = ["RECIPES", "Progress", "fit"]
