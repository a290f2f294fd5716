"""Turning a soup of triangles into parts that each face outward."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sinr_viewer.geometry import Array

_MOST_CAVITY_TESTS = 50_000_000  # Parts times triangles.


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The index of each distinct row's first copy, and each row's place among those."""
    order = np.lexsort(rows.T)
    ordered = rows[order]
    new = np.r_[True, (ordered[1:] != ordered[:-1]).any(axis=1)]
    place = np.empty(len(rows), dtype=np.intp)
    place[order] = np.cumsum(new) - 1
    return order[new], place


def wound_outward(points: Array, faces: Array) -> Array:
    """`faces`, flipped where needed. A closed part faces away from its inside, unless it lines a cavity.

    An open part has no inside, so it keeps the side that most of its area had in the file.
    """
    flip, part, closed = _agreeing(faces, len(points))
    faces = np.where(flip[:, None], faces[:, ::-1], faces)
    a, b, c = (points - points.mean(axis=0))[faces.T]
    crosses = np.cross(b - a, c - a)
    areas = np.linalg.norm(crosses, axis=1)
    total = np.bincount(part, areas)
    turn = np.bincount(part, areas * flip) > total / 2
    centres = np.stack([np.bincount(part, areas * axis) / total for axis in (a + b + c).T / 3], axis=1)
    volumes = np.bincount(part, np.einsum("ij,ij->i", crosses, a - centres[part])) * np.where(turn, -1, 1)
    # A part with a few holes still has an inside: its normals nearly cancel.
    gaps = np.linalg.norm([np.bincount(part, axis) for axis in crosses.T], axis=0)
    solid = closed | ((gaps < 0.2 * total) & (np.abs(volumes) > 0.05 * total**1.5))
    inward = np.flatnonzero(solid & (volumes < 0))
    if len(inward) * len(faces) <= _MOST_CAVITY_TESTS and len(total) > 1:
        sides = np.where(turn, -1.0, 1.0)[part] * (solid & (volumes > 0))[part]
        inward = np.array([p for p in inward if not _enclosed(a[part == p][0], (a, b, c), sides)], dtype=int)
    turn[inward] ^= True
    return np.where(turn[part][:, None], faces[:, ::-1], faces)


def _agreeing(faces: Array, count: int) -> tuple[Array, Array, Array]:
    """Which faces to flip so that neighbours agree, each face's part, and which parts have no free edge."""
    n = len(faces)
    tails, heads = faces.ravel().astype(np.int64), faces[:, [1, 2, 0]].ravel().astype(np.int64)
    keys = np.minimum(tails, heads) * count + np.maximum(tails, heads)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.r_[True, np.diff(keys[order]) != 0])
    sharers = np.diff(np.r_[starts, len(keys)])
    one, other = order[starts[sharers == 2]], order[starts[sharers == 2] + 1]
    disagree = tails[one] == tails[other]
    # Face f is node f as it is, and node f + n when flipped. Linked nodes agree along their edge.
    links = (np.r_[one // 3, one // 3 + n], np.r_[other // 3 + n * disagree, other // 3 + n * ~disagree])
    graph = sparse.coo_array((np.ones(len(links[0]), dtype=bool), links), shape=(2 * n, 2 * n))
    sheet = connected_components(graph, directed=False)[1]
    part = np.unique(np.minimum(sheet[:n], sheet[n:]), return_inverse=True)[1]
    loose = order[np.repeat(sharers != 2, sharers)] // 3
    return sheet[:n] > sheet[n:], part, np.bincount(part[loose], minlength=part.max() + 1) == 0


def _enclosed(point: Array, corners: tuple[Array, Array, Array], sides: Array) -> bool:
    """Whether the triangles wind around `point`, by the sum of their solid angles times `sides`."""
    a, b, c = (corner - point for corner in corners)
    la, lb, lc = (np.linalg.norm(corner, axis=1) for corner in (a, b, c))
    below = la * lb * lc + (a * b).sum(1) * lc + (b * c).sum(1) * la + (c * a).sum(1) * lb
    return bool(sides @ np.arctan2((a * np.cross(b, c)).sum(1), below) > 1.5 * np.pi)
