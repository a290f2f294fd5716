"""The one table of formats. A reader's module is imported only when its kind is opened."""

import importlib
from dataclasses import dataclass
from pathlib import Path

from sinr_viewer.data.contents import Contents, Options, Reader
from sinr_viewer.data.dataset import Dataset
from sinr_viewer.errors import InputError
from sinr_viewer.files import suffix_of


@dataclass(frozen=True)
class Format:
    """`reader` is a module of this package, and its function."""

    reader: str
    suffixes: str

    def read(self, path: Path, options: Options) -> Contents | Dataset:
        module, _, function = self.reader.rpartition(".")
        reader: Reader = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        return reader(path, options)


FORMATS = (
    Format("shapes.ply.read_ply", ".ply"),
    Format("shapes.obj.read_obj", ".obj"),
    Format("shapes.simple.read_stl", ".stl"),
    Format("shapes.simple.read_off", ".off"),
    Format("shapes.gltf.read_gltf", ".gltf .glb"),
    Format("tables.columns.read_xyz", ".xyz .pts"),
    Format("tables.tecplot.read_text", ".txt .csv .tsv .dat .vec .v3d .tec"),
    Format("images.flow.read_flo", ".flo"),
    Format("images.flow.read_pfm", ".pfm"),
    Format("images.flow.read_image", ".png .jpg .jpeg .bmp .webp .ppm .pgm"),
    Format("images.tiff.read_tiff", ".tif .tiff"),
    Format("images.nifti.read_nifti", ".nii .nii.gz"),
    Format("images.scans.read_nrrd", ".nrrd .nhdr"),
    Format("images.scans.read_meta_image", ".mha .mhd"),
    Format("vtk.files.read_vtk", ".vtk .vti .vtr .vts .vtu .vtp .vtm .vtmb .pvti .pvtr .pvts .pvtu .pvtp"),
    Format("vtk.simulations.read_collection", ".pvd .series"),
    Format("vtk.simulations.read_case", ".foam .case .e .exo .ex2 .exii .cgns .xdmf .xmf .vtkhdf"),
    Format("arrays.files.read_netcdf", ".nc .nc4 .cdf .netcdf"),
    Format("arrays.files.read_hdf5", ".h5 .hdf5 .hdf .he5"),
    Format("arrays.files.read_zarr", ".zarr"),
    Format("arrays.files.read_mat", ".mat"),
    Format("arrays.files.read_numpy", ".npy .npz"),
)
_BY_SUFFIX = {suffix: entry for entry in FORMATS for suffix in entry.suffixes.split()}
SUFFIXES = tuple(_BY_SUFFIX)
_STORES = {"zarr.json": ".zarr", ".zgroup": ".zarr", ".zarray": ".zarr", "system/controlDict": ".foam"}


def is_store(folder: Path) -> bool:
    """Whether a folder is one dataset, and not a series of files."""
    return any((folder / mark).is_file() for mark in _STORES)


def format_of(path: Path) -> Format:
    suffix = next((suffix for mark, suffix in _STORES.items() if (path / mark).is_file()), suffix_of(path))
    if suffix not in _BY_SUFFIX:
        raise InputError(f"{path}: is of an unknown kind. The suffixes that are read: {', '.join(SUFFIXES)}.")
    return _BY_SUFFIX[suffix]
