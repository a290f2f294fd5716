"""Each vertex's neighbours as a convolution sees them: where they lie in its frame, and how to transport from them."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from sinr_viewer.domains.curved.tangents import OPPOSED, facing, transported, unit
from sinr_viewer.geometry import Array

_CHUNK = 1 << 15


class Framed(Protocol):
    """What the layers need of a Manifold."""

    @property
    def vertices(self) -> Array: ...

    @property
    def faces(self) -> Array: ...

    @property
    def frames(self) -> Array: ...

    @property
    def outward(self) -> Array: ...

    @property
    def source(self) -> Array: ...

    def coarser(self) -> Self: ...


@dataclass(frozen=True, eq=False)
class Neighbours:
    """For E pairs, in the order of their `centres`: the `others`, the (E, 2) `logs` that say where those lie in the
    centre's frame, and the (E, 2, 2) `transports` of coefficients from them. Each vertex is its own neighbour too."""

    centres: Array
    others: Array
    logs: Array
    transports: Array

    @classmethod
    def of(cls, surface: Framed, rings: int) -> Self:
        """Within so many edges. The way to each is taken to be the circular arc that suits their two normals."""
        centres, others = pairs_within(surface.faces, len(surface.vertices), rings)
        logs, transports = np.empty((len(centres), 2)), np.empty((len(centres), 2, 2))
        for start in range(0, len(centres), _CHUNK):
            part = slice(start, start + _CHUNK)
            here, there, frames = centres[part], others[part], surface.frames[centres[part]]
            up, chords = surface.outward[here], surface.vertices[there] - surface.vertices[here]
            down = facing(surface.outward[there], up, OPPOSED)
            arcs = np.sqrt(np.vecdot(chords, chords)) / np.sinc(np.arccos(np.vecdot(up, down).clip(-1, 1)) / 2 / np.pi)
            logs[part] = unit(np.einsum("nij,ni->nj", frames, chords)) * arcs[:, None]
            transports[part] = frames.mT @ transported(surface.frames[there].mT, 1, down[:, None], up[:, None]).mT
        return cls(centres, others, logs, transports)

    def sums(self, rows: Array) -> Array:
        """Over each centre's pairs."""
        return np.add.reduceat(rows, np.flatnonzero(np.diff(self.centres, prepend=-1)))


def pairs_within(faces: Array, count: int, rings: int) -> tuple[Array, Array]:
    """Both ways round, and in rising order."""
    own = np.arange(count) * (count + 1)
    keys = _distinct(np.r_[(faces[:, :, None] * count + faces[:, None]).ravel(), own]) if rings else own
    starts, ends = np.searchsorted(keys, np.arange(count + 1) * count), keys % count
    for _ in range(rings - 1):
        sizes = np.diff(starts)[keys % count]
        steps = np.arange(sizes.sum()) + (starts[keys % count] - sizes.cumsum() + sizes).repeat(sizes)
        keys = _distinct((keys - keys % count).repeat(sizes) + ends[steps])
    return keys // count, keys % count


def thinned(faces: Array, count: int) -> tuple[Array, Array]:
    """About a quarter of the vertices, none beside another, and triangles of those. Lower numbers are kept first.

    So a mesh that was made by cutting each triangle in four gives back the mesh before.
    """
    centres, others = pairs_within(faces, count, 1)
    starts, neighbours = np.searchsorted(centres, np.arange(count + 1)).tolist(), others.tolist()
    parents = [-1] * count
    for vertex in range(count):
        for other in neighbours[starts[vertex] : starts[vertex + 1]] if parents[vertex] < 0 else ():
            parents[other] = vertex if parents[other] < 0 else parents[other]
    kept, number = np.unique(parents, return_inverse=True)
    return kept, (coarse := number[faces])[(coarse != np.roll(coarse, 1, axis=1)).all(axis=1)]


def _distinct(keys: Array) -> Array:
    keys = np.sort(keys)
    return keys[np.r_[True, keys[1:] != keys[:-1]]]
