"""What a grid's cells add to its nodes: its outline, and the values between them."""

from typing import Any

import numpy as np
import pyvista

from sinr_viewer.geometry import Array

_MOST_BETWEEN = 200_000
_PER_CELL = 64


class Cells:
    """A grid with one array of `values` at its nodes or its cells, seen along `axes`.

    VTK's tolerances are absolute, so the copy that is probed lies at the origin and has a size of 1.
    """

    def __init__(self, grid: Any, values: Array, on_cells: bool, axes: list[int]) -> None:
        nodes = np.asarray(grid.points, dtype=np.float64)
        self.low, self.size, self.axes = nodes.min(axis=0), np.ptp(nodes, axis=0).max(), axes
        nodes = (nodes - self.low) / self.size
        nodes[:, np.ptp(nodes, axis=0) < 1e-7] = 0
        self.middle = nodes.max(axis=0) / 2
        self.grid = pyvista.UnstructuredGrid()
        self.grid.CopyStructure(grid.cast_to_unstructured_grid())
        self.grid.SetPoints(pyvista.vtk_points(nodes))
        (self.grid.cell_data if on_cells else self.grid.point_data)["values"] = values
        if on_cells:
            self.grid = self.grid.cell_data_to_point_data()

    def inside(self, points: Array) -> Array:
        """Which points have a value."""
        return self._probe((points - self.low[self.axes]) / self.size)[1]

    def between(self) -> tuple[Array, Array]:
        """Random points and their values. Every cell is as likely as any other, so fine regions get more."""
        random, count = np.random.default_rng(0), min(_MOST_BETWEEN, _PER_CELL * self.grid.n_cells)
        offsets = pyvista.convert_array(self.grid.GetCells().GetOffsetsArray())
        picks = random.choice(np.flatnonzero(np.diff(offsets)), count)
        sizes = np.diff(offsets)[picks]
        starts = np.cumsum(sizes) - sizes
        corners = self.grid.cell_connectivity[np.arange(sizes.sum()) + np.repeat(offsets[picks] - starts, sizes)]
        # Flat Dirichlet weights are even in a simplex, but crowd the centre of a cell with more corners.
        weights = random.gamma(np.repeat(np.where(sizes > len(self.axes) + 1, 3 / sizes, 1), sizes))[:, None]
        nodes = np.asarray(self.grid.points)[:, self.axes]
        local = np.add.reduceat(weights * nodes[corners], starts) / np.add.reduceat(weights, starts)
        values, found = self._probe(local)
        return self.low[self.axes] + local[found] * self.size, values[found]

    def _probe(self, local: Array) -> tuple[Array, Array]:
        points = np.tile(self.middle, (len(local), 1))
        points[:, self.axes] = local
        probes = pyvista.PolyData()
        probes.points = points
        probed = probes.sample(self.grid, tolerance=1e-7, locator="static_cell")
        values = np.asarray(probed.point_data["values"]).reshape(len(local), -1)
        found = np.asarray(probed.point_data["vtkValidPointMask"], dtype=bool)
        return values, found & np.isfinite(values).all(axis=1)
