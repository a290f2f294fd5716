"""z from a scan or a picture. The package is not called `align`, because `sinr_viewer.align` is the function."""

from sinr_viewer.alignment.matching import Match, align, match
from sinr_viewer.alignment.pictures import PictureMatch

__all__ = ["Match", "PictureMatch", "align", "match"]
