"""Things that are drawn side by side in an item's place."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sinr_viewer.geometry import FieldType
from sinr_viewer.model import FieldLike
from sinr_viewer.views import ArrowView, BackgroundView, FrameView, Gauge, GlyphView, SliceView, View

EACH_CHANNEL = "each channel"


@dataclass(frozen=True, eq=False)
class Panel:
    """It has the item's pose. `swap` gives the view to use for each of the item's."""

    title: str
    field: FieldLike | None = None
    gauge: Gauge | None = None
    swap: Callable[[View], View | None] = lambda view: view
    comparison: str = ""


def channel_panels(field: FieldLike) -> tuple[Panel, ...]:
    """Each channel under its rule, drawn as its type asks. z is drawn once."""
    return tuple(
        Panel(
            f"{name}\n{channel.type.rule}",
            swap=partial(_showing, name, channel.type, not index),
            comparison=EACH_CHANNEL,
        )
        for index, (name, channel) in enumerate(field.channels.items())
    )


def _showing(name: str, kind: FieldType, with_frame: bool, view: View) -> View | None:
    as_colours = not (kind.rank or kind.frequency)
    if isinstance(view, BackgroundView) and as_colours:
        return replace(view, shown=True, show=name)
    if isinstance(view, ArrowView) and kind.rank == 1:
        return replace(view, shown=True, channel=name, colour="plain", tint="#59a8f0")
    if isinstance(view, GlyphView) and not as_colours and kind.rank != 1:
        return replace(view, shown=True, channel=name, colour="plain")
    if isinstance(view, SliceView) and as_colours:
        return replace(view, shown=True, channel=name)
    return view if isinstance(view, FrameView) and with_frame else None
