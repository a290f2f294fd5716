"""Which vectors a PIV program marked as bad. Every program has its own convention."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sinr_viewer.data.contents import Contents, Part
from sinr_viewer.data.names import key_of
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array

BAD: dict[str, Callable[[Array], Array]] = {
    # TSI Insight: the chosen peak, or a negative code for why there is none.
    "chc": lambda flag: flag <= 0 if (flag > 0).any() else flag < 0,
    # PIVlab: 0 is masked, 1 valid, 2 rejected and interpolated, 3 valid from the second peak.
    **dict.fromkeys(
        ("vectortype", "typevector", "typevectororiginal", "typevectorfiltered"), lambda flag: ~np.isin(flag, (1, 3))
    ),
    # DaVis 10.
    **dict.fromkeys(("isvalid", "valid"), lambda flag: ~(flag > 0)),
    # Dantec: 0 is valid, and the bits say that it is outside, masked, rejected or substituted.
    "status": lambda flag: flag != 0,
    # OpenPIV, and PIVlab's Tecplot files.
    **dict.fromkeys(("flag", "flags", "mask", "masked", "invalid", "outlier", "isnan"), lambda flag: flag != 0),
}


# These mean one thing in any file. A "mask" or a "status" is known only in a table of vectors.
CERTAIN = {key for key in BAD if key not in ("flag", "flags", "mask", "status")}


def without_flagged(contents: Contents, keys: Collection[str], *, zeros: Sequence[str] = ()) -> Contents:
    """Flags of these keys become gaps. With none, so do the places where all of the `zeros` are 0."""
    first, parts, dropped = contents.parts[0].variables, [], Counter(contents.dropped)
    flags = [name for name, each in first.items() if key_of(name) in keys and is_flag(np.nan_to_num(each.values))]
    if not (flags or zeros) or len(flags) == len(first):
        return contents
    for part in contents.parts:
        marks = [BAD[key_of(name)](part.variables[name].values) for name in flags]
        bad = np.any(marks, axis=0) if flags else np.all([part.variables[name].values == 0 for name in zeros], axis=0)
        domain = part.domain.without(np.asarray(bad))
        dropped["marked bad in the file" if flags else "masked (zero in a DaVis file)"] += (
            part.domain.valid_count - domain.valid_count
        )
        parts.append(
            Part(domain, {name: each for name, each in part.variables.items() if name not in flags}, part.time)
        )
    notes = [f"{' and '.join(flags)} marks the bad vectors."] * bool(flags)
    return replace(contents, parts=parts, dropped=dropped, notes=(*contents.notes, *notes))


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
