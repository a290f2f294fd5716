"""The fit, the data, the error and other networks, as panels that steer together."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from sinr_viewer.analysis.accuracy import error_field, require_comparable
from sinr_viewer.data import Dataset, read
from sinr_viewer.demos.data import demo_data, demo_of
from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.previews import preview
from sinr_viewer.fields import FieldLike
from sinr_viewer.scene.items.fields import Comparison, FieldItem
from sinr_viewer.scene.items.panels import EACH_CHANNEL, PREDICTION, Panel, channel_panels
from sinr_viewer.scene.items.scores import COLOURS, Judge
from sinr_viewer.scene.items.truth import WITH_TRUTH, truth_panels
from sinr_viewer.views import ArrowView, BackgroundView, DisplayScale, FrameView, SliceView, SurfaceView, View
from sinr_viewer.views.curved.paint import PaintView
from sinr_viewer.views.kinds.surfaces import SurfaceErrorView
from sinr_viewer.views.kinds.vortices import VortexView

TRUTH, BOTH_PANELS = "truth", "data and fit"
COMPARISONS = (PREDICTION, TRUTH, BOTH_PANELS, "error", "side by side", EACH_CHANNEL)
CONVENTIONAL = "conventional networks"


def compared(item: FieldItem, show: str = "side by side", data: Any = None) -> FieldItem:
    """The item with the data, the error, or several of them in its place, or beside two conventional networks.

    `data` is whatever `read` accepts, and lies as the field does at rest. By default it is the item's own.
    """
    if show == WITH_TRUTH and VortexView.default_for(item.field):
        return item.in_panels(truth_panels(item.display), show)
    if show not in (*COMPARISONS, CONVENTIONAL):
        raise InputError(f"There is no comparison '{show}', only {', '.join((*COMPARISONS, CONVENTIONAL))}.")
    if show == EACH_CHANNEL and has_surface(item.field):
        raise InputError(f"{item.name} is a shape, whose channels are drawn together.")
    if show in (PREDICTION, EACH_CHANNEL):
        item = item if data is None else dataclasses.replace(item, data=read(data))
        return item.in_panels(channel_panels(item.field), show) if show == EACH_CHANNEL else item.alone()
    if show == CONVENTIONAL:
        from sinr_viewer.fitting.conventional import train_conventional

        item = item if data is None else dataclasses.replace(item, data=read(data))
        return beside(item, [train_conventional(item.field, random_poses=random) for random in (False, True)])
    if data is None and VortexView.default_for(item.field):  # Its truth depends on where its vortices are.
        return compared(item, WITH_TRUTH)
    if item.is_data:
        raise InputError(f"{item.name} is data. Fit it, and there is something to compare it with.")
    data = (item.data or demo_data(demo_of(item.field.about))) if data is None else read(data)
    require_comparable(item.field, data)
    makers = {
        "data": _data_panel,
        "fit": lambda *_: Panel("fit", judged=True),
        "error": _shape_error if data.is_shape else _value_error,
    }
    names = {TRUTH: ["data"], BOTH_PANELS: ["data", "fit"], "error": ["error"]}.get(show, list(makers))
    panels = tuple(makers[name](item, data) for name in names)
    return dataclasses.replace(item, data=data).in_panels(panels, show, Judge.of(item.field, data))


def beside(item: FieldItem, rivals: Sequence[FieldLike]) -> Comparison:
    """The truth, the item, and other fields under the same pose. Without the data, the truth is the item at rest."""
    data = item.data
    with suppress(InputError):
        data = data or demo_data(demo_of(item.field.about))
    truth = (
        dataclasses.replace(_data_panel(item, data), title="truth") if data else Panel("truth: the SINR at rest, moved")
    )
    titles = ["SINR", *(rival.about.name for rival in rivals)]
    networks = (
        Panel(f"{title} ({colour})", field, judged=True)
        for title, field, colour in zip(titles, [None, *rivals], COLOURS, strict=False)
    )
    return item.in_panels((truth, *networks), CONVENTIONAL, Judge.of(item.field, data))


def _data_panel(item: FieldItem, data: Dataset) -> Panel:
    field = data.as_field().with_latent(item.latent)
    own = SurfaceView.default_for(field)

    def in_own_colours(view: View) -> View:
        return (
            dataclasses.replace(view, colour=own.colour)
            if own and isinstance(view, SurfaceView) and view.colour == "plain"
            else view
        )

    return Panel("data", dataclasses.replace(field, pictures=item.field.pictures), swap=in_own_colours)


def _value_error(item: FieldItem, data: Dataset) -> Panel:
    error = error_field(item.field, data).with_latent(item.latent)
    channel = next(iter(error.channels))

    def as_colours(view: View) -> View | None:
        """An error is best read as a map of its size."""
        if isinstance(view, BackgroundView):
            return BackgroundView(show=channel)
        if isinstance(view, PaintView):
            return PaintView(show=channel)
        if isinstance(view, SliceView):
            return dataclasses.replace(view, shown=True, channel=channel, limits=None, colormap="")
        return None if isinstance(view, ArrowView) and (item.dim == 2 or item.about.surface) else view

    return Panel(
        "error", error, dataclasses.replace(DisplayScale.of(error), prefix="error of "), as_colours, is_error=True
    )


def _shape_error(item: FieldItem, data: Dataset) -> Panel:
    truth = item.latent.to_world.inverse() @ data.as_field()
    errors = truth(item.latent.to_world.inverse() @ preview(item.field, 96).vertices)["distance"]
    errors *= item.latent.to_world.mean_scale
    largest = float(f"{np.quantile(np.abs(errors), 0.98):.1e}") if len(errors) else item.display.radius

    def as_error(old: View) -> View | None:
        if isinstance(old, SurfaceView):
            unit = item.latent.to_world.mean_scale
            return SurfaceErrorView(resolution=old.resolution, truth=truth, unit=unit, largest=largest)
        return old if isinstance(old, FrameView) else None

    return Panel("error", swap=as_error)
