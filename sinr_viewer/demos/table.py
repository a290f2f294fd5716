"""The one table of the demos, and opening a model by a demo's name or by its path."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sinr_viewer.errors import InputError
from sinr_viewer.files import PathLike, readable

if TYPE_CHECKING:
    import torch

    from sinr_viewer.fields import Field

_PACKAGE = Path(__file__).parent.parent
# A wheel has the models inside the package, and a checkout has them beside it.
FOLDER = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parent / "assets"
_MIDDLEBURY = "https://vision.middlebury.edu/flow/data/comp/zip/"


_WINDSPHARM = "https://raw.githubusercontent.com/ajdawson/windspharm/b3e7071257/windspharm/examples/example_data/"


@dataclass(frozen=True)
class Original:
    """A `member` of the archive at `url`, or with none that file itself, which lies at `path` under SINR_DATA."""

    path: str
    url: str
    member: str
    sha256: str


@dataclass(frozen=True)
class Demo:
    """It is fitted in so many `steps` and within any `size`, to its `originals` or else to data of our own making.

    The `subject` is a word for it, and the `line` says what it shows.
    """

    subject: str
    line: str
    credit: str
    steps: int
    originals: tuple[Original, ...] = ()
    size: str | None = None


TABLE = {
    "bunny": Demo(
        "bunny",
        "A shape, as occupancy and normals. The paper's first experiment.",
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
    "flow": Demo(
        "flow",
        "A vector field that changes in time. The second experiment.",
        "Appendix B of 'SINR: Equivariant Neural Vector Fields' (Ruhe and Forré, 2024).",
        1,
    ),
    "dimetrodon": Demo(
        "optical flow",
        "The optical flow between two photographs. The third experiment.",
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
        "optical flow",
        "A stereo pair's flow, which turns with its photograph.",
        "Middlebury 2014 stereo data (Scharstein and others, 2014), as scikit-image ships it.",
        10_000,
        size="450kB",
    ),
    "types": Demo(
        "set of fields",
        "The same numbers as scalars, vectors and tensors. Mirror them to see the difference.",
        "The rule for each type, with A the matrix of g.",
        1,
    ),
    "family": Demo(
        "family of shapes",
        "Three shapes in one network, with sliders that blend them.",
        "Three shapes of our own.",
        3000,
        size="400kB",
    ),
    "wind": Demo(
        "wind",
        "A year of the wind at 200 hPa, on the globe or on a map.",
        "Long-term monthly means at 200 hPa, from the examples of windspharm (Dawson, 2016).",
        1,
        tuple(
            Original(f"globe/{name}", _WINDSPHARM + name, "", checksum)
            for name, checksum in (
                ("uwnd_mean.nc", "f44e5d28748d428c614e96c681d7b412ece20ccf2e611a0ea4be7722e9a81bad"),
                ("vwnd_mean.nc", "b4ff6b6f13a39df4e6c08a351904cc074967c44b95922e305b0140fb4bcec8a7"),
            )
        ),
    ),
    "moebius": Demo(
        "set of fields",
        "A sign-flip, a flow and lines on a surface with one side.",
        "Fields of our own on the Möbius strip.",
        1,
    ),
    "turbulence": Demo(
        "flow",
        "Drag vortices, and a network forecasts what becomes of them.",
        "Trained on 2D Navier–Stokes, from a spectral solver of our own.",
        8000,
    ),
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
    """Returns the field that `source` names: a demo, or a `.sinr` file. Nothing in the file is run as code.

    It is evaluated on the `device`, which by default is CUDA if that works, and else the CPU.
    """
    from sinr_viewer.fields.loading import read_field  # Only now, so that a name can be checked without torch.

    return read_field(locate(source), device)
