"""Items that are made of others."""

from dataclasses import replace

from sinr_viewer.analysis.difference import difference
from sinr_viewer.scene.items.fields import FieldItem, Item
from sinr_viewer.scene.refitting import refitted


def over_time(item: FieldItem, statistic: str) -> FieldItem:
    """Its "mean", "rms" or "reynolds", in its pose, and with those of its settings that still apply."""
    from sinr_viewer.fitting.averaging import averaged

    return refitted(item.alone(), Item.of(averaged(item.started, statistic.lower())))


def subtracted(item: FieldItem, other: FieldItem) -> FieldItem:
    """The one minus the other, as both are posed."""
    result = Item.of(difference(item.started, item.pose.inverse() @ other.steered))
    span = result.time_range
    is_then = span and item.time is not None and span[0] <= item.time <= span[1]
    return replace(result, pose=item.pose, group=item.group, time=item.time if is_then else result.time)
