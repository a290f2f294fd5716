"""G-structures: a surface, a frame at each point, and the group G of the frames that are as good as that one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from sinr_viewer.domains.curved.globe import degrees_of, east_and_north, on_sphere, quad_faces
from sinr_viewer.domains.curved.manifold import Manifold
from sinr_viewer.domains.curved.mesh import MeshSurface
from sinr_viewer.domains.curved.tangents import any_frames, unit
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.groups import PlaneGroup

KEPT = 0.02  # The largest entry by which a moved frame may differ from one of the structure's.


@dataclass(frozen=True, eq=False)
class Structure:
    """`frames` gives them at (N, 3) points. `isometries` names those that keep it, and `loop` is a telling path."""

    group: PlaneGroup
    isometries: str
    shape: Callable[[], Manifold]
    frames: Callable[[Array], Array]
    loop: tuple[tuple[float, float, float], ...]

    @cached_property
    def manifold(self) -> Manifold:
        return replace(shape := self.shape(), frames=self.frames(shape.vertices))

    @cached_property
    def mesh(self) -> MeshSurface:
        manifold = self.manifold
        return MeshSurface(False, manifold.orientable, manifold.vertices, manifold.wound_faces, np.zeros(3))

    def moved(self, g: Transform, points: Array, vectors: Array) -> tuple[Array, Array]:
        """(N, 3) points and their (N, 3, k) vectors. The flat strip has only shifts, and a turn about z is one."""
        if self.shape is not _strip or not np.allclose([*g.matrix[2], *g.translation, g.mirrors], np.eye(7)[2]):
            return g @ points, g.matrix @ vectors
        angles, sides = _strip_places(points)
        later = angles + np.arctan2(g.matrix[1, 0], g.matrix[0, 0])
        return _strip_points(later, sides), _strip_frames(later, sides) @ _strip_frames(angles, sides).mT @ vectors

    def misfit(self, g: Transform) -> float:
        """How far g takes frames from the structure's. It is infinite if g does not keep the surface."""
        rows = slice(None, None, len(self.manifold.vertices) // 60 + 1)
        points, frames = self.moved(g, self.manifold.vertices[rows], self.manifold.frames[rows])
        is_plane = not self.manifold.vertices[:, 2].any()  # It goes on beyond what is drawn.
        off = points[:, 2] if is_plane else self.mesh.nearest(points).points - points
        if np.abs(off).max() > KEPT / 2 or not (g.keeps_angles and abs(g.mean_scale - 1) < 1e-6):
            return np.inf
        return max(float(np.abs(self.group.nearest(m) - m).max()) for m in self.frames(points).mT @ frames)


def _sheet(points: Array, *, wraps: bool = False) -> Manifold:
    numbers = np.arange(points[..., 0].size).reshape(points.shape[:2])
    return Manifold.of_mesh(points.reshape(-1, 3), quad_faces(np.c_[numbers, numbers[:, :1]] if wraps else numbers))


@cache
def _plane() -> Manifold:
    x, y = np.meshgrid(*[np.linspace(-1, 1, 61)] * 2)
    return _sheet(np.stack([x, y, 0 * x], axis=-1))


@cache
def _ring() -> Manifold:
    angles, radii = np.meshgrid(np.arange(120) * np.pi / 60, np.geomspace(1.15, 0.25, 30))
    return _sheet(np.stack([radii * np.cos(angles), radii * np.sin(angles), 0 * radii], axis=-1), wraps=True)


@cache
def _belt() -> Manifold:
    return _sheet(on_sphere(np.stack(np.meshgrid(np.arange(120) * 3.0, np.linspace(-72, 72, 49)), axis=-1)), wraps=True)


@cache
def _sphere() -> Manifold:
    return Manifold.sphere(4)


def _radii(directions: Array) -> Array:
    """A pebble with three lobes, which turns by 120° about z map to itself."""
    x, y, z = directions.T
    return 0.9 + 0.2 * (x**3 - 3 * x * y**2) - 0.2 * z**2


@cache
def _pebble() -> Manifold:
    from scipy.spatial.transform import Rotation

    ball = _sphere()
    upright = Rotation.align_vectors([0, 0, 1], Manifold.sphere(0).vertices[Manifold.sphere(0).faces[0]].mean(axis=0))[
        0
    ]
    directions = upright.apply(ball.vertices)
    return Manifold.of_mesh(directions * _radii(directions)[:, None], ball.faces)


@cache
def _strip() -> Manifold:
    return Manifold.moebius(144, 17)


def _strip_places(points: Array) -> tuple[Array, Array]:
    angles = np.arctan2(points[:, 1], points[:, 0])
    return angles, (np.hypot(points[:, 0], points[:, 1]) - 1) * np.cos(angles / 2) + points[:, 2] * np.sin(angles / 2)


def _strip_points(angles: Array, sides: Array) -> Array:
    radii = 1 + sides * np.cos(angles / 2)
    return np.c_[radii * np.cos(angles), radii * np.sin(angles), sides * np.sin(angles / 2)]


def _strip_frames(angles: Array, sides: Array) -> Array:
    """Across it, and along it: the mirror flips the first."""
    across = _strip_points(angles, sides + 1) - _strip_points(angles, sides)
    return np.stack([across, unit(_strip_points(angles + 1e-6, sides) - _strip_points(angles - 1e-6, sides))], axis=-1)


def _upright(points: Array) -> Array:
    return np.tile(np.eye(3, 2), (len(points), 1, 1))


def _polar(points: Array) -> Array:
    outward = unit(points * [1, 1, 0] + [1e-12, 0, 0])
    return np.stack([np.cross(outward, [0, 0, 1]), outward], axis=-1)


def _compass(points: Array) -> Array:
    return east_and_north(degrees_of(points))


def _of_pebble(points: Array) -> Array:
    return any_frames(_pebble().normals[_nearest_vertices(_pebble().vertices, points)])


def _nearest_vertices(vertices: Array, points: Array) -> Array:
    from scipy.spatial import KDTree

    return np.asarray(KDTree(vertices).query(points)[1])


_NONE, _MIRROR, _TURNS, _ALL = PlaneGroup(1), PlaneGroup(1, True), PlaneGroup(None), PlaneGroup(None, True)
_FLAT = (-0.6, -0.5, 0.0), (0.7, -0.4, 0.0), (0.1, 0.7, 0.0)
_ROUND = (0.9, -0.5, 0.0), (0.0, 1.0, 0.0), (-0.9, -0.5, 0.0)
_OCTANT = (0.0, -1.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)
_HIGH = (0.1, -1.0, 0.1), (1.0, -0.1, 0.1), (0.4, -0.4, 0.9)
STRUCTURES = {
    "plane": Structure(_NONE, "translations", _plane, _upright, _FLAT),
    "plane with mirrors": Structure(_MIRROR, "translations, and the mirror of x", _plane, _upright, _FLAT),
    "plane with turns": Structure(_TURNS, "translations and turns about z", _plane, _upright, _FLAT),
    "punctured plane": Structure(_NONE, "turns about its centre", _ring, _polar, _ROUND),
    "punctured plane with mirrors": Structure(_MIRROR, "turns and mirrors about its centre", _ring, _polar, _ROUND),
    "sphere": Structure(_TURNS, "all turns, and no mirror", _sphere, _compass, _OCTANT),
    "sphere with mirrors": Structure(_ALL, "all turns and mirrors", _sphere, _compass, _OCTANT),
    "sphere without poles": Structure(_NONE, "turns about z", _belt, _compass, _HIGH),
    "mesh": Structure(_TURNS, "its own turns, as by 120° about z", _pebble, _of_pebble, _HIGH),
    "moebius strip": Structure(
        _MIRROR, "shifts along it (rotate z)", _strip, lambda points: _strip_frames(*_strip_places(points)), _ROUND
    ),
}


def structure_named(name: str) -> str:
    key = " ".join(str(name).lower().replace("ö", "oe").replace("-", " ").split())
    if (key := {"strip": "moebius strip", "moebius": "moebius strip"}.get(key, key)) not in STRUCTURES:
        raise InputError(f"There is no structure '{name}'. The structures are: {', '.join(STRUCTURES)}.")
    return key
