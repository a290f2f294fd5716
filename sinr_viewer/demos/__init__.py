"""The demos: one table of them, their fitted models, and the data that they were fitted to."""

from sinr_viewer.demos.table import DEMOS, TABLE, load, locate

__all__ = ["DEMOS", "TABLE", "load", "locate"]
