"""A user's layer as data to fit, where its scale and position put it.

2D layers give (x, y) = (column, row), with y down. 3D layers give (column, −row, plane), the inverse of how a
field is drawn, so that the fit lies on its layer and an export is no mirror image of it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from napari import layers

from sinr_viewer.data import Dataset, read
from sinr_viewer.data.assembling import finished
from sinr_viewer.data.contents import Options
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.readers.images.rasters import image_variables, labels_shape, raster_contents
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, Transform

FITTABLE = (layers.Surface, layers.Points, layers.Vectors, layers.Image, layers.Labels)


def placement_of(layer: Any) -> Transform:
    """From a layer's data to the field's coordinates."""
    dim = layer.ndim
    origin, *tips = np.array([layer.data_to_world(corner) for corner in np.eye(dim + 1, dim, -1)])
    from_napari = Transform(np.diag([1, 1] if dim == 2 else [1, -1, 1]) @ np.eye(dim)[::-1])
    return from_napari @ Transform(np.subtract(tips, origin).T, origin)


def read_layer(layer: Any) -> Dataset:
    name, dim = layer.name, layer.ndim
    if dim not in (2, 3):
        raise InputError(f"{name}: has {dim} dimensions, and only layers with 2 or 3 can be fitted.")
    placed = placement_of(layer)
    if isinstance(layer, layers.Image | layers.Labels):
        data = _read_raster(layer, placed @ Transform(np.eye(dim)[::-1]))
    elif isinstance(layer, layers.Vectors):
        data = read(placed @ layer.data[:, 0], layer.data[:, 1] @ placed.matrix.T, name=name, nature="measured")
    elif isinstance(layer, layers.Surface) and dim == 3 == layer.vertices.shape[1]:
        data = read(placed @ layer.vertices, faces=layer.faces, name=name)
    elif isinstance(layer, layers.Surface):
        data = read(placed @ layer.vertices, layer.vertex_values, name=name)
    elif dim == 3:
        data = read(placed @ layer.data, name=name)
    elif len((numbers := layer.features.select_dtypes("number")).columns):
        data = read(placed @ layer.data, {str(key): np.asarray(numbers[key]) for key in numbers}, name=name)
    else:
        raise InputError(f"{name}: 2D points need a numeric feature to fit. Only 3D points are a surface.")
    return replace(data, about=replace(data.about, y_down=dim == 2))


def picture_in(layer: Any, position: Sequence[float], *, fewest: float = np.inf) -> Array:
    """An Image layer's pixels: of a stack, the plane at this position in the world.

    Of several resolutions it is the coarsest that has the `fewest` pixels a side, or else the finest.
    """
    levels, dim = list(layer.data) if layer.multiscale else [layer.data], layer.ndim
    array = next((level for level in levels[::-1] if min(level.shape[dim - 2 : dim]) >= fewest), levels[0])
    require_at_most(layer.name, int(np.prod(array.shape[dim - 2 : dim], dtype=float)), "pixels")
    counts = np.array(array.shape[: dim - 2], dtype=int)
    plane = np.array(layer.world_to_data(position))[: dim - 2] * counts / levels[0].shape[: dim - 2]
    return np.asarray(array[tuple(plane.round().astype(int).clip(0, counts - 1).tolist())])


def _read_raster(layer: Any, placed: Transform) -> Dataset:
    array, about = layer.data[0] if layer.multiscale else layer.data, About(layer.name)
    is_solid = isinstance(layer, layers.Labels) and layer.ndim == 3
    require_at_most(
        layer.name, int(np.prod(array.shape[: layer.ndim], dtype=float)), "voxels" if is_solid else "pixels"
    )
    array = np.asarray(array)
    if is_solid:
        return labels_shape(about, array, placed)
    pixels = (array > 0)[..., None] if isinstance(layer, layers.Labels) else array if layer.rgb else array[..., None]
    return finished(raster_contents(about, [image_variables(pixels)], pixels.shape[-2::-1], placed), Options())
