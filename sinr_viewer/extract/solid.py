"""A watertight mesh of any shape, by the paper's closing and dilation."""

from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage

from sinr_viewer.errors import InputError
from sinr_viewer.extract.lattice import Lattice, require_room
from sinr_viewer.extract.sparse import contour
from sinr_viewer.extract.surface import surface
from sinr_viewer.fields import FieldLike
from sinr_viewer.geometry import Array, Transform, TriangleMesh

_BYTES_PER_VOXEL = 50
_WIDEST_HOLE = 0.3  # Of the longest side.
_BORDER = 2  # Voxels that stay empty around the shape.


def solid(field: FieldLike, resolution: int) -> TriangleMesh:
    """Holes are capped, inner walls and cavities go, and a sheet with no inside gets a cell's thickness.

    A closing alone would fill the shape's hollows too. So it only bounds the solid, and within it each voxel
    takes the side of the nearest piece of surface. Where the surface was, the mesh stays on it.
    """
    require_room(resolution, lambda n: _BYTES_PER_VOXEL * Lattice.over(field.box, n).size)
    mesh, tight = surface(field, resolution), Lattice.over(field.box, resolution)
    if not len(mesh.faces):
        raise InputError(f"{field.about.name} has no surface at a resolution of {resolution}.")
    shape = tuple(count + 2 * _BORDER for count in tight.shape)
    placement = tight.placement @ Transform.translate(np.full(3, -_BORDER))
    # The skin is the two ends of each edge that the surface cuts.
    index, skin = placement.inverse() @ mesh.vertices, np.zeros(shape, dtype=bool)
    skin[tuple(np.r_[np.floor(index + 1e-4), np.ceil(index - 1e-4)].astype(int).T)] = True
    level = np.ones(shape, dtype=np.float32)
    level[skin] = _level(field, placement @ np.argwhere(skin), placement.mean_scale)

    nearest = ndimage.distance_transform_edt(~skin, return_distances=False, return_indices=True)
    filled = ndimage.binary_fill_holes(skin | ((level < 0)[tuple(nearest)] & _closing(skin, resolution)))
    del nearest
    rim = filled & ~ndimage.binary_erosion(filled, np.ones((3, 3, 3)))
    inside = ndimage.binary_fill_holes(filled & ~(rim & skin & (level >= 0)))
    inside &= np.pad(np.ones(np.subtract(shape, 2), dtype=bool), 1)
    depth = np.where(skin, np.abs(level), np.abs(ndimage.uniform_filter(inside.astype(np.float32)) - 0.5) * 3)
    mesh = placement @ _contoured(np.where(inside, -1, 1) * depth.clip(0.02, 1))
    if "colour" not in field.channels:
        return mesh
    return replace(
        mesh, colours=np.pad(field(mesh.vertices, channels=["colour"])["colour"], [(0, 0), (0, 1)], constant_values=1)
    )


def _level(field: FieldLike, points: Array, cell: float) -> Array:
    if "distance" in field.channels:
        return field(points, channels=["distance"])["distance"] / cell
    return 0.5 - field(points, channels=["occupancy"])["occupancy"]


def _closing(skin: Array, resolution: int) -> Array:
    """Dilate, fill and erode, on coarse voxels."""
    step = max(resolution // 64, 1)
    radius = _WIDEST_HOLE / 2 * resolution / step
    margin = int(radius) + 2
    coarse = np.zeros(np.array(skin.shape) // step + 1 + 2 * margin, dtype=bool)
    coarse[tuple(np.argwhere(skin).T // step + margin)] = True
    dilated = ndimage.binary_fill_holes(ndimage.distance_transform_edt(~coarse) <= radius)
    closed = ndimage.distance_transform_edt(dilated) > radius
    return closed[np.ix_(*(np.arange(count) // step + margin for count in skin.shape))]


def _contoured(level: Array) -> TriangleMesh:
    """The zero level, in voxels."""
    import trimesh

    values = torch.from_numpy(level.astype(np.float32))
    near = ndimage.maximum_filter(level < 0, 3) & ndimage.maximum_filter(level > 0, 3)
    found = contour(lambda at: values[*at.long().T], near, 1, level.shape, values.device, is_distance=False)
    mesh = trimesh.Trimesh(found.positions().numpy(), found.faces.numpy(), process=False)
    mesh.remove_unreferenced_vertices()
    return TriangleMesh(np.asarray(mesh.vertices), np.asarray(mesh.faces), np.asarray(mesh.vertex_normals))
