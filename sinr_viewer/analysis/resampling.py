"""A field on an image's own grid: as values, as labels, or as the warp of that image."""

from __future__ import annotations

from typing import Any

import numpy as np

from sinr_viewer.data import Dataset, read
from sinr_viewer.errors import InputError
from sinr_viewer.extract import Lattice, has_surface
from sinr_viewer.extract.grids import Grid
from sinr_viewer.extract.scalars import scalar_named
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.arguments import require_time
from sinr_viewer.fields.units import factor_between
from sinr_viewer.geometry import Array, FieldType, Transform

_MOST_HALVED = 4_000_000  # Voxels. Up to so many, labels are told apart between the voxels too.
_BATCH = 1 << 18


def lattice_like(field: FieldLike, like: Any = None) -> Lattice:
    """Of a Lattice, of the image or volume in a file or a Dataset, or of the one that the field came from."""
    if isinstance(like, Lattice):
        lattice = like
    elif (about := field.about if like is None else read(like).about).voxels is None:
        raise InputError(f"{about.name} is no image or volume, so it has no grid of its own. Give one as like=.")
    else:
        factor = factor_between(about.position_unit, field.about.position_unit) or 1.0
        lattice = Lattice(about.voxels.shape, Transform.scale([factor] * about.voxels.dim) @ about.voxels.placement)
    if len(lattice.shape) != field.latent.dim:
        raise InputError(f"{field.about.name} is {field.latent.dim}D, and the grid is {len(lattice.shape)}D.")
    return lattice


def sample(
    field: FieldLike | Dataset, like: Any = None, *, channel: str | None = None, time: float | None = None
) -> Array:
    """The posed field at the pixels of the image that it came from, or of the one that it is to be `like`.

    The array is [(z,) y, x(, component)], with NaN in gaps. With no `channel`, a shape gives its labels.
    """
    field = field.as_field() if isinstance(field, Dataset) else field
    lattice = lattice_like(field, like)
    require_time(field, time)
    if has_surface(field) and channel is None:
        return labels_on(field, lattice)
    scalar = scalar_named(field, name := channel or next(iter(field.channels)))
    values = Grid(field, lattice, (scalar.source,), time).array()
    if name == scalar.source:
        return values
    return scalar.of(values.reshape(lattice.size, -1)).reshape(lattice.shape[::-1])


def labels_on(field: FieldLike, lattice: Lattice) -> Array:
    """A shape's parts, by the numbers that they had in a label volume, or else from 1 on. Outside is 0."""
    from skimage.measure import label
    from skimage.segmentation import watershed

    if "distance" not in field.channels:
        raise InputError(f"{field.about.name} has no distance, so it has no inside to label.")
    seeds = np.array(field.about.labels).reshape(-1, 4)
    step = 2 if len(seeds) > 1 and lattice.size <= _MOST_HALVED else 1
    shape = tuple(step * (count - 1) + 1 for count in lattice.shape)
    fine = Lattice(shape, lattice.placement @ Transform.scale([1 / step] * 3))
    distances, back = np.full(fine.size, np.inf, np.float32), field.box.inverse()
    for start in range(0, fine.size, _BATCH):
        points = fine.points(start, start + _BATCH)
        near = (np.abs(back @ points - 0.5) <= 0.5).all(axis=1)
        distances[start : start + _BATCH][near] = field(points[near], channels=["distance"])["distance"]
    distances, own = distances.reshape(shape), (slice(None, None, step),) * 3
    if not len(seeds):
        return _narrowed(label(distances.T < 0))
    # Each label floods the inside from its seeds, and meets its neighbours on the ridge between them.
    index = (fine.placement.inverse() @ field.latent.to_world @ seeds[:, 1:]).round().astype(int)
    markers, reach = np.zeros(shape, np.int32), fine.placement.sides.max()
    markers[*index.clip(0, np.array(shape) - 1).T] = np.arange(len(seeds)) + 1
    found = watershed(np.minimum(distances, reach), markers, mask=distances < reach / 2)
    return _narrowed(np.r_[0, seeds[:, 0]].astype(np.int64)[found[own] * (distances[own] < 0)].T)


def warp(
    image: Any, field: FieldLike | Dataset, like: Any = None, *, time: float | None = None, order: int = 1
) -> Array:
    """The image, read at x + d(x) for a displacement or an optical flow d. So a second frame goes onto the first.

    It is [(z,) y, x(, colour)], on the field's own grid or on the one that it is `like`. Gaps stay in place, and
    what would come from outside is 0. An `order` of 0 suits labels.
    """
    from scipy.ndimage import map_coordinates

    field = field.as_field() if isinstance(field, Dataset) else field
    lattice, pixels, dim = lattice_like(field, like), np.asarray(image), field.latent.dim
    name = next((name for name, channel in field.channels.items() if channel.type == FieldType.vector(dim)), None)
    if name is None:
        raise InputError(f"{field.about.name} has no displacement: its channels are {', '.join(field.channels)}.")
    unit, position_unit = field.channels[name].unit, field.about.position_unit
    if (factor := factor_between(unit.removesuffix("/frame") or position_unit, position_unit or unit)) is None:
        raise InputError(f"{field.about.name}: its {name} is in {unit}, so it is no displacement in {position_unit}.")
    if pixels.shape[:dim] != lattice.shape[::-1]:
        raise InputError(f"The image is of shape {pixels.shape}, and the grid of shape {lattice.shape[::-1]}.")
    steps = np.nan_to_num(sample(field, lattice, channel=name, time=time)) * factor
    places = (
        np.indices(pixels.shape[:dim]) + np.moveaxis(steps @ np.linalg.inv(lattice.placement.matrix).T, -1, 0)[::-1]
    )
    inside = (
        np.abs(np.moveaxis(places, 0, -1) - (np.array(pixels.shape[:dim]) - 1) / 2) <= np.array(pixels.shape[:dim]) / 2
    ).all(-1)
    planes = np.moveaxis(pixels.reshape(*pixels.shape[:dim], -1), -1, 0)
    warped = [map_coordinates(plane, places, order=order, mode="nearest") * inside for plane in planes]
    return np.stack(warped, axis=-1).reshape(pixels.shape)


def _narrowed(labels: Array) -> Array:
    return np.ascontiguousarray(labels, np.uint16 if 0 <= labels.min() <= labels.max() < 2**16 else np.int32)
