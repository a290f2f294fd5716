"""Longitudes and latitudes on the unit sphere: x points to (0°, 0°), and z to the north."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sinr_viewer.domains.curved.base import CurvedSurface, Sampler, Spots, Taps
from sinr_viewer.domains.curved.mesh import MeshSurface, compacted
from sinr_viewer.domains.curved.tangents import unit
from sinr_viewer.geometry import Array

_RING = 16  # Places on each of the two rings that a pole's cap is made from.
_OFF = 0.01  # How far from the sphere a point counts as on it.
_CHUNK = 1 << 15
_DRAWN = (240, 120)  # Cells along the longitudes and the latitudes, at the least and at half of the most.


def on_sphere(places: Array) -> Array:
    """(…, 3) points, from (…, 2) longitudes and latitudes in degrees."""
    lon, lat = np.radians(np.moveaxis(places, -1, 0))
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def degrees_of(points: Array, middle: float = 0.0) -> Array:
    """The inverse, with longitudes within 180° of the `middle`."""
    x, y, z = np.moveaxis(points, -1, 0)
    lon = (np.degrees(np.arctan2(y, x)) - middle + 180) % 360 + middle - 180
    return np.stack([lon, np.degrees(np.arctan2(z, np.hypot(x, y)))], axis=-1)


def bounds_in_degrees(points: Array) -> Array:
    """(2, 2): the least and the most longitude and latitude. A region across the date line reaches beyond 180°."""
    places = degrees_of(points[:: len(points) // 200_000 + 1])
    around = np.unique(places[np.abs(places[:, 1]) < 90 - 1e-6, 0].round(6))
    gaps = np.diff(around, append=around[0] + 360)
    west = around[(gaps.argmax() + 1) % len(gaps)]
    ends = (west, west + 360 - gaps.max()) if gaps.max() > 20 else (-180, 180)
    return np.c_[ends, [places[:, 1].min(), places[:, 1].max()]]


def east_and_north(places: Array) -> Array:
    """(N, 3, 2) frames. At a pole they are those of the meridian."""
    (cos_lon, cos_lat), (sin_lon, sin_lat) = np.cos(radians := np.radians(places.T)), np.sin(radians)
    rows = [-sin_lon, -sin_lat * cos_lon, cos_lon, -sin_lat * sin_lon, 0 * cos_lon, cos_lat]
    return np.stack(rows, axis=1).reshape(-1, 3, 2)


def quad_faces(numbers: Array) -> Array:
    """Two triangles for each cell of a (rows, columns) array of vertices' numbers."""
    quads = np.stack([numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]], axis=-1)
    return quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


@dataclass(frozen=True, eq=False, repr=False)
class GlobeGrid(CurvedSurface):
    """Nodes at rising `longitudes`, which run fastest, and `latitudes`.

    Around a pole, a quadratic through the two nearest rows takes over. So there is one value there, and it is smooth.
    """

    kind = "grid"
    longitudes: Array
    latitudes: Array

    @cached_property
    def wraps(self) -> bool:
        """Whether the longitudes go all the way round."""
        return bool(360 - np.ptp(self.longitudes) < 1.5 * np.diff(self.longitudes).max())

    @cached_property
    def lines(self) -> tuple[Array, Array]:
        """With the first longitude once more at the end, if they wrap."""
        return np.r_[self.longitudes, [self.longitudes[0] + 360] * self.wraps], self.latitudes

    @cached_property
    def node_places(self) -> Array:
        return np.stack(np.meshgrid(self.longitudes, self.latitudes), axis=-1).reshape(-1, 2)

    @cached_property
    def nodes(self) -> Array:
        return on_sphere(self.node_places)

    @property
    def normals(self) -> Array:
        return self.nodes

    @cached_property
    def mesh(self) -> MeshSurface:
        """It is closed across the seam, and a cap has one vertex at its pole."""
        ends = [np.array(line[[0, -1]]) for line in self.lines]
        ends[1] = np.where([-1 in self._caps, 1 in self._caps], [-90, 90], ends[1])
        cells = [int(np.clip(len(line) - 1, least, 2 * least)) for line, least in zip(self.lines, _DRAWN, strict=True)]
        places = np.stack(
            np.meshgrid(*(np.linspace(a, b, n + 1) for (a, b), n in zip(ends, cells, strict=True))), axis=-1
        )
        numbers = np.arange(places[..., 0].size).reshape(places.shape[:2])
        numbers[:, -1] = numbers[:, 0 if self.wraps else -1]
        numbers = np.where(np.abs(places[..., 1]) == 90, numbers[:, :1], numbers)
        faces = (faces := quad_faces(numbers))[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
        used, faces = compacted(faces)
        return MeshSurface(True, True, on_sphere(places.reshape(-1, 2)[used]), faces, np.zeros(3))

    def frames_of(self, places: Array) -> Array:
        return east_and_north(places)

    def nearest(self, points: Array) -> Spots:
        on = self._is_on(points, degrees_of(points, self._middle))
        return Spots(spots := unit(points + np.array([0, 0, 1e-150])), spots, on)

    def taps(self, points: Array) -> Iterator[Taps]:
        places, plain = degrees_of(points, self._middle), np.ones(len(points), dtype=bool)
        for sign, (inner, outer, rings, solution) in self._caps.items():
            if len(rows := np.flatnonzero(90 - sign * places[:, 1] < outer)):
                normals, plain[rows] = on_sphere(places[rows]), False
                beyond = ((90 - sign * places[rows, 1:] - inner) / (outer - inner)).clip(min=0)
                own = beyond**2 * (3 - 2 * beyond)
                weights = np.c_[own, (1 - own) * _quadratics(normals / np.radians(outer)) @ solution]
                both = np.concatenate([places[rows, None], np.broadcast_to(rings, (len(rows), *rings.shape))], axis=1)
                yield Taps(rows, both, weights, normals, on_sphere(both))
        for start in range(0, len(rest := np.flatnonzero(plain)), 4 * _CHUNK):
            rows = rest[start : start + 4 * _CHUNK]
            yield Taps(rows, places[rows, None], np.ones((len(rows), 1)))

    def node_taps(self, points: Array, *, only_on: bool = False) -> Iterator[Taps]:
        """Bilinear."""
        asked = np.flatnonzero(self.nearest(points).on) if only_on else np.arange(len(points))
        for start in range(0, len(asked), _CHUNK):
            for taps in self.taps(points[rows := asked[start : start + _CHUNK]]):
                nodes, weights, stride = np.zeros((*taps.weights.shape, 1), int), taps.weights[..., None], 1
                for line, count, along in zip(self.lines, self._shape, np.moveaxis(taps.places, -1, 0), strict=True):
                    cell = np.minimum(
                        (index := np.interp(along, line, np.arange(len(line)))).astype(int), len(line) - 2
                    )
                    share, cell = (index - cell)[..., None], cell[..., None]
                    nodes = np.concatenate([nodes + stride * cell, nodes + stride * ((cell + 1) % count)], axis=-1)
                    weights, stride = np.concatenate([weights * (1 - share), weights * share], axis=-1), count
                nodes, weights = (each.reshape(len(nodes), -1) for each in (nodes, weights))
                normals = () if only_on else (on_sphere(taps.places[:, 0]), self.nodes[nodes])
                yield Taps(rows[taps.rows], nodes, weights, *normals)

    def covers(self, points: Array, valid: Array) -> Array:
        return self._is_on(points, degrees_of(points, self._middle)) if valid.all() else super().covers(points, valid)

    def slopes(self, sample: Sampler, points: Array, times: Array | None, step: float) -> Array:
        """Central differences, and one-sided ones at the rim."""
        points, slopes = self.nearest(points).points, 0
        reach = step * np.radians(np.median(np.diff(self.latitudes)))
        for direction in np.moveaxis(east_and_north(degrees_of(points)), -1, 0):
            ends = [unit(points + sign * reach * direction) for sign in (1, -1)]
            ends = [np.where(self.nearest(end).on[:, None], end, points) for end in ends]
            change = sample(ends[0], times) - sample(ends[1], times)
            slopes += (
                change[..., None]
                * (direction / np.vecdot(ends[0] - ends[1], direction).clip(min=1e-12)[:, None])[:, None]
            )
        return np.asarray(slopes)

    def arrays(self) -> dict[str, Array]:
        return {"longitudes": self.longitudes, "latitudes": self.latitudes}

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.longitudes), len(self.latitudes)

    @cached_property
    def _middle(self) -> float:
        return float(self.lines[0][[0, -1]].mean())

    def _is_on(self, points: Array, places: Array) -> Array:
        on = np.abs(np.sqrt(np.vecdot(points, points)) - 1) <= _OFF
        for axis, (line, along) in enumerate(zip(self.lines, places.T, strict=True)):
            low, high = (
                sign * 90 if axis and sign in self._caps else end for sign, end in ((-1, line[0]), (1, line[-1]))
            )
            on &= np.abs(along - (low + high) / 2) <= (high - low) / 2 + 1e-4 * (line[1] - line[0])
        return np.asarray(on)

    @cached_property
    def _caps(self) -> dict[int, tuple[float, float, Array, Array]]:
        """By the sign of its pole: the two rings' distances from it, their places, and what gives the coefficients."""
        caps = {}
        for sign in (-1, 1) if self.wraps else ():
            last, before = self.latitudes[::-sign][:2]
            if 90 - sign * last < 1.01 * abs(last - before):
                around = self.longitudes[0] + np.arange(_RING) * 360 / _RING
                rings = np.c_[np.tile(around, 2), np.repeat([last, before], _RING)]
                terms, trust = _quadratics(on_sphere(rings) / np.radians(90 - sign * before)), np.repeat([4, 1], _RING)
                caps[sign] = 90 - sign * last, 90 - sign * before, rings, np.linalg.pinv(terms * trust[:, None]) * trust
        return caps


def _quadratics(points: Array) -> Array:
    x, y = points[:, 0], points[:, 1]
    return np.c_[np.ones(len(x)), x, y, x * x, x * y, y * y]
