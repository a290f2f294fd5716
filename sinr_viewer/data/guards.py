"""The limits on input, and what keeps a library's reaction to a damaged file down to one message."""

import os
import struct
import threading
import traceback
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sinr_viewer.errors import InputError

LIMITS = {
    "triangles": 50_000_000,
    "points": 50_000_000,
    "rows": 50_000_000,
    "nodes": 512**3,
    "pixels": 8192 * 8192,
    "voxels": 1024**3,
}
_DAMAGE = (
    *(ValueError, LookupError, ArithmeticError, OSError, EOFError),
    *(RuntimeError, SyntaxError, struct.error, zlib.error),
)
# These libraries stumble over damage as over a bug. The same errors in our own code are bugs.
_STUMBLES: tuple[type[Exception], ...] = (TypeError, AttributeError, AssertionError, NameError)
_PARSERS = {"trimesh", "nibabel", "PIL", "pyvista", "numpy", "tifffile", "nrrd", "scipy", "h5py", "xarray", "zarr"}
_ALWAYS_FITS = 1e8  # Bytes.
_STDERR = threading.RLock()


def require_at_most(name: object, count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{name}: has {count:,} {what}, and the limit is {LIMITS[what]:,}.")


def require_memory(name: object, size: float) -> None:
    """Before so many bytes are asked for."""
    if size > _ALWAYS_FITS:
        import psutil

        if size > (free := psutil.virtual_memory().available):
            raise InputError(f"{name}: would take {size / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free.")


def truncated(name: object, claimed: str, held: int | None = None) -> InputError:
    holds = "fewer" if held is None else f"{max(held, 0):,}"
    return InputError(f"{name}: is truncated: its header claims {claimed}, and it holds {holds}.")


@contextmanager
def decoding(name: object, kind: str, *also: type[Exception]) -> Iterator[None]:
    """Turns the many errors that parsers raise on a damaged file into one, and hides their warnings."""
    damage: tuple[type[Exception], ...] = (*_DAMAGE, *also)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except damage + _STUMBLES as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        if not isinstance(error, damage) and frame.f_globals["__name__"].partition(".")[0] not in _PARSERS:
            raise
        cause = " ".join(str(error).split())[:160].rstrip(".") or type(error).__name__
        raise InputError(f"{name}: is damaged, truncated or not {kind} ({cause}).") from error


@contextmanager
def silenced() -> Iterator[None]:
    """Discards what C libraries write straight to standard error."""
    with _STDERR, Path(os.devnull).open("wb") as sink:
        kept = os.dup(2)
        os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
