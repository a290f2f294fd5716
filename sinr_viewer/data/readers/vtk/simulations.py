"""Series and cases that have their own times: PVD, .series, OpenFOAM, EnSight, Exodus, CGNS, XDMF and VTKHDF."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pyvista
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline

from sinr_viewer.data.contents import Contents, Options
from sinr_viewer.data.guards import decoding, require_memory
from sinr_viewer.data.readers.vtk.files import open_vtk, vtk_checked
from sinr_viewer.data.readers.vtk.grids import vtk_contents
from sinr_viewer.data.shapes import Shape
from sinr_viewer.errors import InputError
from sinr_viewer.files import readable, suffix_of


def read_collection(path: Path, options: Options) -> Contents | Shape:
    """A list of VTK's own files, each with its time."""
    with decoding(path, "a list of files and times", TypeError):
        if suffix_of(path) == ".pvd":
            entries = [
                (each.get("timestep", 0), each.attrib["file"]) for each in ElementTree.parse(path).iter("DataSet")
            ]
        else:
            entries = [(each["time"], each["name"]) for each in json.loads(path.read_bytes())["files"]]
        by_time: dict[float, list[Path]] = {}
        for time, name in entries:
            by_time.setdefault(float(time), []).append(readable(path.parent / name.replace("\\", "/")))
    files = tuple(file for each in by_time.values() for file in each)
    require_memory(path, 2 * sum(file.stat().st_size for file in files))
    steps = (
        (time, pyvista.MultiBlock({f"{k}: {file.name}": open_vtk(file) for k, file in enumerate(each)}))
        for time, each in by_time.items()
    )
    found = vtk_contents(path.name, steps, options)
    return replace(found, companions=files) if isinstance(found, Contents) else replace(found, files=files)


def read_case(path: Path, options: Options, suffix: str = "") -> Contents | Shape:
    is_foam = path.is_dir() or suffix_of(path) == ".foam"
    if is_foam and not ((folder := path if path.is_dir() else path.parent) / "system" / "controlDict").is_file():
        raise InputError(f"{path}: is not in an OpenFOAM case: there is no system/controlDict beside it.")
    with decoding(path, "a simulation of this kind"), vtk_checked():
        reader = _foam_reader(folder) if is_foam else _reader(path, suffix or suffix_of(path))
    name = folder.resolve().name if is_foam else path.name
    found = vtk_contents(name, _steps(path, reader), options)
    return replace(found, about=replace(found.about, position_unit="m", time_unit="s")) if is_foam else found


def _foam_reader(folder: Path) -> Any:
    from vtkmodules.vtkIOParallel import vtkPOpenFOAMReader

    reader = vtkPOpenFOAMReader()
    reader.SetFileName(str(folder / "system" / "controlDict"))
    has_times = any(each.name.replace(".", "").strip("0").isdigit() for each in folder.iterdir())
    reader.SetCaseType(int(has_times or not (folder / "processor0").is_dir()))  # 0 is a case that is still in parts.
    reader.CreateCellToPointOff()
    reader.AddDimensionsToArrayNamesOn()
    reader.UpdateInformation()
    reader.EnableAllPatchArrays()
    return reader


def _reader(path: Path, suffix: str) -> Any:
    """VTK's own, with all of its arrays switched on."""
    wrapped = pyvista.get_reader(path, force_ext={".xmf": ".xdmf"}.get(suffix, suffix))
    for switch in ("enable_all_point_arrays", "enable_all_cell_arrays"):
        getattr(wrapped, switch, lambda: None)()
    if isinstance(wrapped, pyvista.ExodusIIReader):
        wrapped.reader.ApplyDisplacementsOff()  # They are a channel, on the mesh as it was built.
    return wrapped.reader


def _steps(path: Path, reader: Any) -> Iterator[tuple[float | None, Any]]:
    reader.UpdateInformation()
    times = reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS()) or [None]
    for index, time in enumerate(times):
        with decoding(path, "a simulation of this kind"), vtk_checked():
            reader.Update() if time is None else reader.UpdateTimeStep(time)
            output = pyvista.wrap(reader.GetOutputDataObject(0)).copy()  # The reader uses its arrays again.
        require_memory(path, 1024 * output.GetActualMemorySize() * (len(times) - index - 1))
        yield time, output
