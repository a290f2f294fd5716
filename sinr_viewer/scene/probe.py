"""What lies under the cursor."""

from collections.abc import Iterator

import numpy as np

from sinr_viewer.domains.curved.globe import degrees_of
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.curved.lines import first_hit
from sinr_viewer.extract.curved.maps import MapField, is_globe, map_box, points_at
from sinr_viewer.extract.scalars import scalar_named
from sinr_viewer.extract.titles import tabled
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.surface_quantities import spots_on
from sinr_viewer.geometry import Array
from sinr_viewer.scene.items.fields import FieldItem
from sinr_viewer.scene.part import Part
from sinr_viewer.views import ColouredView, IsosurfaceView, Sight, SliceView
from sinr_viewer.views.coloured import numbers_of
from sinr_viewer.views.kinds.levels import LevelView

_STEPS = 1024


def point_under(part: Part, sight: Sight, cursor: Array) -> Array | None:
    """Where the line of sight through `cursor` meets the part: its surface, or else its slice's plane."""
    field = part.pose @ part.field
    point: Array | None
    if field.latent.dim == 2:
        point = cursor
    elif sight.flat and is_globe(field):
        point = points_at(field, cursor[None])[0] if MapField(field).covers(cursor[None], part.time)[0] else None
    elif surface := field.about.surface:
        point = first_hit(field.latent.to_world @ surface.mesh.nodes, surface.mesh.faces, cursor, sight.forward)
        point = point if point is None else spots_on(field, point[None]).points[0]
    elif has_surface(field) and not isinstance(part.view, SliceView) and not sight.flat:
        return _first_hit(field, cursor, sight.forward)
    elif isinstance(part.view, IsosurfaceView):
        return _first_crossing(field, part, part.view, cursor, sight.forward)
    else:
        plane = (part.view if isinstance(part.view, SliceView) else SliceView()).plane(part.display, sight)
        start, normal = np.r_[cursor, 0][:3], plane.matrix[:, 2]
        if abs(slope := sight.forward @ normal) < 1e-6:
            return None
        point = start + sight.forward * ((plane.translation - start) @ normal) / slope
    return point if point is not None and field.covers(point[None], part.time)[0] else None


def _first_crossing(field: FieldLike, part: Part, view: IsosurfaceView, start: Array, forward: Array) -> Array | None:
    scalar, points = scalar_named(field, view.channel), _ray(field, start, forward)
    heights = scalar.of(field(points, part.time, channels=[scalar.source])[scalar.source])
    covered = field.covers(points, part.time, channel=scalar.source)
    crossings = np.diff(heights > view.usual_level(field, part.display)) & covered[1:] & covered[:-1]
    return points[crossings.argmax()] if crossings.any() else None


def _ray(field: FieldLike, start: Array, forward: Array) -> Array:
    depth, reach = (field.box @ np.full(3, 0.5) - start) @ forward, np.linalg.norm(field.box.sides) / 2
    return np.asarray(start + np.linspace(depth - reach, depth + reach, _STEPS)[:, None] * forward)


def _first_hit(field: FieldLike, start: Array, forward: Array) -> Array | None:
    points = _ray(field, start, forward)
    points = points[field.covers(points)]
    values = field(points)
    band = np.flatnonzero(values["occupancy"] > 0.5)
    if not len(band):
        return None
    first = band[band - band[0] == np.arange(len(band))]
    return points[first[np.abs(values.get("distance", values["occupancy"] - 1)[first]).argmin()]]


def reading(item: FieldItem, sight: Sight, cursor: Array) -> str:
    """The position under the cursor and the values there, as text. Empty where the field has nothing to say."""
    for part, point in _hits(item, sight, cursor):
        field, display = part.pose @ part.field, part.display
        # A panel is drawn beside the others, but it has the same coordinates as they have.
        place = point - (display.origin - item.display.origin)
        digits = int(np.clip(5 + np.log10(np.abs(place).max() / item.display.radius + 1), 5, 14))
        lines = [f"at {listed(place, digits)} {field.about.position_unit}"]
        if is_globe(field):
            here, own = (
                _degrees(each) for each in (point - field.latent.origin, field.latent.to_world.inverse() @ point)
            )
            lines[0] = f"at {here}" + f" ({own} at rest)" * (here != own)
        lines[0] = lines[0].strip() + ", in the data" * (field.origin_word == "data" and not display.prefix)
        shown = [scalar_named(item.subject, name).source for name in shown_numbers(item)]
        names = [name for name in dict.fromkeys([*shown, *field.channels]) if name in field.quantities]
        for name, value in field(point[None], item.time, channels=names).items():
            if field.covers(point[None], item.time, channel=name)[0]:
                text = listed(value := tabled(field, name, point[None], value), _digits(*display.ranges[name]))
                text = f"(east, north) {text}" if is_globe(field) and value.size == 2 else text
                lines.append(f"{display.prefix}{name} {text} {field.quantities[name].unit}")
        return "\n".join(line.strip() for line in lines)
    return ""


def _degrees(direction: Array) -> str:
    lon, lat = degrees_of(direction)
    return f"{abs(lat):.3f}° {'SN'[int(lat >= 0)]}, {abs(lon):.3f}° {'WE'[int(lon >= 0)]}"


def shown_numbers(item: FieldItem) -> list[str]:
    """What its colours and its levels show, and then its first channel."""
    views = [view for view in item.views if view.shown and isinstance(view, ColouredView)]
    names = [scalar.name for view in views if (scalar := view.coloured_by(item.subject))]
    names += [view.channel for view in views if isinstance(view, LevelView)]
    return [name for name in dict.fromkeys([*names, *item.field.channels]) if name in numbers_of(item.subject)]


def middle_line(item: FieldItem, sight: Sight, *, upright: bool = False) -> Array:
    """Two ends, across the middle of the posed field as it is seen."""
    if item.about.surface:
        field, steps = item.steered, np.outer([-0.2, 0.2], [not upright, upright])
        if sight.flat:
            return points_at(field, map_box(field) @ (0.5 + steps))
        ends = field.box @ np.full(3, 0.5) + field.box.sides.max() * (
            steps @ [sight.right, sight.up] - sight.forward / 2
        )
        return spots_on(field, ends).points
    box, screen = item.steered.box, sight.screen(item.y_down) if sight.flat else np.stack([sight.right, sight.up])
    along = np.pad(screen[int(upright)], (0, item.dim - screen.shape[1]))
    along = np.eye(item.dim)[np.abs(along).argmax()]
    return box @ np.full(item.dim, 0.5) + np.outer(
        [-0.4, 0.4], along / np.abs(np.linalg.solve(box.matrix, along)).max()
    )


def place_under(item: FieldItem, sight: Sight, cursor: Array) -> Array | None:
    """The point of the field that the cursor reads."""
    return next(
        (point - (part.display.origin - item.display.origin) for part, point in _hits(item, sight, cursor)), None
    )


def _hits(item: FieldItem, sight: Sight, cursor: Array) -> Iterator[tuple[Part, Array]]:
    """An isosurface or a slice comes before the plane that other views are read on."""
    parts = (part for part in item.parts(sight) if not (part.view.stays or part.view.annotates))
    for part in sorted(
        parts, key=lambda part: not isinstance(part.view, IsosurfaceView | SliceView) or has_surface(item.field)
    ):
        if (point := point_under(part, sight, cursor)) is not None:
            yield part, point


def _digits(low: float, high: float) -> int:
    """Enough to show a small variation of a large value."""
    return int(np.clip(4 + np.log10(max(abs(low), abs(high)) / (high - low)), 4, 14))


def listed(numbers: Array, digits: int = 4) -> str:
    text = ", ".join(f"{number:.{digits}g}" for number in numbers.flat)
    return f"({text})" if numbers.size > 1 else text
