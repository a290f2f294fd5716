"""Files of arrays, as xarray's labelled ones or as loose ones."""

import math
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sinr_viewer.data.contents import Contents, Options
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.data.guards import decoding, require_memory, truncated
from sinr_viewer.data.readers.arrays.labelled import labelled_contents
from sinr_viewer.data.readers.arrays.loose import bare_contents, loose_contents
from sinr_viewer.data.readers.npy import read_npy
from sinr_viewer.errors import ChoiceNeeded
from sinr_viewer.files import suffix_of

_HDF5 = b"\x89HDF\r\n\x1a\n"
_RAW = {"decode_times": False, "decode_timedelta": False}
_OURS = "sinr-viewer"


def read_netcdf(path: Path, options: Options) -> Contents | Dataset:
    """SciPy reads the classic formats, because NetCDF's own library fills a file that was cut short with zeros."""
    import xarray

    with path.open("rb") as stream:
        is_classic = stream.read(4) in (b"CDF\x01", b"CDF\x02")
    with decoding(path, "a NetCDF file"):
        if is_classic:
            with xarray.open_dataset(path.absolute(), engine="scipy", **_RAW) as dataset:
                return labelled_contents(path.name, dataset, options)
        with xarray.open_datatree(path.absolute(), engine="netcdf4", **_RAW) as tree:
            return _of_groups(path, tree, options)


def read_zarr(path: Path, options: Options) -> Contents | Dataset:
    import xarray
    import zarr

    with decoding(path, "a Zarr store"):
        store: Any = zarr.open(path, mode="r")
        if isinstance(store, zarr.Array):
            require_memory(path, 3 * store.nbytes)
            if _OURS in store.attrs:
                return labelled_contents(path.name, _of_export(store), options)
            return bare_contents(path.name, np.asarray(store), options)
        arrays = {name: each for name, each in store.members(max_depth=None) if isinstance(each, zarr.Array)}
        if all(
            getattr(each.metadata, "dimension_names", None) or "_ARRAY_DIMENSIONS" in each.attrs or not each.ndim
            for each in arrays.values()
        ):
            with xarray.open_datatree(path, engine="zarr", consolidated=False, chunks=None, **_RAW) as tree:
                return _of_groups(path, tree, options)
        return _loose(path, arrays, options)


def read_hdf5(path: Path, options: Options) -> Contents | Dataset:
    import h5py

    with decoding(path, "an HDF5 file"), h5py.File(path, "r") as file:
        arrays: dict[str, Any] = {}
        file.visititems(lambda name, node: arrays.update({name: node}) if isinstance(node, h5py.Dataset) else None)
        is_vtk, has_scales = "VTKHDF" in file, any("DIMENSION_LIST" in each.attrs for each in arrays.values())
        if not (is_vtk or has_scales):
            return _loose(path, arrays, options)
    if has_scales:
        return read_netcdf(path, options)
    from sinr_viewer.data.readers.vtk.simulations import read_case

    return read_case(path, options, ".vtkhdf")


def read_mat(path: Path, options: Options) -> Contents | Dataset:
    """Structs are opened up, and a cell of like matrices is a series."""
    from scipy import io

    with decoding(path, "a MATLAB file", io.matlab.MatReadError):
        with path.open("rb") as stream:
            is_hdf5 = stream.read(520)[512:] == _HDF5
        if not is_hdf5:
            require_memory(path, 16 * sum(math.prod(shape) for _, shape, _ in io.whosmat(path)))
            return loose_contents(path.name, _flattened(io.loadmat(path, simplify_cells=True)), options)
        import h5py

        def value_of(node: Any) -> Any:
            if isinstance(node, h5py.Group):
                return {key: value_of(node[key]) for key in node if not key.startswith("#")}
            require_memory(path, 2 * node.nbytes)
            if h5py.check_ref_dtype(node.dtype):
                return [value_of(node.file[each]) for each in node[()].T.flat]
            is_text = node.attrs.get("MATLAB_class") == b"char"
            return "text" if is_text else node[()].T.squeeze()  # It is stored transposed.

        with h5py.File(path, "r") as file:
            return loose_contents(path.name, _flattened(value_of(file)), options)


def read_numpy(path: Path, options: Options) -> Contents | Dataset:
    if suffix_of(path) == ".npy":
        require_memory(path, 2 * path.stat().st_size)
        return bare_contents(path.name, np.array(read_npy(path)), options)
    with decoding(path, "a .npz file", zipfile.BadZipFile), zipfile.ZipFile(path) as zipped:
        require_memory(path, 2 * sum(entry.file_size for entry in zipped.infolist()))
        arrays: dict[str, Any] = {}
        for entry in zipped.namelist():
            with zipped.open(entry) as stream:
                is_plain = b"'|O'" not in stream.read(256)  # Objects would have to be unpickled.
                stream.seek(0)
                arrays[entry.removesuffix(".npy")] = (
                    np.lib.format.read_array(stream, allow_pickle=False) if is_plain else "objects"
                )
    return loose_contents(path.name, arrays, options)


def _of_groups(path: Path, tree: Any, options: Options) -> Contents | Dataset:
    groups = {node.path: node for node in tree.subtree if any(each.ndim for each in node.data_vars.values())} or {
        "/": tree
    }
    wanted = "/" + str((options.select or {}).get("group", next(iter(groups)) if len(groups) == 1 else "?")).strip("/")
    if wanted not in groups:
        choices = {name: {"select": {"group": name}} for name in groups}
        raise ChoiceNeeded(
            f"{path}: holds several groups.", f"Choose with --select group=NAME: {', '.join(groups)}.", choices
        )
    found = labelled_contents(path.name, groups[wanted].to_dataset(), options)
    found = replace(found, unused={**found.unused, **{name: "another group" for name in groups if name != wanted}})
    return replace(found, selected=(*found.selected, "group")) if isinstance(found, Contents) else found


def _loose(path: Path, stored: Mapping[str, Any], options: Options) -> Contents | Dataset:
    """Of HDF5's or Zarr's arrays. A group's name is left off where that confuses none."""
    if (size := sum(each.nbytes for each in stored.values())) > 10_000 * path.stat().st_size and path.is_file():
        raise truncated(path, f"{size:,} bytes")
    require_memory(path, 2 * size)
    names = _short_names(list(stored))
    attributes = {names[key]: dict(each.attrs) for key, each in stored.items()}
    return loose_contents(path.name, {names[key]: each[...] for key, each in stored.items()}, options, attributes)


def _short_names(paths: list[str]) -> dict[str, str]:
    lasts = [path.rpartition("/")[2] for path in paths]
    return {path: last if lasts.count(last) == 1 else path for path, last in zip(paths, lasts, strict=True)}


def _flattened(value: Any) -> dict[str, Any]:
    def leaves(name: str, value: Any) -> dict[str, Any]:
        if isinstance(value, Mapping):
            return {
                k: v
                for key, each in value.items()
                if not key.startswith("__")
                for k, v in leaves(f"{name}/{key}", each).items()
            }
        is_cell = isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object)
        if (
            is_cell
            and len(value)
            and len({np.shape(each) for each in value}) == 1
            and all(isinstance(each, np.ndarray) for each in value)
        ):
            return {name: np.stack(list(value)).squeeze()}
        return {name: "cells" if is_cell else value}

    arrays = leaves("", value)
    names = _short_names(list(arrays))
    return {names[key].lstrip("/"): each for key, each in arrays.items()}


def _of_export(array: Any) -> Any:
    """One of our own exports, whose attributes have its grid and its channels."""
    import xarray

    layout, dims = array.attrs[_OURS], list(array.metadata.dimension_names)[: len(array.attrs[_OURS]["origin"])]
    values = np.asarray(array).reshape(*array.shape[: len(dims)], -1)
    lines = {
        dim: start + step * np.arange(count)
        for dim, start, step, count in zip(dims, layout["origin"], layout["spacing"], values.shape, strict=False)
    }
    arrays = {
        name: ([*dims, f"components of {name}"], values[..., start:stop])
        for name, (start, stop) in layout["channels"].items()
    }
    return xarray.Dataset(arrays, lines | layout.get("plane", {}))
