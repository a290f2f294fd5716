"""Drawables as napari layers, and the quickest public ways to change them."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from napari_sinr.sync.axes import Axes
from napari_sinr.sync.colours import controls_of, glow_of, in_layer
from sinr_viewer.geometry import Array, Transform
from sinr_viewer.views import Arrows, ColourScale, Drawable, DrawnMesh, Labels, Lines, Raster, Volume
from sinr_viewer.views.glyphs import mesh_of

_SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], dtype=float)


@dataclass(frozen=True, eq=False)
class Content:
    """A layer's `data`, the other attributes that change with it, and its `affine`. Any thread can make one.

    `style` is set when a layer is made, and is the user's to change from then on. `colours` are the
    colormap and the contrast limits for napari's controls.
    """

    kind: str
    data: Any
    attributes: dict[str, Any]
    affine: Transform
    style: dict[str, Any]
    colours: tuple[Any, tuple[float, float]] | None = None

    @property
    def build(self) -> tuple[object, ...]:
        """A layer can take any content of the same build."""
        return self.kind, self.affine.dim, *self.attributes, *map(self.style.get, ("shading", "blending", "rgb"))

    def layer_data(self, name: str) -> tuple[Any, dict[str, Any], str]:
        """A new layer is sliced in 2D until it is in a viewer, so a volume must get its affine only then."""
        placed = {"affine": self.affine.homogeneous()} if self.affine.dim == 2 else {}
        colours = dict(zip(("colormap", "contrast_limits"), self.colours or (), strict=False))
        return self.data, {"name": name, **placed, **colours, **self.attributes, **self.style}, self.kind


def content_of(drawable: Drawable, axes: Axes, *, redrawn: bool) -> Content:
    """A mesh that is `redrawn` at every tick is shaded flat, which needs no normals."""
    content = _content(drawable, axes.to_napari, redrawn)
    return replace(content, colours=colours_of(drawable))


def colours_of(drawable: Drawable | None) -> tuple[Any, tuple[float, float]] | None:
    if isinstance(drawable, Volume):
        return glow_of(drawable)
    if not (drawable and drawable.legend) or drawable.values is None:
        return None
    return controls_of(
        drawable.legend, rim=isinstance(drawable, Arrows) and drawable.rim and drawable.tails.shape[1] == 2
    )


def _content(drawable: Drawable, there: Transform, redrawn: bool) -> Content:
    style: dict[str, Any]
    if isinstance(drawable, Arrows | Lines):
        drawable = replace(mesh_of(drawable), legend=drawable.legend)
    if isinstance(drawable, DrawnMesh):
        lit, smooth = there.dim == 3, drawable.normals is not None and not redrawn
        style = {
            "shading": ("smooth" if smooth else "flat") if lit else "none",
            "blending": "opaque" if lit else "translucent_no_depth",
        }
        paint = paint_of(drawable, drawable.legend)
        mesh = _mesh(
            there @ drawable.vertices, drawable.faces, {"vertex_colors": paint if paint.ndim > 1 else None}, style
        )
        return mesh if paint.ndim > 1 else replace(mesh, data=(*mesh.data, paint))
    if isinstance(drawable, Labels):
        text = {
            "string": {"array": list(drawable.texts)},
            "size": 9 if drawable.small else 11,
            "color": "#c8ccd2",
            "anchor": "center",
        }
        style = {
            "size": 0,
            "border_width": 0,
            "face_color": "transparent",
            "border_color": "transparent",
            "blending": "translucent_no_depth",
        }
        return Content("points", there @ drawable.places, {"text": text}, Transform.identity(there.dim), style)
    if isinstance(drawable, Volume):
        style = {
            "rendering": "average",
            "blending": "additive",
        }
        # napari indexes [z, y, x].
        affine = there @ drawable.box @ _cells(drawable.values.shape[::-1])
        return Content("image", np.ascontiguousarray(drawable.shares.T), {}, affine, style)
    return _raster(drawable, there)


def paint_of(mesh: DrawnMesh, scale: ColourScale | None) -> Array:
    """A Surface layer's values, which the GPU colours, or else its colours."""
    return in_layer(mesh.values, scale) if scale and mesh.values is not None else mesh.rgba().astype(np.float32)


def image_of(raster: Raster) -> Array:
    """An Image layer's data: values, which the GPU colours, or else colours."""
    return (
        in_layer(raster.pixels, raster.legend) if raster.legend and raster.values is not None else raster.pixels.copy()
    )


def _raster(raster: Raster, there: Transform) -> Content:
    if there.dim == 2:
        style = {"rgb": raster.values is None, "blending": "translucent_no_depth", "interpolation2d": "linear"}
        return Content("image", image_of(raster), {}, there @ raster.box @ _cells(raster.pixels.shape[:2]), style)
    picture = {"texture": raster.rgba()[::-1], "texcoords": _SQUARE[:, :2].astype(np.float32)}
    white = {"vertex_colors": np.ones((4, 4), dtype=np.float32)}
    corners = there @ (raster.box @ _SQUARE)
    return _mesh(
        corners,
        np.array([[0, 1, 2], [0, 2, 3]]),
        picture | white,
        {"shading": "none", "blending": "translucent"},
    )


def _mesh(vertices: Array, faces: Array, attributes: dict[str, Any], style: dict[str, Any]) -> Content:
    data = (np.asfortranarray(vertices, dtype=np.float32), faces.astype(np.int32))
    return Content("surface", data, attributes, Transform.identity(vertices.shape[1]), style)


def _cells(shape: tuple[int, ...]) -> Transform:
    """From an array's index, whose last axis is x, to the centre of its cell in the unit box."""
    steps = 1 / np.array(shape[::-1])
    return Transform(np.diag(steps)[:, ::-1], steps / 2)


def fill(layer: Any, content: Content) -> None:
    """Replace a layer's data. Each attribute alone would upload the layer, half changed."""
    with ExitStack() as quiet:
        for event in (layer.events.set_data, layer.events.data, layer.events.affine):
            quiet.enter_context(event.blocker())
        if not np.array_equal(layer.affine.affine_matrix, matrix := content.affine.homogeneous()):
            layer.affine = matrix
        layer.data = content.data
        for name, value in content.attributes.items():
            setattr(layer, name, value)
    layer.events.set_data()
    layer.events.data(value=layer.data)


def blank(content: Content) -> Content:
    """The same kind of content with nothing to see."""
    if content.kind == "image":
        nothing = 0 if content.style.get("rgb", True) else np.nan
        return replace(content, data=np.full_like(content.data[:2, :2], nothing))
    if content.kind == "points":
        return replace(
            content,
            data=content.data[:1],
            attributes={"text": content.attributes["text"] | {"string": {"array": [""]}}},
        )
    return Content(
        "surface",
        (content.data[0], np.zeros((1, 3), np.int32), *content.data[2:]),
        content.attributes,
        content.affine,
        content.style,
    )
