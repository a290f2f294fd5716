"""The nearest place on a triangle mesh, for many points at once, by a balanced tree of boxes."""

import numpy as np

from sinr_viewer.geometry import Array

_MOST_PAIRS = 400_000  # Of a point and a box, at a time.


class NearestFaces:
    """Each box has four inside it, and each of the last has a few of the (F, 3, 3) `triangles`."""

    def __init__(self, triangles: Array) -> None:
        depth = max(int(np.log2(len(triangles)) - 0.7) // 2, 1)
        order = np.resize(np.arange(len(triangles)), -(-len(triangles) // 4**depth) * 4**depth)
        centres = np.ascontiguousarray(triangles.mean(axis=1).T[:, order], dtype=np.float32)
        for level in range(2 * depth):
            parts = centres.reshape(3, 2**level, -1)
            keys = parts[np.ptp(parts[..., :: parts.shape[2] // 64 + 1], axis=2).argmax(axis=0), np.arange(2**level)]
            moves = keys.argpartition(keys.shape[1] // 2, axis=1) + np.arange(0, keys.size, keys.shape[1])[:, None]
            order, centres = order.take(moves.ravel()), centres.take(moves.ravel(), axis=1)
        self._triangles, self._leaves = triangles, order.reshape(4**depth, -1)
        a, b, c = triangles.take(order, axis=0).transpose(1, 2, 0)
        boxes = np.r_[np.minimum(np.minimum(a, b), c), -np.maximum(np.maximum(a, b), c)].reshape(6, 4**depth, -1)
        # From the top: the lowest corners, the highest negated, and a point of the mesh in each box.
        self._levels: list[Array] = []
        for level in range(depth + 1):
            self._levels.insert(0, np.r_[boxes, a.reshape(3, boxes.shape[1], boxes.shape[2], -1)[..., 0]])
            boxes = boxes.min(axis=2).reshape(6, -1, 4) if level < depth else boxes

    def __call__(self, points: Array, reach: float) -> tuple[Array, Array, Array]:
        """Each point's face, or -1 if none is within reach; the (N, 3) shares of its corners; and the distance."""
        faces, shares, bounds = np.full(len(points), -1), np.zeros((len(points), 3)), np.full(len(points), reach**2)
        columns, rows = np.ascontiguousarray(np.r_[-points.T, points.T]), np.arange(len(points))
        work = [(0, rows, 0 * rows)]
        while work:
            level, rows, boxes = work.pop()
            if len(rows) * 4 > _MOST_PAIRS:
                work += [(level, rows[part], boxes[part]) for part in np.array_split(np.arange(len(rows)), 2)[::-1]]
            elif level < len(self._levels):
                inner, at = self._levels[level].take(boxes, axis=1), columns.take(rows, axis=1)[..., None]
                outside = np.maximum(inner[:3] + at[:3], inner[3:6] + at[3:]).clip(min=0)
                inner[6:] += at[:3]
                np.minimum.at(bounds, rows.repeat(inner.shape[2]), (1 + 1e-9) * _squares(inner[6:]).ravel())
                kept, which = np.nonzero(_squares(outside) <= bounds[rows, None])
                work.append((level + 1, rows[kept], boxes[kept] * inner.shape[2] + which))
            else:
                own = self._leaves.ravel()[boxes]
                found, squares = _closest(self._triangles[own] - points[rows, None])
                np.minimum.at(bounds, rows, squares)
                best = squares <= bounds[rows] * (1 + 1e-9) + 1e-28 * _squares(columns[:3, rows])
                faces[rows[best]], shares[rows[best]] = own[best], found[best]
        return faces, shares, np.sqrt(bounds)


def _squares(columns: Array) -> Array:
    return np.einsum("i...,i...->...", columns, columns)


def _closest(triangles: Array) -> tuple[Array, Array]:
    """For each of (M, 3, 3) triangles, the shares of its point nearest to the origin, and that one's square."""
    a, u, v = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    uu, uv, vv, au, av = (np.einsum("ij,ij->i", *pair) for pair in ((u, u), (u, v), (v, v), (a, u), (a, v)))
    s, t = np.array([uv * av - vv * au, uv * au - uu * av]) / (uu * vv - uv**2).clip(min=1e-300)
    shares = np.c_[1 - s - t, s, t]
    beside = np.flatnonzero((s < 0) | (t < 0) | (s + t > 1))
    edges = (starts := triangles[beside])[:, [1, 2, 0]] - starts
    along = (-np.vecdot(starts, edges) / np.vecdot(edges, edges).clip(min=1e-300)).clip(0, 1)
    side = np.vecdot(nearest := starts + along[..., None] * edges, nearest).argmin(axis=1)
    along = along[np.arange(len(side)), side, None]
    shares[beside] = (1 - along) * np.eye(3)[side] + along * np.eye(3)[(side + 1) % 3]
    return shares, _squares(np.einsum("nk,nkd->dn", shares, triangles))
