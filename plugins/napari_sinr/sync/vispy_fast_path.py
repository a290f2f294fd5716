"""Changing a layer at every tick of a drag, for next to nothing.

napari's own setters make the viewer measure all layers again, and make vispy link a mesh's shaders anew. Each
costs as much as a frame. These functions keep a layer's attributes true, but tell only its vispy node. The
rest of the viewer hears of it when the settled drawing comes, through the usual setters.
"""

from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from vispy.color import Colormap
from vispy.visuals.filters.base_filter import Filter

from sinr_viewer.geometry import Array, Transform

_DARKEN = "void darken() { gl_FragColor.rgb *= gl_FrontFacing ? $front : $back; }"
_DARKENERS: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def _node(layer: Any) -> Any:
    return _visual(layer).node


def _visual(layer: Any) -> Any:
    """What draws a layer: the one with a vispy node that listens for the layer's data."""
    listeners = (callback[0]() for callback in layer.events.set_data.callbacks if isinstance(callback, tuple))
    return next(listener for listener in listeners if hasattr(listener, "node"))


def shift(layer: Any, step: Transform, displayed: tuple[int, ...]) -> None:
    """Apply `step`, in napari's world, to a layer as it is now. `displayed` is the order of the viewer's axes."""
    matrix = step.homogeneous()
    layer.affine.affine_matrix = matrix @ layer.affine.affine_matrix
    node, (order, rest) = _node(layer), _to_vispy(displayed[-step.dim :], step.dim)
    node.transform.matrix = node.transform.matrix @ (order @ matrix.T @ order.T + rest)
    node.update()


@cache
def _to_vispy(displayed: tuple[int, ...], dim: int) -> tuple[Array, Array]:
    """vispy has row vectors, in the order x, y, z, w. The map to those, and the identity on an unused z."""
    order = np.zeros((4, dim + 1))
    order[[*range(dim), 3], [*np.argsort(np.argsort(displayed))[::-1], dim]] = 1
    return order, np.eye(4) - order @ order.T


def repaint(layer: Any, pixels: Array) -> None:
    """New pixels, of the same shape, for an Image layer."""
    layer.data[...] = pixels
    _node(layer).set_data(layer.data)


def rescale(layer: Any, colormap: Any, limits: tuple[float, float]) -> None:
    """Another colormap and other limits for a layer of values. Its attributes follow when it has settled."""
    node = _node(layer)
    if not hasattr(layer, "faces"):
        node.clim = limits
    elif node._data_changed:
        node.clim, node.cmap = limits, Colormap(colormap.colors, colormap.controls, bad_color=colormap.nan_color)
    else:
        scaling = node.shared_program.vert["color_transform"].functions[0]
        scaling["cmin"], scaling["cmax"] = limits
    node.shared_program["texture2D_LUT"] = Colormap(colormap.colors, colormap.controls).texture_lut()
    node.update()


def darken_backs(layer: Any, share: float, mirrored: bool) -> None:
    """napari lights both sides of a face alike. It reverses the faces, and a `mirrored` camera does so again."""
    node = _node(layer)
    if node not in _DARKENERS and share != 1:
        _DARKENERS[node] = Filter(fcode=_DARKEN, fpos=8)
        node.attach(_DARKENERS[node])
    if darkener := _DARKENERS.get(node):
        darkener.fshader["front"], darkener.fshader["back"] = (1.0, share) if mirrored else (share, 1.0)
        node.update()


def retexture(layer: Any, pixels: Array) -> None:
    """New pixels, of the same shape, for a Surface layer's texture."""
    layer.texture[...] = pixels
    _visual(layer)._texture_filter.texture = np.flipud(layer.texture)
    _node(layer).update()


def reshape(layer: Any, vertices: Array | None, colours: Array, displayed: tuple[int, ...]) -> None:
    """New colours or values, and perhaps vertices, for a Surface layer. Those left over collapse into one point."""
    node, count = _node(layer), len(colours)
    held = layer.vertex_colors if colours.ndim > 1 else layer.vertex_values[:, None]
    held[:count] = colours.reshape(count, -1)
    if vertices is not None:
        layer.vertices[:count], layer.vertices[count:] = vertices, vertices[0]
    if node._data_changed:  # vispy fills a mesh's buffers when it first draws it, and would write over ours.
        layer.refresh(thumbnail=False)
        return
    corners = layer.faces[:, ::-1].ravel()
    node.shared_program.vert["base_color"].set_data(held.take(corners, axis=0))
    if vertices is not None:
        dim = vertices.shape[1]
        placed = (layer.vertices @ _to_vispy(displayed[-dim:], dim)[0][:3, :dim].T).astype(np.float32)
        node.shared_program.vert["position"].set_data(placed.take(corners, axis=0))
    node.update()
