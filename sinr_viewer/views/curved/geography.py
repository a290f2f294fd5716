"""The graticule and the coasts. They belong to the globe, and turn with it."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from sinr_viewer.domains.curved.globe import bounds_in_degrees, on_sphere
from sinr_viewer.extract.curved.maps import is_globe
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.surface_quantities import surface_of
from sinr_viewer.geometry import Array
from sinr_viewer.views import glyphs
from sinr_viewer.views.colours import rgba
from sinr_viewer.views.curved.base import OnSurfaceView, map_side, mapped
from sinr_viewer.views.display import DisplayScale
from sinr_viewer.views.drawables import DrawnMesh, Lines
from sinr_viewer.views.view import Sight


@dataclass(frozen=True, kw_only=True)
class _GlobeLines(OnSurfaceView):
    tint: str

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls() if is_globe(field) else None  # type: ignore[call-arg]

    def time_range(self, field: FieldLike, display: DisplayScale) -> None:
        return None

    def cache_valid(self, old: Sight, new: Sight, field: FieldLike) -> bool:
        return old.flat == new.flat and (not new.flat or 0.97 < old.pixel / new.pixel < 1.5)

    def lines(
        self, field: FieldLike, sight: Sight, points: Array, curve: Array, width: float
    ) -> Lines | DrawnMesh | None:
        """The `width` is a share of the field's size."""
        widths = np.full(len(points), width * surface_of(field).size)
        lines = field.latent.to_world @ Lines(points, curve, np.tile(rgba(self.tint), (len(points), 1)), widths)
        if not sight.flat:
            return lines
        flat = mapped(
            lines, field, max(0.55 * width * map_side(field), 1.05 * sight.pixel)
        )  # Thinner ones would vanish.
        return _in_pieces(flat) if flat and sight.draft else flat


@dataclass(frozen=True, kw_only=True)
class GraticuleView(_GlobeLines):
    name = "graticule"
    tip = "The globe's own meridians and parallels."
    tint: str = "#9aa0a8"

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Lines | DrawnMesh | None:
        from matplotlib.ticker import MaxNLocator

        low, high = bounds = bounds_in_degrees(
            surface_of(field).mesh.nodes[:: 1 + len(surface_of(field).mesh.nodes) // 5000]
        )
        if (side := (high - low).max()) > 60:
            step, bounds = 30 if side > 150 else 10, np.array([[-180, -90], [180, 90]])
        else:
            step = np.diff(MaxNLocator(6, steps=[1, 2, 5]).tick_values(0, side))[0]
            bounds = np.array([np.floor(low / step) - 1, np.ceil(high / step) + 1]) * step
            bounds[:, 1] = bounds[:, 1].clip(-90, 90)
        lon, lat = (np.arange(a, b + step / 2, step) for a, b in bounds.T)
        fine = 2 if sight.flat else 1
        across, up = (np.linspace(a, b, fine * int(max((b - a) / 4, 12)) + 1) for a, b in bounds.T)
        curves = [np.c_[0 * up + x, up] for x in lon[lon < lon[0] + 359]]
        curves += [np.c_[across, 0 * across + y] for y in lat[np.abs(lat) < 90]]
        curve = np.arange(len(curves)).repeat([len(each) for each in curves])
        return self.lines(field, sight, on_sphere(np.concatenate(curves)) * 1.0004, curve, 0.0016)


@dataclass(frozen=True, kw_only=True)
class CoastView(_GlobeLines):
    name = "coasts"
    tip = "The Earth's coasts, roughly. They are VTK's, and are good to about a degree."
    tint: str = "#101216"

    @classmethod
    def default_for(cls, field: FieldLike) -> Self | None:
        return cls(shown=surface_of(field).size > 0.3) if is_globe(field) else None

    def draw(self, field: FieldLike, display: DisplayScale, sight: Sight) -> Lines | DrawnMesh | None:
        return self.lines(field, sight, *_coasts(), 0.0028)


def _in_pieces(lines: Lines) -> DrawnMesh:
    """A rectangle for each step. Those can be written over the ones before, which is several times quicker."""
    ends = np.stack([lines.points[lines.starts], lines.points[lines.starts + 1]], axis=1)
    aside = glyphs.unit(np.diff(ends, axis=1))[..., ::-1] * [0.5, -0.5] * lines.widths[0]
    corners, faces = np.concatenate([ends + aside, ends - aside], axis=1), np.array([[0, 1, 2], [1, 3, 2]])
    return DrawnMesh(corners.reshape(-1, 2), glyphs.copies(faces, 4, len(ends)), None, lines.colours[0], each=4)


@cache
def _coasts() -> tuple[Array, Array]:
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkFiltersHybrid import vtkEarthSource

    earth = vtkEarthSource()
    earth.SetOnRatio(2)
    earth.OutlineOn()
    earth.Update()
    points, lines = vtk_to_numpy(earth.GetOutput().GetPoints().GetData()).astype(float), earth.GetOutput().GetLines()
    counts = np.diff(vtk_to_numpy(lines.GetOffsetsArray()))
    points = points[vtk_to_numpy(lines.GetConnectivityArray())]
    return points / np.linalg.norm(points, axis=1, keepdims=True), np.arange(len(counts)).repeat(counts)
