"""One field as it is shown."""

from __future__ import annotations

import dataclasses
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sinr_viewer.data import Dataset
from sinr_viewer.data.demos import demo_pictures
from sinr_viewer.data.images import read_frame
from sinr_viewer.data.optical_flow import picture_of
from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.sampling import require_time
from sinr_viewer.files import PathLike
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.geometry.transform import frozen
from sinr_viewer.model import DEMOS, Field, FieldLike, load
from sinr_viewer.scene.actions import ACTIONS, BOTH, CLOUD, ENCODED, PASSIVE, POINTS, VECTORS, acted_on
from sinr_viewer.scene.encoding import encoded_pose, require_encoder
from sinr_viewer.scene.groups import Group, why_no_shear
from sinr_viewer.scene.panels import Panel, channel_panels
from sinr_viewer.scene.part import Part
from sinr_viewer.scene.pose import Pose
from sinr_viewer.scene.sources import Stored
from sinr_viewer.views import ArrowView, BackgroundView, FrameView, Gauge, GlyphView, Sight, SliceView, View, views_for
from sinr_viewer.views.clouds import CloudView
from sinr_viewer.views.images import FRAMES
from sinr_viewer.views.marks import MarkLabelView, MarkView, marked_channel, telling_point
from sinr_viewer.views.titles import TitleView

_MOST_COLUMNS = 4


@dataclass(frozen=True, eq=False)
class Item:
    """A `field` at rest, the `pose` that steers it, and its views.

    `source` is a demo's name or the file that it was `stored` in, and None if there is neither.
    `data` is what it was fitted
    to, if that is at hand. `panels`, if any, are drawn side by side instead of the field. `action` is
    what the pose does in the picture, and `mark` is a point of the field at rest to highlight. The controls keep the
    pose in the `group`.
    """

    field: FieldLike
    gauge: Gauge
    pose: Transform
    views: tuple[View, ...]
    time: float | None = None
    source: str | None = None
    data: Dataset | None = None
    panels: tuple[Panel, ...] = ()
    action: str = BOTH
    mark: tuple[float, ...] | None = None
    group: Group = dataclasses.field(default_factory=Group)
    stored: Stored | None = None

    def __post_init__(self) -> None:
        self.pose.require_dim(self.field.latent.dim, "a field")
        if (reason := why_no_shear(self.field)) and not self.keeps_angles:
            raise InputError(f"{self.name}: {reason}")
        if self.action not in ACTIONS:
            raise InputError(f"The action must be one of {', '.join(ACTIONS)}, not {self.action!r}.")
        require_encoder(self.field, self.action)
        require_time(self.field, self.time)

    @classmethod
    def of(cls, field: FieldLike, source: str | None = None) -> Item:
        """Several channels of values are shown side by side."""
        span, rest, field = field.about.time_range, Transform.identity(field.latent.dim), _with_frames(field)
        panels = channel_panels(field) if len(field.channels) > 1 and not has_surface(field) else ()
        return cls(field, Gauge.of(field), rest, views_for(field), span and span[0], source, panels=panels)

    @property
    def name(self) -> str:
        return self.field.about.name

    @property
    def dim(self) -> int:
        return self.pose.dim

    @cached_property
    def keeps_angles(self) -> bool:
        return self.pose.keeps_angles

    @cached_property
    def encoded_pose(self) -> Transform:
        """The pose that the encoder reads from the field's cloud or picture, which `pose` has moved."""
        return encoded_pose(self.field, self.pose)

    @property
    def steered(self) -> FieldLike:
        return self.pose @ self.field

    @property
    def is_saved(self) -> bool:
        return self.source in DEMOS or (self.stored is not None and self.stored.holds(self.field))

    @property
    def shown_field(self) -> FieldLike:
        """The field, or the truth or the error if that is shown in its place."""
        return (self.panels[0].field if len(self.panels) == 1 else None) or self.field

    def shown_quantities(self) -> list[str]:
        """What the views show. A shape's channels belong together."""
        views = [
            view for panel in self.panels or [Panel("")] for view in map(panel.swap, self.views) if view and view.shown
        ]
        names = [name for view in views for name in view.quantities(self.field) if name in self.shown_field.quantities]
        return list(self.field.channels if has_surface(self.field) or not names else dict.fromkeys(names))

    def chosen_quantities(self) -> list[str] | None:
        """What the views show, if that is not what they showed at first."""
        shown = self.shown_quantities()
        return None if shown == replace(self, views=views_for(self.field)).shown_quantities() else shown

    def opening(self) -> str:
        """Python that gives the item `as_opened`."""
        if not self.is_saved:
            raise InputError(f"{self.name} is in no file, so a script could not open it. Save the field first.")
        return f"sv.open_item({self.source!r})"

    def as_opened(self) -> Item:
        return Item.of(self.field, self.source)

    def view(self, name: str) -> View:
        for view in self.views:
            if view.name == name:
                return view
        raise InputError(f"{self.name} has no view '{name}', only {', '.join(view.name for view in self.views)}.")

    @property
    def time_range(self) -> tuple[float, float] | None:
        """The field's, or else that of a view which moves."""
        spans = (view.time_range(self.field, self.gauge) for view in self.views if view.shown)
        return self.field.about.time_range or next(filter(None, spans), None)

    @property
    def comparison(self) -> str:
        """The name of what the panels show."""
        return self.panels[-1].comparison if self.panels else "prediction"

    @cached_property
    def colour(self) -> str:
        return next(
            (str(view.settings()["tint"]) for view in self.views if view.shown and _takes_colour(view)), "#ffffff"
        )

    def posed(self, pose: Transform | None = None, **sliders: Any) -> Item:
        """The item in the pose g, or in the one that these keywords of `Pose` give."""
        pose = Pose(**sliders).transform(self.field) if pose is None else pose
        return replace(self, pose=pose, group=self.group if pose.keeps_angles else Group("affine"))

    def within(self, group: Group) -> Item:
        """The item in another group, in the pose nearest to its own."""
        if group.allows("shear") and (reason := why_no_shear(self.field)):
            raise InputError(f"{self.name}: {reason}")
        return replace(self, group=group, pose=group.nearest(Pose.of(self.pose, self.field)).transform(self.field))

    def blended(self, weights: Any) -> Item:
        """A family's item with these weights for its members, or as the member of this name."""
        if not isinstance(self.field, Field) or not self.field.members:
            raise InputError(f"{self.name} is not a family, so it has no members to blend.")
        if isinstance(weights, str):
            own = self.field.member(weights).latent
            return self.blended(own.scalars).posed(self.pose @ own.to_world @ self.field.latent.to_world.inverse())
        return replace(self, field=self.field.blend(weights))

    def at(self, time: float | None) -> Item:
        return replace(self, time=time)

    def with_view(self, name: str, /, **settings: Any) -> Item:
        changed = self.view(name).changed(self.field, settings)
        return replace(self, views=tuple(changed if view.name == name else view for view in self.views))

    def coloured(self, colour: str) -> Item:
        """The item with its surface, arrows and lines in one colour, "#rrggbb"."""
        plain = {"tint": colour, "colour": "plain"}
        return replace(self, views=tuple(v.changed(self.field, plain) if _takes_colour(v) else v for v in self.views))

    def acting(self, action: str = BOTH, *, mark: Any = None) -> Item:
        """The item under another action. `mark` is a point to highlight, or True for a telling one."""
        if mark is None or mark is False:
            return replace(self, action=action, mark=None)
        marked_channel(self.field)
        point = telling_point(self.field, self.gauge, self.time) if mark is True else mark
        return replace(
            self, action=action, mark=tuple((Transform.identity(self.dim) @ frozen(point, "A mark")).tolist())
        )

    def parts(self, sight: Sight) -> list[Part]:
        """What to draw, from the back."""
        if not self.panels:
            marks: list[View] = [CloudView(rest=self.field)] * (self.action == CLOUD and not sight.flat)
            marks = self.marks(self.mark) if self.mark else marks
            return [self._part(f"{self.name} {view.name}", view) for view in self._seen(Panel(""), sight) + marks]
        parts = []
        for panel, shift in zip(self.panels, self.shifts(), strict=True):
            gauge = replace(panel.gauge or self.gauge, origin=self.gauge.origin + shift)
            pose, field = Transform.translate(shift) @ self.pose, panel.field or self.field
            parts += [
                Part(f"{panel.title.splitlines()[0]} {v.name}", v, field, gauge, pose, self._time_of(v))
                for v in self._seen(panel, sight)
            ]
        places = tuple(map(tuple, self.gauge.origin + self.shifts() + self._overhead()))
        titles = TitleView(texts=tuple(panel.title.replace(", ", ",\n") for panel in self.panels), places=places)
        return [*parts, Part("titles", titles, self.field, self.gauge, Transform.identity(self.dim), None)]

    def marks(self, point: tuple[float, ...], only: int | None = None) -> list[View]:
        """The views that highlight a point of the field at rest."""
        moves, turns = self.action in (BOTH, POINTS), self.action in (BOTH, VECTORS)
        return [kind(point=point, moves=moves, turns=turns, only=only) for kind in (MarkView, MarkLabelView)]

    def shifts(self) -> Array:
        """How far each panel is drawn from where the field is."""
        count = max(len(self.panels), 1)
        rows, columns = np.divmod(np.arange(count), _MOST_COLUMNS)
        across, down = columns - columns.max() / 2, rows - rows.max() / 2
        return np.outer(across, np.eye(self.dim)[0]) * 2.05 * self._room() - np.outer(down, self._overhead()) * 2.2

    def reach(self, *, at_rest: bool = True) -> Array:
        """The lowest and highest corner of the field as posed, with room to turn, in all panels.

        That room is where the field is `at_rest`, so that a pose can be seen, or else where it is now.
        """
        posed, origin, room = self.steered.box.bounds(), self.gauge.origin, self._room()
        if not at_rest:
            origin, room = self.pose @ origin, room * self.pose.mean_scale
        middle, half = posed.mean(axis=0), np.ptp(posed, axis=0) * 0.53
        # The corners of a turned box are empty, so a ball around it is a tighter bound.
        half = np.minimum(half, np.linalg.norm(self.steered.box.sides) / 2)
        corners = [middle - half, middle + half, origin - room, origin + room]
        corners += [origin + 1.25 * self._overhead()] * bool(self.panels)
        shifted = np.array(corners)[:, None] + self.shifts()
        return np.array([shifted.min(axis=(0, 1)), shifted.max(axis=(0, 1))])

    def _room(self) -> float:
        return self.gauge.radius * (0.88 if self.dim == 3 else 0.94)

    def _overhead(self) -> Array:
        return np.eye(self.dim)[1] * self._room() * (-1.15 if self.field.about.y_down else 1.15)

    def _part(self, name: str, view: View) -> Part:
        field, pose = self.field, self.pose
        if self.action in ENCODED:
            is_seen = isinstance(view, CloudView) or (isinstance(view, BackgroundView) and view.show in FRAMES)
            pose = pose if is_seen else self.encoded_pose
        elif not isinstance(view, FrameView | MarkView):
            field, pose = acted_on(field, self.action), Transform.identity(self.dim) if self.action == PASSIVE else pose
        return Part(name, view, field, self.gauge, pose, self._time_of(view))

    def _time_of(self, view: View) -> float | None:
        return self.time if view.time_range(self.field, self.gauge) else None

    def _seen(self, panel: Panel, sight: Sight) -> list[View]:
        """A flat sight of a 3D field always has its slice, under all else."""
        views = [new for view in self.views if (new := panel.swap(view)) and new.sees(sight)]
        if panel.field:  # It may lack a derived quantity.
            views = [view for view in views if view.serves(panel.field)]
        if self.panels[1:]:  # Each panel is only a part of the picture.
            finer = max(0.5 * min(len(self.panels), _MOST_COLUMNS) * min(sight.pixels) / sight.pixels[0], 1)
            views = [
                replace(v, density=min(round(finer * v.density), 100)) if isinstance(v, ArrowView | GlyphView) else v
                for v in views
            ]
        if sight.flat and self.dim == 3:
            slices = [view for view in views if isinstance(view, SliceView)]
            return slices + [view for view in views if view.shown and view not in slices]
        return [view for view in views if view.shown]


def _takes_colour(view: View) -> bool:
    return hasattr(view, "tint") and hasattr(view, "colour")


def _with_frames(field: FieldLike) -> FieldLike:
    """With the photographs that it names, if they are still as they were."""
    if not isinstance(field, Field) or field.pictures:
        return field
    for file in field.about.frames:
        if not file.is_unchanged:
            warnings.warn(f"{field.about.name}: its frame {file.path} is missing or has changed.", stacklevel=3)
            return field
    pictures = tuple(picture_of(read_frame(file.path)) for file in field.about.frames)
    return replace(field, pictures=pictures) if pictures else field


def open_item(source: PathLike, device: str | None = None) -> Item:
    """A demo or a `.sinr` file. A demo gets its photographs, where they are at hand."""
    field = load(source, device=device)
    if not field.pictures and not field.about.frames:
        field = replace(field, pictures=demo_pictures(field.about.fit.get("demo", "")))
    is_demo = isinstance(source, str) and source.lower() in DEMOS
    stored = None if is_demo else Stored.of(field, source)
    return replace(Item.of(field, str(stored.file.path if stored else str(source).lower())), stored=stored)
