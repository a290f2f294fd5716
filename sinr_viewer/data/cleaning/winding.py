"""Turning a soup of triangles into parts that each face outward."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sinr_viewer.geometry import Array

_MOST_CAVITY_TESTS = 50_000_000  # Parts times triangles.
_CHUNK = 1 << 14


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The index of each distinct row's first copy, and each row's place among those."""
    order, new = np.lexsort(rows.T), np.arange(len(rows)) == 0
    for column in rows.T:
        new[1:] |= (ordered := column.take(order))[1:] != ordered[:-1]
    place = np.empty(len(rows), dtype=np.int32)
    place[order] = np.cumsum(new) - 1
    return order[new], place


def wound_outward(points: Array, faces: Array) -> Array:
    """`faces`, flipped where needed. A closed part faces away from its inside, unless it lines a cavity.

    An open part has no inside, so it keeps the side that most of its area had in the file.
    """
    flip, part, closed = _agreeing(faces, len(points))
    points, sums = points - points.mean(axis=0), np.zeros((9, len(closed)))
    for rows in (slice(start, start + _CHUNK) for start in range(0, len(faces), _CHUNK)):
        a, b, c = (points.take(corner, axis=0) for corner in faces[rows].T)
        crosses = np.cross(b - a, c - a) * np.where(flip[rows, None], -1, 1)
        areas = np.sqrt(np.einsum("ij,ij->i", crosses, crosses))
        own = (areas, areas * flip[rows], np.einsum("ij,ij->i", crosses, a), *crosses.T, *(a + b + c).T * areas / 3)
        for total, each in zip(sums, own, strict=True):
            np.add.at(total, part[rows], each)
    (total, flipped, volumes), facing, centres = np.split(sums, 3)
    turn = flipped > total / 2
    volumes = (volumes - (facing * centres).sum(axis=0) / total) * np.where(turn, -1, 1)
    # A part with a few holes still has an inside: its normals nearly cancel.
    solid = closed | ((np.linalg.norm(facing, axis=0) < 0.2 * total) & (np.abs(volumes) > 0.05 * total**1.5))
    inward = np.flatnonzero(solid & (volumes < 0))
    if 0 < len(inward) * len(faces) <= _MOST_CAVITY_TESTS and len(total) > 1:
        sides, (a, b, c) = np.where(turn[part] ^ flip, -1.0, 1.0) * (solid & (volumes > 0))[part], points[faces.T]
        inward = np.array([p for p in inward if not _enclosed(a[part == p][0], (a, b, c), sides)], dtype=int)
    turn[inward] ^= True
    return np.where((turn[part] ^ flip)[:, None], faces[:, ::-1], faces)


def _agreeing(faces: Array, count: int) -> tuple[Array, Array, Array]:
    """Which faces to flip so that neighbours agree, each face's part, and which parts have no free edge."""
    one, other, loose = _shared_edges(faces, count)
    disagree = faces.ravel()[one] == faces.ravel()[other]
    patch = _linked(one[~disagree] // 3, other[~disagree] // 3, len(faces))
    # Patch p is node p as it is, and node p + n when flipped. Linked nodes agree along their edge.
    one, other, n = patch[one[disagree] // 3], patch[other[disagree] // 3], patch.max() + 1
    sheet = _linked(np.r_[one, one + n], np.r_[other + n, other], 2 * n)
    part = np.unique(np.minimum(sheet[:n], sheet[n:]), return_inverse=True)[1][patch]
    return (sheet[:n] > sheet[n:])[patch], part, np.bincount(part[loose // 3], minlength=part.max() + 1) == 0


def _shared_edges(faces: Array, count: int) -> tuple[Array, Array, Array]:
    """As the corners that they start from: the two sides of each edge that two faces share, and all others."""
    heads = np.roll(faces, -1, axis=1)
    keys = np.minimum(faces, heads).ravel().astype(np.int64)
    keys *= count
    keys += np.maximum(faces, heads, out=heads).ravel()
    order = np.argsort(keys).astype(np.int32)
    keys.sort()
    same = np.r_[False, keys[1:] == keys[:-1], False, False]
    first = same[1:-1] & ~same[:-2] & ~same[2:]
    return order[first], order[second := np.roll(first, 1)], order[~(first | second)]


def _linked(one: Array, other: Array, count: int) -> Array:
    """Each node's connected part."""
    graph = sparse.coo_array((np.ones(len(one), dtype=bool), (one, other)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def _enclosed(point: Array, corners: tuple[Array, Array, Array], sides: Array) -> bool:
    """Whether the triangles wind around `point`, by the sum of their solid angles times `sides`."""
    a, b, c = (corner - point for corner in corners)
    la, lb, lc = (np.linalg.norm(corner, axis=1) for corner in (a, b, c))
    below = la * lb * lc + (a * b).sum(1) * lc + (b * c).sum(1) * la + (c * a).sum(1) * lb
    return bool(sides @ np.arctan2((a * np.cross(b, c)).sum(1), below) > 1.5 * np.pi)
