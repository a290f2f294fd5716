"""What lies under the cursor."""

import numpy as np

from sinr_viewer.extract import has_surface
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array
from sinr_viewer.scene.items.fields import FieldItem
from sinr_viewer.scene.part import Part
from sinr_viewer.views import Sight, SliceView

_STEPS = 1024


def point_under(part: Part, sight: Sight, cursor: Array) -> Array | None:
    """Where the line of sight through `cursor` meets the part: its surface, or else its slice's plane."""
    field = part.pose @ part.field
    if field.latent.dim == 2:
        point = cursor
    elif has_surface(field) and not isinstance(part.view, SliceView) and not sight.flat:
        return _first_hit(field, cursor, sight.forward)
    else:
        plane = (part.view if isinstance(part.view, SliceView) else SliceView()).plane(part.display, sight)
        start, normal = np.r_[cursor, 0][:3], plane.matrix[:, 2]
        if abs(slope := sight.forward @ normal) < 1e-6:
            return None
        point = start + sight.forward * ((plane.translation - start) @ normal) / slope
    return point if field.covers(point[None], part.time)[0] else None


def _first_hit(field: FieldLike, start: Array, forward: Array) -> Array | None:
    depth, reach = (field.box @ np.full(3, 0.5) - start) @ forward, np.linalg.norm(field.box.sides) / 2
    points = start + np.linspace(depth - reach, depth + reach, _STEPS)[:, None] * forward
    points = points[field.covers(points)]
    values = field(points)
    band = np.flatnonzero(values["occupancy"] > 0.5)
    if not len(band):
        return None
    first = band[band - band[0] == np.arange(len(band))]
    return points[first[np.abs(values.get("distance", values["occupancy"] - 1)[first]).argmin()]]


def reading(item: FieldItem, sight: Sight, cursor: Array) -> str:
    """The position under the cursor and the values there, as text. Empty where the field has nothing to say."""
    for part in item.parts(sight):
        if (point := point_under(part, sight, cursor)) is not None:
            field = part.pose @ part.field
            # A panel is drawn beside the others, but it has the same coordinates as they have.
            place = point - (part.display.origin - item.display.origin)
            digits = int(np.clip(5 + np.log10(np.abs(place).max() / item.display.radius + 1), 5, 14))
            lines = [f"at {listed(place, digits)} {field.about.position_unit}"]
            lines[0] = lines[0].strip() + ", in the data" * (field.origin_word == "data" and not part.display.prefix)
            for name, value in field(point[None], item.time).items():
                if not field.covers(point[None], part.time, channel=name)[0]:
                    continue
                text = listed(value, _digits(*part.display.ranges[name]))
                lines.append(f"{part.display.prefix}{name} {text} {field.channels[name].unit}")
            return "\n".join(line.strip() for line in lines)
    return ""


def _digits(low: float, high: float) -> int:
    """Enough to show a small variation of a large value."""
    return int(np.clip(4 + np.log10(max(abs(low), abs(high)) / (high - low)), 4, 14))


def listed(numbers: Array, digits: int = 4) -> str:
    text = ", ".join(f"{number:.{digits}g}" for number in numbers.flat)
    return f"({text})" if numbers.size > 1 else text
