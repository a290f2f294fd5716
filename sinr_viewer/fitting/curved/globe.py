"""A grid on the globe is solved as flat values in longitude and latitude, with their components east and north."""

from dataclasses import replace

import numpy as np

from sinr_viewer.analysis import value_errors
from sinr_viewer.data import Values
from sinr_viewer.data.values import Frame
from sinr_viewer.domains.curved.globe import GlobeGrid
from sinr_viewer.domains.curved.tangents import coefficients_of
from sinr_viewer.domains.grid import Grid
from sinr_viewer.fields import Field, Network
from sinr_viewer.fields.surface_field import SurfaceField, flattened
from sinr_viewer.fitting.physics import Physics
from sinr_viewer.fitting.training import Fitted, Run
from sinr_viewer.fitting.values.solution import SolvedValues
from sinr_viewer.geometry import Array, Transform


def in_frames(data: Values, name: str, frames: Array) -> list[Array]:
    """A channel's coefficients at each time. One that is not along the surface stays as it is."""
    kind, spatial, arrays = (own := data.channels[name]).along, own.type, (f.arrays[name] for f in data.frames)
    return [coefficients_of(kind, spatial, frames, values) if kind else values for values in arrays]


class SolvedGlobe:
    scales, has_decoder = SolvedValues.scales, False

    def __init__(self, data: Values, globe: GlobeGrid, run: Run) -> None:
        grid, across = Grid(lines=globe.lines, placement=Transform.identity(2)), len(globe.longitudes)
        rows = np.add.outer(np.arange(grid.shape[1]) * across, np.arange(grid.shape[0]) % across).ravel()
        arrays = {name: in_frames(data, name, globe.frames_of(globe.node_places)) for name in data.channels}
        frames = tuple(
            Frame(
                grid if frame.domain.valid is None else grid.without(~frame.domain.valid[rows]),
                {name: each[index][rows] for name, each in arrays.items()},
            )
            for index, frame in enumerate(data.frames)
        )
        channels = {name: flattened(channel) for name, channel in data.channels.items()}
        flat = replace(data, frames=frames, channels=channels, axes=None, about=replace(data.about, surface=None))
        self._solution = SolvedValues({data.about.name: flat}, Physics.of(flat, "x" * globe.wraps, False), run)
        self._data, self._support, self.unit = data, data.support(data.box), self._solution.unit
        self._rows = data.some(50_000, list(channels)[:1])

    def field(self, scale: float, *, decoded: bool = False) -> Field:
        flat = self._solution.field(scale)
        old, data = flat.network, self._data
        inputs = old.inputs @ Transform.translate(-np.pad(flat.latent.origin, (0, old.inputs.dim - 2)))
        network = Network(old.body, inputs, old.outputs, old.channels, old.limits)
        return SurfaceField(network, data.latent, self._support, data.about, (), flat.device)

    def error(self, field: Field) -> float:
        return next(iter(value_errors(field, self._rows).values()))["rms"]

    def fitted(self, field: Field, scale: float) -> Fitted:
        return self._solution.fitted(field, scale)
