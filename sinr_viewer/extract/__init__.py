"""A field's surfaces and grids."""

from sinr_viewer.extract.lattice import Lattice
from sinr_viewer.extract.surface import Surface, has_surface, surface

__all__ = ["Lattice", "Surface", "has_surface", "surface"]
