"""The data that the demos were fitted to. The project holds none of it."""

import hashlib
import os
import tarfile
import tempfile
import zipfile
from pathlib import Path

from sinr_viewer.demos.table import TABLE
from sinr_viewer.errors import InputError
from sinr_viewer.files import replacing


def _cache() -> Path:
    import pooch

    return Path(pooch.os_cache("sinr-viewer"))


def find_originals(demo: str) -> list[Path] | None:
    """A demo's original files, under SINR_DATA or from an earlier download. None if any is missing."""
    given = os.environ.get("SINR_DATA")
    for folder in (lambda: Path(given).expanduser() if given else None, _cache):
        if (root := folder()) and all((root / original.path).is_file() for original in TABLE[demo].originals):
            return [root / original.path for original in TABLE[demo].originals]
    return None


def download_originals(demo: str) -> list[Path]:
    """Fetch a demo's original files from their makers into the user's cache. Only ever called on request."""
    import pooch

    with tempfile.TemporaryDirectory() as scratch:
        for original in TABLE[demo].originals:
            try:
                # The archives have no published checksums, so each member is checked instead.
                archive = Path(pooch.retrieve(original.url, known_hash=None, path=scratch))
                content = _member(archive, original.member)
            except (OSError, KeyError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
                raise InputError(f"{original.url}: could not be downloaded and unpacked ({error}).") from error
            if hashlib.sha256(content).hexdigest() != original.sha256:
                raise InputError(
                    f"{original.url}: its {original.member or 'content'} is not the expected file (wrong checksum)."
                )
            (_cache() / original.path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(_cache() / original.path) as draft:
                draft.write_bytes(content)
    return [_cache() / original.path for original in TABLE[demo].originals]


def _member(archive: Path, name: str) -> bytes:
    if not name:
        return archive.read_bytes()
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            return zipped.read(name)
    with tarfile.open(archive) as tar:
        stream = tar.extractfile(name)
        return stream.read() if stream else b""
