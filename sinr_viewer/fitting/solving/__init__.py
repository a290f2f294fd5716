"""Least squares for the linear part of a network."""
