"""Learning a surface from points that are drawn on line: no inside/outside labels, no distance queries."""

import dataclasses

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sinr_viewer.domains.surface import Discs
from sinr_viewer.domains.surface_points import SurfacePoints
from sinr_viewer.fields import About, Field, Mask, Network, Support
from sinr_viewer.fields.channels import shape_channels
from sinr_viewer.fields.networks.bodies import Body, GridBody, PaperBody
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.training import Run, snapshot
from sinr_viewer.geometry import Array, Latent, Transform, TriangleMesh

_PADDING = 0.025  # Around the data's box, as a share of its longest side.
_SUPPORT_CELLS = 64
_COARSE_CELLS = 48
_BATCH = 16384
_MOST_WITHHELD = 4096


class ShapeTrainer:
    """Works in box coordinates: the padded box has a corner at 0, and a longest side of 1."""

    body: Body

    def __init__(self, shape: TriangleMesh | Discs, about: About, run: Run) -> None:
        self.about, self.run, self.unit = about, run, about.position_unit
        low, high = shape.vertices.min(axis=0), shape.vertices.max(axis=0)
        size = high - low + 2 * _PADDING * (high - low).max()
        self.length = float(size.max())
        self.sides = size / self.length
        self.latent = Latent(np.eye(3), (low + high) / 2)
        self.box = Transform.box(-size / 2, size / 2)
        into = Transform.scale(np.full(3, 1 / self.length)) @ Transform.translate(size / 2 - self.latent.origin)
        self.surface = self.training = SurfacePoints(shape, into, run.device)
        self.extent, self.to_world = self.tensor(self.sides), into.inverse()
        if isinstance(shape, TriangleMesh):
            self.withheld, self.withheld_normals = self.surface.draw(_MOST_WITHHELD, run.generator)
        else:
            order = np.random.default_rng(run.seed).permutation(len(shape.vertices))
            held, rest = np.split(order, [np.clip(len(order) // 20, 1, _MOST_WITHHELD)])
            self.withheld, self.withheld_normals = (
                self.tensor(into @ shape.vertices[held]),
                self.tensor(shape.normals[held]),
            )
            parts = {name: getattr(shape, name)[rest] for name in ("vertices", "normals", "radii")}
            self.training = SurfacePoints(dataclasses.replace(shape, **parts), into, run.device)
        self.support = Support(Mask(self.touched(self.cells(_SUPPORT_CELLS), 0.003).cpu().numpy()), self.box)

    def withheld_points(self) -> Array:
        return self.to_world @ self.withheld.cpu().numpy()

    def draw(self, count: int, on_all: bool) -> tuple[Tensor, Tensor]:
        return (self.surface if on_all else self.training).draw(count, self.run.generator)

    def tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.run.device)

    def rand(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.run.generator, device=self.run.device)

    def cells(self, resolution: float) -> Array:
        return np.ceil(self.sides * resolution - 1e-6).astype(int)

    def cell_of(self, points: Tensor, cells: Array) -> Tensor:
        index = (points.T * self.tensor(cells / self.sides)[:, None]).clamp(min=0).long()
        x, y, z = (axis.clamp(max=count - 1) for axis, count in zip(index, cells, strict=True))
        return (x * cells[1] + y) * cells[2] + z

    def touched(self, cells: Array, reach: float) -> Tensor:
        """Which cells come within `reach` of the surface, along its normal."""
        mask = torch.zeros(int(cells.prod()), dtype=torch.bool, device=self.run.device)
        mask[self.cell_of(self.surface.points, cells)] = True
        count = int(min(self.surface.area * cells.max() ** 2 * 6 + 100_000, 8e6))
        for start in range(0, count, 1 << 17):
            points, normals = self.surface.draw(min(count - start, 1 << 17), self.run.generator)
            for offset in (-reach, 0, reach):
                mask[self.cell_of(points + offset * normals, cells)] = True
        return mask.view(*cells.tolist())


class GridShape(ShapeTrainer):
    """Occupancy, signed distance and normals, from a coarse grid and from a fine one that hugs the surface."""

    def __init__(self, shape: TriangleMesh | Discs, about: About, run: Run) -> None:
        super().__init__(shape, about, run)
        on_surface = np.clip(run.expected_steps(80) * 50, 8e3, 110e3)
        resolution = min((on_surface / self.surface.area) ** 0.5, (12e6 / self.sides.prod()) ** (1 / 3), 512)
        if isinstance(shape, Discs):
            resolution = min(resolution, 0.9 * self.length / np.median(shape.radii))
        resolution = max(resolution, 32)
        self.cell, self.fine = 1 / resolution, self.cells(resolution)
        levels = [self.cells(min(resolution / 3.5, _COARSE_CELLS)), self.fine]
        self.near = self.touched(self.fine, 0.25 * self.cell)
        masks = {1: nodes_of(self.near)}
        self.body = run.new_body(GridBody, levels=levels, features=4, hidden=[32] * 2, outputs=5, masks=masks)
        self.batch = _BATCH * (1 if run.device.type == "cpu" else 8)

    def optimiser(self) -> Adam:
        return Adam(self.body, grids=0.05, layers=0.01)

    def predict(self, points: Tensor) -> Tensor:
        """Rows: the logit of occupancy, the distance in fine cells, and the normal."""
        features = self.body((points / self.extent).T.contiguous())
        return torch.addmm(self.body.head.bias[:, None], self.body.head.weight, features.T)

    def loss(self, on_all: bool) -> Tensor:
        """Half of the points are on the surface, to within half a cell. The others are off it or anywhere."""
        half, anywhere = self.batch // 2, self.batch // 8
        points, normals = self.draw(self.batch - anywhere, on_all)
        side = self.rand(len(points)) * 2 - 1
        offsets = torch.cat([side[:half] * 0.5, side[half:].sign() * 0.5 * 24 ** (side[half:].abs() ** 1.5)])
        points = torch.cat([points + (offsets * self.cell)[:, None] * normals, self.rand(anywhere, 3) * self.extent])
        # Beside the surface's rims is where "anywhere" matters most, so some of those points stay close.
        close = points[: anywhere // 2] + (self.rand(anywhere // 2, 3) - 0.5) * 6 * self.cell
        points[-len(close) :] = close
        predicted = self.predict(points)
        off = ~self.near.flatten().index_select(0, self.cell_of(points[half:], self.fine))
        occupancy = (
            functional.softplus(-predicted[0, :half]).sum() + functional.softplus(predicted[0, half:]) @ off.float()
        )
        # An offset is the true distance only until another piece of surface is nearer, so small ones count most.
        trust = 1 / (1 + offsets.abs()) ** 2
        distance = (predicted[1, : len(offsets)] - offsets).abs() @ trust
        normal = ((predicted[2:, : len(offsets)] - normals.T).square().sum(0) + 1e-4).sqrt() @ trust.square()
        return (0.1 * occupancy + distance + 0.5 * normal) / self.batch

    def error(self) -> float:
        """Just off the surface, because a distance of 0 everywhere would be perfect on it."""
        offsets = (torch.arange(len(self.withheld), device=self.run.device) % 2 - 0.5) / 2
        predicted = self.predict(self.withheld + (offsets * self.cell)[:, None] * self.withheld_normals).detach()
        return float(((predicted[1] - offsets).abs() + (predicted[0] < 0)).mean()) * self.cell * self.length

    def field(self) -> Field:
        channels = shape_channels(self.unit)
        outputs = Transform.scale([1, self.cell * self.length, 1, 1, 1])
        network = Network(snapshot(self.body), self.box.inverse(), outputs, channels)
        return Field(network, self.latent, self.support, self.about, device=self.run.device)


class PaperShape(ShapeTrainer):
    """The paper's method: a plain MLP tells surface points from points of the cube, and gives the normals."""

    def __init__(self, shape: TriangleMesh | Discs, about: About, run: Run) -> None:
        super().__init__(shape, about, run)
        self.body = run.new_body(PaperBody, inputs=3, dim=3, hidden=[128] * 4, outputs=4)
        self.unit = "in occupancy"
        # This classifier's band is thick, and both of its walls are meshed.
        wide = functional.max_pool3d(torch.from_numpy(self.support.mask)[None].float(), 7, 1, 3)[0]
        self.support = Support(Mask(wide.bool().numpy()), self.box)

    def optimiser(self) -> Adam:
        return Adam(self.body, grids=0, layers=4e-3)

    def loss(self, on_all: bool) -> Tensor:
        points, normals = self.draw(2048, on_all)
        predicted = self.body.head(self.body(torch.cat([2 * points - self.extent, 2 * self.rand(2048, 3) - 1]).T))
        labels = (torch.arange(4096, device=points.device) < 2048).float()
        occupancy = functional.binary_cross_entropy_with_logits(predicted[:, 0], labels)
        return occupancy + functional.mse_loss(predicted[:2048, 1:], normals)

    def error(self) -> float:
        logits = self.body.head(self.body((2 * self.withheld - self.extent).T))[:, 0].detach()
        anywhere = torch.rand(2048, 3, generator=torch.Generator().manual_seed(0)).to(logits.device) * 2 - 1
        elsewhere = self.body.head(self.body(anywhere.T))[:, 0].detach()
        return float((-logits).sigmoid().mean() + elsewhere.sigmoid().mean()) / 2

    def field(self) -> Field:
        inputs, channels = (
            Transform.scale(np.full(3, 2 / self.length)),
            {name: channel for name, channel in shape_channels("").items() if name != "distance"},
        )
        network = Network(snapshot(self.body), inputs, Transform.identity(4), channels)
        return Field(network, self.latent, self.support, self.about, device=self.run.device)


def nodes_of(cells: Tensor) -> Tensor:
    """The corners of the marked cells."""
    for axis in range(3):
        edge = torch.zeros_like(cells.narrow(axis, 0, 1))
        cells = torch.cat([cells, edge], axis) | torch.cat([edge, cells], axis)
    return cells
