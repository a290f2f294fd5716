"""Things that are drawn side by side in an item's place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import FieldType
from sinr_viewer.scene.items.sheet import MOST_COLUMNS
from sinr_viewer.views import (
    ArrowView,
    BackgroundView,
    BoxView,
    DisplayScale,
    FrameView,
    GlyphView,
    Sight,
    SliceView,
    View,
)
from sinr_viewer.views.coloured import PLAIN
from sinr_viewer.views.curved.base import MapView
from sinr_viewer.views.curved.paint import PaintView
from sinr_viewer.views.kinds.cuts import CutView
from sinr_viewer.views.kinds.surfaces import SolidView

PREDICTION, EACH_CHANNEL = "prediction", "each channel"


@dataclass(frozen=True, eq=False)
class Panel:
    """It has the item's pose. `swap` gives the view to use for each of the item's. A `judged` one is a network.

    Its field may be `made` from the item's. One `at_start` shows the first time.
    """

    title: str
    field: FieldLike | None = None
    display: DisplayScale | None = None
    swap: Callable[[View], View | None] = lambda view: view
    judged: bool = False
    made: Callable[[FieldLike], FieldLike] | None = None
    at_start: bool = False
    is_error: bool = False


def channel_panels(field: FieldLike) -> tuple[Panel, ...]:
    """Each channel under its rule, drawn as its type asks. z is drawn once."""
    return tuple(
        Panel(
            f"{name}\n{channel.type.rule}",
            swap=partial(_showing, name, channel.type, not index),
        )
        for index, (name, channel) in enumerate(field.channels.items())
    )


def seen_views(views: Sequence[View], panel: Panel, sight: Sight, panels: int = 1) -> list[View]:
    """What one of so many panels draws. A flat sight of a 3D field always has its slice, under all else."""
    seen = [new for view in views if (new := panel.swap(view)) and new.visible_in(sight)]
    seen = [view for view in seen if panels == 1 or not (view.stays or isinstance(view, BoxView | CutView))]
    seen = [view for view in seen if not (isinstance(view, FrameView) and sight.flat and is_mapped(views))]
    for cut in [view for view in seen if isinstance(view, CutView) and view.shown]:
        seen = [replace(v, cut=1 - cut.depth) if isinstance(v, SolidView) else v for v in seen]
    if panel.field:  # It may lack a quantity.
        seen = [view for view in seen if view.applies_to(panel.field)]
    if panels > 1:  # Each is only a part of the picture.
        finer = max(0.5 * min(panels, MOST_COLUMNS) * min(sight.pixels) / sight.pixels[0], 1)
        seen = [
            replace(v, density=min(round(finer * v.density), 100)) if isinstance(v, ArrowView | GlyphView) else v
            for v in seen
        ]
    slices: list[View] = [view for view in seen if isinstance(view, SliceView) and sight.flat]
    for offset in (view.offset for view in slices if isinstance(view, SliceView) and view.offset):
        seen = [replace(view, offset=offset) if isinstance(view, ArrowView | GlyphView) else view for view in seen]
    return slices + [
        each
        for view in seen
        if view.shown and view not in slices
        for each in (view, *view.companions)
        if each is view or each.visible_in(sight)
    ]


def is_mapped(views: Sequence[View]) -> bool:
    return any(isinstance(view, MapView) and view.shown for view in views)


def _showing(name: str, kind: FieldType, with_frame: bool, view: View) -> View | None:
    as_colours = not (kind.rank or kind.frequency)
    if isinstance(view, PaintView) and not as_colours:
        return replace(view, shown=True, show=PLAIN)
    if isinstance(view, BackgroundView | PaintView) and as_colours:
        return replace(view, shown=True, show=name, limits=view.limits if view.show == name else None)
    if isinstance(view, ArrowView) and kind.rank == 1:
        return replace(view, shown=True, channel=name, colour="plain", tint="#59a8f0")
    if isinstance(view, GlyphView) and not as_colours and kind.rank != 1:
        return replace(view, shown=True, channel=name, colour="plain")
    if isinstance(view, SliceView) and as_colours:
        return replace(view, shown=True, channel=name)
    return view if isinstance(view, FrameView) and with_frame else None
