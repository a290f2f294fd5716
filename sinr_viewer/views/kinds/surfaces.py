"""A shape's lit surface, and its normals."""

import dataclasses
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sinr_viewer.extract import has_surface, surface
from sinr_viewer.extract.previews import preview
from sinr_viewer.extract.spreading import spread
from sinr_viewer.extract.surface import has_colours
from sinr_viewer.extract.thin import needed_resolution
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.sampled import SampledShape
from sinr_viewer.geometry import TriangleMesh
from sinr_viewer.views.colours import ColourScale, rgba
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import Arrows, DrawnMesh
from sinr_viewer.views.kinds.cuts import beyond_cut, cut_off
from sinr_viewer.views.settings import setting
from sinr_viewer.views.view import Sight, View

_DRAFT_RESOLUTION = 40
NORMALS, OWN = "normals", "its own"
_FINEST = 2048
_STAND_INS = (128, 64, _DRAFT_RESOLUTION)


@dataclass(frozen=True, kw_only=True)
class SolidView(View):
    cut: float | None = dataclasses.field(default=None, metadata={"passing": True})  # Where a cut-away ends it.

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls() if has_surface(field) else None

    @property
    def follows(self) -> bool:
        return True

    def visible_in(self, sight: Sight) -> bool:
        return not sight.flat


@dataclass(frozen=True, kw_only=True)
class SurfaceView(SolidView):
    name = "surface"
    tip = "The zero level of the distance, where the occupancy is high."
    colour: str = setting(
        "plain",
        "One colour, the normal's x, y, z as red, green, blue, or the data's own colours.",
        among=lambda field: ("plain", "normal", *[OWN] * has_colours(field)),
    )
    resolution: int = setting(128, "Cells along the longest side. Zooming in adds more.", span=(16, 512))
    tint: str = "#f4e3c1"

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls(colour=OWN if has_colours(field) else "plain") if has_surface(field) else None

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> DrawnMesh | None:
        if sight.draft:
            return self._shell(
                field, preview(field, min(self.resolution, _DRAFT_RESOLUTION), sight.on_batch, draft=True)
            )
        mesh = preview(field, self.resolution, sight.on_batch)
        if (finer := self._resolution_for(field, sight)) > self.resolution:
            if finer < needed_resolution(field):
                mesh = preview(field, min(finer, 2 * self.resolution), sight.on_batch)
            else:
                mesh = _with_detail(mesh, field, finer, sight, field.box.sides.max() / self.resolution)
        sizes = (size for size in _STAND_INS if 1.3 * size <= finer)
        lighter = (self._shell(field, preview(field, size, sight.on_batch)) for size in sizes)
        whole = self._shell(field, mesh)
        return whole and replace(whole, lighter=tuple(shell for shell in lighter if shell))

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        plain = all(self._resolution_for(field, sight) == self.resolution for sight in (old, new))
        return plain or old.same_camera(new)

    def resembles(self, other: View) -> bool:
        return (
            type(other) is type(self)
            and isinstance(other, SurfaceView)
            and (other.tint, other.cut) == (self.tint, self.cut)
        )

    def coloured(self, shell: DrawnMesh, field: FieldLike) -> DrawnMesh:
        if self.colour == "normal":
            return replace(shell, normals=shell.vertex_normals(), colours=None)
        return shell if self.colour == OWN else replace(shell, colours=rgba(self.tint))

    def _shell(self, field: FieldLike, mesh: TriangleMesh) -> DrawnMesh | None:
        shell = replace(DrawnMesh.of(mesh), hollow=True)
        shell = shell if self.cut is None else cut_off(shell, field, self.cut)
        return self.coloured(shell, field) if len(shell.faces) else None

    def _resolution_for(self, field: FieldLike, sight: Sight) -> int:
        """It doubles whenever zooming in has doubled the size of the field on the screen."""
        doublings = np.floor(np.log2(field.box.sides.max() / (2 * sight.half.min())) + 0.7)
        # Without a distance the whole support is evaluated, and such a field has no fine detail to show.
        most = (
            max(_FINEST // self.resolution, 1)
            if "distance" in field.channels and not isinstance(field, SampledShape)
            else 1
        )
        return self.resolution * int(2 ** np.clip(doublings, 0, np.floor(np.log2(most))))


@dataclass(frozen=True, kw_only=True)
class SurfaceErrorView(SurfaceView):
    """The `truth` is in the field's local coordinates, whose `unit` is so long at rest. Colours run to ± `largest`."""

    truth: FieldLike
    unit: float
    largest: float

    def coloured(self, shell: DrawnMesh, field: FieldLike) -> DrawnMesh:
        unit = field.about.position_unit
        legend = ColourScale(
            "distance outside the data" + f" ({unit})" * bool(unit), (-self.largest, self.largest), "coolwarm"
        )
        errors = self.truth(field.latent.to_world.inverse() @ shell.vertices, channels=["distance"])["distance"]
        return replace(shell, values=errors * self.unit).in_scale(legend)


def _with_detail(coarse: TriangleMesh, field: FieldLike, resolution: int, sight: Sight, cell: float) -> TriangleMesh:
    """A fine mesh of what is on the screen, and the coarse one around it. They overlap just off the screen."""
    fine = surface(field, resolution, within=lambda x, reach: sight.shows(x, reach + 3 * cell), on_batch=sight.on_batch)
    around = coarse.faces[~sight.shows(coarse.vertices, cell)[coarse.faces].any(axis=1)]
    return TriangleMesh.joined([fine, replace(coarse, faces=around)])


@dataclass(frozen=True, kw_only=True)
class NormalView(SolidView):
    name = "normals"
    tip = "The network's normal channel, at points spread over the surface."
    count: int = setting(220, "How many arrows.", span=(20, 2000))
    length: float = setting(1.0, "The arrows' length, relative to the usual one.", span=(0.2, 4.0))
    show: str = setting(
        NORMALS,
        "Vectors (orange) would not stay upright under shear.",
        among=lambda _: (NORMALS, "normals and vectors"),
    )
    tint: str = "#2fb8e6"

    def shears(self, field: FieldLike) -> bool:
        return False

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Arrows | None:
        # The points are spread over the field at rest, so that they are the same ones in every pose.
        g = display.pose_of(field)
        rest, is_data = g.inverse() @ field, isinstance(field, SampledShape)
        if is_data and sight.draft:  # It would have to be cleaned first.
            return None
        spots = (
            rest.random_points(4000)
            if is_data
            else preview(rest, _DRAFT_RESOLUTION, sight.on_batch, draft=sight.draft).vertices
        )
        if not len(spots):
            return None
        spots = spots[spread(spots - display.origin, self.count)]
        spots = spots if self.cut is None else spots[beyond_cut(spots, rest, self.cut) < 0]
        if not len(spots):
            return None
        tails, length = g @ spots, 0.1 * self.length * display.radius * g.mean_scale
        vectors, colours = sight.values(field, tails, "normal") * length, rgba(self.tint)
        if self.show != NORMALS:
            tails, vectors = (
                np.r_[tails, tails],
                np.r_[vectors, 0.98 * length / g.mean_scale * sight.values(rest, spots, "normal") @ g.matrix.T],
            )
            colours = np.repeat([colours, rgba("#ff9d1c")], len(spots), axis=0)
        return Arrows(
            tails, vectors, colours, length / 11, reference=(length, NORMALS) if self.cut is not None else None
        )
