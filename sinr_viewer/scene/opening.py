"""From a demo's name or any file to an item."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sinr_viewer.data import read
from sinr_viewer.demos import DEMOS, load
from sinr_viewer.demos.data import demo_pictures
from sinr_viewer.errors import InputError
from sinr_viewer.files import PathLike, suffix_of
from sinr_viewer.scene.items.fields import FieldItem, Item
from sinr_viewer.scene.items.sources import Stored

Sources = PathLike | Sequence[PathLike]


def is_data(source: PathLike) -> bool:
    """Whether it names data, and not a demo, a `.sinr` file or a scene."""
    if isinstance(source, str) and source.lower() in DEMOS:
        return False
    return suffix_of(source) not in (".sinr", ".json", "") or Path(source).expanduser().is_dir()


def listed(source: Sources) -> list[PathLike]:
    """One source, or several that are all data."""
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    for other in sources if len(sources) > 1 else ():
        if not is_data(other):
            raise InputError(f"{other}: is not data, so it cannot be in a series. Give one source.")
    return sources


def open_item(source: Sources, device: str | None = None, **reading: Any) -> FieldItem:
    """Returns an item, with its usual views, of the `source`: a demo's name, a `.sinr` file, or data.

    Further keywords go to `read`. A demo gets its photographs if they are on this machine.
    """
    if all(map(is_data, sources := listed(source))):
        return Item.of(read(sources, **reading))
    require_no_reading(source := sources[0], reading)
    field = load(source, device=device)
    if not field.pictures and not field.about.frames:
        field = replace(field, pictures=demo_pictures(field.about.fit.demo))
    stored = None if isinstance(source, str) and source.lower() in DEMOS else Stored.of(field, source)
    return replace(Item.of(field, str(stored.file.path if stored else str(source).lower())), stored=stored)


def require_no_reading(source: PathLike, reading: Mapping[str, Any]) -> None:
    for keyword in reading:
        raise InputError(f"{source}: is not data, and '{keyword}' applies only to reading data.")
