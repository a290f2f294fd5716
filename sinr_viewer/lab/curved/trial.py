"""A convolution on a G-structure, with random weights, and how well it follows a pose and ignores the frames."""

from functools import cache, lru_cache

import numpy as np
import torch
from scipy import sparse

from sinr_viewer import steerable
from sinr_viewer.domains.curved.manifold import Manifold
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.groups import PlaneGroup
from sinr_viewer.lab.curved.structures import KEPT, STRUCTURES
from sinr_viewer.steerable import Fields

FREE = PlaneGroup(1)  # Its kernels have no constraint.
_SIZE = 3
# Each one's place in a frame, its radius, and its vector.
_GUSTS = ((0.0, 0.0, 0.22, 1.0, 0.3), (0.02, 0.45, 0.17, -0.5, 1.0), (0.2, -0.4, 0.17, -0.8, -0.6))


@cache
def spot(structure: str) -> int:
    """A vertex that faces the usual camera."""
    on = STRUCTURES[structure]
    wanted = [0.65, -0.5, 0.55] if on.manifold.vertices[:, 2].any() else [0.55, 0.1, 0.0]
    return int(np.linalg.norm(on.manifold.vertices - wanted, axis=1).argmin())


def pattern(structure: str, g: Transform) -> Array:
    """(V, 3): three gusts, moved by g. No turn or mirror keeps them."""
    on, row, gusts = STRUCTURES[structure], spot(structure), np.array(_GUSTS)
    points, back = on.moved(g.inverse(), on.manifold.vertices, frames := on.manifold.frames)
    centres = on.mesh.nearest(on.manifold.vertices[row] + gusts[:, :2] @ frames[row].T).points
    vectors = np.exp(-np.square(points[:, None] - centres).sum(axis=2) / (2 * gusts[:, 2] ** 2)) @ gusts[:, 3:]
    return np.asarray((frames @ back.mT @ (vectors @ frames[row].T)[..., None])[..., 0])


@cache
def network(group: PlaneGroup) -> steerable.GaugeConv:
    """From vectors to a scalar."""
    takes, gives, generator = Fields.of(group, "vector"), Fields.of(group, "trivial"), torch.Generator().manual_seed(4)
    return steerable.GaugeConv(takes, gives, _SIZE, bias=False, generator=generator).requires_grad_(False).eval()


@lru_cache(maxsize=16)
def features(structure: str, group: PlaneGroup, manifold: Manifold, g: Transform) -> Array:
    """(V,), of the moved pattern's coefficients in this manifold's frames."""
    given = torch.tensor(np.einsum("vij,vi->jv", manifold.frames, pattern(structure, g)), dtype=torch.float32)
    return np.asarray(network(group)(given[None], manifold)[0, 0].numpy())


@cache
def _inner(structure: str) -> Array:
    """(V,): whether the network sees no edge of the surface from there."""
    faces = STRUCTURES[structure].manifold.faces
    pairs, count = np.stack([faces, np.roll(faces, 1, axis=1)]).reshape(2, -1), faces.max() + 1
    uses = sparse.coo_array((np.ones(pairs.shape[1]), pairs), (count, count)).tocsr()
    uses = uses + uses.T
    near = (uses == 1).sum(axis=1) > 0
    for _ in range(_SIZE // 2):
        near = uses @ near > 0
    return np.asarray(~near)


def changes(structure: str, group: PlaneGroup, manifold: Manifold, g: Transform) -> tuple[float, float]:
    """As RMS shares: from the features at rest moved by g, and from those in the structure's own frames."""
    on, still = STRUCTURES[structure], Transform.identity(3)
    rest, found = (features(structure, group, manifold, pose) for pose in (still, g))
    points = on.moved(g.inverse(), on.manifold.vertices, on.manifold.frames)[0]
    expected, kept = np.zeros(len(points)), np.zeros(len(points), bool)
    for taps in on.mesh.node_taps(points, only_on=True):
        gaps = np.linalg.norm(taps.mixed(on.mesh.nodes[taps.places], 0) - points[taps.rows], axis=1)
        expected[taps.rows] = np.vecdot(rest[taps.places], taps.weights)
        kept[taps.rows] = _inner(structure)[taps.places].all(axis=1) & _inner(structure)[taps.rows] & (gaps < KEPT)
    return _gap(found[kept], expected[kept]), _gap(rest, features(structure, group, on.manifold, still))


def _gap(found: Array, expected: Array) -> float:
    return float(np.linalg.norm(found - expected) / size) if (size := np.linalg.norm(expected)) > 1e-9 else np.nan
