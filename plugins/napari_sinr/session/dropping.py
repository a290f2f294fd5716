"""Which of the files that are dropped on the window, or chosen under File > Open, are ours and which stay napari's."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakMethod

from qtpy.QtWidgets import QMainWindow, QSplitter

from sinr_viewer.data import SUFFIXES
from sinr_viewer.data.readers.formats import is_store
from sinr_viewer.data.readers.images.flow import may_be_flow
from sinr_viewer.data.readers.npy import read_npy
from sinr_viewer.data.sources import files_in
from sinr_viewer.errors import InputError
from sinr_viewer.files import suffix_of

PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".ppm", ".pgm", ".tif", ".tiff")


def take_drops(window: QMainWindow, open_ours: Callable[[Sequence[str]], None]) -> None:
    """napari picks a reader by the suffix alone, and for one file at a time, so this steps in before it does.

    It has no public hook for that. Should this one go, the manifest's reader still opens the suffixes that it claims.
    """

    def either(theirs: WeakMethod[Any], paths: list[str], *given: Any, **options: Any) -> None:
        if not any(map(options.get, ("choose_plugin", "plugin", "layer_type"))) and are_ours(paths):
            open_ours(paths)
        elif open_theirs := theirs():
            open_theirs(paths, *given, **options)

    for part in window.findChildren(QSplitter):
        if hasattr(part, "_qt_open"):
            part._qt_open = partial(either, WeakMethod(part._qt_open))  # Weakly, so that a closed viewer is freed.


def are_ours(paths: Sequence[str | Path]) -> bool:
    """Pictures come along with a flow, but alone they are napari's."""
    files = [Path(path) for path in paths]
    try:
        are_known = all(file.is_dir() or (file.is_file() and suffix_of(file) in SUFFIXES) for file in files)
        return are_known and any(map(_is_ours, files))
    except (InputError, OSError):
        return False


def _is_ours(path: Path) -> bool:
    if path.is_dir():
        return _is_our_store(path) if is_store(path) else any(map(_is_ours, files_in(path)[0][:3]))
    if suffix_of(path) == ".csv":
        with path.open("rb") as stream:
            return not stream.readline(64).startswith((b"index,axis-0", b"index,shape-type"))  # napari's own.
    if suffix_of(path) == ".npy":
        shape, is_real = (array := read_npy(path)).shape, array.dtype.kind == "f"
        is_table = len(shape) == 2 and shape[1] <= 9
        return is_table or (is_real and len(shape) > 2 and (2 in shape or (len(shape) > 3 and 3 in shape)))
    return may_be_flow(path) if suffix_of(path) in PICTURES else True


def _is_our_store(folder: Path) -> bool:
    """An OpenFOAM case, xarray's store or one of our exports. napari pages through other Zarr arrays lazily."""
    notes = (file for name in ("zarr.json", ".zattrs") for file in (folder / name, *folder.glob(f"*/{name}")))
    text = "".join(file.read_text(encoding="utf-8", errors="replace") for file in notes if file.is_file())
    is_named = any(mark in text for mark in ('"sinr-viewer"', '"dimension_names"', '"_ARRAY_DIMENSIONS"'))
    return (folder / "system").is_dir() or (is_named and '"multiscales"' not in text)
