"""Isosurfaces and contour lines, for files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sinr_viewer.errors import InputError
from sinr_viewer.extract import surface
from sinr_viewer.extract.levels import baked_for
from sinr_viewer.files import replacing
from sinr_viewer.geometry import TriangleMesh
from sinr_viewer.geometry.plane import Plane
from sinr_viewer.scene import FieldItem
from sinr_viewer.views import ContourView, Sight
from sinr_viewer.views.kinds.levels import LevelView


def level_view(item: FieldItem) -> LevelView | None:
    return next((view for view in item.views if isinstance(view, LevelView) and view.shown), None)


def isosurface_of(
    item: FieldItem, channels: list[str], level: float | None, time: float | None, resolution: int | None
) -> TriangleMesh:
    """The one that is asked for, or else the one that the item shows, in its colours."""
    view = None if channels or level is not None else level_view(item)
    rest, display = item.drawn_from(view) if view else (item.shown_field, item.display)
    field, channel = item.pose @ rest, view.channel if view else _one_of(channels)
    level = view.usual_level(rest, display) if view else level
    mesh = surface(field, resolution, channel=channel, level=level, time=time)
    if not len(mesh.faces):
        raise InputError(f"{item.name}: its {channel or 'first channel'} is nowhere {level or 0:g}.")
    if not (view and (scale := view.colour_scale(rest, display))):
        return mesh
    return replace(
        mesh, colours=scale.colours(view.numbers(field, Sight(np.zeros(3), 1, (1, 1), time=time), mesh.vertices))
    )


def write_contours(
    item: FieldItem, path: Path, channels: list[str], level: float | None, time: float | None, resolution: int | None
) -> Path:
    """As OBJ's lines, in the field's plane."""
    if path.suffix.lower() != ".obj":
        raise InputError(f"{path}: a 2D field's contours are lines, which go into an .obj file.")
    view = level_view(item)
    if isinstance(view, ContourView) and level is None:
        channel, levels = _one_of(channels) or view.channel, view.levels(*item.drawn_from(view))
    else:
        channel, levels = _one_of(channels) or next(iter(item.field.channels)), [level or 0.0]
    baked, plane = (
        baked_for(item.pose @ item.subject, resolution or 256, channel, 0, time)[0],
        item.about.plane or Plane(),
    )
    if not (lines := [line for each in levels for line in baked.lines(each)]):
        raise InputError(f"{item.name}: its {channel} is nowhere {', '.join(f'{each:g}' for each in levels)}.")
    ends = np.cumsum([len(line) for line in lines])
    with replacing(path) as draft, draft.open("w", encoding="ascii") as stream:
        np.savetxt(stream, plane.lifted(np.concatenate(lines), plane.offset), "v %.17g %.17g %.17g")
        for line, end in zip(lines, ends, strict=True):
            print("l", *range(end - len(line) + 1, end + 1), file=stream)
    return path


def _one_of(channels: list[str]) -> str | None:
    if len(channels) > 1:
        raise InputError(f"A level is that of one quantity, not of {', '.join(channels)}.")
    return channels[0] if channels else None
