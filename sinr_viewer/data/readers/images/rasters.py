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
from sinr_viewer.fields.about import Voxels
from sinr_viewer.geometry import Array, Transform, TriangleMesh

# Between labels that touch, so that a fit can keep them apart.
_GAP, _GAPS = 1 / 110, (0.1, 0.8)  # Of the root of the area, which a fit's cells follow; and in voxels.


def raster_contents(
    about: About, frames: Sequence[Mapping[str, Variable]], shape: Sequence[int], placement: Transform
) -> Contents:
    """For each time, arrays over so many pixels along x, y(, z), with x running fastest."""
    ends = np.array([np.zeros(len(shape)), shape]) - 0.5
    grid, plane = grid_of(about.name, [np.arange(float(count)) for count in shape], placement, ends)
    return Contents(
        about=replace(about, plane=plane, voxels=None if plane else Voxels.of(shape, placement)),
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
    """A closed surface for each label among [z, y, x] voxels, in a colour of its own. 0 is the ground."""
    from matplotlib import colormaps
    from skimage.measure import marching_cubes

    require_at_most(about.name, voxels.size, "voxels")
    if not (inside := voxels != 0).any():
        raise InputError(f"{about.name}: has no labelled voxel.")
    (whole,), labels, parts, touch = (
        ndimage.find_objects(inside.view(np.uint8)),
        np.unique(voxels[inside]),
        list[TriangleMesh](),
        False,
    )
    numbers, corner = np.pad(voxels[whole], 1), np.array([axis.start - 1 for axis in whole])
    if voxels.dtype.kind not in "iu" or not 0 < labels[0] <= labels[-1] < 2**16:
        numbers = (np.searchsorted(labels, numbers) + 1).astype(np.int32) * (numbers != 0)
    seeds: list[list[float]] = []
    area = sum(np.count_nonzero(np.diff(numbers, axis=axis)) for axis in range(3))
    gap = float(np.clip(area**0.5 * _GAP, *_GAPS))
    for number, crop in enumerate(ndimage.find_objects(numbers), start=1):
        if crop is not None:
            around = numbers[tuple(slice(axis.start - 1, axis.stop + 1) for axis in crop)]
            pieces, count = ndimage.label(around == number)
            depths = ndimage.distance_transform_cdt(pieces)
            for seed in ndimage.maximum_position(depths, pieces, range(1, count + 1)):
                seeds.append([labels[len(parts)], *(seed + corner + [axis.start - 1 for axis in crop])[::-1]])
            # At exactly a half, voxels that touch along an edge would give a surface that is not a manifold.
            vertices, faces, _, _ = marching_cubes(around == number, 0.499, gradient_direction="descent")
            # A vertex lies between a voxel of its label and another one.
            indices = (2 * vertices.astype(np.float64)).round() / 2
            low, high = (around[tuple(rounded(indices).astype(int).T)] for rounded in (np.floor, np.ceil))
            touch |= (is_shared := (low != 0) & (high != 0)).any()
            indices += indices % 1 * (gap * is_shared * np.where(low == number, -1, 1))[:, None]
            colour: Array | None = (
                np.array(colormaps["tab20"]((2 * len(parts) + len(parts) // 10 % 2) % 20)) if len(labels) > 1 else None
            )
            parts.append(
                TriangleMesh((indices + corner + [axis.start - 1 for axis in crop])[:, ::-1], faces, None, colour)
            )
    note = f"Its {len(labels):,} labels are each a shape. Where two touch, they are set {gap:.2g} voxels apart."
    mesh, table = placement @ TriangleMesh.joined(parts), np.array(seeds, dtype=float)
    table[:, 1:] = placement @ table[:, 1:] - (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    about = replace(about, voxels=Voxels.of(voxels.shape[::-1], placement), labels=tuple(map(tuple, table.tolist())))
    return Shape.of(mesh, about, kind="label volume", notes=(note,) * bool(touch))


def _are_labels(voxels: Array) -> bool:
    if voxels.dtype.kind not in "iub" or min(voxels.shape) < 3:
        return False
    some = voxels[:: len(voxels) // 32 + 1]
    both = (some[..., 1:] != 0) & (some[..., :-1] != 0)
    return bool(
        (some == 0).any() and some.min() == 0 and both.any() and (some[..., 1:] == some[..., :-1])[both].mean() > 0.85
    )
