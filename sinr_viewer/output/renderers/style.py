"""How figures look."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from sinr_viewer.errors import InputError
from sinr_viewer.views.colours import ColourScale, table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
    """The colours of the ground, of the text, and of the plate behind text, and the `size` of type in points.

    On the user's `own` axes, their font and their ticks stay as they are.
    """

    ground: str
    ink: str
    plate: str
    size: float = 9.0
    own: bool = False

    def text(self, size: float | None = None) -> dict[str, Any]:
        """It is never markup."""
        style = {"color": self.ink, "fontsize": size or self.size, "parse_math": False, "usetex": False}
        return style if self.own else style | {"fontfamily": _installed_fonts()}

    def dress(self, axes: Axes) -> None:
        if not self.own:
            axes.tick_params(which="both", colors=self.ink, labelsize=self.size - 1, pad=2, width=0.6)
            axes.tick_params(length=2.5)
            for axis in (axes.xaxis, axes.yaxis):
                axis.offsetText.set(color=self.ink, fontsize=self.size - 1)
            for spine in axes.spines.values():
                spine.set(edgecolor=self.ink, linewidth=0.6)


BACKGROUNDS = {
    "white": Look("#ffffffff", "#222222", "#ffffff"),
    "dark": Look("#000000ff", "#f0f0f0", "#000000"),
    "transparent": Look("#ffffff00", "#222222", "#ffffff"),
}


def look_of(background: str) -> Look:
    if background.lower() not in BACKGROUNDS:
        raise InputError(f"The background must be one of {', '.join(BACKGROUNDS)}, not '{background}'.")
    return BACKGROUNDS[background.lower()]


def mapping_of(scale: ColourScale) -> dict[str, Any]:
    """As Matplotlib's `cmap` and `norm`."""
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap, LogNorm, Normalize

    name = scale.colormap
    colormap = colormaps[name] if name in colormaps else ListedColormap(table(name), name)
    return {"cmap": colormap, "norm": (LogNorm if scale.log else Normalize)(*scale.limits)}


@cache
def _installed_fonts() -> list[str]:
    from matplotlib.font_manager import get_font_names

    installed = set(get_font_names())
    return [name for name in _FONTS if name in installed]
