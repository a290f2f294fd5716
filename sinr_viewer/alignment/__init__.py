"""z from a scan. The package is not called `align`, because `sinr_viewer.align` is the function."""

from sinr_viewer.alignment.matching import Match, align, match

__all__ = ["Match", "align", "match"]
