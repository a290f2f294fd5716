"""The truth, the prediction and the error, as panels that steer together."""

import dataclasses

import numpy as np

from sinr_viewer.data import Cloud, Dataset, Mesh, Samples
from sinr_viewer.extract import surface
from sinr_viewer.measure.accuracy import require_comparable
from sinr_viewer.measure.truth import TrueSurface, Truth
from sinr_viewer.scene.item import Item, Panel
from sinr_viewer.views import ArrowView, BackgroundView, FrameView, Gauge, SliceView, SurfaceView, View
from sinr_viewer.views.true_shapes import DataView, SurfaceErrorView, shell_of

COMPARISONS = ("prediction", "truth", "error", "side by side")


def compared(item: Item, data: Dataset, show: str = "side by side") -> Item:
    """The item with the truth, the error, or all three in its place. `data` lies as the field does at rest."""
    if show == "prediction":
        return dataclasses.replace(item, panels=())
    require_comparable(item.field, data)
    truth, error = _of_values(item, data) if isinstance(data, Samples) else _of_shape(item, data)
    panels = {"truth": (truth,), "error": (error,), "side by side": (truth, Panel("prediction"), error)}
    return dataclasses.replace(item, panels=panels[show])


def _of_values(item: Item, data: Samples) -> tuple[Panel, Panel]:
    truth, channel = Truth(data, item.field), next(iter(data.channels))

    def as_colours(view: View) -> View | None:
        """An error is best read as a map of its size."""
        if isinstance(view, BackgroundView):
            return BackgroundView(show=channel)
        if isinstance(view, SliceView):
            return dataclasses.replace(view, shown=True)
        return None if isinstance(view, ArrowView) and item.dim == 2 else view

    gauge = dataclasses.replace(Gauge.of(truth.error()), prefix="error of ")
    return Panel("truth", truth), Panel("error", truth.error(), gauge, as_colours)


def _of_shape(item: Item, data: Dataset) -> tuple[Panel, Panel]:
    assert isinstance(data, Mesh | Cloud)
    to_world, true = item.field.latent.to_world, TrueSurface(data)
    view, errors = DataView(shell=to_world.inverse() @ shell_of(data)), true.distances(surface(item.field, 96).vertices)
    largest = float(f"{np.quantile(np.abs(errors), 0.98):.1e}") if len(errors) else item.gauge.radius

    def as_data(old: View) -> View | None:
        return view if isinstance(old, SurfaceView) else old if isinstance(old, FrameView) else None

    def as_error(old: View) -> View | None:
        if isinstance(old, SurfaceView):
            return SurfaceErrorView(resolution=old.resolution, truth=true, to_truth=to_world, largest=largest)
        return old if isinstance(old, FrameView) else None

    return Panel("truth", swap=as_data), Panel("error", swap=as_error)
