"""Learning a flow as the curl of a potential."""

import torch
from torch import Tensor

from sinr_viewer.fields.networks.bodies import Body, CurlBody
from sinr_viewer.fields.networks.grids import FeatureGrid
from sinr_viewer.fields.networks.splines import SplineGrid
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.recipes.grid_values import GridValues


class CurlValues(GridValues):
    def new_body(self, levels: list[list[float]], knots: list[list[float]]) -> Body:
        body = self.run.new_body(CurlBody, levels=levels, dim=self.data.dim, periodic=self.physics.periodic)
        body.head.weight.requires_grad_(False).copy_(torch.from_numpy(self.data.box.matrix / self.data.box.mean_scale))
        self.grids, self.size = body.grids, self.size // (self.data.dim - 1) ** 2
        return body

    def optimiser(self) -> Adam:
        return Adam(self.body, grids=0.06, layers=0.03)

    def roughness(self, grid: FeatureGrid | SplineGrid, axis: int) -> Tensor:
        """A potential's second differences are the flow's first."""
        steps = grid.table.view(*grid.shape, -1).diff(n=2, dim=axis)
        return self.style.smoothing * 24 / max(grid.shape) * steps.abs().sum()
