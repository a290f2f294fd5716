"""How figures look."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from sinr_viewer.errors import InputError

LARGEST_SIDE = 8000  # Pixels.
# Matplotlib's own font first. The others, where they are installed, have the scripts that it lacks.
_FONTS = (
    *("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai"),
    *("Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)
# Text stays text in SVG and PDF, and is never handed to TeX, whatever the user's own settings say.
SETTINGS: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.usetex": False, "savefig.bbox": "standard"}


@dataclass(frozen=True)
class Look:
    """The colours of the ground, of the text, and of the plate behind text."""

    ground: str
    ink: str
    plate: str


BACKGROUNDS = {
    "white": Look("#ffffffff", "#222222", "#ffffff"),
    "dark": Look("#000000ff", "#f0f0f0", "#000000"),
    "transparent": Look("#ffffff00", "#222222", "#ffffff"),
}


def look_of(background: str) -> Look:
    if background.lower() not in BACKGROUNDS:
        raise InputError(f"The background must be one of {', '.join(BACKGROUNDS)}, not '{background}'.")
    return BACKGROUNDS[background.lower()]


def text_style(ink: str, size: float) -> dict[str, Any]:
    return {"color": ink, "fontsize": size, "parse_math": False, "usetex": False, "fontfamily": _installed_fonts()}


@cache
def _installed_fonts() -> list[str]:
    from matplotlib.font_manager import get_font_names

    installed = set(get_font_names())
    return [name for name in _FONTS if name in installed]
