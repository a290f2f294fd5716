"""Cleaning a cloud of points."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree

from sinr_viewer.data.cleaning.normals import disc_radii, neighbours_of, oriented, plane_normals
from sinr_viewer.data.cleaning.winding import distinct_rows
from sinr_viewer.domains.surface import Discs
from sinr_viewer.geometry import Array, TriangleMesh


def cleaned_cloud(raw: TriangleMesh, extras: Array | None) -> tuple[Discs, dict[str, int], tuple[str, ...]]:
    """Without repeats, which are counted. Normals are given, found among (N, k) `extras`, or estimated."""
    points, normals = raw.vertices, raw.normals
    finite = np.flatnonzero(np.isfinite(points).all(axis=1))
    kept = finite[_distinct(points[finite])]
    left_out = {"points that are not finite": len(points) - len(finite), "repeated points": len(finite) - len(kept)}
    points = points[kept]
    local = (points - np.median(points, axis=0)) / np.ptp(points, axis=0).max()
    near = neighbours_of(local)
    planes = cache(lambda: plane_normals(local, near))
    given = _normals_among(extras[kept], planes()[0]) if extras is not None else None
    unit = _unit(normals[kept]) if normals is not None else np.zeros_like(points) if given is None else given
    missing = ~unit.any(axis=1)
    if missing.any():
        estimate = oriented(local, near, *planes())
        unit[missing] = estimate[missing] * (-1 if np.vecdot(estimate, unit).sum() < 0 else 1)
    notes: tuple[str, ...] = (f"Normals were estimated for {missing.sum():,} points.",) if missing.any() else ()
    if extras is not None and (spare := extras.shape[1] - 3 * (given is not None)):
        notes += (f"{spare} further columns have no names, and are not used.",)
    radii = disc_radii(local, near, unit) * np.ptp(points, axis=0).max()
    return Discs(points, unit, radii, None if raw.colours is None else raw.colours[kept]), left_out, notes


def lies_on_a_surface(points: Array) -> bool:
    """Whether the neighbours of most points are flat, as those in a volume are not."""
    some = points[np.isfinite(points).all(axis=1)][:: len(points) // 20_000 + 1]
    if len(some := np.unique(some, axis=0)) < 30 or not np.ptp(some, axis=0).all():
        return False
    local = (some - some[0]) / np.ptp(some, axis=0).max()
    near = local[KDTree(local).query(local[:: len(local) // 500 + 1], 14)[1]]
    spreads = np.linalg.eigvalsh((offsets := near - near.mean(axis=1, keepdims=True)).mT @ offsets)
    return bool(np.median(spreads[:, 0] / spreads[:, 1].clip(min=1e-300)) < 0.15)


def is_a_graph(points: Array) -> bool:
    """Whether the third number looks like a function of the first two: it has one value, all over their rectangle."""
    some = points[np.isfinite(points).all(axis=1)][:: len(points) // 20_000 + 1]
    spans, count = np.ptp(some, axis=0).clip(min=1e-300), max(round((len(some) / 8) ** 0.5), 2)
    cells = ((some[:, :2] - some[:, :2].min(axis=0)) / spans[:2] * (count - 1e-9)).astype(int) @ [count, 1]
    near = KDTree(some[:, :2] / spans[:2]).query(some[:, :2] / spans[:2], [2, 3, 4])[1]
    has_layers = np.mean(np.abs(some[near, 2] - some[:, 2:]).max(axis=1) > 0.3 * spans[2]) > 0.25
    fills = len(np.unique(cells)) > 0.72 * count**2
    return not has_layers and (fills or not 0.03 < spans[2] / spans[:2].max() < 3)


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
