"""Values on the nodes or the cells of a curved or unstructured grid."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyvista
from vtkmodules.vtkCommonDataModel import vtkStaticCellLocator
from vtkmodules.vtkFiltersCore import vtkProbeFilter

from sinr_viewer.domains.base import Domain, Interpolator
from sinr_viewer.domains.masks import mask_of, mask_shape
from sinr_viewer.domains.points import Points
from sinr_viewer.domains.support import Mask
from sinr_viewer.geometry import Array, Transform

_MOST_BETWEEN = 200_000
_PER_CELL = 64


class CellFinder:
    """A PyVista grid, seen along `axes`, and VTK's search in it, which is set up when it is first needed.

    VTK's tolerances are absolute, so the copy that is probed lies at the origin and has a size of 1.
    """

    def __init__(self, grid: Any, axes: list[int]) -> None:
        self.source, self.axes, self._lock = grid, axes, threading.Lock()
        self.bounds = np.reshape(grid.bounds, (3, 2)).T
        self._size = np.ptp(self.bounds, axis=0).max()

    @cached_property
    def _prepared(self) -> tuple[Any, Any]:
        nodes = (np.asarray(self.source.points, dtype=np.float64) - self.bounds[0]) / self._size
        nodes[:, np.ptp(self.bounds, axis=0) < 1e-7 * self._size] = 0
        grid = pyvista.UnstructuredGrid()
        grid.CopyStructure(self.source.cast_to_unstructured_grid())
        grid.SetPoints(pyvista.vtk_points(nodes))
        locator = vtkStaticCellLocator()
        locator.SetDataSet(grid)
        locator.BuildLocator()
        locator.UseExistingSearchStructureOn()
        return grid, locator

    def probe(self, points: Array, values: Array, *, on_cells: bool = False) -> tuple[Array, Array]:
        """The (M, k) values in the cells that hold the points, and whether one does."""
        if not len(points):
            return np.empty((0, values.shape[1])), np.empty(0, dtype=bool)
        places, probes = np.tile(np.ptp(self.bounds, axis=0) / 2, (len(points), 1)), pyvista.PolyData()
        places[:, self.axes] = points - self.bounds[0, self.axes]
        probes.SetPoints(pyvista.vtk_points(np.where(np.abs(places) < 1e-7 * self._size, 0, places) / self._size))
        with self._lock:
            grid, locator = self._prepared
            grid.clear_data()
            (grid.cell_data if on_cells else grid.point_data).set_array(values, "values")
            probe = vtkProbeFilter()
            probe.SetInputData(probes)
            probe.SetSourceData(grid)
            probe.SetCellLocator(locator)
            probe.ComputeToleranceOff()
            probe.SetTolerance(1e-7)
            probe.Update()
            found = pyvista.wrap(probe.GetOutput()).point_data
        return np.array(found["values"]).reshape(len(points), -1), np.array(found["vtkValidPointMask"], dtype=bool)

    def within_cells(self) -> Array:
        """Random points. Every cell is as likely as any other, so fine regions get more."""
        grid = self._prepared[0]
        random, count = np.random.default_rng(0), min(_MOST_BETWEEN, _PER_CELL * grid.n_cells)
        offsets = pyvista.convert_array(grid.GetCells().GetOffsetsArray())
        picks = random.choice(np.flatnonzero(np.diff(offsets)), count)
        sizes = np.diff(offsets)[picks]
        starts = np.cumsum(sizes) - sizes
        corners = grid.cell_connectivity[np.arange(sizes.sum()) + np.repeat(offsets[picks] - starts, sizes)]
        # Flat Dirichlet weights are even in a simplex, but crowd the centre of a cell with more corners.
        weights = random.gamma(np.repeat(np.where(sizes > len(self.axes) + 1, 3 / sizes, 1), sizes))[:, None]
        nodes = np.asarray(grid.points)[:, self.axes]
        local = np.add.reduceat(weights * nodes[corners], starts) / np.add.reduceat(weights, starts)
        return self.bounds[0, self.axes] + local * self._size


@dataclass(frozen=True, eq=False, kw_only=True)
class Cells(Domain):
    """`points` are the grid's nodes, or if the values are `on_cells`, its cells' centres.

    Values at nodes are interpolated within each cell. Those of cells are interpolated among the centres.
    """

    finder: CellFinder
    points: Array
    on_cells: bool = False

    @property
    def count(self) -> int:
        return len(self.points)

    @cached_property
    def box(self) -> Transform:
        return Transform.box(*self.finder.bounds[:, self.finder.axes])

    @property
    def cells(self) -> tuple[int, ...]:
        return self._scattered.cells

    def nodes(self, rows: Array | slice = slice(None)) -> Array:
        return self.points[rows]

    def covers(self, points: Array) -> Array:
        shares, found = self.finder.probe(points, self._shares, on_cells=self.on_cells)
        return found & (shares[:, 0] >= 0.5)

    def interpolator(self, values: Array) -> Interpolator:
        if self.on_cells:
            return self._scattered.interpolator(values)
        table = np.c_[np.where(self._shares > 0, values, 0), self._shares].astype(np.float64)

        def at(points: Array) -> Array:
            sums, found = self.finder.probe(points, table)
            result, lost = sums[:, :-1] / sums[:, -1:].clip(min=1e-300), ~found | (sums[:, -1] < 1e-9)
            if lost.any():
                result[lost] = self._scattered.interpolator(values)(points[lost])
            return result

        return at

    def steps(self, points: Array) -> Array:
        return self._scattered.steps(points)

    def mask(self, box: Transform) -> Mask:
        nodes = (box.inverse() @ self.points[self.rows]).clip(0, 1)
        return mask_of(lambda unit: self.covers(box @ unit), mask_shape(box.sides), nodes)

    def between(self) -> Array | None:
        points = self.finder.within_cells()
        return points[self.covers(points)]

    @cached_property
    def _shares(self) -> Array:
        return (np.ones(self.count) if self.valid is None else self.valid).astype(np.float32)[:, None]

    @cached_property
    def _scattered(self) -> Points:
        return Points(points=self.points, valid=self.valid)
