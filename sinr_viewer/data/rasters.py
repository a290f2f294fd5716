"""Images and label volumes, indexed [x, y(, z)], with a `placement` that takes an index to the world."""

import numpy as np
from scipy import ndimage

from sinr_viewer.data.dataset import Mesh, Samples
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.meshes import mesh_from
from sinr_viewer.errors import InputError
from sinr_viewer.geometry import Array, FieldType, Transform
from sinr_viewer.model import About, Channel, Mask


def samples_from_image(array: Array, placement: Transform, about: About) -> Samples:
    """A 2D or 3D array of scalars. NaN is a gap."""
    array = _checked(array, placement, about, (2, 3))
    known = np.isfinite(array)
    if not known.any():
        raise InputError(f"{about.name}: holds no valid value.")
    return Samples(
        kind="image" if array.ndim == 2 else "volume",
        about=about,
        points=placement @ np.argwhere(known).astype(np.float64),
        values=array[known].astype(np.result_type(array.dtype, np.float32))[:, None],
        channels={"value": Channel(FieldType.scalar(array.ndim))},
        box=placement @ Transform.box(np.full(array.ndim, -0.5), np.array(array.shape) - 0.5),
        mask=Mask(known),
        cells=array.shape,
        nature="sharp" if array.ndim == 2 else "simulated",
        left_out={"missing or not finite": int(known.size - known.sum())},
    )


def mesh_from_labels(array: Array, placement: Transform, about: About) -> Mesh:
    """The closed boundary of a 3D array's non-zero voxels."""
    from skimage.measure import marching_cubes

    inside = np.abs(_checked(array, placement, about, (3,))) > 0
    if not inside.any():
        raise InputError(f"{about.name}: has no labelled voxel.")
    (crop,) = ndimage.find_objects(inside.view(np.uint8))
    # At exactly a half, voxels that touch along an edge would give a surface that is not a manifold.
    vertices, faces, _, _ = marching_cubes(np.pad(inside[crop], 1), 0.499, gradient_direction="ascent")
    indices = (2 * vertices.astype(np.float64)).round() / 2 + [axis.start - 1 for axis in crop]
    return mesh_from(placement @ indices, faces[:, ::-1] if placement.mirrors else faces, about)


def _checked(array: Array, placement: Transform, about: About, dims: tuple[int, ...]) -> Array:
    shape = np.shape(array)
    if len(shape) not in dims or len(shape) != placement.dim:
        wanted = " or ".join(f"{dim}D" for dim in dims)
        raise InputError(f"{about.name}: has the shape {shape}, and must be {wanted}, like its placement.")
    require_at_most(about.name, int(np.prod(shape)), "voxels" if dims == (3,) else "pixels")
    array = np.asarray(array)
    if array.dtype.kind not in "fiub":
        raise InputError(f"{about.name}: holds {array.dtype}, not real numbers.")
    return array
