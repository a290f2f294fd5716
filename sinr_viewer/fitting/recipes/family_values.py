"""Learning several flows, or other values, in one network."""

import dataclasses

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.data import Dataset, Values
from sinr_viewer.extract import Lattice
from sinr_viewer.fields import About, Field, Mask, Support
from sinr_viewer.fields.channels import channel_columns
from sinr_viewer.fitting.families import about_of, latents_of
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.recipes.grid_values import GridValues
from sinr_viewer.fitting.samples import Samples
from sinr_viewer.fitting.training import Run
from sinr_viewer.geometry import Array, Latent, Transform


class FamilyValues(GridValues):
    """The members' samples as one set. The last row of the inputs says whose each is."""

    def __init__(self, members: dict[str, Dataset], run: Run, physics: Physics) -> None:
        self.latents = latents_of(members)
        self.parts = {name: Samples.of(part) for name, part in members.items() if isinstance(part, Values)}
        self.sets = len(self.parts)
        super().__init__(self._merged(about_of(members)), run, physics)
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
            dataclasses.replace(part.support, masks=()).covers(back.inverse() @ centres, part.latent)
            for back, part in zip(backs, parts, strict=True)
        ]
        return dataclasses.replace(
            parts[0],
            about=about,
            points=np.concatenate([back @ part.points for back, part in zip(backs, parts, strict=True)]),
            values=np.concatenate([_moved(part, back) for back, part in zip(backs, parts, strict=True)]),
            times=None if parts[0].times is None else np.concatenate([np.asarray(part.times) for part in parts]),
            box=box,
            latent=(latent := Latent(np.eye(box.dim), box @ np.full(box.dim, 0.5))),
            support=Support(
                Mask(np.any(covered, axis=0).reshape(shape)), latent.to_world.inverse() @ box, about.time_range or ()
            ),
            cells=tuple(cells.tolist()),
            pictures=(),
            between=None,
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
