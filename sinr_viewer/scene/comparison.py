"""The prediction, the truth, the error and other networks, as panels that steer together."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from sinr_viewer.data import Cloud, Dataset, Mesh, Samples, read
from sinr_viewer.data.demos import demo_data, demo_of
from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.previews import preview
from sinr_viewer.measure.accuracy import require_comparable
from sinr_viewer.measure.truth import TrueSurface, Truth
from sinr_viewer.model import FieldLike
from sinr_viewer.scene.item import Item
from sinr_viewer.scene.panels import EACH_CHANNEL, Panel, channel_panels
from sinr_viewer.views import ArrowView, BackgroundView, FrameView, Gauge, SliceView, SurfaceView, View
from sinr_viewer.views.true_shapes import DataView, SurfaceErrorView, shell_of

PREDICTION = "prediction"
COMPARISONS = (PREDICTION, "truth", "error", "side by side", EACH_CHANNEL)
CONVENTIONAL = "conventional networks"


def compared(item: Item, show: str = "side by side", data: Any = None) -> Item:
    """The item with the truth, the error, or all three in its place, or beside two conventional networks.

    `data` is whatever `read` accepts, and lies as the field does at rest. By default it is the item's own.
    """
    if show not in (*COMPARISONS, CONVENTIONAL):
        raise InputError(f"There is no comparison '{show}', only {', '.join((*COMPARISONS, CONVENTIONAL))}.")
    if show == EACH_CHANNEL and has_surface(item.field):
        raise InputError(f"{item.name} is a shape, whose channels are drawn together.")
    if show in (PREDICTION, EACH_CHANNEL):
        return dataclasses.replace(item, panels=channel_panels(item.field) if show == EACH_CHANNEL else ())
    if show == CONVENTIONAL:
        from sinr_viewer.fitting.conventional import train_conventional

        return beside(item, [train_conventional(item.field, random_poses=random) for random in (False, True)])
    data = (item.data or demo_data(demo_of(item.field.about))) if data is None else read(data)
    require_comparable(item.field, data)
    truth, error = _of_values(item, data) if isinstance(data, Samples) else _of_shape(item, data)
    panels = {"truth": (truth,), "error": (error,), "side by side": (truth, Panel("prediction"), error)}
    named = tuple(dataclasses.replace(panel, comparison=show) for panel in panels[show])
    return dataclasses.replace(item, data=data, panels=named)


def beside(item: Item, rivals: Sequence[FieldLike]) -> Item:
    """The item, and other fields under the same pose."""
    panels = (Panel(rival.about.name, rival, comparison=CONVENTIONAL) for rival in rivals)
    return dataclasses.replace(item, panels=(Panel("SINR"), *panels))


def _of_values(item: Item, data: Samples) -> tuple[Panel, Panel]:
    truth, channel = Truth(data, item.field), next(iter(data.channels))

    def as_colours(view: View) -> View | None:
        """An error is best read as a map of its size."""
        if isinstance(view, BackgroundView):
            return BackgroundView(show=channel)
        if isinstance(view, SliceView):
            return dataclasses.replace(view, shown=True, channel=channel)
        return None if isinstance(view, ArrowView) and item.dim == 2 else view

    gauge = dataclasses.replace(Gauge.of(truth.error()), prefix="error of ")

    def as_data(view: View) -> View:
        """The data has no derived quantities."""
        return (as_colours(view) or view) if view.shown and not view.serves(truth) else view

    return Panel("truth", truth, swap=as_data), Panel("error", truth.error(), gauge, as_colours)


def _of_shape(item: Item, data: Dataset) -> tuple[Panel, Panel]:
    assert isinstance(data, Mesh | Cloud)
    to_world, true = item.field.latent.to_world, TrueSurface(data)
    view, errors = DataView(shell=to_world.inverse() @ shell_of(data)), true.distances(preview(item.field, 96).vertices)
    largest = float(f"{np.quantile(np.abs(errors), 0.98):.1e}") if len(errors) else item.gauge.radius

    def as_data(old: View) -> View | None:
        return view if isinstance(old, SurfaceView) else old if isinstance(old, FrameView) else None

    def as_error(old: View) -> View | None:
        if isinstance(old, SurfaceView):
            return SurfaceErrorView(resolution=old.resolution, truth=true, to_truth=to_world, largest=largest)
        return old if isinstance(old, FrameView) else None

    return Panel("truth", swap=as_data), Panel("error", swap=as_error)
