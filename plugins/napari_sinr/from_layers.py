"""A user's layer as data to fit, where its scale and position put it, and in its units.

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
from sinr_viewer.data.contents import Options, Variable
from sinr_viewer.data.guards import require_at_most
from sinr_viewer.data.readers.images.rasters import image_variables, labels_shape, raster_contents
from sinr_viewer.errors import InputError
from sinr_viewer.extract import Lattice
from sinr_viewer.fields import About
from sinr_viewer.fields.units import METRES, SECONDS, factor_between, symbol_of
from sinr_viewer.geometry import Array, Transform

FITTABLE = (layers.Surface, layers.Points, layers.Vectors, layers.Image, layers.Labels)
FIRST_AXES = AUTO, SPACE, TIME, COMPONENTS = ("auto", "space", "time", "components")


def unit_of(layer: Any, axis: int = -1) -> str:
    """Empty unless it is a length or a time."""
    symbol = symbol_of(str(layer.units[axis]))
    return symbol if symbol in (*METRES, *SECONDS) else ""


def placement_of(layer: Any, dim: int | None = None) -> Transform:
    """From a layer's data, along its last `dim` axes, to the field's coordinates."""
    dim = dim or layer.ndim
    corners = np.pad(np.eye(dim + 1, dim, -1), ((0, 0), (layer.ndim - dim, 0)))
    factors = [factor_between(unit_of(layer, axis), unit_of(layer)) or 1 for axis in range(-dim, 0)]
    origin, *tips = np.array([layer.data_to_world(corner) for corner in corners])[:, -dim:] * factors
    from_napari = Transform(np.diag([1, 1] if dim == 2 else [1, -1, 1]) @ np.eye(dim)[::-1])
    return from_napari @ Transform(np.subtract(tips, origin).T, origin)


def lattice_of(layer: Any, dim: int, unit: str, *, y_down: bool = True) -> Lattice:
    """An Image or Labels layer's last `dim` axes, in a field's coordinates."""
    if layer.ndim < dim:
        raise InputError(f"{layer.name} is {layer.ndim}D, and the field is {dim}D.")
    shape = (layer.data[0] if layer.multiscale else layer.data).shape[: layer.ndim][-dim:]
    factors = np.array([1, 1 if y_down or dim == 3 else -1, 1][:dim]) * (factor_between(unit_of(layer), unit) or 1)
    return Lattice(shape[::-1], Transform.scale(factors) @ placement_of(layer, dim) @ Transform(np.eye(dim)[::-1]))


def read_layer(layer: Any, first_axis: str = AUTO) -> Dataset:
    """The `first_axis` of an Image may be space, time, or the components of a displacement."""
    first_axis = _first_axis(layer) if first_axis == AUTO or not isinstance(layer, layers.Image) else first_axis
    name, dim = layer.name, layer.ndim - (first_axis != SPACE)
    if dim not in (2, 3):
        raise InputError(f"{name}: has {dim} dimensions of space, and only layers with 2 or 3 can be fitted.")
    placed = placement_of(layer, dim)
    if isinstance(layer, layers.Image | layers.Labels):
        data = _read_raster(layer, placed @ Transform(np.eye(dim)[::-1]), first_axis)
    elif isinstance(layer, layers.Vectors):
        data = read(placed @ layer.data[:, 0], layer.data[:, 1] @ placed.matrix.T, name=name, nature="measured")
    elif isinstance(layer, layers.Surface) and dim == 3 == layer.vertices.shape[1]:
        data = read(placed @ layer.vertices, _vertex_arrays(layer) or None, faces=layer.faces, name=name)
    elif isinstance(layer, layers.Surface):
        data = read(placed @ layer.vertices, layer.vertex_values, name=name)
    elif dim == 3:
        data = read(placed @ layer.data, name=name)
    elif len((numbers := layer.features.select_dtypes("number")).columns):
        data = read(placed @ layer.data, {str(key): np.asarray(numbers[key]) for key in numbers}, name=name)
    else:
        raise InputError(f"{name}: 2D points need a numeric feature to fit. Only 3D points are a surface.")
    return replace(data, about=replace(data.about, y_down=dim == 2, position_unit=unit_of(layer)))


def _vertex_arrays(layer: Any) -> dict[str, Array]:
    """A Surface layer's values, unless they are all alike, and its features that are numbers."""
    arrays = {str(key): np.asarray(column) for key, column in layer.features.select_dtypes("number").items()}
    values = np.asarray(layer.vertex_values)
    return ({"value": values} if values.ndim == 1 and np.ptp(values) else {}) | arrays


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


def _first_axis(layer: Any) -> str:
    if not isinstance(layer, layers.Image) or layer.ndim == 2:
        return SPACE
    if unit_of(layer, 0) in SECONDS or str(layer.axis_labels[0]).lower() in ("t", "time", "frame", "frames"):
        return TIME
    is_stack = layer.data.shape[0] == layer.ndim - 1 and np.dtype(layer.dtype).kind == "f" and not layer.rgb
    return COMPONENTS if is_stack else TIME if layer.ndim == 4 else SPACE


def _read_raster(layer: Any, placed: Transform, first_axis: str) -> Dataset:
    array, about, dim = layer.data[0] if layer.multiscale else layer.data, About(layer.name), placed.dim
    is_solid = isinstance(layer, layers.Labels) and dim == 3
    require_at_most(
        layer.name, int(np.prod(array.shape[: layer.ndim], dtype=float)), "pixels" if layer.ndim == 2 else "voxels"
    )
    array, shape = np.asarray(array), array.shape[: layer.ndim][-dim:][::-1]
    if is_solid:
        return labels_shape(about, array, placed)
    if first_axis == COMPONENTS:
        if len(array) != dim or layer.rgb:
            raise InputError(f"{layer.name}: has {len(array)} planes, and a {dim}D vector has {dim} components.")
        vectors = Variable(
            array.reshape(dim, -1)[::-1].T @ placed.matrix.T, unit_of(layer), usual="vector", settled=True
        )
        note = (
            "Its first axis was read as a displacement in pixels, in the order of the other axes: rows before columns."
        )
        return finished(
            replace(raster_contents(about, [{"displacement": vectors}], shape, placed), notes=(note,)), Options()
        )
    pixels = (array > 0)[..., None] if isinstance(layer, layers.Labels) else array if layer.rgb else array[..., None]
    frames = pixels if first_axis == TIME else [pixels]
    contents = raster_contents(about, [image_variables(frame) for frame in frames], shape, placed)
    if first_axis == TIME:
        times = (layer.data_to_world([index, *[0] * dim])[0] for index in range(len(frames)))
        parts = sorted(
            (replace(part, time=time) for part, time in zip(contents.parts, times, strict=True)),
            key=lambda part: part.time or 0,
        )
        contents = replace(contents, parts=parts, about=replace(contents.about, time_unit=unit_of(layer, 0)))
    return finished(contents, Options())
