"""The triangles of marching cubes.

Libraries contour dense volumes on the host. Sparse extraction contours a list of cells where their values
are, so it needs the table itself. Corner c of a cube lies at `CORNERS[c]`; edge 3c + a leaves it along axis a.
"""

from functools import cache
from itertools import product

import numpy as np

from sinr_viewer.geometry import Array

CORNERS = np.array(list(product((0, 1), repeat=3)))
_BIT = (4, 2, 1)


def _faces() -> list[list[int]]:
    """Each face's corners, counter-clockwise as seen from outside the cube."""
    faces = []
    for axis in range(3):
        u, v = _BIT[(axis + 1) % 3], _BIT[(axis + 2) % 3]
        faces += [[0, v, u + v, u], [_BIT[axis] + corner for corner in (0, u, u + v, v)]]
    return faces


def _edge(a: int, b: int) -> int:
    return 3 * min(a, b) + _BIT.index(a ^ b)


def _loops(case: int) -> list[list[int]]:
    """The closed paths of the surface over the cube's faces, where bit c of `case` puts corner c inside.

    A face's path depends on that face alone, so neighbouring cubes agree and the surface has no cracks.
    """
    onward: dict[int, int] = {}
    for face in _faces():
        steps = list(zip(face, face[1:] + face[:1], strict=True))
        cuts = [(_edge(a, b), case >> b & 1) for a, b in steps if (case >> a ^ case >> b) & 1]
        onward |= {edge: cuts[(i + 1) % len(cuts)][0] for i, (edge, enters) in enumerate(cuts) if enters}
    loops = []
    while onward:
        loop = [next(iter(onward))]
        while (edge := onward.pop(loop[-1])) != loop[0]:
            loop.append(edge)
        loops.append(loop)
    return loops


@cache
def triangle_table() -> Array:
    """(256, 5, 3): the edges of each case's triangles, wound to face outward, and -1 where there is none."""
    rims = [{_edge(a, b) for a, b in zip(face, face[1:] + face[:1], strict=True)} for face in _faces()]

    def diagonals_in_a_face(fan: list[int]) -> int:
        return sum({fan[0], edge} <= rim for edge in fan[2:-1] for rim in rims)

    table = np.full((256, 5, 3), -1)
    for case in range(256):
        fans = [min((loop[i:] + loop[:i] for i in range(len(loop))), key=diagonals_in_a_face) for loop in _loops(case)]
        triangles = [(fan[0], fan[i], fan[i + 1]) for fan in fans for i in range(1, len(fan) - 1)]
        table[case, : len(triangles)] = np.reshape(triangles, (-1, 3))
    return table
