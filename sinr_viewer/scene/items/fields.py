"""A field as it is shown: alone, or in panels beside what it is compared with."""

from __future__ import annotations

import dataclasses
import textwrap
import warnings
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from sinr_viewer.data import Dataset, Values
from sinr_viewer.demos import DEMOS
from sinr_viewer.domains.curved.globe import degrees_of, east_and_north, on_sphere
from sinr_viewer.errors import InputError
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.curved.maps import is_globe
from sinr_viewer.fields import About, Field, FieldLike
from sinr_viewer.fields.arguments import require_time
from sinr_viewer.fields.module import SINR
from sinr_viewer.fields.sampled import SampledField
from sinr_viewer.fields.spacetime import Observed, at_moment
from sinr_viewer.fields.surface_quantities import surface_of
from sinr_viewer.geometry import Array, Latent, Transform
from sinr_viewer.geometry.transform import frozen
from sinr_viewer.scene.items.actions import ACTIONS, BOTH, CLOUD, ENCODED, PASSIVE, POINTS, VECTORS, acted_on
from sinr_viewer.scene.items.base import SceneItem
from sinr_viewer.scene.items.encoding import encoded_pose, require_encoder
from sinr_viewer.scene.items.errors import ERROR, with_error
from sinr_viewer.scene.items.panels import EACH_CHANNEL, PREDICTION, Panel, channel_panels, seen_views
from sinr_viewer.scene.items.scores import AngleView, CaptionView, CurveLabelView, CurveView, Judge
from sinr_viewer.scene.items.sheet import Sheet
from sinr_viewer.scene.items.sources import Stored, reading_of
from sinr_viewer.scene.items.truth import WITH_TRUTH, truth_panels
from sinr_viewer.scene.part import Part
from sinr_viewer.views import BackgroundView, DisplayScale, FrameView, Sight, SliceView, View, views_for
from sinr_viewer.views.display import Ranges
from sinr_viewer.views.kinds.clouds import CloudView
from sinr_viewer.views.kinds.images import FRAMES
from sinr_viewer.views.kinds.marks import MarkLabelView, MarkView, marked_channel, telling_point
from sinr_viewer.views.kinds.observer import ObserverView
from sinr_viewer.views.kinds.titles import TitleView
from sinr_viewer.views.kinds.vortices import VortexView

_MAIN_CHANNELS = ("velocity", "flow", "displacement", "tensor")


@dataclass(frozen=True, eq=False, kw_only=True)
class FieldItem(SceneItem):
    """A `field` at rest: a fit, or data.

    `source` is a demo's name or the file that a fit was `stored` in, and None if there is neither. `data` is what it
    was fitted to or interpolates, if that is at hand.
    """

    field: FieldLike
    source: str | None = None
    stored: Stored | None = None
    data: Dataset | None = None

    def __post_init__(self) -> None:
        self.pose.require_dim(self.field.latent.dim, "a field")
        if self.why_no_shear and not self.keeps_angles:
            raise InputError(f"{self.name}: {self.why_no_shear}")
        require_time(self.field, self.time)

    @property
    def about(self) -> About:
        return self.field.about

    @property
    def latent(self) -> Latent:
        return self.field.latent

    @property
    def subject(self) -> FieldLike:
        return self.drawn_from(None)[0]

    @cached_property
    def started(self) -> FieldLike:
        """The field, or a forecast from the vortices where they now are."""
        return next((view.applied(self.field) for view in self.views if isinstance(view, VortexView)), self.field)

    def _observed(
        self, field: FieldLike, display: DisplayScale, *, is_error: bool = False
    ) -> tuple[FieldLike, DisplayScale]:
        for view in self.views:
            if isinstance(view, ObserverView) and (seen := view.applied(field, is_error=is_error)) is not field:
                return seen, _rescaled(display, seen)
        return field, display

    def drawn_from(self, view: View | None) -> tuple[FieldLike, DisplayScale]:
        """The field and its scales. Beside its data, a fit also has its error, for a view that shows that."""
        return self._observed(*self._with_error(view) or (self.started, self.display))

    def _with_error(self, view: View | None) -> tuple[FieldLike, DisplayScale] | None:
        can = not self.is_data and ERROR not in self.field.quantities
        if can and isinstance(self.data, Values) and next(iter(self.field.channels)) in self.data.channels:
            whole, display = with_error(self.started, self.data)
            if view is None or ERROR in view.quantities(whole):
                return whole, display
        return None

    @property
    def shows_error(self) -> bool:
        return any(map(self._with_error, self.views))

    @property
    def outlook(self) -> tuple[Array, Array] | None:
        """3D is seen from above and aside. y is up for a shape or a lone slice, and else z."""
        if self.dim == 2 or (isinstance(self, Comparison) and len(self.panels) > 1):
            return None
        if is_globe(self.field):  # From above its region, with the north up.
            middle = surface_of(self.field).mesh.scattered(500, 0).mean(axis=0)
            lon, lat = degrees_of(middle) if np.linalg.norm(middle) > 0.3 else (-30.0, 25.0)
            return -on_sphere(np.array([lon, lat])), east_and_north(np.array([[lon, lat]]))[0, :, 1]
        is_sliced = has_surface(self.field) or ((view := SliceView.default_for(self.field)) and view.shown)
        if self.about.surface:  # One that is flat along z lies on the floor.
            is_sliced = self.field.box.sides[2] > 0.5 * self.field.box.sides[:2].min()
        turn = Transform.rotate_degrees(-18, -24, 0) if is_sliced else Transform.rotate_degrees(64, 0, 33)
        return -turn.matrix[:, 2], turn.matrix[:, 1]

    def for_figure(self) -> Self:
        """The demos are about z, so they keep it."""
        if (self.about.fit.demo and not self.about.surface) or (isinstance(self, Item) and self.action != BOTH):
            return self
        views = (replace(v, shown=v.shown and v.asked) if isinstance(v, FrameView) else v for v in self.views)
        return replace(self, views=tuple(views))

    @property
    def steered(self) -> FieldLike:
        field: FieldLike = at_moment(self.pose @ self._observed(self.started, self.display)[0], self.time)
        return field

    @property
    def comparison(self) -> str:
        """The name of what is shown of the field."""
        return PREDICTION

    @property
    def shown_field(self) -> FieldLike:
        """The field as the observer sees it, or the data or the error if that is shown in its place."""
        field: FieldLike = at_moment(self._observed(self.started, self.display)[0], self.time)
        return field

    @property
    def is_data(self) -> bool:
        return self.data is not None and self.field.origin_word == "data"

    @property
    def is_saved(self) -> bool:
        return self.source in DEMOS or (self.stored is not None and self.stored.holds(self.field))

    @property
    def why_no_shear(self) -> str:
        names = (name for name, channel in self.field.channels.items() if channel.metric or not channel.type.shears)
        reason = "'{}' is defined only for rotations and mirrors, so it cannot be stretched or sheared."
        return next(map(reason.format, names), "")

    @property
    def time_range(self) -> tuple[float, float] | None:
        """The field's, or else that of a view which moves."""
        spans = (view.time_range(self.field, self.display) for view in self.views if view.shown)
        return self.field.about.time_range or next(filter(None, spans), None)

    def alone(self) -> Item:
        """The field with nothing beside it, and steered as usual."""
        return Item(**self._shared())

    def in_panels(self, panels: tuple[Panel, ...], comparison: str, judge: Judge | None = None) -> Comparison:
        return Comparison(**self._shared(), panels=panels, title=comparison, judge=judge)

    def acting(self, action: str = BOTH, *, mark: Any = None) -> Item:
        """The field alone, under another action. `mark` is a point to highlight, or True for a telling one."""
        if mark is None or mark is False:
            return replace(self.alone(), action=action)
        marked_channel(self.field)
        point = telling_point(self.field, self.display, self.time) if mark is True else mark
        place = Transform.identity(self.dim) @ frozen(point, "A mark")
        return replace(self.alone(), action=action, mark=tuple(place.tolist()))

    def blended(self, weights: Any) -> Self:
        """A family's item with these weights for its members, or as the member of this name.

        Any other field whose z has scalars gets these as they are.
        """
        if isinstance(self.field, Observed):
            base = replace(self, field=self.field.base, time=None).blended(weights).field
            return replace(self, field=replace(self.field, base=base))
        if len(self.latent.scalars) and not getattr(self.field, "members", None):
            if (scalars := frozen(weights, "The scalars")).shape != self.latent.scalars.shape:
                raise InputError(f"The z of {self.name} has {len(self.latent.scalars)} scalars, not {scalars.size}.")
            latent = Latent(self.latent.frame, self.latent.origin, scalars)
            return replace(self, field=replace(self.field, latent=latent))  # type: ignore[type-var]
        if not isinstance(self.field, Field) or not self.field.members:
            raise InputError(f"{self.name} is not a family, so it has no members to blend.")
        if isinstance(weights, str):
            own = self.field.member(weights).latent
            return self.blended(own.scalars).posed(self.pose @ own.to_world @ self.latent.to_world.inverse())
        return replace(self, field=self.field.blend(weights))

    def shown_quantities(self) -> list[str]:
        """What the views show. A shape's channels belong together."""
        names = [name for view in self._shown_views() for name in view.quantities(self.subject)]
        names = [name for name in names if name in self.shown_field.quantities]
        return list(self.shown_field.channels if has_surface(self.field) or not names else dict.fromkeys(names))

    def chosen_quantities(self) -> list[str] | None:
        """What the views show, if that is not what they showed at first."""
        shown = self.shown_quantities()
        return None if shown == replace(self, views=views_for(self.field)).shown_quantities() else shown

    def opening(self) -> str:
        if self.is_data and self.data and self.data.files:
            return f"sv.Item.of({reading_of(self.data)}.as_field())"
        if not self.is_saved:
            raise InputError(f"{self.name} is in no file, so a script could not open it. Save the field first.")
        return f"sv.open_item({self.source!r})"

    def as_opened(self) -> FieldItem:
        return Item.of(self.field, self.source)

    def reach(self, *, at_rest: bool = True) -> Array:
        posed, origin, room = self.steered.box.bounds(), self.display.origin, self._room()
        if self.about.surface:  # A region of the globe lies far from z's origin.
            origin, room = self.field.box @ np.full(3, 0.5), 0.5 * self.about.surface.size
        if not at_rest:
            origin, room = self.pose @ origin, room * self.pose.mean_scale
        middle, half = posed.mean(axis=0), np.ptp(posed, axis=0) * 0.53
        # The corners of a turned box are empty, so a ball around it is a tighter bound.
        half = np.minimum(half, np.linalg.norm(self.steered.box.sides) / 2)
        return np.array([np.minimum(middle - half, origin - room), np.maximum(middle + half, origin + room)])

    def _shown_views(self) -> list[View]:
        return [view for view in self.views if view.shown]

    def _shared(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in dataclasses.fields(FieldItem)}

    def _room(self) -> float:
        return self.display.radius * (0.88 if self.dim == 3 else 0.94)

    def _time_of(self, view: View) -> float | None:
        return self.time if view.time_range(self._observed(self.field, self.display)[0], self.display) else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Item(FieldItem):
    """One field. `action` is what the pose does in the picture, and `mark` is a point of it to highlight."""

    action: str = BOTH
    mark: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.action not in ACTIONS:
            raise InputError(f"The action must be one of {', '.join(ACTIONS)}, not {self.action!r}.")
        require_encoder(self.field, self.action)

    @classmethod
    def of(cls, shown: FieldLike | Dataset | SINR, source: str | None = None) -> FieldItem:
        """A field with its usual views. Channels of several types are side by side, unless one is the main one."""
        field = shown.as_field() if isinstance(shown, Dataset | SINR) else _with_frames(shown)
        field = replace(field, latent=field.latent.detached()) if field.latent.is_live else field  # type: ignore[type-var]
        data = getattr(field, "source", None)
        item = cls(
            field=field,
            display=DisplayScale.of(field),
            pose=Transform.identity(field.latent.dim),
            views=views_for(field),
            time=_opening_time(field),
            source=source,
            data=data if isinstance(data, Dataset) else None,
        )
        if VortexView.default_for(field):
            item = item.with_view("background", show="vorticity", limits=(-3, 3)).with_view("arrows", shown=False)
            item = replace(
                item, views=tuple(replace(v, shown=False) if isinstance(v, FrameView) else v for v in item.views)
            )
            return item.at((field.about.time_range or [0])[-1]).in_panels(truth_panels(item.display), WITH_TRUTH)
        is_mixed = len({channel.type for channel in field.channels.values()}) > 1
        if not is_mixed or has_surface(field) or field.about.surface or next(iter(field.channels)) in _MAIN_CHANNELS:
            return item
        return item.in_panels(channel_panels(field), EACH_CHANNEL)

    @cached_property
    def encoded_pose(self) -> Transform:
        """The pose that the encoder reads from the field's cloud or picture, which `pose` has moved."""
        return encoded_pose(self.field, self.pose)

    def parts(self, sight: Sight) -> list[Part]:
        marks: list[View] = [CloudView(rest=self.field)] * (self.action == CLOUD and not sight.flat)
        marks = self.marks(self.mark) if self.mark else marks
        return [self._part(view) for view in seen_views(self.views, Panel(""), sight) + marks]

    def marks(self, point: tuple[float, ...], only: int | None = None) -> list[View]:
        """The views that highlight a point of the field at rest."""
        moves, turns = self.action in (BOTH, POINTS), self.action in (BOTH, VECTORS)
        return [kind(point=point, moves=moves, turns=turns, only=only) for kind in (MarkView, MarkLabelView)]

    def _part(self, view: View) -> Part:
        (field, display), pose = self.drawn_from(view), self.pose
        if view.stays:
            pose = Transform.identity(self.dim)
        elif self.action in ENCODED:
            is_seen = isinstance(view, CloudView) or (isinstance(view, BackgroundView) and view.show in FRAMES)
            pose = pose if is_seen else self.encoded_pose
        elif not isinstance(view, FrameView | MarkView):
            field, pose = acted_on(field, self.action), Transform.identity(self.dim) if self.action == PASSIVE else pose
        name = f"{self.name} {'data ' * self.is_data}{view.name}"
        return Part(name, view, field, display, pose, self._time_of(view))


@dataclass(frozen=True, eq=False, kw_only=True)
class Comparison(FieldItem):
    """`panels` that are drawn side by side in the field's place, and steer together. A `judge` gives their errors."""

    panels: tuple[Panel, ...]
    title: str
    judge: Judge | None = None

    @property
    def comparison(self) -> str:
        return self.title

    @property
    def shown_field(self) -> FieldLike:
        if len(self.panels) > 1 or not (panel := self.panels[0]).field:
            return super().shown_field
        field: FieldLike = at_moment(self._observed(panel.field, self.display, is_error=panel.is_error)[0], self.time)
        return field

    def parts(self, sight: Sight) -> list[Part]:
        parts, origin = [], self.display.origin
        for panel, shift in zip(self.panels, self.sheet.shifts, strict=True):
            for view in seen_views(self.views, panel, sight, len(self.panels)):
                own, scales = panel.made(self.started) if panel.made else panel.field, panel.display or self.display
                field, display = self._observed(own, scales, is_error=panel.is_error) if own else self.drawn_from(view)
                time = self._time_of(view)
                time = self.time_range[0] if panel.at_start and self.time_range and time is not None else time
                display = replace(display, origin=origin + shift * (not view.rests))
                pose = Transform.identity(self.dim) if view.stays else Transform.translate(shift) @ self.pose
                name = f"{panel.title.splitlines()[0]} {view.name}"
                parts.append(Part(name, view, field, display, pose, time))
        still = Transform.identity(self.dim)
        return [*parts, *(Part(view.name, view, self.field, self.display, still, None) for view in self._words())]

    @property
    def sheet(self) -> Sheet:
        """Several networks get a plot."""
        return Sheet(len(self.panels), self._room(), self.dim, self.y_down, sum(p.judged for p in self.panels) > 1)

    def reach(self, *, at_rest: bool = True) -> Array:
        sheet, origin = self.sheet, self.display.origin if at_rest else self.pose @ self.display.origin
        words = origin + np.outer([1.45, -1.25 * bool(self.judge)], sheet.up)
        corners = np.r_[super().reach(at_rest=at_rest), words][:, None] + sheet.cells
        return np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))])

    def _shown_views(self) -> list[View]:
        return [view for panel in self.panels for view in map(panel.swap, self.views) if view and view.shown]

    def _words(self) -> list[View]:
        sheet, origin, judged = self.sheet, self.display.origin, [panel.judged for panel in self.panels]
        texts, room = (
            tuple("\n".join(textwrap.fill(line, 22) for line in panel.title.splitlines()) for panel in self.panels),
            2 * sheet.room,
        )
        views: list[View] = [TitleView(texts=texts, places=tuple(map(tuple, origin + sheet.titles)), room=room)]
        if self.judge is None or not any(judged):
            return views
        plot, places = sheet.plot and Transform.translate(origin) @ sheet.plot, (origin + sheet.captions)[judged]
        of: dict[str, Any] = {
            "judge": self.judge,
            "networks": tuple(p.field or self.field for p in self.panels if p.judged),
        }
        views.append(CaptionView(g=self.pose, places=tuple(map(tuple, places)), room=room, plot=plot, **of))
        if plot:
            views += [
                CurveView(plot=plot, **of),
                CurveLabelView(plot=plot, **of),
                AngleView(g=self.pose, plot=plot, **of),
            ]
        return views


@lru_cache(maxsize=8)
def _rescaled(display: DisplayScale, field: FieldLike) -> DisplayScale:
    return replace(display, ranges=Ranges(field))


def _opening_time(field: FieldLike) -> float | None:
    """The first; but data that starts from rest has nothing to show then, and opens at its last."""
    if not (span := field.about.time_range):
        return None
    if not isinstance(field, SampledField):
        return span[0]
    (values,) = field(field.random_points(256), span[0], channels=list(field.channels)[:1]).values()
    return span[0] if np.ptp(values, axis=0).max() > 1e-9 * np.abs(values).max() else span[1]


def _with_frames(field: FieldLike) -> FieldLike:
    """With the photographs that it names, if they are still as they were."""
    if not isinstance(field, Field) or field.pictures or not field.about.frames:
        return field
    from sinr_viewer.data.readers.images.photographs import picture_of, read_frame

    for file in field.about.frames:
        if not file.is_unchanged:
            warnings.warn(f"{field.about.name}: its frame {file.path} is missing or has changed.", stacklevel=3)
            return field
    return replace(field, pictures=tuple(picture_of(read_frame(file.path)) for file in field.about.frames))
