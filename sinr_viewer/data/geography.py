"""From values in longitude and latitude to values on the globe."""

import re
from dataclasses import replace

import numpy as np

from sinr_viewer.data.contents import Contents
from sinr_viewer.data.curving import on_surface, with_arrays
from sinr_viewer.data.declaring import Plan
from sinr_viewer.data.values import Values
from sinr_viewer.domains.curved.globe import GlobeGrid, east_and_north, on_sphere, quad_faces
from sinr_viewer.domains.curved.mesh import MeshSurface, compacted
from sinr_viewer.domains.curved.tangents import embedded, unit
from sinr_viewer.domains.grid import Grid
from sinr_viewer.errors import InputError
from sinr_viewer.fields.surface_field import lifted
from sinr_viewer.geometry import Array, TriangleMesh

_LONGEST = 4  # Of the spacing around it. A triangle of scattered points with a longer edge spans a gap.
_ALONG_THE_GRID = re.compile(r"(^|_)[xy]_(wind|velocity)|grid[ _-](east|north|relative)|in grid-[xy]", re.IGNORECASE)


def on_globe(data: Values, plans: list[Plan], contents: Contents) -> Values:
    domain, shape = data.frames[0].domain, contents.curved_shape
    places = domain.nodes()
    if np.abs(places[:, 1]).max() > 90 + 1e-4 or np.abs(places[:, 0]).max() > 720:
        spans = "longitudes from {:g} to {:g}, and latitudes from {:g} to {:g}".format(
            *(end for axis in places.T for end in (axis.min(), axis.max()))
        )
        raise InputError(f"{data.about.name}: has {spans}. If they are not degrees, give --flat (flat=True in Python).")
    surface: GlobeGrid | MeshSurface
    if isinstance(domain, Grid) and min(domain.shape) > 2:
        surface, rows = _lattice(domain)
    else:
        surface, rows = _triangulated(data.about.name, on_sphere(places), shape)
    repeats = sum(frame.domain.valid_count for frame in data.frames)
    notes = ["It lies on the unit sphere, with x toward (0°, 0°) and z north."]
    data = on_surface(data, surface, rows, "the globe", notes)
    repeats -= sum(frame.domain.valid_count for frame in data.frames)
    for plan in (plan for plan in plans if plan.name in data.channels):
        frames, title = east_and_north(places[rows]), contents.parts[0].variables[plan.columns[0][0]].title
        if shape and plan.channel.type.shape and _ALONG_THE_GRID.search(title):
            frames = _grid_frames(on_sphere(places).reshape(*shape, 3))[rows]
            data = replace(
                data, notes=(*data.notes, f"'{plan.name}' is along the grid's lines, and is turned to lie so.")
            )
        if isinstance(surface, GlobeGrid) and plan.channel.type.shape and not plan.channel.type.colour:
            data, frames = _with_one_meridian(data, plan, surface, frames)
        own = lifted(plan.channel, two_sided=True)
        arrays = [embedded(plan.channel.type, own.type, frames, frame.arrays[plan.name]) for frame in data.frames]
        data = with_arrays(data, plan.name, own, arrays)
    why = "at a longitude that is there twice" if isinstance(surface, GlobeGrid) else "repeated, or far from all others"
    dropped = {**data.dropped, why: repeats} if repeats > 0 else data.dropped
    return replace(data, about=replace(data.about, position_unit=""), dropped=dropped)


def _with_one_meridian(data: Values, plan: Plan, globe: GlobeGrid, frames: Array) -> tuple[Values, Array]:
    """Some files repeat one pair of components all round a pole. Those are along the meridian 0° or 180°."""
    across, kind, values = len(globe.longitudes), plan.channel.type, data.frames[-1].arrays[plan.name]
    rows, spatial = np.arange(len(frames)).reshape(-1, across), lifted(plan.channel, two_sided=True).type
    for pole, beside, latitude in ((rows[0], rows[1], -90), (rows[-1], rows[-2], 90)):
        is_pole = globe.wraps and abs(globe.node_places[pole[0], 1] - latitude) < 1e-3
        if is_pole and np.ptp(values[pole], axis=0).max() < 0.1 * np.abs(values[pole]).max():
            choices = east_and_north(np.array([[0.0, latitude], [180, latitude]]))
            near = np.nan_to_num(embedded(kind, spatial, frames[beside], values[beside])).mean(axis=0)
            best = int((embedded(kind, spatial, choices, values[pole[:2]]) @ near).argmax())
            frames[pole] = choices[best]
            note = f"At {latitude}°, '{plan.name}' is alike at all longitudes. It is taken as that at {180 * best}°."
            data = replace(data, notes=(*data.notes, note))
    return data, frames


def _lattice(grid: Grid) -> tuple[GlobeGrid, Array]:
    """Each longitude once. A region that the file's own seam cuts in two is put together."""
    longitudes, latitudes = (np.asarray(line, dtype=np.float64) for line in grid.lines)
    columns = np.flatnonzero(longitudes < longitudes[0] + 360 - 1e-2 * np.diff(longitudes).min())
    gaps = np.diff(longitudes[columns], append=longitudes[0] + 360)
    first = (gaps.argmax() + 1) % len(gaps) if gaps.max() > 1.5 * max(gaps[-1], np.median(gaps)) else 0
    kept = np.roll(longitudes[columns] - 360 * (columns >= first) * bool(first), -first)
    rows = np.add.outer(np.arange(len(latitudes)) * len(longitudes), np.roll(columns, -first)).ravel()
    return GlobeGrid(True, True, kept, latitudes.clip(-90, 90)), rows


def _triangulated(name: str, points: Array, shape: tuple[int, ...]) -> tuple[MeshSurface, Array]:
    from sinr_viewer.domains.curved.manifold import Manifold

    faces = _cells(points, shape) if shape else _delaunay(name, points)
    if np.median(TriangleMesh(points, faces).areas) > 1e-7:  # Half of the bytes, for less than half a metre.
        points = points.astype(np.float32).astype(np.float64)
    manifold = Manifold.cut(points, faces)[0]
    used, faces = compacted(manifold.faces)
    mesh = TriangleMesh(manifold.vertices[used], faces)
    is_inward = np.vecdot(mesh.crosses(), mesh.vertices[mesh.faces[:, 0]]) < 0
    faces = np.where(is_inward[:, None], mesh.faces[:, ::-1], mesh.faces)
    return MeshSurface(True, True, mesh.vertices, faces, np.zeros(3)), manifold.source[used]


def _cells(points: Array, shape: tuple[int, ...]) -> Array:
    """A curvilinear grid's, closed where its last line meets its first, or is its first once more."""
    numbers = np.arange(len(points)).reshape(shape)
    for _ in shape:
        first, second, last = (points[numbers[:, column]] for column in (0, 1, -1))
        gap, step = (np.linalg.norm(other - first, axis=1).mean() for other in (last, second))
        numbers = (
            np.c_[numbers[:, : -1 if gap < 1e-3 * step else None], numbers[:, 0]] if gap < 1.5 * step else numbers
        ).T
    return _without_long(points, quad_faces(numbers), 10 * _LONGEST)


def _delaunay(name: str, points: Array) -> Array:
    from scipy.spatial import ConvexHull, Delaunay, QhullError

    from sinr_viewer.domains.curved.tangents import any_frames

    middle = unit(points.mean(axis=0) + 1e-9)
    try:
        if (
            points @ middle
        ).min() > 0.1:  # Seen from the far pole, circles stay circles, and a small region has digits.
            faces = Delaunay(points @ any_frames(middle[None])[0] / (1 + points @ middle)[:, None]).simplices
        else:
            faces = ConvexHull(points).simplices
    except QhullError as error:
        raise InputError(f"{name}: its values lie at one point or on one line, so they fill no area.") from error
    return _without_long(points, faces.astype(np.int64), _LONGEST)


def _without_long(points: Array, faces: Array, factor: float) -> Array:
    from scipy.spatial import KDTree

    longest = np.linalg.norm(np.diff(points[faces[:, [0, 1, 2, 0]]], axis=1), axis=2).max(axis=1)
    doubtful = np.flatnonzero(longest > factor * np.quantile(longest, 0.25) / 2)
    spacings = (
        KDTree(points).query(points[faces[doubtful]], [min(7, len(points))], workers=-1)[0].max(axis=(1, 2), initial=0)
    )
    return np.delete(faces, doubtful[longest[doubtful] > factor * spacings], axis=0)


def _grid_frames(points: Array) -> Array:
    """Along the rows of (rows, columns, 3) points, and a quarter turn to the left of that."""
    normals = points.reshape(-1, 3)
    second = unit(np.cross(normals, np.gradient(points, axis=1).reshape(-1, 3)))
    return np.stack([np.cross(second, normals), second], axis=-1)
