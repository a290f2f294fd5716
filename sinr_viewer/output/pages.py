"""A figure's size: in pixels, or on paper."""

from __future__ import annotations

import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sinr_viewer.errors import InputError
from sinr_viewer.output.renderers.style import LARGEST_SIDE

Size = str | Sequence[int] | Sequence[float] | Sequence[str] | None
_INCHES = {"in": 1.0, '"': 1.0, "inch": 1.0, "inches": 1.0, "mm": 1 / 25.4, "cm": 1 / 2.54, "pt": 1 / 72}
_SIDE = re.compile(r'\s*(\d*[.,]?\d+)\s*([a-z"]*)\s*')
_PRINT_DPI = 300


@dataclass(frozen=True)
class Page:
    """So many `pixels`, and their `dpi` if that was given. Sides that are `free` shrink to what is drawn."""

    pixels: tuple[int, int]
    dpi: float | None = None
    free: tuple[bool, bool] = (False, False)

    @classmethod
    def of(cls, size: Size, dpi: float | None, usual: tuple[int, int]) -> Page:
        """
        >>> Page.of("85 x 60 mm", None, (9, 9)).pixels, Page.of("3.5in", 600, (9, 9))
        ((1004, 709), Page(pixels=(2100, 2625), dpi=600, free=(False, True)))
        """
        if dpi is not None and not (isinstance(dpi, numbers.Real) and 20 <= dpi <= 2400):
            raise InputError(f"The dpi must be from 20 to 2400, not {dpi!r}.")
        if size is None or (isinstance(size, str) and not size.strip()):
            return cls(usual, dpi, (True, True))
        sides, units = _sides_in(size)
        if dpi and not any(units) and max(sides) < 16:  # As Matplotlib has it.
            units = ["in"] * len(sides)
        if any(unit in _INCHES for unit in units):
            dpi = dpi or _PRINT_DPI
            sides = [
                round(side * (dpi * _INCHES[unit] if unit in _INCHES else 1))
                for side, unit in zip(sides, units, strict=True)
            ]
        is_free = len(sides) == 1
        return cls(checked_size([*sides, min(round(1.25 * sides[0]), LARGEST_SIDE)][:2]), dpi, (False, is_free))


def _sides_in(size: Size) -> tuple[list[float], list[str]]:
    """A side with no unit has that of the last."""
    parts = [str(side) for side in size] if isinstance(size, Sequence) and not isinstance(size, str) else [str(size)]
    if len(parts) == 1:
        has_unit = re.search(r'[a-wyz"]', text := parts[0].lower())
        parts = re.split(r"(?<!p)x|×|\*" if has_unit else r"[x×*,]", text)
    found = [each for part in parts if (each := _SIDE.fullmatch(part.lower())) and each[2] in ("", "px", *_INCHES)]
    if not 1 <= len(found) == len(parts) <= 2:
        raise InputError(
            f"A size is a width and a height, such as 1600x1200 or 85x60mm, or a width alone, not {size!r}."
        )
    return [float(each[1].replace(",", ".")) for each in found], [each[2] or found[-1][2] for each in found]


def checked_size(size: Sequence[float]) -> tuple[int, int]:
    if len(size) != 2 or not all(16 <= side <= LARGEST_SIDE and side == int(side) for side in size):
        sides = " × ".join(f"{side:g}" for side in size)
        raise InputError(f"A picture's sides must be from 16 to {LARGEST_SIDE} pixels, not {sides}.")
    return int(size[0]), int(size[1])
