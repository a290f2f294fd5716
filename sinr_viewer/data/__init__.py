"""One module for each kind of input. Each gives a Dataset, and loads its libraries only when it is used."""

from sinr_viewer.data.dataset import Cloud, Dataset, Mesh, Samples
from sinr_viewer.data.reading import read

__all__ = ["Cloud", "Dataset", "Mesh", "Samples", "read"]
