"""The gate of some walls. Lengths here are in its own cells, and its nodes are the spline's coefficients."""

from typing import Any

import numpy as np
import torch
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from sinr_viewer.data import Values
from sinr_viewer.errors import InputError
from sinr_viewer.fields.networks.walls import LEVELS, Walls
from sinr_viewer.fitting.walls.outlines import on_function, pieces_of
from sinr_viewer.geometry import Array, Transform

_NODES = {2: 120_000, 3: 700_000}
_SAMPLES = {2: 8, 3: 3}  # Along a cell of a wall.
_SLACK = {2: 2e-3, 3: 1e-2}  # The gate is shut this far from a wall.
_WIDTH, _NARROWEST, _DEPTH = 6.0, 5.0, 4.0


def gate_for(walls: Any, data: Values, channel: str, box: Transform, periodic: tuple[bool, ...], curl: bool) -> Walls:
    """For a body whose unit box this `box` puts in the world. With a `curl`, no two walls' slopes may meet."""
    dim, given, rows = data.dim, _listed(walls), data.some(100_000, [channel])
    square = Transform.scale(box.sides) @ box.inverse()  # Along the box's edges, with true lengths.
    parts = [_near(square @ pieces_of(each, data, channel), box.sides, data.about.name) for each in given]
    corners, moving = np.concatenate(parts).reshape(-1, dim), square @ rows.points[rows.values.any(axis=1)]
    if curl and dim == 3 and _is_tube(np.concatenate(parts)):
        raise InputError(f"{data.about.name}: no flux can pass through a tube that is both walled and incompressible.")
    places, low, high = np.unique(square @ rows.points, axis=0), corners.min(axis=0), corners.max(axis=0)
    # The gate opens over a few of the data's spacings at the walls, and at least over the table's cells.
    some = _samples(np.concatenate(parts), float((high - low).max()) / 40)[0]
    gaps = KDTree(places).query(some[:: len(some) // 2000 + 1], k=[min(3, len(places))])[0]
    width = min(_WIDTH * max(float(np.median(gaps)), (box.sides / data.cells).max() / 2), box.sides.min() / 2)
    region = (square @ data.box).bounds()
    margin = min(width, 0.06 * box.sides.max())  # A wall just beyond the data counts too.
    low, high = np.maximum(low - width, region[0] - margin), np.minimum(high + width, region[1] + margin)
    cell = max(
        float(np.prod((high - low).clip(min=width)) / _NODES[dim]) ** (1 / dim), (high - low).max() / 4096, width / 100
    )
    counts = np.ceil((high - low).clip(min=0) / cell).astype(int) + 8
    to_grid = Transform.scale([1 / cell] * dim) @ Transform.translate(6 * cell - low)
    back, sampled = (to_grid @ square).inverse(), []
    for each, pieces in zip(given, parts, strict=True):
        points, normals = _samples(_near(to_grid @ pieces, counts + 4, data.about.name), 1 / _SAMPLES[dim])
        if callable(each):
            points = back.inverse() @ on_function(each, back @ points, normals @ back.matrix.T / cell, data)
        sampled.append(np.c_[points, normals][(np.abs(points - counts / 2 - 2) < counts / 2 + 2).all(axis=1)])
    points, normals = np.split(np.concatenate(sampled), 2, axis=1)
    if not len(points):
        raise InputError(f"{data.about.name}: its walls lie outside the data. Are they in the same units?")
    width, shape = max(width / cell, _NARROWEST), tuple(counts + 5)
    distances = _distances(points, normals, shape)
    solid = _solid(distances, points, normals, to_grid @ moving, to_grid @ region)
    labels, count = ndimage.label(distances < 3, np.ones((3,) * dim)) if curl else (np.ones(shape, int), 1)
    owners = labels[tuple(ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True))] - 1
    meets = (ndimage.maximum_filter(owners, 3) != owners) & ~solid
    width = min(width, max(distances[meets].min(initial=np.inf) - 3, 1))
    shares = np.where(solid, -np.minimum(distances, _DEPTH), distances) / width
    levels = np.where(shares < 0, 3 * shares, 1 - (1 - shares).clip(min=0) ** 3)
    gate = Walls(
        cells=counts.tolist(),
        corner=((low - 4 * cell) / box.sides).tolist(),
        sides=(counts * cell / box.sides).tolist(),
        periodic=periodic[:dim],
        rise=3 / width,
        parts=count,
        moments=max(len(data.moments), 1) if curl else 1,
    )
    gate.owners[:] = torch.from_numpy(owners.ravel())
    _shut(gate, levels - ndimage.laplace(levels) / 6, points)
    return gate


def _listed(walls: Any) -> list[Any]:
    return list(walls) if isinstance(walls, list | tuple) and any(map(callable, walls)) else [walls]


def _near(pieces: Array, sides: Array, name: str) -> Array:
    """Those that have a size, and come near to the box with these sides."""
    margin, edges = 0.05 * sides.max(), pieces[:, 1:] - pieces[:, :1]
    near = ((pieces.max(axis=1) > -margin) & (pieces.min(axis=1) < sides + margin)).all(axis=1)
    if not (kept := near & (np.linalg.det(edges @ edges.mT) > 0)).any():
        raise InputError(f"{name}: its walls lie outside the data. Are they in the same units?")
    return pieces[kept]


def _samples(pieces: Array, spacing: float) -> tuple[Array, Array]:
    """Points all over the pieces, with their corners and edges, and the normal at each."""
    edges, dim, found = pieces[:, 1:] - pieces[:, :1], pieces.shape[1], []
    normals = edges[:, 0, ::-1] * [1, -1] if dim == 2 else np.cross(edges[:, 0], edges[:, 1])
    normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    counts = np.ceil(np.linalg.norm(pieces - np.roll(pieces, 1, axis=1), axis=2).max(axis=1) / spacing).astype(int)
    for count in np.unique(counts):
        shares = np.indices((count + 1,) * (dim - 1)).reshape(dim - 1, -1).T
        shares, own = shares[shares.sum(axis=1) <= count] / count, counts == count
        points = (pieces[own, :1] + shares @ edges[own]).reshape(-1, dim)
        found.append(np.c_[points, normals[own].repeat(len(shares), axis=0)])
    both = np.concatenate(found)
    return both[:, :dim], both[:, dim:]


def _distances(points: Array, normals: Array, shape: tuple[int, ...]) -> Array:
    """From each node. Near a wall, it is to the small disc that a sample stands for."""
    marks = np.ones(shape, bool)
    marks[tuple(points.round().astype(int).T)] = False
    distances = np.asarray(ndimage.distance_transform_edt(marks))
    nodes = np.argwhere(near := distances < (np.inf if len(shape) == 2 else 8))
    gaps, nearest = KDTree(points, leafsize=32).query(nodes, workers=-1)
    across = np.vecdot(nodes - points[nearest], normals[nearest])
    aside = np.sqrt((gaps**2 - across**2).clip(min=0)) - 0.7 / _SAMPLES[len(shape)]
    distances[near] = np.hypot(across, aside.clip(min=0))
    return distances if len(shape) == 2 else np.where(distances < 4, distances, ndimage.gaussian_filter(distances, 1))


def _solid(distances: Array, points: Array, normals: Array, moving: Array, corners: Array) -> Array:
    """What the walls cut off from the data's box, if nothing moves in it, or if it is enclosed and little does."""
    shape, nodes = np.array(distances.shape), np.moveaxis(np.indices(distances.shape), 0, -1)
    within, near = ((nodes > corners[0] + 1) & (nodes < corners[1] - 1)).all(axis=-1), distances < 0.75
    labels, count = ndimage.label(within & ~near)

    def label_at(places: Array) -> Array:
        return np.asarray(labels[tuple(places.round().clip(0, shape - 1).astype(int).T)])

    held = np.bincount(label_at(moving), minlength=count + 1)
    is_open = np.isin(np.arange(count + 1), labels[~ndimage.binary_erosion(within)])
    is_solid = np.where(is_open, held <= 0.002 * len(moving), held < 0.1 * len(moving))
    is_solid[[0, 1 + int(held[1:].argmax())] if count else [0]] = False
    rest = ndimage.distance_transform_edt(labels == 0, return_distances=False, return_indices=True)
    solid, asked = is_solid[labels[tuple(rest)]], near | (~within & (distances < _DEPTH + 2))
    nearest = KDTree(points).query(nodes[asked])[1]
    own, inner = (
        np.sign(np.vecdot(each[asked] - points[nearest], normals[nearest]))
        for each in (nodes, np.moveaxis(rest, 0, -1))
    )
    probes = (points[nearest] + 1.7 * own[:, None] * normals[nearest]).round().clip(0, shape - 1).astype(int)
    # Behind a wall along the data's edge, all is solid.
    solid[asked] = solid[tuple(probes.T)] | (~within[tuple(probes.T)] & (own != inner))
    beyond = ndimage.distance_transform_edt(~(within | asked), return_distances=False, return_indices=True)
    return np.asarray(solid[tuple(beyond)])


def _shut(gate: Walls, levels: Array, points: Array) -> None:
    """Lowers the levels around each point at which the gate is still open. A spline's weights sum to 1."""
    slack, cells = _SLACK[gate.dim] * gate.settings["rise"], np.array(gate.settings["cells"])
    table, excess = torch.from_numpy(levels.ravel()), torch.zeros(levels.size, dtype=torch.float64)
    for part in torch.from_numpy((points - 2) / cells).split(1 << 15):
        rows, weights = gate.splines.taps(part.T)
        over = (1.25 * (table[rows] * weights).sum(1)).clamp(min=0) + slack
        excess.scatter_reduce_(0, rows.flatten().long(), over.repeat_interleave(rows.shape[1]), "amax")
    gate.codes[:] = ((1 - table + excess) * LEVELS).ceil().int()
    gate.prepare()


def _is_tube(triangles: Array) -> bool:
    """Whether one connected wall has two openings or more."""
    faces = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1, 3)
    sides = np.sort(np.stack([faces, np.roll(faces, 1, axis=1)], axis=2).reshape(-1, 2), axis=1)
    edges, uses = np.unique(sides, axis=0, return_counts=True)
    walls, rims = (
        connected_components(sparse.coo_array((np.ones(len(own)), own.T), (faces.max() + 1,) * 2))[1]
        for own in (edges, edges[uses == 1])
    )
    pairs = np.unique(np.c_[walls, rims][edges[uses == 1, 0]], axis=0)
    return len(pairs) > len(set(pairs[:, 0]))
