"""Which vectors a PIV program marked as bad. Every program has its own convention."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

BAD: dict[str, Callable[[Array], Array]] = {
    # TSI Insight: the chosen peak, or a negative code for why there is none.
    "chc": lambda flag: flag <= 0 if (flag > 0).any() else flag < 0,
    # PIVlab: 0 is masked, 1 valid, 2 rejected and interpolated, 3 valid from the second peak.
    **dict.fromkeys(("vectortype", "typevector"), lambda flag: ~np.isin(flag, (1, 3))),
    # DaVis 10.
    **dict.fromkeys(("isvalid", "valid"), lambda flag: ~(flag > 0)),
    # OpenPIV.
    **dict.fromkeys(("flag", "flags", "mask", "masked", "invalid", "outlier"), lambda flag: flag != 0),
}


def is_flag(column: Array) -> bool:
    """Whether a column holds only small whole numbers."""
    return bool((np.abs(column) < 256).all() and (column == column.round()).all())


def convention_of(path: Path, flag: Array, vectors: Array) -> str | None:
    """The key in BAD that an unnamed column follows, or None if it marks nothing."""
    if not is_flag(flag) or not np.ptp(flag) or np.abs(flag).max() > 9:
        return None
    if flag.min() < 0:
        return "chc" if np.mean(flag == 0) < 0.5 and 1 in flag else None
    if flag.max() > 3:
        return None
    blank = np.count_nonzero(np.nan_to_num(vectors), axis=1) == 0
    zeros, ones = flag == 0, flag == 1
    if blank[zeros].all():
        return "vectortype"
    if zeros.mean() >= 0.5 or blank[ones].all():
        return "flag"
    raise InputError(
        f"{path}: has an unnamed column of flags, and 1 may mean good or bad. "
        "Name the columns in a first line: 'x y u v valid' if 1 is good, or 'x y u v mask' if it is bad."
    )
