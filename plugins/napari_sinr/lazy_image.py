"""A field as a multiscale Image layer, of which napari evaluates only the tiles that it shows."""

from typing import Any

import numpy as np

from napari_sinr.sync.axes import Axes
from napari_sinr.sync.controller import SceneController
from sinr_viewer.extract.grids import Grid
from sinr_viewer.extract.lazy import lazy, pyramid
from sinr_viewer.geometry import Transform
from sinr_viewer.scene import FieldItem, Scene
from sinr_viewer.views.display import main_channel

_USUAL_RESOLUTION = {2: 65_536, 3: 2048}


def add_lazy_image(controller: SceneController, item: FieldItem, resolution: int | None) -> Any:
    """The first channel, or its length, in the pose that the field has now. The layer is the user's own."""
    channel, there = main_channel(item.field), Axes.of(Scene((item,)), item.dim).to_napari
    assert channel is not None
    # napari's tiles need a positive scale, so where y is up it is the field that is flipped, not the layer.
    flip = Transform.scale(np.sign(there.matrix.sum(axis=0)))
    grid = Grid.of(flip @ item.steered, resolution or _USUAL_RESOLUTION[item.dim], channels=[channel], time=item.time)
    placed = there @ flip @ grid.lattice.placement
    return controller.viewer.add_image(
        [lazy(level, for_viewing=True) for level in pyramid(grid)],
        name=f"{item.name} {channel}, lazy",
        multiscale=True,
        rgb=False,
        colormap="viridis",
        contrast_limits=item.display.ranges[channel],
        scale=placed.sides[::-1],
        translate=placed.translation,
    )
