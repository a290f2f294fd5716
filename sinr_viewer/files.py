"""Reading and writing files so that a failure is clear and loses nothing."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sinr_viewer.errors import InputError

PathLike = str | os.PathLike[str]


def suffix_of(path: PathLike) -> str:
    """In lower case, and with both parts of ".nii.gz"."""
    return ".nii.gz" if str(path).lower().endswith(".nii.gz") else Path(path).suffix.lower()


def readable(path: PathLike) -> Path:
    """`path`, once it is known to be a file with something in it."""
    path = Path(path).expanduser()
    try:
        with path.open("rb") as stream:
            first = stream.read(1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error
    if not first:
        raise InputError(f"{path}: the file is empty.")
    return path


def writable(path: PathLike, suffixes: Iterable[str], inputs: Iterable[PathLike] = ()) -> Path:
    """`path`, checked before long work starts: it has a known suffix, can be made, and is no input."""
    path, suffixes = Path(path).expanduser(), list(suffixes)
    if suffix_of(path) not in suffixes:
        raise InputError(f"{path}: cannot be written: the name must end in {', '.join(suffixes)}.")
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path}: cannot be written: it is a folder.")
        if path.exists() and any(Path(given).exists() and path.samefile(given) for given in inputs):
            raise InputError(f"{path}: is an input, and inputs are never written over. Choose another name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path}: cannot be written: it is read-only.")
        tempfile.TemporaryFile(dir=path.parent).close()
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path of the same name, which takes the place of `path` only if the block succeeds."""
    target = path.resolve()
    with _writing(path), tempfile.TemporaryDirectory(dir=target.parent, prefix=".sinr-") as folder:
        draft = Path(folder) / path.name
        yield draft
        if target.is_file():
            shutil.copymode(target, draft)
        elif target.is_dir() and draft.is_dir():
            target.replace(Path(folder) / "old")
        draft.replace(target)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error}).") from error
