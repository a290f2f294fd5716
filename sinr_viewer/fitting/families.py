"""Several shapes, or several flows, in one network. Each has its own latent, and s says which is meant."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.data import Cloud, Dataset, Mesh, Samples
from sinr_viewer.data.surface_points import SurfacePoints
from sinr_viewer.errors import InputError
from sinr_viewer.extract import Lattice
from sinr_viewer.fitting.adam import Adam
from sinr_viewer.fitting.far_distance import FarDistance
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.shapes import NORMAL, ShapeLesson, nodes_of
from sinr_viewer.fitting.training import Run, snapshot
from sinr_viewer.fitting.values import GridValues
from sinr_viewer.geometry import Array, FieldType, Latent, Transform
from sinr_viewer.model import About, Channel, Field, Network, Support
from sinr_viewer.model.bodies import GridBody
from sinr_viewer.model.network import channel_columns

MOST_MEMBERS = 16
_FAR_TRUST = 0.4
_BAND = 1.5  # Fine cells.


def named_members(parts: Sequence[Dataset]) -> dict[str, Dataset]:
    if not 2 <= len(parts) <= MOST_MEMBERS:
        raise InputError(f"A family has from 2 to {MOST_MEMBERS} members, not {len(parts)}.")

    def kind(part: Dataset) -> object:
        return (part.channels, part.about.time_range, part.about.y_down) if isinstance(part, Samples) else "shape"

    for part in parts:
        if kind(part) != kind(parts[0]):
            raise InputError(
                f"{part.about.name}: cannot be in one family with {parts[0].about.name}. Members are all shapes, or "
                "all have the same channels, units and times."
            )
    names = [part.about.name for part in parts]
    return {
        name + f" ({k + 1})" * (names.count(name) > 1): part
        for k, (name, part) in enumerate(zip(names, parts, strict=True))
    }


def _latents(members: dict[str, Dataset]) -> dict[str, Latent]:
    """In its own local coordinates, each member is centred and as large as the first."""
    bounds = [part.box.bounds() if isinstance(part, Samples) else part.bounds() for part in members.values()]
    sizes = [np.ptp(each, axis=0).max() for each in bounds]
    return {
        name: Latent(np.eye(len(box[0])) * size / sizes[0], box.mean(axis=0), scalars)
        for name, box, size, scalars in zip(members, bounds, sizes, np.eye(len(members)), strict=True)
    }


def _about(members: dict[str, Dataset]) -> About:
    return dataclasses.replace(next(iter(members.values())).about, name=f"family of {len(members)}")


class FamilyShapes(ShapeLesson):
    """Each member's signed distance and its gradient, all over the box, so that any blend of them is a shape."""

    def __init__(self, members: dict[str, Dataset], run: Run) -> None:
        self.latents = _latents(members)
        shapes = [
            (part, self.latents[name].to_world.inverse())
            for name, part in members.items()
            if isinstance(part, Mesh | Cloud)
        ]
        drawn = [SurfacePoints(part, into, run.device).draw(60_000, run.generator) for part, into in shapes]
        points, normals = (torch.cat(each).cpu().double().numpy() for each in zip(*drawn, strict=True))
        radii = np.full(len(points), np.ptp(points, axis=0).max() / 250)
        super().__init__(Cloud(kind="family", about=_about(members), points=points, normals=normals, radii=radii), run)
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
        body, rows = snapshot(self.body), (4 * np.arange(len(self.sources))[:, None] + [0, 0, 1, 2, 3]).ravel()
        body.head.weight.data, body.head.bias.data = body.head.weight[rows], body.head.bias[rows]
        body.head.out_features = body.settings["outputs"] = len(rows)
        occupancy = Channel(FieldType.scalar(3), probability=True, band=True)
        channels = {"occupancy": occupancy, "distance": Channel(FieldType.length(3), self.unit), "normal": NORMAL}
        outputs, box = (
            Transform.scale([0.1 / (_BAND * self.cell), self.length / 10, 1, 1, 1]),
            self.latent.to_world @ self.box,
        )
        network, support = Network(body, box.inverse(), outputs, channels), Support(np.ones((16,) * 3, bool), box)
        first = next(iter(self.latents.values()))
        return Field(network, first, support, self.shape.about, device=self.run.device, members=self.latents)


class FamilyValues(GridValues):
    """The members' samples as one set. The last row of the inputs says whose each is."""

    def __init__(self, members: dict[str, Dataset], run: Run, physics: Physics) -> None:
        self.latents = _latents(members)
        self.parts = {name: part for name, part in members.items() if isinstance(part, Samples)}
        self.sets = len(self.parts)
        super().__init__(self._merged(_about(members)), run, physics)
        self.owners = np.repeat(np.arange(self.sets), [len(part.points) for part in self.parts.values()])
        self.x = torch.cat([self.x, self.x.new_tensor(self.owners[self.order])[None]])

    def _merged(self, about: About) -> Samples:
        parts, backs = list(self.parts.values()), [latent.to_world.inverse() for latent in self.latents.values()]
        corners = np.concatenate([(back @ part.box).bounds() for back, part in zip(backs, parts, strict=True)])
        box, cells = (
            Transform.box(corners.min(axis=0), corners.max(axis=0)),
            np.max([part.cells for part in parts], axis=0),
        )
        centres = Lattice.centres(
            box, shape := tuple(np.minimum(2 * cells, 1024 if len(cells) == 2 else 96).tolist())
        ).points()
        covered = [
            part.support.covers(back.inverse() @ centres, part.latent) for back, part in zip(backs, parts, strict=True)
        ]
        return dataclasses.replace(
            parts[0],
            about=about,
            points=np.concatenate([back @ part.points for back, part in zip(backs, parts, strict=True)]),
            values=np.concatenate([_moved(part, back) for back, part in zip(backs, parts, strict=True)]),
            times=None if parts[0].times is None else np.concatenate([np.asarray(part.times) for part in parts]),
            **{"box": box, "mask": np.any(covered, axis=0).reshape(shape), "cells": tuple(cells.tolist())},  # type: ignore[arg-type]
            **{"frame": None, "pictures": (), "between": None, "formula": None},
        )

    def predict(self, x: Tensor) -> Tensor:
        every = super().predict(x[:-1]).unflatten(0, (self.sets, -1))
        return every.gather(0, x[-1].long().expand(1, *every.shape[1:]))[0]

    def field(self) -> Field:
        return dataclasses.replace(super().field(), latent=next(iter(self.latents.values())), members=self.latents)

    def withheld_of(self, name: str) -> Array:
        mine = np.flatnonzero(self.owners == list(self.parts).index(name))
        return np.flatnonzero(np.isin(mine, self.withheld))


def _moved(part: Samples, g: Transform) -> Array:
    columns = channel_columns(part.channels)
    return np.column_stack(
        [part.values[:, columns[name]] @ channel.type.rho(g.matrix).T for name, channel in part.channels.items()]
    )
