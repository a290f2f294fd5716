"""What `walls=` may be, as pieces: (F, d, d) corners of segments in 2D and of triangles in 3D."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sinr_viewer.data import Shape, Values, read, read_points
from sinr_viewer.data.readers.python import numbers
from sinr_viewer.domains.cells import Cells
from sinr_viewer.errors import InputError
from sinr_viewer.extract import Lattice
from sinr_viewer.files import is_path
from sinr_viewer.geometry import Array, Transform, TriangleMesh

_SEARCH = {2: 1024, 3: 128}  # Cells a side, on which a function's walls are looked for.


def pieces_of(walls: Any, data: Values, channel: str) -> Array:
    """Of True, a patch's name, a file, a polyline, a mesh, a function, or a list of any of those."""
    name = data.about.name
    if walls is True or (isinstance(walls, str) and walls.lower() == "own"):
        return _own(data, channel)
    if isinstance(walls, str) and walls in data.patches:
        return data.patches[walls].pieces()
    if callable(walls):
        return _of_function(walls, data)
    if data.dim == 3 and _is_pair(walls):
        walls = read(walls[0], faces=walls[1])
    elif isinstance(walls, list | tuple) and len(walls) and not _is_point(walls[0]):
        return np.concatenate([pieces_of(each, data, channel) for each in walls])
    if data.dim == 3:
        shape = walls if isinstance(walls, TriangleMesh) else read(walls)
        if not isinstance(mesh := shape.surface if isinstance(shape, Shape) else shape, TriangleMesh):
            raise InputError(f"{name}: in 3D, a wall is a mesh with faces, or a function.")
        return mesh.vertices[mesh.faces]
    line = read_points(walls, 2) if is_path(walls) else numbers(walls, name, "a wall")
    if line.ndim != 2 or line.shape[1] != 2 or len(line) < 2 or not np.isfinite(line).all():
        raise InputError(f"{name}: in 2D, a wall is a polyline of two or more finite points, of the shape (N, 2).")
    # An outline that comes back to within a step of its start is meant to be closed.
    steps, gap = np.linalg.norm(np.diff(line, axis=0), axis=1), np.linalg.norm(line[-1] - line[0])
    line = np.r_[line, line[:1]] if gap <= 1.01 * steps.max() and len(line) > 4 and gap < steps.sum() / 4 else line
    return np.stack([line[:-1], line[1:]], axis=1)


def on_function(function: Callable[..., Any], points: Array, normals: Array, data: Values) -> Array:
    """The points, moved along their normals onto the function's own wall."""
    reach = 1.5 * data.box.sides.max() / _SEARCH[data.dim]
    ends = np.array([points - reach * normals, points + reach * normals])
    first, last = (_values(function, each, data) < 0 for each in ends)
    for _ in range(24):
        middle = ends.mean(axis=0)
        ends[1 * ((_values(function, middle, data) < 0) != first), np.arange(len(points))] = middle
    return np.where((first != last)[:, None], ends.mean(axis=0), points)


def _is_point(given: Any) -> bool:
    return (
        isinstance(given, list | tuple | np.ndarray)
        and len(given) > 0
        and isinstance(given[0], int | float | np.number)
    )


def _is_pair(walls: Any) -> bool:
    """Vertices and faces."""
    return (
        isinstance(walls, tuple | list)
        and len(walls) == 2
        and all(isinstance(each, list | np.ndarray) and len(each) and _is_point(each[0]) for each in walls)
    )


def _values(function: Callable[..., Any], points: Array, data: Values) -> Array:
    found = function(points.copy())
    values = numbers(found, data.about.name, "what the walls' function gives").ravel()
    if len(values) != len(points) or np.isnan(values).any():
        raise InputError(f"{data.about.name}: the walls' function must give one number for each of (N, d) points.")
    return 0.5 - values if "bool" in str(getattr(found, "dtype", "")) else values


def _of_function(function: Callable[..., Any], data: Values) -> Array:
    """A little beyond the data too, since a wall may be its very edge."""
    from scipy import ndimage
    from skimage import measure

    box, cell = data.box, data.box.sides.max() / _SEARCH[data.dim]
    counts = np.ceil(box.sides / cell).astype(int) + 4
    box = box @ Transform.scale(counts * cell / box.sides).about([0.5] * data.dim)
    values = _values(function, Lattice.centres(box, tuple(counts)).points(), data).reshape(counts)
    if not values.min() < 0 < values.max():
        raise InputError(
            f"{data.about.name}: the walls' function must be negative or True in the solid, and not so in the fluid."
        )
    if len(np.unique(values[:: len(values) // 16])) <= 2:  # Steps would give its walls a staircase's normals.
        values = values * (ndimage.gaussian_filter(values, 2) * np.sign(values)).clip(min=1e-3 * np.abs(values).max())
    if data.dim == 3:
        vertices, faces = measure.marching_cubes(values, 0)[:2]
        pieces = vertices[faces]
    else:
        pieces = np.concatenate([np.stack([line[:-1], line[1:]], axis=1) for line in measure.find_contours(values, 0)])
    return box @ ((pieces + 0.5) / counts)


def _own(data: Values, channel: str) -> Array:
    """The simulation's patches on which nothing moves, or else those faces of its mesh."""
    found = [patch.pieces() for patch in data.patches.values() if patch.is_still]
    if not found and isinstance(domain := data.frames[0].domain, Cells) and not domain.on_cells:
        from sinr_viewer.data.readers.vtk.patches import still_faces

        speeds = np.max([np.abs(frame.arrays[channel]).max(axis=1) for frame in data.frames], axis=0)
        found = [still_faces(domain, speeds <= 1e-9 * np.nanmax(speeds))]
    if not sum(map(len, found)):
        raise InputError(f"{data.about.name}: has no walls of its own. Give a polyline, a mesh or a function.")
    return np.concatenate(found)
