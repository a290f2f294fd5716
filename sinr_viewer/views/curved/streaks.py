"""Line integral convolution on a mesh: noise in space, smeared along short arcs of the flow."""

import numpy as np

from sinr_viewer.domains.curved.mesh import MeshSurface
from sinr_viewer.domains.curved.tangents import facing, unit
from sinr_viewer.geometry import Array, TriangleMesh

_TRIANGLES = 500_000  # That the streaks are painted on.
_STEPS, _GRAINS = 9, 64  # Each way, of one grain each; and the side of the block of noise.


def streaked(mesh: MeshSurface, faces: Array, vectors: Array, sizes: Array) -> tuple[TriangleMesh, Array, Array]:
    """A finer mesh of these faces, and for its vertices the `sizes`, and greys from 0 to 1. `vectors` are tangent."""
    from scipy.ndimage import map_coordinates

    edge = np.sqrt(2.3 * TriangleMesh(mesh.nodes, faces).area / _TRIANGLES)
    ahead = unit(vectors)
    bends = np.einsum("nsd,nd->ns", mesh.vertex_slopes(ahead), ahead)
    fine, rest = _refined(mesh, faces, np.c_[vectors, bends, sizes], edge)
    grain, noise = 1.5 * edge, np.random.default_rng(0).standard_normal((_GRAINS,) * 3, dtype=np.float32)
    ahead, bends = unit(rest[:, :3]), rest[:, 3:6] * grain
    bends /= np.maximum(np.linalg.norm(bends, axis=1, keepdims=True) * _STEPS, 1)
    total, start = np.zeros(len(ahead)), fine.vertices / grain
    for step in range(-_STEPS, _STEPS + 1):
        places = (start + step * ahead + step**2 / 2 * bends).T % _GRAINS
        total += np.cos(step / (_STEPS + 1) * np.pi / 2) * map_coordinates(noise, places, order=1, mode="grid-wrap")
    return fine, rest[:, 6], (0.5 + total / (4.2 * (total.std() or 1))).clip(0, 1)


def _refined(mesh: MeshSurface, faces: Array, table: Array, edge: float) -> tuple[TriangleMesh, Array]:
    """Each triangle is cut into n² like ones, with edges of about this length. The table is interpolated."""
    counts = np.sqrt(2.3 * TriangleMesh(mesh.nodes, faces).areas / edge**2).round().clip(1, 256).astype(int)
    parts, rows = [], []
    for count in np.unique(counts).tolist():
        own, (i, j) = faces[counts == count], np.nonzero(np.add.outer(*[np.arange(count + 1)] * 2) <= count)
        shares, number = np.c_[count - i - j, i, j] / count, np.zeros((count + 2, count + 2), int)
        number[i, j] = np.arange(len(i))
        up = np.c_[number[i, j], number[i + 1, j], number[i, j + 1]][i + j < count]
        down = np.c_[number[i + 1, j], number[i + 1, j + 1], number[i, j + 1]][i + j < count - 1]
        small = (np.r_[up, down] + len(i) * np.arange(len(own))[:, None, None]).reshape(-1, 3)
        normals = mesh.normals[own]
        normals = normals if mesh.two_sided else facing(normals, TriangleMesh(mesh.nodes, own).crosses()[:, None])
        if count == 1 and mesh.two_sided:  # Those that stay whole go on sharing their vertices.
            used, small = np.unique(own, return_inverse=True)
            parts.append(TriangleMesh(mesh.nodes[used], small.reshape(-1, 3), mesh.normals[used]))
            rows.append(table[used])
            continue
        parts.append(
            TriangleMesh((shares @ mesh.nodes[own]).reshape(-1, 3), small, unit(shares @ normals).reshape(-1, 3))
        )
        rows.append((shares @ table[own]).reshape(-1, table.shape[1]))
    return TriangleMesh.joined(parts), np.concatenate(rows)
