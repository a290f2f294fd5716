"""A field's surfaces and grids."""

from sinr_viewer.extract.lattice import Lattice
from sinr_viewer.extract.surface import has_surface, surface

__all__ = ["Lattice", "has_surface", "surface"]
