"""Solved values as a field: of one dataset, or of a family's members side by side."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from scipy.linalg import block_diag

from sinr_viewer.analysis import value_errors
from sinr_viewer.data import Values
from sinr_viewer.data.values import Rows
from sinr_viewer.extract import Lattice
from sinr_viewer.fields import Field, Mask, Support
from sinr_viewer.fields.networks.spline_body import SplineBody
from sinr_viewer.fitting.decoding import Lessons
from sinr_viewer.fitting.families import about_of, by_member, latents_of
from sinr_viewer.fitting.physics import Physics, fitted_box
from sinr_viewer.fitting.training import Fitted, Run
from sinr_viewer.fitting.values.columns import Columns
from sinr_viewer.fitting.values.layouts import Layout, shared_layouts
from sinr_viewer.fitting.values.tables import Table

_LESSONS = 400_000


class SolvedValues:
    scales = (1e-3, 1e6)

    def __init__(self, parts: dict[str, Values], physics: Physics, run: Run) -> None:
        self._parts, self._run, self._first = parts, run, next(iter(parts.values()))
        self._members, columns = latents_of(parts), [Columns.of(part, physics.held(part)) for part in parts.values()]
        self._latents = list(self._members.values()) or [self._first.latent]
        layouts = [Layout.of(part, physics, len(columns[0].features) * len(parts)) for part in parts.values()]
        layouts = shared_layouts(list(parts.values()), layouts, self._latents) if self._members else layouts
        layouts[0] = layouts[0].walled(self._first, physics, columns[0])
        self._tables = [
            Table(*each, run, shared=bool(self._members)) for each in zip(parts.values(), layouts, columns, strict=True)
        ]
        self._layout, self.unit = self._tables[0].layout, next(iter(self._first.channels.values())).unit
        self.has_decoder = not (physics.incompressible or self._layout.walls)  # Its corrections would break the law.
        self._support = (
            self._shared_support()
            if self._members
            else self._first.support(fitted_box(self._first, physics), whole=any(physics.periodic))
        )

    def field(self, scale: float, *, decoded: bool = False) -> Field:
        first, layout = self._tables[0], self._layout
        # The first member's units serve all.
        into = [
            first.columns.outputs(self._latents[0].frame).inverse() @ t.columns.outputs(z.frame)
            for t, z in zip(self._tables, self._latents, strict=True)
        ]
        head = block_diag(*(g.matrix @ table.head for g, table in zip(into, self._tables, strict=True)))
        weights = {
            "codes": torch.cat([table.codes(scale).cpu() for table in self._tables]),
            "steps": torch.cat([table.steps.cpu() * scale for table in self._tables]),
            "head.weight": torch.from_numpy(head).float(),
            "head.bias": torch.from_numpy(np.concatenate([g.translation for g in into])).float(),
        }
        if layout.walls:
            weights |= {f"walls.{name}": value for name, value in layout.walls.state_dict().items()}
            weights |= (
                {"walls.constants": torch.cat(first.constants).transpose(0, 1).flatten(0, 1)} if layout.curl else {}
            )
            weights["head.bias"] = torch.zeros(len(head))
        settings = layout.settings | {"features": len(weights["codes"]), "outputs": len(head), "decoded": decoded}
        body = self._run.new_body(SplineBody, weights, **settings)
        limits = np.array([g @ table.columns.limits for g, table in zip(into, self._tables, strict=True)])
        columns = replace(first.columns, limits=np.array([limits[:, 0].min(0), limits[:, 1].max(0)]))
        inputs = layout.inputs(self._latents[0], self._first.about.time_range)
        network = columns.network(body, inputs, self._latents[0].frame, limited=not layout.curl)
        about, pictures = (about_of(self._parts), ()) if self._members else (self._first.about, self._first.pictures)
        return Field(network, self._latents[0], self._support, about, pictures, self._run.device, self._members)

    def error(self, field: Field) -> float:
        name, posed = next(iter(self._first.channels)), (replace(field, latent=z) for z in self._latents)
        return max(value_errors(each, rows)[name]["rms"] for each, rows in zip(posed, self._checks, strict=True))

    def lessons(self, field: Field, scale: float) -> Lessons:
        """What rounding has changed, at the data's places and between them. So smoothed data stays smooth."""
        body, exact, places = field.network.body, self.field(scale / 32).network.body, []
        assert isinstance(body, SplineBody)
        for table, latent in zip(self._tables, self._latents, strict=True):
            rows = table.data.some(_LESSONS // len(self._tables), list(table.data.channels)[:1])
            local = latent.to_world.inverse() @ rows.points
            places.append(field.network.inputs @ (local if rows.times is None else np.c_[local, rows.times]))
        rng = np.random.default_rng(self._run.seed)
        x = (x := np.concatenate(places))[rng.integers(len(x), size=min(20 * len(x), _LESSONS))]
        x[::4, : field.dim] += (rng.random((len(x[::4]), field.dim)) - 0.5) / field.cells
        features, context = body.looked_up(at := torch.from_numpy(x).T)
        return Lessons(context, (exact(at) - features) / body.steps, squared=True)

    def fitted(self, field: Field, scale: float) -> Fitted:
        scores = dict(zip(self._parts, (table.withheld(scale) for table in self._tables), strict=True))
        warnings = [
            f"{name}: plain interpolation predicts withheld data better than this fit does."
            for name, (_, is_outdone) in scores.items()
            if is_outdone
        ]
        if self._layout.walls:
            rows = self._first.some(200_000, list(self._first.channels)[:1])
            unit = torch.from_numpy(self._layout.box.inverse() @ rows.points[rows.values.any(axis=1)])
            if share := float((~self._layout.walls.is_open(unit.T)).sum()) / len(rows.points):
                warnings.append(f"{100 * share:.2g} % of the values lie in the solid and are not 0. They are left out.")
        withheld = by_member({name: errors for name, (errors, _) in scores.items()})
        return Fitted(field, withheld, warnings, smoothing=self._tables[0].trial.prior.width)

    @cached_property
    def _checks(self) -> list[Rows]:
        return [part.some(50_000, list(part.channels)[:1]) for part in self._parts.values()]

    def _shared_support(self) -> Support:
        """What any member covers."""
        box, dim = self._latents[0].to_world.inverse() @ self._layout.box, self._first.dim
        shape = tuple(min(2 * axis.cells, 1024 if dim == 2 else 96) for axis in self._layout.axes[:dim])
        centres, covered = Lattice.centres(box, shape).points(), []
        for part, latent in zip(self._parts.values(), self._latents, strict=True):
            covered.append(replace(part.support(part.box), masks=()).covers(latent.to_world @ centres, part.latent))
        return Support(Mask(np.any(covered, axis=0).reshape(shape)), box, self._first.about.time_range or ())
