"""A field as layers of the user's own, on the grid of one that they have."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari import layers

from napari_sinr.from_layers import lattice_of
from napari_sinr.sync.axes import Axes
from sinr_viewer.analysis.resampling import labels_on, sample, warp
from sinr_viewer.errors import InputError
from sinr_viewer.extract import Lattice, has_surface, surface
from sinr_viewer.extract.scalars import scalar_named
from sinr_viewer.geometry import Array
from sinr_viewer.output.levels import isosurface_of, level_view
from sinr_viewer.scene import FieldItem
from sinr_viewer.views.kinds.levels import IsosurfaceView

KINDS = IMAGE, LABELS, VECTORS, SURFACE, WARPED = ("Image", "Labels", "Vectors", "Surface", "warped image")
_MOST_VECTORS = 4000


def placed_like(layer: Any, dim: int) -> dict[str, Any]:
    """The settings that put a layer on the last `dim` axes of this one."""
    own = [*range(layer.ndim - dim, layer.ndim), layer.ndim]
    affine = layer.affine.affine_matrix[np.ix_(own, own)]
    settings = {"scale": layer.scale[-dim:], "translate": layer.translate[-dim:], "units": layer.units[-dim:]}
    turned = {"rotate": layer.rotate[-dim:, -dim:], "shear": layer.shear} if layer.ndim == dim else {}
    return settings | turned | {"affine": affine}


def layer_data(
    item: FieldItem, kind: str, quantity: str, like: Any, axes: Axes, point: Sequence[float]
) -> tuple[Any, dict[str, Any], str]:
    """Of the item as it is posed, at its time. napari's sliders are at the `point`.

    It is what `Layer.create` takes, and any thread can make it.
    """
    field, name = item.pose @ item.subject, f"{item.name} {quantity if kind in (IMAGE, VECTORS) else kind.lower()}"
    if kind == SURFACE:
        mesh = surface(field) if has_surface(field) else isosurface_of(item, [], None, item.time, None)
        colours = {} if mesh.colours is None else {"vertex_colors": mesh.colours}
        return (axes.to_napari @ mesh.vertices, mesh.faces), {"name": name, "units": axes.units, **colours}, "surface"
    if not isinstance(like, layers.Image | layers.Labels):
        raise InputError("Choose an Image or a Labels layer, whose grid the field is to be put on.")
    lattice, placed = (
        lattice_of(like, item.dim, item.about.position_unit, y_down=item.y_down),
        placed_like(like, item.dim),
    )
    if kind == LABELS:
        return _labels(item, lattice), {"name": name, **placed}, "labels"
    if kind == WARPED:
        pixels, is_labels = like.data[0] if like.multiscale else like.data, isinstance(like, layers.Labels)
        steps = like.world_to_data(point[-like.ndim :])[: like.ndim - item.dim]
        plane = np.asarray(
            pixels[tuple(np.clip(np.round(steps), 0, np.array(pixels.shape[: len(steps)]) - 1).astype(int))]
        )
        warped = warp(plane, field, lattice, time=item.time, order=1 - is_labels)
        style = (
            {} if is_labels else {"rgb": like.rgb, "colormap": like.colormap, "contrast_limits": like.contrast_limits}
        )
        return warped, {"name": f"{like.name} warped", **placed, **style}, "labels" if is_labels else "image"
    scalar = scalar_named(field, quantity)
    if kind == IMAGE:
        values = scalar.of(sample(field, lattice, channel=scalar.source, time=item.time).reshape(lattice.size, -1))
        return values.reshape(lattice.shape[::-1]), {"name": name, "rgb": False, **placed}, "image"
    if scalar.channel.type.rank != 1:
        raise InputError(f"{scalar.source} is no vector.")
    vectors = _vectors(sample(field, lattice, channel=scalar.source, time=item.time), lattice)
    return vectors[0], {"name": name, "length": vectors[1], "edge_width": vectors[2], **placed}, "vectors"


def _labels(item: FieldItem, lattice: Lattice) -> Array:
    """A shape's parts, or the regions that lie above the level that is shown."""
    from skimage.measure import label

    if has_surface(item.field):
        return labels_on(item.steered, lattice)
    if (view := level_view(item)) is None:
        which = IsosurfaceView.name if item.dim == 3 else "contours"
        raise InputError(f"Labels are the regions above a level. Switch the view '{which}' on, and choose one.")
    field, display = item.drawn_from(view)
    values = sample(item.pose @ field, lattice, channel=f"|{view.channel}|", time=item.time)
    return np.asarray(label(values > view.usual_level(field, display)))


def _vectors(values: Array, lattice: Lattice) -> tuple[Array, float, float]:
    """In the grid's own steps, at every so many of its points; and the factor and the width that suit them."""
    dim = len(lattice.shape)
    step = int(np.ceil((lattice.size / _MOST_VECTORS) ** (1 / dim)))
    values = values[(slice(None, None, step),) * dim]
    places = np.indices(values.shape[:dim]).reshape(dim, -1).T * step
    vectors = (values.reshape(-1, dim) @ np.linalg.inv(lattice.placement.matrix).T)[:, ::-1]
    known = np.isfinite(vectors).all(axis=1)
    longest = np.quantile(np.linalg.norm(vectors[known], axis=1), 0.99) if known.any() else 0
    return np.stack([places[known], vectors[known]], axis=1), float(step / (longest or 1)), step / 6
