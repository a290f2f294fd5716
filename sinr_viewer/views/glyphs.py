"""The shapes of arrows and lines. Every renderer draws these, so they look the same in the window and in a file."""

from dataclasses import replace
from functools import cache

import numpy as np

from sinr_viewer.geometry import Array
from sinr_viewer.views.drawables import Arrows, DrawnMesh, Lines

_HEAD_LENGTH, _HEAD_WIDTH = 4.0, 3.4  # In widths of the shaft.
RIM_COLOUR = np.array([0.04, 0.05, 0.07, 1.0])

# An outline's points: how far along the arrow, how many heads back from there, and how far to the side.
_OUTLINE = np.array(
    [[0, 0, 1], [1, 1, 1], [1, 1, _HEAD_WIDTH], [1, 0, 0], [1, 1, -_HEAD_WIDTH], [1, 1, -1], [0, 0, -1]]
)
_RIM = np.array([[-1, 1], [-1, 1], [-1, 2], [2.6, 0], [-1, -2], [-1, -1], [-1, -1]]) * 0.4
_OUTLINE_FACES = np.array([[0, 1, 5], [0, 5, 6], [2, 3, 4]])


def _measures(arrows: Arrows) -> tuple[Array, Array, Array]:
    """Lengths, directions and widths. A short arrow is thinner, so that its head never outgrows it."""
    lengths = np.linalg.norm(arrows.vectors, axis=1, keepdims=True)
    directions = np.where(lengths > 0, arrows.vectors / lengths.clip(min=1e-300), np.eye(arrows.tails.shape[1])[0])
    return lengths, directions, np.minimum(arrows.width, lengths / (1.6 * _HEAD_LENGTH))


def outlines(arrows: Arrows) -> tuple[Array, Array]:
    """Flat arrows as (N, 7, 2) polygons and their (N, 4) colours. Rims come first, as polygons of their own."""
    lengths, along, widths = _measures(arrows)
    forward, sideways = (
        lengths * (_OUTLINE[:, 0] if arrows.shaft else 1)
        - widths * _HEAD_LENGTH * (_OUTLINE[:, 1] + (1 - _OUTLINE[:, 0]) * (not arrows.shaft)),
        widths * _OUTLINE[:, 2] / 2,
    )
    tails, colours = arrows.tails, np.broadcast_to(arrows.colours, (len(lengths), 4))
    if arrows.rim:
        forward, sideways = (
            np.r_[forward + widths * _RIM[:, 0], forward],
            np.r_[sideways + widths * _RIM[:, 1], sideways],
        )
        tails, along = np.r_[tails, tails], np.r_[along, along]
        colours = np.r_[np.broadcast_to(RIM_COLOUR, colours.shape), colours]
    x = tails[:, :1] + forward * along[:, :1] - sideways * along[:, 1:]
    y = tails[:, 1:] + forward * along[:, 1:] + sideways * along[:, :1]
    return np.stack([x, y], axis=2), colours


def arrow_mesh(arrows: Arrows) -> DrawnMesh:
    """Flat arrows in 2D, whose rims have no value. Solid ones in 3D, which do not vanish side-on."""
    if arrows.tails.shape[1] == 3:
        return _solid(arrows)
    polygons, colours = outlines(arrows)
    mesh = DrawnMesh(polygons.reshape(-1, 2), copies(_OUTLINE_FACES, 7, len(polygons)), None, colours.repeat(7, axis=0))
    if arrows.values is None:
        return mesh
    return replace(mesh, values=np.r_[np.full(len(arrows.values) * arrows.rim, np.nan), arrows.values].repeat(7))


def line_mesh(lines: Lines) -> DrawnMesh:
    """Ribbons in 2D, and tubes in 3D."""
    starts, (count, dim) = lines.starts, lines.points.shape
    along, steps = np.zeros((count, dim)), lines.points[starts + 1] - lines.points[starts]
    along[starts] += steps
    along[starts + 1] += steps
    along = unit(along)
    if dim == 2:
        around = np.stack([along[:, ::-1] * [-1, 1], along[:, ::-1] * [1, -1]], axis=1)
    else:
        across = unit(np.cross(along, [0.48, 0.6, 0.64]))
        third = np.cross(along, across)
        around = np.stack([across, third, -across, -third], axis=1)
    sides = around.shape[1]
    a = np.arange(sides if dim == 3 else 1)
    b = (a + 1) % sides
    faces = np.r_[np.stack([a, b, b + sides], axis=1), np.stack([a, b + sides, a + sides], axis=1)]
    shell = DrawnMesh(
        (lines.points[:, None] + around * lines.widths[:, None, None] / 2).reshape(-1, dim),
        (faces + sides * starts[:, None, None]).reshape(-1, 3),
        around.reshape(-1, 3) if dim == 3 else None,
        lines.colours.repeat(sides, axis=0),
    )
    parts = [replace(shell, values=None if lines.values is None else lines.values.repeat(sides))]
    parts += [arrow_mesh(lines.heads)] if lines.heads else []
    values = [part.values for part in parts if part.values is not None]
    return replace(DrawnMesh.joined(parts), values=np.concatenate(values) if values else None)


def mesh_of(drawable: DrawnMesh | Arrows | Lines) -> DrawnMesh:
    if isinstance(drawable, Arrows):
        return arrow_mesh(drawable)
    return line_mesh(drawable) if isinstance(drawable, Lines) else drawable


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-300)


def copies(faces: Array, size: int, count: int) -> Array:
    """The faces of `count` like shapes, each of `size` vertices."""
    return (faces + size * np.arange(count)[:, None, None]).reshape(-1, 3)


def _solid(arrows: Arrows) -> DrawnMesh:
    """Rings of points: the shaft's two ends, the rim of the head's base and of its cone, and the tip."""
    count, sides = len(arrows.tails), arrows.sides
    lengths, along, widths = _measures(arrows)
    across = np.cross(along, np.eye(3)[np.abs(along).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    angles = np.arange(sides)[:, None] * 2 * np.pi / sides
    around = np.cos(angles) * across[:, None] + np.sin(angles) * np.cross(along, across)[:, None]
    neck, axis = lengths - widths * _HEAD_LENGTH, along[:, None]
    rings = [(neck * (not arrows.shaft), 1), (neck, 1), (neck, _HEAD_WIDTH), (neck, _HEAD_WIDTH), (lengths, 0)]
    points = [(arrows.tails + far * along)[:, None] + around * (widths * radius / 2)[:, None] for far, radius in rings]
    cone = 0.92 * around + 0.39 * axis
    normals = [around, around, -axis + 0 * around, cone, cone]
    a = np.arange(sides)
    b, fan = (a + 1) % sides, np.stack([0 * a, a + 1, a], axis=1)[1:-1]
    shaft = np.r_[np.stack([a, b, b + sides], axis=1), np.stack([a, b + sides, a + sides], axis=1)]
    faces = np.r_[shaft, fan + 2 * sides, np.stack([a, b, a + sides], axis=1) + 3 * sides]
    return DrawnMesh(
        np.concatenate(points, axis=1).reshape(-1, 3),
        copies(faces, 5 * sides, count),
        np.concatenate(normals, axis=1).reshape(-1, 3),
        np.broadcast_to(arrows.colours, (count, 4)).repeat(5 * sides, axis=0),
        values=None if arrows.values is None else arrows.values.repeat(5 * sides),
    )


@cache
def ball(dim: int) -> tuple[Array, Array]:
    """The vertices and faces of a unit disc, which has its centre last, or of a unit sphere."""
    if dim == 2:
        angles, rim = np.arange(36) * np.pi / 18, np.arange(36)
        return np.r_[np.c_[np.cos(angles), np.sin(angles)], [[0, 0]]], np.c_[rim, np.roll(rim, -1), 0 * rim + 36]
    import trimesh

    sphere = trimesh.creation.icosphere(1)
    return np.asarray(sphere.vertices), np.asarray(sphere.faces)
