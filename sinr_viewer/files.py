"""Reading and writing files so that a failure is clear and loses nothing."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import chain, count
from pathlib import Path
from typing import TypeGuard

from sinr_viewer import progress
from sinr_viewer.errors import InputError

PathLike = str | os.PathLike[str]
_END = 1 << 16  # Bytes.


def is_path(given: object) -> TypeGuard[PathLike]:
    return isinstance(given, str | os.PathLike)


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


@dataclass(frozen=True)
class KnownFile:
    """A file that a field was made from. It is recognised at its `path`, and elsewhere by its `digest`.

    Without a digest, only its name is known, in which * stands for any text.
    """

    path: Path
    digest: str

    @classmethod
    def of(cls, path: PathLike) -> "KnownFile":
        return cls(Path(path).expanduser().resolve(), digest_of(Path(path).expanduser()))

    @classmethod
    def decoded(cls, stored: Mapping[str, str], folder: Path) -> "KnownFile":
        """It may have been moved along with the file in `folder` that names it."""
        named, beside = (
            cls((folder / at).resolve(), stored["digest"]) for at in (stored["path"], Path(stored["path"]).name)
        )
        return beside if not named.path.exists() and beside.is_unchanged else named

    def encoded(self, folder: Path) -> dict[str, str]:
        return {"path": relative(self.path, folder), "digest": self.digest}

    @property
    def is_unchanged(self) -> bool:
        return bool(self.digest) and digest_of(self.path) == self.digest

    def lies_at(self, path: Path, digest: str) -> bool:
        if not self.digest:
            return fnmatch(path.name, self.path.name.replace("[", "[[]"))
        return digest == self.digest or (self.path.exists() and path.samefile(self.path))


def digest_of(path: Path) -> str:
    """Of a file's size and its two ends, so that a large file costs no more. Empty if it cannot be read."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return ""
    with path.open("rb") as stream:
        start, size = stream.read(_END), path.stat().st_size
        stream.seek(max(size - _END, len(start)))
        return hashlib.sha256(b"%d " % size + start + stream.read()).hexdigest()[:32]


def relative(path: Path, folder: Path) -> str:
    """On Windows there is no relative path to another drive."""
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()


def free_name(path: Path) -> Path:
    """`path`, or if that is taken, the same with -2, -3, … before its suffix."""
    stem = path.name[: len(path.name) - len(suffix_of(path))]
    numbered = (path.with_name(f"{stem}-{n}{path.name[len(stem) :]}") for n in count(2))
    return next(name for name in chain([path], numbered) if not name.exists())


def writable(path: PathLike, suffixes: Iterable[str], inputs: Iterable[PathLike | KnownFile] = ()) -> Path:
    """`path`, checked before long work starts: it has a known suffix, can be made, and is no input."""
    path, suffixes = Path(path).expanduser(), list(suffixes)
    if suffix_of(path) not in suffixes:
        raise InputError(f"{path}: cannot be written: the name must end in {', '.join(suffixes)}.")
    with _writing(path):
        if path.is_dir():
            raise InputError(f"{path}: cannot be written: it is a folder.")
        if path.exists() and _is_among(path, inputs):
            raise InputError(f"{path}: is an input, and inputs are never written over. Choose another name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path}: cannot be written: it is read-only.")
        with _scratch(path.parent):
            return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path of the same name, which takes the place of `path` only if the block succeeds."""
    target = path.resolve()
    with _writing(path), _scratch(target.parent) as folder:
        draft = folder / path.name
        yield draft
        progress.report(1.0)  # The last moment at which it can be cancelled.
        if target.is_file():
            shutil.copymode(target, draft)
        elif target.is_dir() and draft.is_dir():
            target.replace(folder / "old")
        draft.replace(target)


def _is_among(path: Path, inputs: Iterable[PathLike | KnownFile]) -> bool:
    digest = digest_of(path)
    return any(
        given.lies_at(path, digest) if isinstance(given, KnownFile) else Path(given).exists() and path.samefile(given)
        for given in inputs
    )


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """Not `tempfile`'s: on Windows its folders pass an owner-only ACL on to their files, and where writing is
    denied it tries two billion names."""
    (folder := parent / f".sinr-{uuid.uuid4().hex[:12]}").mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error}).") from error
