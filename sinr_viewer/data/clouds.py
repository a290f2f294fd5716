"""Point clouds."""

import numpy as np

from sinr_viewer.data.dataset import Cloud
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.normals import disc_radii, neighbours_of, oriented, plane_normals
from sinr_viewer.data.winding import distinct_rows
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array
from sinr_viewer.model import About

_FEWEST = 8


def cloud_from(points: Array, normals: Array | None, about: About, extras: Array | None = None) -> Cloud:
    """(N, 3) points, without repeats. Normals are given, found among (N, k) `extras`, or estimated."""
    require_at_most(about.name, len(points), "points")
    finite = np.flatnonzero(np.isfinite(points).all(axis=1))
    kept = finite[_distinct(points[finite])] if len(finite) else finite
    left_out = {
        "points that are not finite": len(points) - len(finite),
        "repeated points": len(finite) - len(kept),
    }
    if len(kept) < _FEWEST:
        raise InputError(f"{about.name}: has {len(kept)} distinct valid points, and a cloud needs {_FEWEST}.")
    points = np.asarray(points[kept], dtype=np.float64)
    local = (points - np.median(points, axis=0)) / np.ptp(points, axis=0).max()
    spreads = np.linalg.eigvalsh(np.cov(local.T))
    if spreads[1] < 1e-14 * spreads[2]:
        raise InputError(f"{about.name}: its points lie on one line, so they describe no surface.")
    near = neighbours_of(local)
    planes, flatness = plane_normals(local, near)
    given = _normals_among(extras[kept], planes) if extras is not None else None
    unit = _unit(normals[kept]) if normals is not None else np.zeros_like(planes) if given is None else given
    missing = ~unit.any(axis=1)
    if missing.any():
        estimate = oriented(local, near, planes, flatness)
        unit[missing] = estimate[missing] * (-1 if np.vecdot(estimate, unit).sum() < 0 else 1)
    notes = (f"Normals were estimated for {missing.sum():,} points.",) if missing.any() else ()
    radii = disc_radii(local, near, unit) * np.ptp(points, axis=0).max()
    return Cloud(
        kind="point cloud",
        about=about,
        points=points,
        normals=unit,
        radii=radii,
        left_out=left_out,
        notes=notes,
    )


def _distinct(points: Array) -> Array:
    """The first of each set of points that differ by rounding at most, in order."""
    step = 1e-12 * np.ptp(points, axis=0).max() or 1.0
    return np.sort(distinct_rows(((points - points[0]) / step).round())[0])


def _unit(vectors: Array) -> Array:
    """Unit vectors, or zeros where there is no direction."""
    vectors = np.where(np.isfinite(vectors).all(axis=1, keepdims=True), vectors, 0).astype(np.float64)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-300)


def _normals_among(extras: Array, planes: Array) -> Array | None:
    """Three adjacent columns that stand on the surface, and are unit or signed, as colours are not."""
    for start in range(extras.shape[1] - 2):
        columns = np.nan_to_num(extras[:, start : start + 3])
        is_unit = np.median(np.abs(np.linalg.norm(columns, axis=1) - 1)) < 0.01
        standing = np.quantile(np.abs(np.vecdot(_unit(columns), planes)), 0.25)
        signed = (columns < 0).any(axis=0).all()
        if standing > (0.4 if is_unit and signed else 0.9 if is_unit or signed else 1.1):
            return _unit(columns)
    return None
