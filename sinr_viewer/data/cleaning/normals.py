"""Normals and disc radii for a bare cloud, from each point's nearest neighbours."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from sinr_viewer.fields.threads import on_all_cores
from sinr_viewer.geometry import Array

_NEIGHBOURS = 14
_CHUNK = 4096
_DIRECTIONS = np.stack([f(np.arange(16) * np.pi / 8) for f in (np.cos, np.sin)]).astype(np.float32)


def neighbours_of(points: Array) -> Array:
    """(N, k) indices of each point's nearest others, the nearest first."""
    tree, ranks = KDTree(points, balanced_tree=False), list(range(2, min(_NEIGHBOURS + 1, len(points)) + 1))
    return np.concatenate(
        on_all_cores(lambda rows: tree.query(points[rows], ranks)[1].astype(np.int32), _chunks(points))
    )


def plane_normals(points: Array, near: Array) -> tuple[Array, Array]:
    """Unit normals of either sign by weighted PCA, and how flat each neighbourhood is, from 0 to 1."""
    normals, flatness = np.empty_like(points), np.empty(len(points))

    def fill(rows: slice) -> None:
        offsets = np.pad(points[near[rows]] - points[rows, None], ((0, 0), (1, 0), (0, 0)))
        squares = np.square(offsets).sum(axis=2, keepdims=True)
        weights = np.exp(-3 * squares / squares[:, -1:])
        offsets -= (weights * offsets).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
        spreads, axes = np.linalg.eigh((weights * offsets).transpose(0, 2, 1) @ offsets)
        normals[rows] = axes[:, :, 0]
        flatness[rows] = 1 - spreads[:, 0] / np.maximum(spreads[:, 1], 1e-9 * spreads[:, 2])

    on_all_cores(fill, _chunks(points))
    return normals, flatness.clip(0.01, 1)


def oriented(points: Array, near: Array, normals: Array, flatness: Array) -> Array:
    """`normals`, flipped to agree along the surest links, and then each part to face out."""
    count, agreement = len(points), _agreement(points, near, normals)
    doubt = 2 - np.abs(agreement) * flatness[:, None] * flatness[near]
    starts = np.arange(0, near.size + 1, near.shape[1])
    doubts = doubt.ravel(), near.ravel().astype(np.int32), starts.astype(np.int32)  # As SciPy before 1.17.1 needs.
    tree = minimum_spanning_tree(sparse.csr_array(doubts, (count, count)))
    one, other = tree.nonzero()
    differ = _link_agreement(points[other] - points[one], normals[one], normals[other]) < 0
    # Point p is node p as it is, and node p + count when flipped. Linked nodes agree.
    links = (np.r_[one, one + count], np.r_[other + count * differ, other + count * ~differ])
    graph = sparse.coo_array((np.ones(len(links[0]), dtype=bool), links), shape=(2 * count, 2 * count))
    sheet = connected_components(graph, directed=False)[1]
    part = np.unique(np.minimum(sheet[:count], sheet[count:]), return_inverse=True)[1]
    signs = np.where(sheet[:count] > sheet[count:], -1, 1)
    for _ in range(2):
        signs = np.where((agreement * signs[near]).sum(axis=1) * signs < 0, -signs, signs)
    normals = normals * signs[:, None]
    return normals * _outward(points, near, normals, part)[part, None]


def disc_radii(points: Array, near: Array, normals: Array) -> Array:
    """The distance to the farthest corner of each point's Voronoi cell, in its tangent plane."""
    radii = np.concatenate(on_all_cores(partial(_cell_radii, points, near, normals), _chunks(points)))
    return np.minimum(radii, 1.5 * np.median(radii[near], axis=1)).clip(max=4 * np.quantile(radii, 0.9))


def _chunks(points: Array) -> list[slice]:
    return [slice(start, start + _CHUNK) for start in range(0, len(points), _CHUNK)]


def _agreement(points: Array, near: Array, normals: Array) -> Array:
    return np.concatenate(
        [
            _link_agreement(points[near[rows]] - points[rows, None], normals[rows, None], normals[near[rows]])
            for rows in _chunks(points)
        ]
    )


def _link_agreement(link: Array, one: Array, other: Array) -> Array:
    """The normals' product across the link only: near 0 through a thin wall, and right at a crease."""
    along = np.vecdot(link, one) * np.vecdot(link, other) / np.vecdot(link, link)
    return np.asarray(np.vecdot(one, other) - along)


def _outward(points: Array, near: Array, normals: Array, part: Array) -> Array:
    """Each part's sign. A closed part encloses a positive volume; a patch faces away from the centre."""
    areas = np.square(points[near[:, -1]] - points).sum(axis=1)
    areas = areas.clip(max=4 * np.quantile(areas, 0.9))
    total = np.bincount(part, areas)
    centres = np.stack([np.bincount(part, areas * axis) / total for axis in points.T], axis=1)
    facing = np.stack([np.bincount(part, areas * axis) / total for axis in normals.T], axis=1)
    volumes = np.bincount(part, areas * np.vecdot(normals, points - centres[part])) / total
    away = np.vecdot(facing, centres - np.average(centres, axis=0, weights=total))
    return np.where(volumes + away * (np.linalg.norm(facing, axis=1) > 0.8) < 0, -1, 1)


def _cell_radii(points: Array, near: Array, normals: Array, rows: slice) -> Array:
    offsets, normal = points[near[rows]] - points[rows, None], normals[rows]
    lengths = np.linalg.norm(offsets, axis=2)
    first = np.cross(normal, np.eye(3)[np.abs(normal).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    flat = offsets @ np.stack([first, np.cross(normal, first)], axis=2)
    # The far side of a thin wall does not bound a cell.
    flat *= (np.vecdot(normals[near[rows]], normal[:, None]) > -0.5)[..., None]
    scaled = (2 * flat * (lengths[:, -1:] / lengths**2)[..., None]).astype(np.float32)
    reach = 1 / (scaled @ _DIRECTIONS).max(axis=1).clip(min=1e-6)
    # A cell that is open in some direction lies on a border, which the disc should not pass.
    corners = np.where(reach < 0.75, reach, 0).max(axis=1) * lengths[:, -1]
    return np.asarray(1.05 * np.maximum(corners, lengths[:, 0] / 2))
