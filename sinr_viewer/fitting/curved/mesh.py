"""Values on a mesh: filled in and smoothed as a trial supports, and rounded to cubics and corrections."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from sinr_viewer.analysis import value_errors
from sinr_viewer.analysis.accuracy import figures_between
from sinr_viewer.data import Values
from sinr_viewer.domains.curved.mesh import MeshSurface
from sinr_viewer.domains.curved.patches import Patches
from sinr_viewer.domains.curved.potentials import on_the_rim
from sinr_viewer.domains.curved.tangents import embedded
from sinr_viewer.fields import Channel, Field, Network
from sinr_viewer.fields.about import Figures
from sinr_viewer.fields.networks.patch_body import PatchBody, values_of
from sinr_viewer.fields.surface_field import SurfaceField, flattened
from sinr_viewer.fitting.curved.globe import in_frames
from sinr_viewer.fitting.curved.smoothing import MeshPenalty
from sinr_viewer.fitting.training import Fitted, Run
from sinr_viewer.fitting.values.tables import wanted_rounding
from sinr_viewer.fitting.values.trial import WITHHELD
from sinr_viewer.geometry import Array, Transform

_WIDTHS = (0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0)  # Of smoothing, in spacings.
_MOST_WITHHELD = 10_000


class SolvedMesh:
    scales, has_decoder = (1e-2, 1e6), False

    def __init__(self, data: Values, mesh: MeshSurface, run: Run) -> None:
        self._data, self._mesh, self._run, rim = data, mesh, run, on_the_rim(mesh.faces, len(mesh.nodes))
        self._tables = {
            name: _Table.of(data, name, mesh, MeshPenalty(mesh, rim, channel), run)
            for name, channel in data.channels.items()
        }
        self._support, self._rows = data.support(data.box), data.some(50_000, list(data.channels)[:1])
        self.unit = next(iter(data.channels.values())).unit

    def field(self, scale: float, *, decoded: bool = False) -> Field:
        data, tables, patches, span = self._data, self._tables.values(), self._mesh.patches, self._data.about.time_range
        values = np.concatenate([table.values / (table.step * scale) for table in tables], axis=1)
        codes = (
            np.diff(each, axis=0, prepend=0) for each in zip(*(_codes(patches, frame) for frame in values), strict=True)
        )
        steps = np.concatenate([np.full(len(table.centre), table.step * scale) for table in tables])
        weights = dict(zip(("cubics", "corrections"), (torch.from_numpy(each).int() for each in codes), strict=True))
        weights |= {"steps": torch.from_numpy(steps).float(), "head.weight": torch.eye(len(steps))}
        knots = [[], *([np.interp(data.moments, span, (0, 1)).tolist()] if span else [])]
        body = self._run.new_body(
            PatchBody,
            weights | {"head.bias": torch.zeros(len(steps))},
            patches=patches,
            features=len(steps),
            knots=knots,
        )
        spreads = np.concatenate([np.full(len(table.centre), table.spread) for table in tables])
        network = Network(
            body,
            Transform.box([0, span[0]], [1, span[1]]).inverse() if span else Transform.identity(1),
            Transform(np.diag(spreads), np.concatenate([table.centre for table in tables])),
            {name: _stored(channel) for name, channel in data.channels.items()},
        )
        return SurfaceField(network, data.latent, self._support, data.about, (), self._run.device)

    def error(self, field: Field) -> float:
        return next(iter(value_errors(field, self._rows).values()))["rms"]

    def fitted(self, field: Field, scale: float) -> Fitted:
        errors = {
            name: own.withheld(self._data.channels[name], self._mesh, scale) for name, own in self._tables.items()
        }
        return Fitted(field, errors, smoothing=next(iter(self._tables.values())).width)


@dataclass(frozen=True, eq=False)
class _Table:
    """One channel's (frames, size, V) `values`, less a `centre` and over a `spread`, and their usual `step`.

    One frame was also solved without its `hidden` vertices. That gave the (size, V) `trial`, beside the `truth`.
    """

    values: Array
    centre: Array
    spread: float
    step: float
    width: float
    hidden: Array
    trial: Array
    truth: Array

    @classmethod
    def of(cls, data: Values, name: str, mesh: MeshSurface, penalty: MeshPenalty, run: Run) -> Self:
        given, count = np.array(in_frames(data, name, mesh.patches.frames), dtype=np.float64), len(mesh.nodes)
        known = np.array([frame.domain_of(name).mask(data.box).cells for frame in data.frames])
        some = given[known][:: known.sum() // 100_000 + 1]
        centre = some.mean(axis=0) * (not data.channels[name].transported)
        spread = float(np.sqrt(np.square(some - centre).sum(axis=1).mean())) or 1e-9 * (np.abs(centre).max() or 1e-9)
        given = np.where(known[..., None], (given - centre) / spread, 0)

        def solve(frames: Array, valid: Array, width: float) -> Array:
            """(n, size, V), of (n, V, size)."""
            columns = frames.reshape(len(frames), -1).T
            start = (
                np.array([_continued(mesh.patches, frame.T, valid).T.ravel() for frame in frames]).T
                if not valid.all()
                else columns
            )
            found = penalty.filled(columns, valid, start)
            run.pause()
            return (penalty.smoothed(found, valid, width) if width else found).T.reshape(frames.shape).mT

        tried = len(known) - 1 - int(known.sum(axis=1)[::-1].argmax())
        draws = np.where(known[tried], np.random.default_rng(run.seed).random(count), 2)
        hidden, truth, best = (
            (draws < min(WITHHELD, _MOST_WITHHELD / count)) | (draws == draws.min()),
            given[tried].T,
            (np.inf, 0.0, given[0].T),
        )
        for width in [run.smoothing] if run.smoothing is not None else [0, *_WIDTHS * (data.nature == "measured")]:
            trial = solve(given[tried, None], known[tried] & ~hidden, width)[0]
            if (error := float(np.linalg.norm((trial - truth)[:, hidden], axis=0).mean())) > 1.02 * best[0]:
                break
            best = min(best, (error, width, trial), key=lambda each: each[0])
        values, groups = np.empty(given.mT.shape), dict[bytes, list[int]]()
        for index, valid in enumerate(known):
            groups.setdefault(valid.tobytes(), []).append(index)
        for group in groups.values():
            values[group] = solve(given[group], known[group[0]], best[1])
        step = wanted_rounding(data.nature, best[0]) * (12 / len(centre)) ** 0.5
        return cls(values, centre, spread, float(f"{step:.1g}"), best[1], hidden, best[2], truth)

    def withheld(self, channel: Channel, mesh: MeshSurface, scale: float) -> Figures:
        cubics, corrections = _codes(mesh.patches, self.trial / (self.step * scale))
        stored = (values_of(mesh.patches, cubics) + corrections) * self.step * scale
        found, truth = (each.T[self.hidden] * self.spread + self.centre for each in (stored, self.truth))
        if channel.along:
            frames = mesh.patches.frames[self.hidden]
            found, truth = (embedded(channel.along, channel.type, frames, each) for each in (found, truth))
        return figures_between(found, truth, channel.unit, np.sqrt(truth.var(axis=0).sum()))


def _stored(channel: Channel) -> Channel:
    """The table has a positive tensor's own entries, and interpolating those keeps it positive."""
    return Channel(flattened(channel).type, channel.unit, metric=channel.metric, completes=channel.completes)


def _continued(patches: Patches, values: Array, known: Array) -> Array:
    """(size, V): on each patch, the mean of what is known there."""
    return (patches.sums(values * known) / patches.sums(known[None] * 1.0).clip(min=1))[:, patches.number]


def _codes(patches: Patches, values: Array) -> tuple[Array, Array]:
    """For (features, V) values in steps."""
    cubics = np.array([patches.sums(patches.basis * row) for row in values]).round().clip(-1e9, 1e9)
    return cubics, (values - values_of(patches, cubics)).round().clip(-1e9, 1e9)
