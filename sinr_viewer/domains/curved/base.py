"""What a field needs of the surface that it lives on. Points are in z's local coordinates."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from sinr_viewer.domains.curved.tangents import facing, transported
from sinr_viewer.geometry import Array, Transform

EARTH_RADIUS = 6.371e6  # Metres.

# From (M, 3) points and perhaps their (M,) times to (M, size) values.
Sampler = Callable[[Array, Array | None], Array]


@dataclass(frozen=True)
class Spots:
    """The nearest `points` of a surface, its `normals` there, and whether what was asked for is `on` it."""

    points: Array
    normals: Array
    on: Array


@dataclass(frozen=True)
class Taps:
    """For n of the points, the `rows`: the (n, K, …) `places` whose values are mixed, and their (n, K) `weights`.

    With more than one, it has the (n, 3) `normals` at the points, and the (n, K, 3) ones that they come `from_`.
    """

    rows: Array
    places: Array
    weights: Array
    normals: Array | None = None
    from_: Array | None = None

    def mixed(self, values: Array, rank: int) -> Array:
        """(n, size), from (n, K, size). So many indices of them are transported first."""
        if rank and self.normals is not None and self.from_ is not None:
            normals = self.normals[:, None]
            values = transported(values, rank, facing(self.from_, normals), normals)
        return np.einsum("nk,nks->ns", self.weights, values)


@dataclass(frozen=True, eq=False, repr=False)
class CurvedSurface(ABC):
    """Data lies at its nodes, and a network is asked at its places: a mesh's vertices, or a longitude and a latitude.

    One that `is_globe` lies on the unit sphere. On one that is `two_sided`, the normals point to the outer side.
    """

    kind: ClassVar[str]
    is_globe: bool
    two_sided: bool

    @property
    @abstractmethod
    def nodes(self) -> Array:
        """(V, 3)."""

    @property
    @abstractmethod
    def normals(self) -> Array:
        """At the nodes."""

    @property
    @abstractmethod
    def node_places(self) -> Array: ...

    @property
    @abstractmethod
    def mesh(self) -> Any:
        """The MeshSurface that it is drawn as."""

    @abstractmethod
    def frames_of(self, places: Array) -> Array:
        """(N, 3, 2): those that a network's coefficients are in."""

    @abstractmethod
    def nearest(self, points: Array) -> Spots: ...

    @abstractmethod
    def taps(self, points: Array) -> Iterator[Taps]:
        """Of places."""

    @abstractmethod
    def node_taps(self, points: Array, *, only_on: bool = False) -> Iterator[Taps]:
        """Of the nodes' numbers. It may leave out the points that are not on the surface."""

    @abstractmethod
    def slopes(self, sample: Sampler, points: Array, times: Array | None, step: float) -> Array:
        """(N, size, 3): derivatives along the surface, by differences over about so many of the nodes' spacings."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """What a file needs to make it again."""

    @cached_property
    def box(self) -> Transform:
        low, high = np.array([(axis.min(), axis.max()) for axis in self.nodes.T]).T
        room = (1e-3 * (high - low).max() - (high - low)).clip(min=0)
        return Transform.box(low - room, high + room)

    @property
    def size(self) -> float:
        return float(self.box.sides.max())

    def covers(self, points: Array, valid: Array) -> Array:
        """Where the (V,) `valid` nodes have at least half of the weight."""
        covered = np.zeros(len(points), dtype=bool)
        for taps in self.node_taps(points, only_on=True):
            covered[taps.rows] = np.vecdot(taps.weights, valid[taps.places]) >= 0.5
        return covered

    def random_points(self, count: int, seed: int, covers: Callable[[Array], Array]) -> Array:
        """Even by area, and covered if any are."""
        points = self.mesh.scattered(count, seed)
        if not (covered := covers(points)).all():
            more = self.mesh.scattered(min(int(1.3 * count / max(covered.mean(), 0.02)) + 50, 2_000_000), seed + 1)
            more = more[covers(more)]
            points[~covered] = np.resize(more, points[~covered].shape) if len(more) else points[~covered]
        return points
