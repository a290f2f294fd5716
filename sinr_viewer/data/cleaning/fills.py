"""Numbers that stand for no data, though the file does not say so."""

import numpy as np

from sinr_viewer.geometry import Array

_USUAL = np.array([999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999, 9999999, 32767, 32768, 1e10, 1e20])
_HUGE = 1e29  # And above: the largest floats, and NetCDF's default.


def without_fill_values(values: Array) -> tuple[Array, list[float]]:
    """With NaN in their place, and which they were. A usual fill value is one only if it is far from all the rest."""
    found: list[float] = []
    for sign in (-1, 1) if values.dtype.kind in "fi" and values.size else ():
        extreme = float((np.fmin if sign < 0 else np.fmax).reduce(values, axis=None))
        if not (_HUGE < sign * extreme < np.inf or np.isclose(sign * extreme, _USUAL, rtol=1e-6).any()):
            continue
        rest = values[np.isfinite(values) & (values != extreme)].astype(np.float64)
        if len(rest) and np.abs(rest - extreme).min() > max(
            2 * np.ptp(rest[np.abs(rest) < abs(extreme)] if (np.abs(rest) < abs(extreme)).any() else rest),
            abs(extreme) / 2,
        ):
            values = np.where(values == extreme, np.nan, values)
            found.append(extreme)
    return values, found
