"""A field as a TIFF that ImageJ and napari open with its spacing."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sinr_viewer.analysis.resampling import labels_on, lattice_like
from sinr_viewer.extract import has_surface
from sinr_viewer.extract.grids import Grid, chosen_channels, world_lattice
from sinr_viewer.extract.lattice import require_room
from sinr_viewer.fields import FieldLike
from sinr_viewer.fields.units import symbol_of

TIFF_SUFFIXES = (".tif", ".tiff")


def write_tiff(
    field: FieldLike, path: Path, resolution: int | None, channels: Iterable[str] | None, time: float | None
) -> None:
    """On the grid that it came from, unless a resolution is given. With no channels, a shape gives its labels."""
    import tifffile

    is_own, dim = field.about.voxels is not None and resolution is None, field.latent.dim
    if resolution is not None:
        require_room(resolution, lambda n: 32.0 * world_lattice(field, n).size)
    lattice = lattice_like(field) if is_own else world_lattice(field, resolution)
    if has_surface(field) and not channels:
        pixels = labels_on(field, lattice)[..., None]
    else:
        pixels = Grid(field, lattice, chosen_channels(field, channels), time).array().reshape(*lattice.shape[::-1], -1)
    if dim == 2 and not (is_own or field.about.y_down):
        pixels = pixels[::-1]  # A picture's first row is at the top.
    spacing, unit = lattice.placement.sides, symbol_of(field.about.position_unit).replace("µ", "u")
    stated = {"axes": "ZCYX"[3 - dim :]} | ({"spacing": spacing[2]} if dim == 3 else {})
    stated |= {"unit": unit if unit.isascii() and unit.isalpha() and unit != "px" else "pixel"}
    # ImageJ has neither float64 nor int32, so what needs them is a plain TIFF.
    is_imagej = pixels.dtype in (np.uint16, np.float32)
    planes, counts = np.moveaxis(pixels, -1, dim - 2), (1 / spacing[0], 1 / spacing[1])
    tifffile.imwrite(path, planes, imagej=is_imagej, resolution=counts, metadata=stated, photometric="minisblack")
