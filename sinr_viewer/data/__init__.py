"""Datasets. A reader gives named arrays on a domain, and then `meaning` decides what they are."""

from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.positions import read_points
from sinr_viewer.data.readers.formats import SUFFIXES
from sinr_viewer.data.reading import read
from sinr_viewer.data.shapes import Shape
from sinr_viewer.data.values import Values

__all__ = ["SUFFIXES", "Dataset", "Shape", "Values", "read", "read_points"]
