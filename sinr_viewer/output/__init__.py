"""Pictures, and mesh and grid files."""

from sinr_viewer.output.exports import export
from sinr_viewer.output.pictures import render

__all__ = ["export", "render"]
