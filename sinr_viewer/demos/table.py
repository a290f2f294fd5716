"""The one table of the demos, and opening a model by a demo's name or by its path."""

from dataclasses import dataclass
from pathlib import Path

import torch

from sinr_viewer.errors import InputError
from sinr_viewer.fields import Field
from sinr_viewer.fields.loading import read_field
from sinr_viewer.files import PathLike, readable

_PACKAGE = Path(__file__).parent.parent
# A wheel has the models inside the package, and a checkout has them beside it.
FOLDER = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
_MIDDLEBURY = "https://vision.middlebury.edu/flow/data/comp/zip/"


@dataclass(frozen=True)
class Original:
    """A `member` of the archive at `url`, which lies at `path` under SINR_DATA."""

    path: str
    url: str
    member: str
    sha256: str


@dataclass(frozen=True)
class Demo:
    """It is fitted in so many `steps` and within any `size`, to its `originals` or else to data of our own making."""

    credit: str
    steps: int
    originals: tuple[Original, ...] = ()
    size: str | None = None


TABLE = {
    "bunny": Demo(
        "Stanford Computer Graphics Laboratory (Turk and Levoy, 1994). For research, not for commercial use.",
        6000,
        (
            Original(
                "meshes/bun_zipper.ply",
                "https://graphics.stanford.edu/pub/3Dscanrep/bunny.tar.gz",
                "bunny/reconstruction/bun_zipper.ply",
                "e5bfa06a738e5c59e4c147c6edc17df99e09735daa3432391e841fba825a2a33",
            ),
        ),
        "235kB",
    ),
    "flow": Demo("Appendix B of 'SINR: Equivariant Neural Vector Fields' (Ruhe and Forré, 2024).", 1),
    "dimetrodon": Demo(
        "Middlebury flow benchmark (Baker, Scharstein, Lewis, Roth, Black and Szeliski, 2011).",
        10_000,
        (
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
        ),
        "195kB",
    ),
    "motorcycle": Demo(
        "Middlebury 2014 stereo data (Scharstein and others, 2014), as scikit-image ships it.", 10_000, size="450kB"
    ),
    "types": Demo("The rule for each type, with A the matrix of g.", 1),
    "family": Demo("Three shapes in one network. The sliders on s blend them.", 3000, size="400kB"),
}
DEMOS = tuple(TABLE)


def locate(source: PathLike) -> Path:
    """The file of a demo's name or of a path."""
    path = Path(source).expanduser()
    if isinstance(source, str) and source.lower() in DEMOS:
        return FOLDER / f"{source.lower()}.sinr"
    if not path.suffix and len(path.parts) <= 1 and not path.is_file():
        raise InputError(f"'{source}' is neither a demo nor a file. The demos are: {', '.join(DEMOS)}.")
    return readable(path)


def load(source: PathLike, *, device: str | torch.device | None = None) -> Field:
    """Open a demo by its name, or a `.sinr` file. Nothing in the file is run as code."""
    return read_field(locate(source), device)
