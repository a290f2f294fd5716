"""NRRD and MetaImage volumes, with their spacing, origin and direction. Their coordinates stay their own."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sinr_viewer.data.contents import Contents, Options, Variable
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.declaring import ORDERS, entries_of
from sinr_viewer.data.guards import decoding, require_at_most, require_memory
from sinr_viewer.data.readers.images.rasters import image_variables, raster_contents, volume_contents
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, FieldType, Transform

_IN_SPACE = ("domain", "space", "???", "none")


def read_nrrd(path: Path, options: Options) -> Contents | Dataset:
    import nrrd

    with decoding(path, "a NRRD file", nrrd.NRRDError, StopIteration):
        header = nrrd.read_header(str(path))
        _require_room(path, header["sizes"].tolist())
        array, count = nrrd.read(str(path))[0], header["dimension"]
        kinds, directions = (
            [kind.lower() for kind in header.get("kinds", ["domain"] * count)],
            header.get("space directions"),
        )
        axes = [
            k
            for k in range(count)
            if kinds[k] in _IN_SPACE and (directions is None or np.isfinite(directions[k]).all())
        ]
        if len(axes) not in (2, 3) or count > len(axes) + 1:
            raise InputError(f"{path}: has the axes {', '.join(kinds)}, and only space and one more are read.")
        matrix = (
            np.diag(np.nan_to_num(np.take(header.get("spacings", np.ones(count)), axes), nan=1))
            if directions is None
            else directions[axes].T
        )
        origin, (other, *_) = (
            header.get("space origin", np.zeros(len(matrix))),
            [*(k for k in range(count) if k not in axes), None],
        )
        array = array.transpose([*axes[::-1], *[other] * (other is not None)]).reshape(
            *np.take(array.shape, axes[::-1]), -1
        )
        if matrix.shape == (3, 2):  # A slice that is placed in space.
            matrix, array = np.c_[matrix, np.cross(*matrix.T)], array[None]
        about = About(path.name, position_unit="".join(header.get("space units", ["mm" * ("space" in header)])[:1]))
        frame = np.asarray(header["measurement frame"]).T if "measurement frame" in header else None
        found = _contents(
            about, array, Transform(matrix, origin), kinds[other] if other is not None else "", frame, options
        )
    notes = (f"Its axes are {header['space']}.",) if "space" in header else ()
    return replace(found, notes=(*found.notes, *notes))


def read_meta_image(path: Path, options: Options) -> Contents | Dataset:
    """VTK reads the voxels, but not which way they lie."""
    import pyvista

    from sinr_viewer.data.readers.vtk.files import vtk_checked

    with decoding(path, "a MetaImage file"), path.open("rb") as stream, vtk_checked():
        header = dict(
            re.findall(r"(\w+) *= *(.*)", stream.read(1 << 14).decode("latin-1").partition("ElementDataFile")[0])
        )
        if "DimSize" not in header or len(shape := [int(size) for size in header["DimSize"].split()]) not in (2, 3):
            raise InputError(f"{path}: is not a MetaImage file of 2 or 3 dimensions.")
        _require_room(path, [*shape, int(header.get("ElementNumberOfChannels", 1))])
        image, dim = pyvista.MetaImageReader(path).read(), len(shape)
        stated = next((header[key] for key in ("TransformMatrix", "Rotation", "Orientation") if key in header), None)
        axes = np.eye(dim) if stated is None else np.array(stated.split(), dtype=float).reshape(dim, dim).T
        array = np.asarray(image.active_scalars).reshape(*shape[::-1], -1)
        return _contents(
            About(path.name), array, Transform(axes * image.spacing[:dim], image.origin[:dim]), "", None, options
        )


def _require_room(path: Path, sizes: list[int]) -> None:
    require_at_most(path, math.prod(sorted(sizes)[-3:]), "voxels")
    require_memory(path, 12 * math.prod(sizes))


def _contents(
    about: About, array: Array, placement: Transform, kind: str, frame: Array | None, options: Options
) -> Contents | Dataset:
    """Of [(z,) y, x, k] numbers, whose last axis is of this `kind`, and whose components are in this `frame`."""
    shape, count, flat = array.shape[-2::-1], array.shape[-1], array.reshape(-1, array.shape[-1])
    if count == 1 and len(shape) == 3:
        return volume_contents(about, array[..., 0], placement, options)
    if kind == "time" or (kind == "list" and count > 3):
        return raster_contents(about, [{"value": Variable(column)} for column in flat.T], shape, placement)
    if count == 1 or "color" in kind or (flat.dtype == np.uint8 and count <= 4):
        return raster_contents(about, [image_variables(flat)], shape, placement)
    if "symmetric-matrix" in kind or (count == 6 and not kind):
        tensors = flat[:, -6:][:, entries_of(ORDERS["fsl"], 6, "xyz")]
        tensors = np.where(flat[:, :1] >= 0.5 if count == 7 else flat.any(axis=1, keepdims=True), tensors, np.nan)
        variable = Variable(
            tensors if frame is None else tensors @ FieldType(3, upper=2).rho(frame).T, usual="diffusion"
        )
        return raster_contents(about, [{"tensor": variable}], shape, placement)
    vectors = flat @ frame.T if frame is not None and count == len(frame) else flat
    return raster_contents(about, [{"velocity" if count <= 3 else "value": Variable(vectors)}], shape, placement)
