"""A simulation's boundary, as (F, d, d) corners of segments or triangles."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pyvista

from sinr_viewer.data.readers.vtk.arrays import variables_of
from sinr_viewer.data.values import Patch
from sinr_viewer.domains.cells import Cells
from sinr_viewer.geometry import Array


def patches_in(
    blocks: Iterable[tuple[str, Any]], main: str, axes: list[int], old: dict[str, Patch]
) -> dict[str, Patch]:
    """The boundary blocks that have the main array. One is still if that is 0 on it now, and was so before."""
    found = {}
    for title, block in blocks:
        if own := (variables_of(block.cell_data)[0] | variables_of(block.point_data)[0]).get(main):
            before = old.get(title) or Patch(partial(_pieces, block, axes), is_still=True)
            found[title] = Patch(before.pieces, before.is_still and not own.values.any())
    return found


def still_faces(domain: Cells, is_still: Array) -> Array:
    """Those of the mesh's boundary whose nodes are all among the domain's still ones."""
    from scipy.spatial import KDTree

    grid, axes = domain.finder.source, domain.finder.axes
    edge = grid.extract_surface(algorithm=None).clean()
    if grid.GetMaxSpatialDimension() == 2:
        edge = edge.extract_feature_edges(boundary_edges=True, feature_edges=False, manifold_edges=False)
    pieces = _pieces(edge, axes)
    return pieces[is_still[KDTree(domain.points).query(pieces)[1]].all(axis=1)]


def _pieces(block: Any, axes: list[int]) -> Array:
    """Of a slab that is one cell thick, the faces that stand on its plane are segments, and the others are none."""
    cells = block.cast_to_unstructured_grid().triangulate()
    points, kinds = np.array(cells.points, dtype=float), cells.cells_dict
    triangles = points[kinds.get(pyvista.CellType.TRIANGLE, np.zeros((0, 3), int))]
    if len(axes) == 3:
        return triangles
    heights = triangles[..., 3 - sum(axes)]
    flat = triangles[np.ptp(heights, axis=1) > 1e-6 * cells.length][..., axes]
    sides = np.stack([flat, np.roll(flat, 1, axis=1)], axis=2).reshape(-1, 2, 2)
    return np.r_[sides, points[kinds.get(pyvista.CellType.LINE, np.zeros((0, 2), int))][..., axes]]
