"""NumPy's own files."""

from pathlib import Path

import numpy as np

from sinr_viewer.data.guards import decoding
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array


def read_npy(path: Path) -> Array:
    """An array of numbers. Mapping it checks its header against the file, and unpickles nothing."""
    with decoding(path, "a .npy array of numbers"):
        array = np.lib.format.open_memmap(path, mode="r")
    if array.dtype.kind not in "fiub":
        raise InputError(f"{path}: holds {array.dtype}, not real numbers.")
    return np.asarray(array)
