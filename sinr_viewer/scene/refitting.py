"""A fit in the place of its data, or of its own older weights."""

from contextlib import suppress
from dataclasses import replace

from sinr_viewer.errors import InputError
from sinr_viewer.scene.comparison import COMPARISONS, compared
from sinr_viewer.scene.items.fields import FieldItem, Item
from sinr_viewer.views import FrameView, views_for


def refitted(old: FieldItem, new: FieldItem) -> FieldItem:
    """The new item with the old one's pose, and with all of its settings that still apply."""
    new = replace(new, pose=old.pose, group=old.group, time=old.time if new.field.about.time_range else new.time)
    for view, usual in zip(old.views, views_for(old.field), strict=True):
        changes = {key: value for key, value in view.settings().items() if value != usual.settings()[key]}
        # A new quantity resets the limits and the level, and may switch the view on.
        last = {"shown": view.shown} | ({"asked": view.asked} if isinstance(view, FrameView) else {})
        for key in sorted(changes, key=lambda key: key in ("limits", "level")):
            with suppress(InputError):
                new = new.with_view(view.name, **{key: changes[key]} | last)
    with suppress(InputError):
        if isinstance(old, Item):
            return new.acting(old.action, mark=old.mark)
        return compared(new, old.comparison) if old.comparison in COMPARISONS else new
    return new
