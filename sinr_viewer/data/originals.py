"""The data that the demos were fitted to. The project holds none of it."""

import hashlib
import os
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from sinr_viewer.errors import InputError
from sinr_viewer.files import replacing


@dataclass(frozen=True)
class Original:
    """A `member` of the archive at `url`, which lies at `path` under SINR_DATA."""

    path: str
    url: str
    member: str
    sha256: str


_MIDDLEBURY = "https://vision.middlebury.edu/flow/data/comp/zip/"
ORIGINALS = {
    "bunny": [
        Original(
            "meshes/bun_zipper.ply",
            "https://graphics.stanford.edu/pub/3Dscanrep/bunny.tar.gz",
            "bunny/reconstruction/bun_zipper.ply",
            "e5bfa06a738e5c59e4c147c6edc17df99e09735daa3432391e841fba825a2a33",
        )
    ],
    "dimetrodon": [
        Original(
            "optical_flow/middlebury/Dimetrodon/flow10.flo",
            _MIDDLEBURY + "other-gt-flow.zip",
            "other-gt-flow/Dimetrodon/flow10.flo",
            "3b231e26f2a82513aac45c2cfc4af5df64857c126b9201b7abedb841e3a037b0",
        ),
        Original(
            "optical_flow/middlebury/Dimetrodon/frame10.png",
            _MIDDLEBURY + "other-color-twoframes.zip",
            "other-data/Dimetrodon/frame10.png",
            "5ce0af3e00b80c5fb8a9b85ceae2e51b454839a2a89a47633f0f3885982c505f",
        ),
        Original(
            "optical_flow/middlebury/Dimetrodon/frame11.png",
            _MIDDLEBURY + "other-color-twoframes.zip",
            "other-data/Dimetrodon/frame11.png",
            "7174b407aee61b6eec3d83c5111ea2f77eea41e58bbd48592e6d87600ad8e49b",
        ),
    ],
}


def _cache() -> Path:
    import pooch

    return Path(pooch.os_cache("sinr-viewer"))


def find_originals(demo: str) -> list[Path] | None:
    """A demo's original files, under SINR_DATA or from an earlier download. None if any is missing."""
    given = os.environ.get("SINR_DATA")
    for folder in (lambda: Path(given).expanduser() if given else None, _cache):
        if (root := folder()) and all((root / original.path).is_file() for original in ORIGINALS[demo]):
            return [root / original.path for original in ORIGINALS[demo]]
    return None


def download_originals(demo: str) -> list[Path]:
    """Fetch a demo's original files from their makers into the user's cache. Only ever called on request."""
    import pooch

    with tempfile.TemporaryDirectory() as scratch:
        for original in ORIGINALS[demo]:
            try:
                # The archives have no published checksums, so each member is checked instead.
                archive = Path(pooch.retrieve(original.url, known_hash=None, path=scratch))
                content = _member(archive, original.member)
            except (OSError, KeyError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
                raise InputError(f"{original.url}: could not be downloaded and unpacked ({error}).") from error
            if hashlib.sha256(content).hexdigest() != original.sha256:
                raise InputError(f"{original.url}: its {original.member} is not the expected file (wrong checksum).")
            (_cache() / original.path).parent.mkdir(parents=True, exist_ok=True)
            with replacing(_cache() / original.path) as draft:
                draft.write_bytes(content)
    return [_cache() / original.path for original in ORIGINALS[demo]]


def _member(archive: Path, name: str) -> bytes:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            return zipped.read(name)
    with tarfile.open(archive) as tar:
        stream = tar.extractfile(name)
        return stream.read() if stream else b""
