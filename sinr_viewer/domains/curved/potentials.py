"""Poisson's equation on a mesh, by linear finite elements."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu

from sinr_viewer.domains.curved.fans import Joins
from sinr_viewer.domains.curved.mesh import MeshSurface
from sinr_viewer.geometry import Array


def stiffness(mesh: MeshSurface, faces: Array | slice = slice(None)) -> Any:
    """The cotangent Laplacian over these faces, which is positive."""
    gradients, corners = mesh.corner_gradients(faces), mesh.faces[faces]
    entries = gradients @ gradients.mT * mesh.triangles.areas[faces, None, None]
    places = corners.repeat(3, axis=1).ravel(), np.tile(corners, 3).ravel()
    return coo_array((entries.ravel(), places), shape=(len(mesh.nodes),) * 2).tocsr()


def on_the_rim(faces: Array, count: int) -> Array:
    """(V,) booleans: the vertices that have an edge with one triangle, or no triangle at all."""
    rim = np.bincount(faces.ravel(), minlength=count) == 0
    if len(faces):
        is_open = Joins.of(faces).neighbours() < 0
        rim[faces[is_open]] = rim[faces[:, [1, 2, 0]][is_open]] = True
    return rim


def potential_of(mesh: MeshSurface, vectors: Array, known: Array) -> Array:
    """(V,): the function whose gradient is nearest to the (V, 3) vectors. It is 0 on the rim of those `known`."""
    faces = np.asarray(known[mesh.faces].all(axis=1))
    means = vectors[mesh.faces[faces]].mean(axis=1) * mesh.triangles.areas[faces, None]
    pulls = np.vecdot(mesh.corner_gradients(faces), means[:, None])
    return _solver(mesh, faces.tobytes())(np.bincount(mesh.faces[faces].ravel(), pulls.ravel(), len(vectors)))


@lru_cache(maxsize=1)
def _solver(mesh: MeshSurface, which: bytes) -> Callable[[Array], Array]:
    faces, count = np.frombuffer(which, dtype=bool), len(mesh.nodes)
    inner = ~on_the_rim(mesh.faces[faces], count)
    # A faint pull toward 0 settles the constant on a closed surface.
    masses = np.bincount(mesh.faces.ravel(), mesh.triangles.areas.repeat(3), count) * 1e-5 / mesh.triangles.area
    matrix = (stiffness(mesh, faces) + diags_array(masses))[inner][:, inner]
    factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}) if inner.any() else None

    def solve(pulls: Array) -> Array:
        found = np.zeros(count)
        found[inner] = factors.solve(pulls[inner]) if factors else 0
        return found

    return solve
