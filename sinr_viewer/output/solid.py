"""3D drawables as pixels, by PyVista, with no display. The light is napari's: behind the camera, up and right."""

import os
import sys
from collections.abc import Iterable

import numpy as np
import pyvista

from sinr_viewer.geometry import Array, Transform
from sinr_viewer.views import Arrows, Drawable, Raster, Shell, Sight, Volume
from sinr_viewer.views.glyphs import arrow_mesh


def draw_solid(drawables: Iterable[Drawable], sight: Sight) -> Array:
    """(H, W, 4) uint8 of the sight's size, on a transparent ground."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkEGLRenderWindow")  # Or VTK tries X first, loudly.
    # OpenGL has float32 only, so it gets a scene of unit size at the origin.
    to_unit = Transform.scale(np.full(3, 1 / sight.height)) @ Transform.translate(-sight.centre)
    plotter = pyvista.Plotter(off_screen=True, window_size=list(sight.pixels), lighting="none")
    try:
        for drawable in drawables:
            _add(plotter, to_unit @ drawable)
        plotter.add_light(pyvista.Light(position=(0.6, 0.7, 1), light_type="camera light"))
        reach = 2 * np.abs(plotter.bounds).max() + 1
        plotter.camera_position = [tuple(-sight.forward * reach), (0, 0, 0), tuple(sight.up)]
        plotter.camera.parallel_projection, plotter.camera.parallel_scale = True, 0.5
        plotter.reset_camera_clipping_range()
        plotter.set_background("black")
        plotter.disable_anti_aliasing()
        return np.array(plotter.screenshot(transparent_background=True, return_img=True))
    finally:
        plotter.close()


def _add(plotter: pyvista.Plotter, drawable: Drawable) -> None:
    if isinstance(drawable, Arrows):
        drawable = arrow_mesh(drawable)
    if isinstance(drawable, Shell):
        mesh = pyvista.PolyData.from_regular_faces(drawable.vertices, np.ascontiguousarray(drawable.faces))
        mesh.point_data.active_normals = drawable.normals
        mesh["colours"] = (drawable.rgba()[:, :3] * 255).astype(np.uint8)
        actor = plotter.add_mesh(
            mesh, scalars="colours", rgb=True, ambient=0.3, diffuse=0.7, specular=0.15, specular_power=40
        )
        actor.prop.interpolation = "phong"
    elif isinstance(drawable, Raster):
        square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], dtype=float)
        sheet = pyvista.PolyData(drawable.box @ square, [4, 0, 1, 2, 3])
        sheet.active_texture_coordinates = square[:, :2]
        plotter.add_mesh(sheet, texture=pyvista.Texture(drawable.pixels[::-1].copy()), lighting=False)
    elif isinstance(drawable, Volume):
        steps = 1 / np.array(drawable.values.shape)
        grid = pyvista.ImageData(dimensions=drawable.values.shape, spacing=steps, origin=steps / 2)
        grid["glow"] = drawable.values.ravel(order="F")
        actor = plotter.add_volume(grid, cmap="magma", clim=(0, 1), opacity=[0, 40, 80], show_scalar_bar=False)
        actor.user_matrix = drawable.box.homogeneous()
        actor.prop.opacity_unit_distance = drawable.box.sides.max() * steps.min()
        actor.prop.interpolation_type = "linear"
