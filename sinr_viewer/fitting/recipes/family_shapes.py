"""Learning several shapes in one network."""

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.data import Dataset, Shape
from sinr_viewer.domains.surface import Discs
from sinr_viewer.domains.surface_points import SurfacePoints
from sinr_viewer.fields import Channel, Field, Mask, Network, Support
from sinr_viewer.fields.channels import shape_channels
from sinr_viewer.fields.networks.bodies import GridBody
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.families import about_of, latents_of
from sinr_viewer.fitting.recipes.far_distance import FarDistance
from sinr_viewer.fitting.recipes.shapes import ShapeTrainer, nodes_of
from sinr_viewer.fitting.training import Run, snapshot
from sinr_viewer.geometry import FieldType, Transform

_FAR_TRUST = 0.4
_BAND = 1.5  # Fine cells.


class FamilyShapes(ShapeTrainer):
    """Each member's signed distance and its gradient, all over the box, so that any blend of them is a shape."""

    def __init__(self, members: dict[str, Dataset], run: Run) -> None:
        self.latents = latents_of(members)
        shapes = [
            (part.surface, self.latents[name].to_world.inverse())
            for name, part in members.items()
            if isinstance(part, Shape)
        ]
        drawn = [SurfacePoints(part, into, run.device).draw(60_000, run.generator) for part, into in shapes]
        points, normals = (torch.cat(each).cpu().double().numpy() for each in zip(*drawn, strict=True))
        radii = np.full(len(points), np.ptp(points, axis=0).max() / 250)
        super().__init__(Discs(points, normals, radii), about_of(members), run)
        into = self.to_world.inverse()
        self.sources = [SurfacePoints(part, into @ local, run.device) for part, local in shapes]
        self.far = [
            FarDistance(*source.draw(200_000, run.generator), source.area, self.extent) for source in self.sources
        ]
        self.checks = [source.draw(1024, run.generator)[0] for source in self.sources]
        resolution = float(np.clip((run.expected_steps(60) * 60 / sum(s.area for s in self.sources)) ** 0.5, 32, 100))
        self.cell, fine = 1 / resolution, self.cells(resolution)
        levels = [self.cells(12), self.cells(min(resolution / 2.5, 32)), fine]
        masks = {2: nodes_of(self.touched(fine, 0.25 * self.cell))}
        self.body = run.new_body(
            GridBody, levels=levels, features=8, hidden=[64, 64], outputs=4 * len(shapes), masks=masks
        )

    def optimiser(self) -> Adam:
        return Adam(self.body, grids=0.04, layers=0.008)

    def predict(self, points: Tensor) -> Tensor:
        """(N, K, 4): each member's distance, in tenths of the box, and its gradient."""
        return self.body.head(self.body((points / self.extent).T.contiguous())).view(len(points), -1, 4)

    def loss(self, on_all: bool) -> Tensor:
        """Each member learns near its own surface, and all of them learn at every point that is far from theirs."""
        members, count = len(self.sources), 6144 // len(self.sources)
        on, normals = (
            torch.cat(each) for each in zip(*(s.draw(count, self.run.generator) for s in self.sources), strict=True)
        )
        offsets = (self.rand(len(on), 1) * 2 - 1) ** 3 * 0.014
        around = on[::2] + (self.rand(len(on[::2]), 3) - 0.5) * 0.2 * self.rand(len(on[::2]), 1)
        points = torch.cat([on + offsets * normals, around, self.rand(2048, 3) * self.extent])
        true = torch.stack([far(points) for far in self.far], dim=1)
        trust = (true[..., 0].abs() / 0.012 - 0.5).clamp(0, 1) * _FAR_TRUST
        own = torch.arange(len(on), device=on.device), torch.arange(members, device=on.device).repeat_interleave(count)
        true[own], trust[own] = torch.cat([offsets, normals], dim=1), 1.0
        found = self.predict(points)
        wrong = (
            4 * (found[..., 0] - 10 * true[..., 0]).abs()
            + 0.3 * ((found - true)[..., 1:].square().sum(2) + 1e-4).sqrt()
        )
        return (wrong * trust).mean()

    def error(self) -> float:
        own = [self.predict(points)[:, member, 0].detach() for member, points in enumerate(self.checks)]
        return float(torch.cat(own).abs().mean()) * self.length / 10

    def field(self) -> Field:
        """The occupancy is read off the distance, so that it holds in a blend too."""
        body, rows = snapshot(self.body), [4 * k + row for k in range(len(self.sources)) for row in (0, 0, 1, 2, 3)]
        body.head.weight.data, body.head.bias.data = body.head.weight[rows], body.head.bias[rows]
        body.head.out_features = body.settings["outputs"] = len(rows)
        occupancy = Channel(FieldType.scalar(3), probability=True, band=True)
        channels = shape_channels(self.unit) | {"occupancy": occupancy}
        outputs, box = (
            Transform.scale([0.1 / (_BAND * self.cell), self.length / 10, 1, 1, 1]),
            self.latent.to_world @ self.box,
        )
        network, support = Network(body, box.inverse(), outputs, channels), Support(Mask(np.ones((16,) * 3, bool)), box)
        first = next(iter(self.latents.values()))
        return Field(network, first, support, self.about, device=self.run.device, members=self.latents)
