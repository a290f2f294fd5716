"""Values as rows to learn from, for the recipes that have no grid."""

import numpy as np
import torch
from torch import Tensor

from sinr_viewer.analysis import value_errors
from sinr_viewer.data import Values
from sinr_viewer.data.values import finite_rows
from sinr_viewer.fields import Errors, Field
from sinr_viewer.fields.networks.bodies import Body
from sinr_viewer.fitting.physics import Physics, fitted_box
from sinr_viewer.fitting.training import Run, snapshot
from sinr_viewer.fitting.values.columns import Columns
from sinr_viewer.geometry import Transform

_MOST_ROWS = 2_000_000
_WITHHELD_SHARE, _MOST_WITHHELD = 0.05, 50_000


class RowLearner:
    """A body's (k, N) inputs `x` and (C, N) outputs `y`, in no order. The first so many are `held` back."""

    body: Body

    def __init__(self, data: Values, run: Run, physics: Physics) -> None:
        self.data, self.run, self.physics, self.columns = data, run, physics, Columns.of(data)
        self.unit, rows = next(iter(data.channels.values())).unit, data.some(_MOST_ROWS)
        rows = rows[np.random.default_rng(run.seed).permutation(len(rows.points))]
        self.held = int(np.clip(len(rows.points) * _WITHHELD_SHARE, 1, _MOST_WITHHELD))
        self.support = data.support(fitted_box(data, physics), whole=any(physics.periodic))
        self._withheld, self.inputs = rows[: self.held], self.input_map()
        local = data.latent.to_world.inverse() @ rows.points
        x, y = self.inputs @ (local if rows.times is None else np.c_[local, rows.times]), []
        for name, span in self.columns.spans.items():
            values = rows.values[:, span]
            if not (known := finite_rows(values)).all():  # Such a gap is bridged. The support keeps it a gap.
                from scipy.spatial import KDTree

                values = values[known][KDTree(x[known], balanced_tree=False).query(x)[1]]
            y.append(self.columns.normalised(name, values))
        self.x, self.y = (torch.from_numpy(each.T).float().contiguous().to(run.device) for each in (x, np.hstack(y)))

    def input_map(self) -> Transform:
        """From local coordinates and time to the body's inputs."""
        raise NotImplementedError

    def predict(self, x: Tensor) -> Tensor:
        return torch.addmm(self.body.head.bias[:, None], self.body.head.weight, self.body(x).T)

    def error(self) -> float:
        """The first channel's RMS on withheld data."""
        count, (name, span) = min(self.held, 8192), next(iter(self.columns.spans.items()))
        both = torch.stack([self.predict(self.x[:, :count]).detach(), self.y[:, :count]])[:, span].mT.cpu().numpy()
        found, truth = (self.columns.restored(name, each) for each in both)
        return float(np.sqrt(np.square(found - truth).sum(axis=1).mean()))

    def withheld_errors(self) -> Errors:
        return value_errors(self.field(), self._withheld)

    def field(self) -> Field:
        data, limited = self.data, not self.physics.incompressible
        network = self.columns.network(snapshot(self.body), self.inputs, data.latent.frame, limited=limited)
        return Field(network, data.latent, self.support, data.about, data.pictures, self.run.device)
