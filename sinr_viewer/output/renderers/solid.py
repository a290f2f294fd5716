"""3D drawables as pixels, by PyVista, with no display. The light is napari's: behind the camera, up and right."""

import os
import sys
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
from PIL import Image

from sinr_viewer.geometry import Transform
from sinr_viewer.output.renderers.style import mapping_of
from sinr_viewer.views import Arrows, Drawable, DrawnMesh, Lines, Raster, Sight, Volume
from sinr_viewer.views.drawables import INSIDE
from sinr_viewer.views.glyphs import mesh_of

_TILE = 2000  # Pixels. Any OpenGL can draw twice that, which is then reduced, because it does not antialias.

# It runs work that needs OpenGL. A window puts its own here, where that has to be done on the main thread.
GL_THREAD: ContextVar[Callable[[Callable[[], Any]], Any]] = ContextVar("gl_thread", default=lambda work: work())


class OffscreenRenderer:
    """One OpenGL context, for any number of pictures. It is made when it is first needed."""

    def __init__(self) -> None:
        self._plotter: Any = None
        self._placed: Transform | None = None
        self._actors: list[tuple[Drawable, Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._plotter is not None:
            GL_THREAD.get()(self._plotter.close)

    def draw(self, drawables: Iterable[Drawable], sight: Sight) -> Image.Image:
        """RGBA of the sight's size, on a transparent ground."""
        image: Image.Image = GL_THREAD.get()(partial(self._draw, list(drawables), sight))
        return image

    def _draw(self, drawables: list[Drawable], sight: Sight) -> Image.Image:
        (width, height), whole = sight.pixels, Image.new("RGBA", sight.pixels)
        tile = [-(-side // -(-side // _TILE)) for side in sight.pixels]
        plotter = self._sized([2 * side for side in tile])
        # OpenGL has float32 only, so it gets a scene of unit size at the origin.
        to_unit = Transform.scale(np.full(3, 1 / sight.height)) @ Transform.translate(-sight.centre)
        kept = {id(old): actor for old, actor in self._actors if to_unit == self._placed}
        actors = [(each, kept.get(id(each)) or _add(plotter, to_unit @ each)) for each in drawables]
        for _, actor in self._actors:
            if actor is not None and not any(actor is other for _, other in actors):
                plotter.remove_actor(actor, render=False)
        self._actors, self._placed = actors, to_unit
        reach = 2 * np.abs(plotter.bounds).max() + 1
        for left, top in product(range(0, width, tile[0]), range(0, height, tile[1])):
            aim = (
                np.cross(sight.forward, sight.up) * (2 * left + tile[0] - width)
                + sight.up * (height - 2 * top - tile[1])
            ) / (2 * height)
            camera = plotter.camera
            camera.position, camera.focal_point, camera.up = aim - sight.forward * reach, aim, sight.up
            camera.parallel_projection, camera.parallel_scale, camera.is_set = True, tile[1] / (2 * height), True
            plotter.renderer.ResetCameraClippingRange()
            plotter.render()
            large = np.array(plotter.screenshot(transparent_background=True, return_img=True))
            # Where it is translucent, OpenGL has already multiplied the colour by its alpha.
            small = Image.frombytes("RGBa", large.shape[1::-1], large.tobytes()).reduce(2)
            whole.paste(small.convert("RGBA"), (left, top))
        return whole.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if sight.mirrored else whole

    def _sized(self, size: list[int]) -> Any:
        if self._plotter is not None and list(self._plotter.window_size) == size:
            return self._plotter
        if self._plotter is not None:
            self._plotter.close()
        self._actors = []
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")  # Or VTK tries X first, loudly.
        import pyvista

        self._plotter = plotter = pyvista.Plotter(off_screen=True, window_size=size, lighting="none")
        plotter.add_light(pyvista.Light(position=(0.6, 0.7, 1), light_type="camera light"))
        plotter.set_background("black")
        plotter.disable_anti_aliasing()
        return plotter


def _add(plotter: Any, drawable: Drawable) -> Any:
    """Its actor, if it has one."""
    import pyvista

    actor = None

    if isinstance(drawable, Arrows | Lines):
        drawable = mesh_of(drawable)
    if isinstance(drawable, DrawnMesh):
        mesh = pyvista.PolyData.from_regular_faces(drawable.vertices, np.ascontiguousarray(drawable.faces))
        mesh.point_data.active_normals = drawable.vertex_normals()
        colours = (drawable.rgba() * 255).astype(np.uint8)
        mesh["colours"] = colours if colours[:, 3].min() < 255 else colours[:, :3]
        actor = plotter.add_mesh(
            mesh, scalars="colours", rgb=True, ambient=0.3, diffuse=0.7, specular=0.15, specular_power=40, render=False
        )
        actor.prop.interpolation = "phong"
        if drawable.hollow:
            actor.backface_prop = pyvista.Property(ambient=0.3 * INSIDE, diffuse=0.7 * INSIDE, specular=0)
    elif isinstance(drawable, Raster):
        square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], dtype=float)
        sheet = pyvista.PolyData(drawable.box @ square, [4, 0, 1, 2, 3])
        sheet.active_texture_coordinates = square[:, :2]
        actor = plotter.add_mesh(
            sheet, texture=pyvista.Texture(drawable.rgba()[::-1].copy()), lighting=False, render=False
        )
    elif isinstance(drawable, Volume):
        steps = 1 / np.array(drawable.values.shape)
        grid = pyvista.ImageData(dimensions=drawable.values.shape, spacing=steps, origin=steps / 2)
        grid["glow"] = drawable.shares.ravel(order="F")
        glow = np.abs(np.linspace(0, 1, 256) - drawable.darkest) / max(drawable.darkest, 1 - drawable.darkest)
        style = {"cmap": mapping_of(drawable.legend)["cmap"], "opacity": 80 * drawable.opacity * glow}
        actor = plotter.add_volume(grid, clim=(0, 1), show_scalar_bar=False, render=False, **style)
        actor.user_matrix = drawable.box.homogeneous()
        actor.prop.opacity_unit_distance = drawable.box.sides.max() * steps.min()
        actor.prop.interpolation_type = "linear"
    return actor
