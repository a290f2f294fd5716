"""TIFF: one image, a pair of frames, or a stack in depth or in time, with the spacing that it states."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile

from sinr_viewer.data.contents import Contents, Options, Variable
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.guards import decoding, require_at_most, require_memory, silenced, truncated
from sinr_viewer.data.readers.images.frames import estimated_flow, flow_contents
from sinr_viewer.data.readers.images.photographs import read_pixels
from sinr_viewer.data.readers.images.rasters import image_contents, image_variables, raster_contents, volume_contents
from sinr_viewer.errors import ChoiceNeeded, InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Array, Transform

_MICRONS = ("micron", "microns", "um", "\\u00B5m")
_PALETTE = 3


def read_tiff(path: Path, options: Options) -> Contents | Dataset:
    with decoding(path, "a TIFF file", tifffile.TiffFileError), silenced(), tifffile.TiffFile(path) as file:
        if not file.series:
            raise truncated(path, "an image")
        series, selected = _series(path, file, options)
        require_at_most(path, series.size // series.sizes.get("sample", 1), "voxels")
        require_memory(path, 3 * series.nbytes)
        spacing, unit, interval = _spacing(file)
        axes, page = series.axes, series.keyframe
        if axes in ("YX", "YXS") and (
            page.photometric == _PALETTE or page.compression not in tifffile.TIFF.DECOMPRESSORS
        ):
            array, axes = read_pixels(path), "YXS"  # Pillow has more codecs.
        else:
            array = _pixels(path, series)
    found = _contents(path, array, axes, spacing, unit, options)
    if not isinstance(found, Contents):
        return found
    if interval and len(found.parts) > 1:
        parts = [replace(part, time=k * interval) for k, part in enumerate(found.parts)]
        found = replace(found, parts=parts, about=replace(found.about, time_unit="s"))
    return replace(found, selected=selected)


def _pixels(path: Path, series: Any) -> Array:
    if series.keyframe.compression in tifffile.TIFF.DECOMPRESSORS:
        return np.asarray(series.asarray())
    from PIL import Image, ImageSequence

    with Image.open(path, formats=["TIFF"]) as image:
        return np.stack([np.asarray(page) for page in ImageSequence.Iterator(image)]).reshape(series.shape)


def _series(path: Path, file: Any, options: Options) -> tuple[Any, tuple[str, ...]]:
    """Pages of one shape that were written one by one are one stack."""
    if len(file.series) > 1 and len({each.shape for each in file.series}) == 1 and len(file.series) == len(file.pages):
        first = file.series[0]
        return tifffile.TiffPageSeries(
            list(file.pages), (len(file.pages), *first.shape), first.dtype, "I" + first.axes, parent=file
        ), ()
    wanted = str((options.select or {}).get("series", 0 if len(file.series) == 1 else ""))
    if wanted not in map(str, range(len(file.series))):
        choices = {
            f"{k}: {' × '.join(map(str, each.shape))}": {"select": {"series": k}} for k, each in enumerate(file.series)
        }
        raise ChoiceNeeded(
            f"{path}: holds several series.", f"Choose with --select series=N: {'; '.join(choices)}.", choices
        )
    return file.series[int(wanted)], ("series",)


def _spacing(file: Any) -> tuple[Array, str, float]:
    """Along x, y and z, its unit, and the seconds between frames. A printer's dots per inch are no spacing."""
    if file.is_ome:
        pixels = next(each for each in ElementTree.fromstring(file.ome_metadata).iter() if each.tag.endswith("Pixels"))
        if "PhysicalSizeX" in pixels.attrib:
            sizes = [float(pixels.get(f"PhysicalSize{axis}", pixels.attrib["PhysicalSizeX"])) for axis in "XYZ"]
            return np.array(sizes), pixels.get("PhysicalSizeXUnit", "µm"), float(pixels.get("TimeIncrement", 0))
    stated, (across, down) = file.imagej_metadata or {}, file.pages[0].resolution
    unit = stated.get("unit", "cm" if file.pages[0].resolutionunit == tifffile.RESUNIT.CENTIMETER else "")
    if not ((unit or "spacing" in stated) and across > 0 and down > 0):
        return np.ones(3), "px", float(stated.get("finterval", 0))
    spacing = np.array([1 / across, 1 / down, abs(stated.get("spacing", 1 / across))])
    return spacing, "µm" if unit in _MICRONS else unit, float(stated.get("finterval", 0))


def _contents(path: Path, array: Array, axes: str, spacing: Array, unit: str, options: Options) -> Contents | Dataset:
    """Pages with no stated axis are planes in depth, but two of them are a pair of frames."""
    name, others = path.name, [axis for axis in axes if axis not in "TZYXCS"]
    if len(others) > ("Z" not in axes) + ("T" not in axes) or {"C", "S"} <= set(axes):
        raise InputError(f"{path}: has the axes {axes}, and only time, depth and one of channels are read.")
    is_pair = len(others) == 1 and array.shape[axes.index(others[0])] == 2 and not set(axes) & set("TZ")
    free = iter(axis for axis in "ZT" if axis not in axes)
    named = "".join(next(free) if axis in others else axis.replace("S", "C") for axis in axes[::-1])[::-1]
    whole: Array = array.reshape(array.shape + (1,) * (5 - array.ndim)).transpose(
        [(named + "".join(a for a in "TZYXC" if a not in named)).index(a) for a in "TZYXC"]
    )
    times, depth, height, width, channels = whole.shape
    if is_pair or (times, depth) == (2, 1):
        return estimated_flow(*whole.reshape(2, height, width, channels), [f"{name}'s first page", "its second"], name)  # type: ignore[call-arg]
    if (times, depth) == (1, 1) and channels == 2 and array.dtype.kind == "f":
        return flow_contents(whole[0, 0], name)
    placement, about = Transform.scale(spacing[: 2 + (depth > 1)]), About(name, y_down=depth == 1, position_unit=unit)
    if (times, depth) == (1, 1) and "C" not in axes and channels <= 4:
        return image_contents(name, whole[0, 0], placement, unit)
    if (times, channels) == (1, 1):
        return volume_contents(about, whole[0, ..., 0], placement, options)
    frames = [
        image_variables(frame)
        if "C" not in axes and channels <= 4
        else {f"channel {k + 1}": Variable(frame[..., k].ravel()) for k in range(channels)}
        for frame in whole
    ]
    return raster_contents(about, frames, (width, height, depth)[: placement.dim], placement)
