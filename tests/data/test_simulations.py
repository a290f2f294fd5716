"""Series, cases and Tecplot's zones, with their own times."""

import json

import h5py
import numpy as np
import pytest
import pyvista as pv

import sinr_viewer as sv

TIMES = (0.0, 0.25, 2.0)


def block(time):
    grid = pv.ImageData(dimensions=(5, 4, 3)).cast_to_unstructured_grid()
    grid["U"] = np.array(grid.points) + time
    return grid


def assert_is_the_block(data, times=TIMES):
    assert data.moments == times
    np.testing.assert_allclose(data.values[:, :3], data.points + (data.times[:, None] if times else 0), atol=1e-6)


@pytest.fixture
def steps(tmp_path):
    """Their names are in another order than their times."""
    for name, time in zip("cba", TIMES, strict=True):
        block(time).save(tmp_path / f"{name}.vtu")
    return [(f"{name}.vtu", time) for name, time in zip("cba", TIMES, strict=True)]


def test_pvd_and_series(tmp_path, steps):
    entries = "".join(f'<DataSet timestep="{time}" file="{name}"/>' for name, time in steps)
    (tmp_path / "a.pvd").write_text(f'<VTKFile type="Collection"><Collection>{entries}</Collection></VTKFile>')
    assert_is_the_block(sv.read(tmp_path))
    (tmp_path / "a.vtu.series").write_text(json.dumps({"files": [{"name": n, "time": t} for n, t in steps]}))
    assert_is_the_block(data := sv.read(tmp_path / "a.vtu.series"))
    with pytest.raises(sv.InputError, match=r"b\.vtu"):
        sv.export(data.as_field(), tmp_path / "b.vtu")
    (tmp_path / "b.vtu").unlink()
    with pytest.raises(sv.InputError, match=r"b\.vtu"):
        sv.read(tmp_path / "a.pvd")


@pytest.mark.parametrize(
    ("names", "times"),
    {
        "a_10 a_9 a_12": (0, 1, 3),
        "0.1/U 0.05/U 1e-03/U": (0.001, 0.05, 0.1),
        "re100_t2 re100_t1.5 re100_t10": (1.5, 2, 10),
        "20240301 20240228 20240229": (0, 1, 2),
        "late early middle": (0, 1, 2),
    }.items(),
)
def test_the_number_that_differs_is_the_time(tmp_path, names, times):
    paths = [tmp_path / f"{name}.vtu" for name in names.split()]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        block(0).save(path)
    assert sv.read(paths).moments == times


def test_vtkhdf_and_exodus(tmp_path):
    from vtkmodules.vtkIOExodus import vtkExodusIIWriter

    block(0).save(tmp_path / "a.vtkhdf")
    writer = vtkExodusIIWriter()
    writer.SetFileName(str(tmp_path / "a.exo"))
    writer.SetInputData(block(0))
    writer.Write()
    (tmp_path / "a.hdf").write_bytes((tmp_path / "a.vtkhdf").read_bytes())
    for name in ("a.vtkhdf", "a.hdf", "a.exo"):
        assert_is_the_block(sv.read(tmp_path / name), ())


def test_xdmf(tmp_path):
    grid, texts = block(0), []
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["points"], file["cells"] = grid.points, grid.cell_connectivity.reshape(-1, 8)[:, [0, 1, 3, 2, 4, 5, 7, 6]]
        for index, time in enumerate(TIMES):
            file[f"U{index}"] = block(time)["U"]
            texts.append(
                f'<Grid><Time Value="{time}"/><Topology TopologyType="Hexahedron" NumberOfElements="24">'
                '<DataItem Format="HDF" NumberType="Int" Precision="8" Dimensions="24 8">a.h5:/cells</DataItem>'
                '</Topology><Geometry GeometryType="XYZ">'
                '<DataItem Format="HDF" Precision="8" Dimensions="60 3">a.h5:/points</DataItem></Geometry>'
                '<Attribute Name="U" AttributeType="Vector" Center="Node">'
                f'<DataItem Format="HDF" Precision="8" Dimensions="60 3">a.h5:/U{index}</DataItem></Attribute></Grid>'
            )
    series = f'<Grid GridType="Collection" CollectionType="Temporal">{"".join(texts)}</Grid>'
    (tmp_path / "a.xdmf").write_text(f'<?xml version="1.0"?><Xdmf Version="2.0"><Domain>{series}</Domain></Xdmf>')
    assert_is_the_block(sv.read(tmp_path / "a.xdmf"))


def test_cgns(tmp_path):
    def node(parent, name, label, kind="MT", data=None):
        group = parent if not name else parent.create_group(name, track_order=True)
        for key, text, size in (("name", name or "HDF5 MotherNode", 33), ("label", label, 33), ("type", kind, 3)):
            group.attrs.create(key, text, dtype=f"S{size}")
        group.attrs["flags"] = np.int32([1])
        if data is not None:
            group[" data"] = np.frombuffer(data, np.int8) if isinstance(data, bytes) else data
        return group

    places = np.array(block(0).points, dtype=np.float64).reshape(3, 4, 5, 3)
    with h5py.File(tmp_path / "a.cgns", "w", track_order=True) as file:
        node(file, "", "Root Node of HDF5 File")
        file[" format"], file[" hdf5version"] = (np.frombuffer(x, np.int8) for x in (b"IEEE_LITTLE_32\0", bytes(33)))
        node(file, "CGNSLibraryVersion", "CGNSLibraryVersion_t", "R4", np.float32([3.4]))
        base = node(file, "Base", "CGNSBase_t", "I4", np.int32([3, 3]))
        zone = node(base, "Zone", "Zone_t", "I4", np.int32([[5, 4, 3], [4, 3, 2], [0, 0, 0]]))
        node(zone, "ZoneType", "ZoneType_t", "C1", b"Structured")
        for title, stem in (("GridCoordinates", "Coordinate"), ("FlowSolution", "Velocity")):
            group = node(zone, title, f"{title}_t")
            for axis, letter in enumerate("XYZ"):
                node(group, stem + letter, "DataArray_t", "R8", places[..., axis])
    assert_is_the_block(sv.read(tmp_path / "a.cgns"), ())


@pytest.mark.parametrize("packing", ["POINT", "BLOCK"])
def test_tecplots_zones(tmp_path, packing):
    lines = ['TITLE = "a run"', 'VARIABLES = "x [m]" "y [m]" "z [m]" "u" "v" "w"']
    for time in TIMES:
        rows = np.c_[block(time).points, block(time)["U"]]
        lines += [f'ZONE T="at {time}", I=5, J=4, K=3, DATAPACKING={packing}, SOLUTIONTIME={time}']
        lines += [" ".join(map(str, row)) for row in (rows if packing == "POINT" else rows.T)]
    (tmp_path / "a.dat").write_text("\n".join(lines))
    assert_is_the_block(data := sv.read(tmp_path / "a.dat"))
    assert data.about.position_unit == "m"
    (tmp_path / "a.dat").write_text("\n".join(lines[:-1]))
    with pytest.raises(sv.InputError, match="truncated"):
        sv.read(tmp_path / "a.dat")


def test_plane_strain_keeps_the_stress_that_von_mises_needs():
    grid = pv.ImageData(dimensions=(4, 4, 1))
    grid["stress"] = np.tile([3.0, 1, 2, 0, 0, 0], (16, 1))
    field = sv.read(grid).as_field()
    assert field([[1, 1]], channels=["von Mises"])["von Mises"] == pytest.approx(3**0.5)


@pytest.mark.parametrize("suffix", [".foam", ".case", ".exo", ".cgns", ".xdmf", ".vtkhdf", ".pvd", ".series"])
def test_what_is_no_case_gets_one_message(tmp_path, capfd, suffix):
    (tmp_path / f"a{suffix}").write_text("This is no simulation.\n" * 50)
    with pytest.raises(sv.InputError, match=rf"a\{suffix}"):
        sv.read(tmp_path / f"a{suffix}")
    assert capfd.readouterr() == ("", "")
