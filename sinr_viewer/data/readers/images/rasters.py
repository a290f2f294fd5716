"""Pixels and voxels as values on a grid, and labelled voxels as a shape."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from sinr_viewer.data.contents import Contents, Options, Part, Variable
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.placing import grid_of
from sinr_viewer.data.readers.images.photographs import greys_of
from sinr_viewer.data.shapes import Shape
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, Transform, TriangleMesh


def raster_contents(
    about: About, frames: Sequence[Mapping[str, Variable]], shape: Sequence[int], placement: Transform
) -> Contents:
    """For each time, arrays over so many pixels along x, y(, z), with x running fastest."""
    ends = np.array([np.zeros(len(shape)), shape]) - 0.5
    grid, plane = grid_of(about.name, [np.arange(float(count)) for count in shape], placement, ends)
    return Contents(
        about=replace(about, plane=plane),
        parts=[Part(grid, variables) for variables in frames],
        nature="sharp" if grid.dim == 2 else "simulated",
        kind="image" if grid.dim == 2 else "volume",
        literal=True,
    )


def image_variables(pixels: Array) -> dict[str, Variable]:
    """Of (…, channels) pixels: the grey `value`, and a colour image's red, green and blue."""
    flat = pixels.reshape(-1, pixels.shape[-1])
    names = {1: ["value"], 2: ["value", "alpha"]}.get(flat.shape[1], ["red", "green", "blue", "alpha"])
    grey = {"value": Variable(greys_of(flat[None], scaled=False)[0])} if flat.shape[1] > 2 else {}
    return grey | {
        name: Variable(cells, aside="transparency" * (name == "alpha"))
        for name, cells in zip(names, flat.T, strict=False)
    }


def image_contents(name: str, pixels: Array, placement: Transform | None = None, unit: str = "px") -> Contents:
    """Of (H, W, channels) pixels."""
    require_at_most(name, pixels.shape[0] * pixels.shape[1], "pixels")
    about = About(name, y_down=True, position_unit=unit)
    contents = raster_contents(
        about, [image_variables(pixels)], pixels.shape[1::-1], placement or Transform.identity(2)
    )
    return replace(contents, pixels=pixels)


def volume_contents(about: About, voxels: Array, placement: Transform, options: Options) -> Contents | Shape:
    """Of [z, y, x] numbers. Whole numbers in patches on a ground of 0 are labels, unless a type is declared."""
    if options.types or not _are_labels(voxels):
        return raster_contents(about, [{"value": Variable(voxels.ravel())}], voxels.shape[::-1], placement)
    shape = labels_shape(about, voxels, placement)
    return replace(shape, notes=(*shape.notes, "For its numbers as values, give --type scalar (types= in Python)."))


def labels_shape(about: About, voxels: Array, placement: Transform) -> Shape:
    """The closed boundary of the [z, y, x] voxels that are not 0, with a colour for each label."""
    from matplotlib import colormaps
    from skimage.measure import marching_cubes

    require_at_most(about.name, voxels.size, "voxels")
    if not (inside := voxels != 0).any():
        raise InputError(f"{about.name}: has no labelled voxel.")
    (crop,) = ndimage.find_objects(inside.view(np.uint8))
    # At exactly a half, voxels that touch along an edge would give a surface that is not a manifold.
    vertices, faces, _, _ = marching_cubes(np.pad(inside[crop], 1), 0.499, gradient_direction="descent")
    indices, padded = (2 * vertices.astype(np.float64)).round() / 2, np.pad(voxels[crop], 1)
    # A vertex lies between a voxel of its label and one of the ground.
    low, high = (padded[tuple(rounded(indices).astype(int).T)] for rounded in (np.floor, np.ceil))
    labels, which = np.unique(np.where(low != 0, low, high), return_inverse=True)
    colours = colormaps["tab20"](which % 20) if len(labels) > 1 else None
    mesh = placement @ TriangleMesh((indices + [axis.start - 1 for axis in crop])[:, ::-1], faces, None, colours)
    note = f"Its {len(np.unique(voxels[inside])):,} labels are one surface, with no wall where two of them touch."
    return Shape.of(mesh, about, kind="label volume", notes=(note,) * (len(labels) > 1))


def _are_labels(voxels: Array) -> bool:
    if voxels.dtype.kind not in "iub" or min(voxels.shape) < 3:
        return False
    some = voxels[:: len(voxels) // 32 + 1]
    both = (some[..., 1:] != 0) & (some[..., :-1] != 0)
    return bool(
        (some == 0).any() and some.min() == 0 and both.any() and (some[..., 1:] == some[..., :-1])[both].mean() > 0.85
    )
