"""Solving for values on the globe's grid, and on a mesh."""
