"""Trading error for bytes. A solution is rounded at a scale: 1 is usual, and a larger one takes fewer bytes."""

import math
import re
from collections.abc import Callable

from sinr_viewer.errors import InputError

_TRIES, _CLOSE = 12, 0.03
_UNITS = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "ki": 2**10, "mi": 2**20, "gi": 2**30}


def bytes_in(size: float | str) -> float:
    """
    >>> bytes_in("1,5 MB"), bytes_in("1,500 kB"), bytes_in(2000)
    (1500000.0, 1500000.0, 2000.0)
    """
    text = re.sub(r"(?<=[1-9]),(?=\d{3}\b)|(?<=\d\d),(?=\d{3}\b)", "", re.sub(r"(?i)(?<=\d)(?=[kmgb])", " ", str(size)))
    found = re.fullmatch(r"(\d*\.?\d+(?:e\+?\d+)?)\s*([kmg]i?|)(?:b|bytes)?", text.strip().lower().replace(",", "."))
    if not found or not 0 < (count := float(found[1]) * _UNITS[found[2]]) < math.inf:
        raise InputError(f"The size must be a number of bytes, or like 100kB or 2MB, not {size!r}.")
    return count


def described(count: float) -> str:
    return f"{count / 1e6:.3g} MB" if count >= 999_500 else f"{count / 1e3:.3g} kB"


def scale_for(measure: Callable[[float], float], most: float, slope: float, scales: tuple[float, float]) -> float:
    """Where the measure is just below the `most`, or else the end of the `scales` at which it comes closest.

    It goes about as the scale to the power `slope`.
    """
    (low, high), at = map(math.log, scales), 0.0
    tried: list[tuple[float, float]] = []
    for _ in range(_TRIES):
        tried.append((at, excess := math.log(max(measure(math.exp(at)) / most, 1e-9))))
        if -_CLOSE <= excess <= 0:
            break
        below, above = ([each for each in tried if (each[1] <= 0) == side] for side in (True, False))
        if below and above:
            (a, under), (b, over) = below[-1], above[-1]
            at = a + (b - a) * min(max((-_CLOSE / 2 - under) / (over - under), 0.1), 0.9)
        elif (at := min(max(at - (excess + _CLOSE / 2) / slope * 1.5 ** (len(tried) - 1), low), high)) == tried[-1][0]:
            break
    within = [at for at, excess in tried if excess <= 0]
    return math.exp(within[-1] if within else min(tried, key=lambda each: each[1])[0])
