"""One module for each kind of input. Each gives a Dataset, and loads its libraries only when it is used."""

from sinr_viewer.data.dataset import Cloud, Dataset, Mesh, Samples
from sinr_viewer.data.formats import SUFFIXES, read_points
from sinr_viewer.data.reading import read

__all__ = ["SUFFIXES", "Cloud", "Dataset", "Mesh", "Samples", "read", "read_points"]
