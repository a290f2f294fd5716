import numpy as np
import pytest
import pyvista as pv

from sinr_viewer.data import read
from sinr_viewer.errors import InputError


def covers(samples, points):
    return samples.as_field().covers(points)


def half_ring(layers, scale=1.0, shift=0.0):
    radius, angle, z = np.meshgrid(np.linspace(1, 2, 5), np.linspace(0, np.pi, 20), np.arange(float(layers)))
    grid = pv.StructuredGrid(radius * np.cos(angle), radius * np.sin(angle), z)
    grid["U"] = 2 * np.array(grid.points)
    grid.points = np.array(grid.points) * scale + shift
    return grid


def block():
    grid = pv.ImageData(dimensions=(6, 5, 4))
    grid["p"] = np.array(grid.points)[:, 0]
    return grid


@pytest.mark.parametrize(("layers", "scale", "shift"), [(1, 1, 1e7), (3, 1e-6, 0)])
def test_a_curved_grid_has_gaps_and_values_between_its_nodes(tmp_path, layers, scale, shift):
    half_ring(layers, scale, shift).save(tmp_path / "ring.vts")
    samples, dim = read(tmp_path / "ring.vts"), min(layers + 1, 3)
    probes = np.array([[0, 1.5, 1], [0, 0.8, 1], [1.8, 1.8, 1]])[:, :dim] * scale + shift
    assert covers(samples, probes).tolist() == [True, False, False]
    assert covers(samples, samples.points).all()
    points = samples.random_points(500)
    values = samples.as_field()(points)["velocity"]
    assert np.abs(values - 2 * (points - shift) / scale).max() < 1e-4


def test_all_arrays_are_channels_until_some_are_chosen():
    grid = block()
    assert (list(read(grid).channels), read(grid).cells) == (["p"], (5, 4, 3))
    grid.cell_data["E"], grid.cell_data["B"] = np.ones((60, 3)), np.zeros((60, 3))
    grid.cell_data.active_scalars_name = None
    assert list(read(grid).channels) == ["E", "B", "p"]
    with pytest.raises(InputError, match=r"no array 'c'.*'E', 'B', 'p'"):
        read(grid, array="c")
    cells = read(grid, array="E")
    assert (cells.points[0].tolist(), cells.box.sides.tolist()) == ([0.5, 0.5, 0.5], [5, 4, 3])
    assert "B, p (not asked for)" in cells.summary()


def test_one_layer_of_cells_is_2d():
    grid = pv.ImageData(dimensions=(6, 2, 4)).cast_to_unstructured_grid()
    grid.cell_data["U"] = np.tile([1.0, 2, 3], (15, 1))
    samples = read(grid)
    assert (samples.values[0].tolist(), samples.box.sides.tolist()) == ([1, 3, 2], [5, 3])


def test_series_blocks_and_surfaces(tmp_path):
    for k in (10, 9):
        grid = block()
        grid["p"] = grid["p"] + k
        grid.save(tmp_path / f"t{k}.vti")
    series = read(sorted(tmp_path.iterdir()))
    assert (series.values[::120, 0].tolist(), series.times[::120].tolist()) == ([9, 10], [0, 1])
    pv.MultiBlock([block(), block().translate((10, 0, 0))]).save(tmp_path / "two.vtm")
    assert covers(read(tmp_path / "two.vtm"), [[2, 2, 2], [7.5, 2, 2], [12, 2, 2]]).tolist() == [1, 0, 1]
    pv.Box().save(tmp_path / "cube.vtp")
    (tmp_path / "cube.vtp").rename(tmp_path / "cube.VTP")
    cube = read(tmp_path / "cube.VTP")
    assert len(cube.faces) == 12


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", ["image.vtk", "cells.vtk", "surface.vtk", "cells.vtu"])
def test_truncated_files_are_refused_in_silence(tmp_path, capfd, name, binary):
    surface = pv.Sphere(theta_resolution=8, phi_resolution=8)
    surface.clear_data()
    grids = {"image": block(), "cells": half_ring(2).cast_to_unstructured_grid(), "surface": surface}
    path = tmp_path / name
    grids[path.stem].save(path, binary=binary)
    content = path.read_bytes()
    for size in np.linspace(1, len(content) - 30, 25).astype(int):
        path.write_bytes(content[:size])
        with pytest.raises(InputError, match=name):
            read(path)
    assert capfd.readouterr() == ("", "")


def test_a_header_that_claims_too_much(tmp_path):
    block().save(tmp_path / "a.vtk", binary=False)
    (tmp_path / "a.vtk").write_text((tmp_path / "a.vtk").read_text().replace("6 5 4", "6000 5000 4000"))
    with pytest.raises(InputError, match="claims 'DIMENSIONS 6000 5000 4000'"):
        read(tmp_path / "a.vtk")


def test_real_grids(data):
    carotid = read(data / "vector_fields/carotid.vtk")
    assert (carotid.cells, carotid.bounds()[0].tolist()) == ((75, 48, 44), [100, 80, 1])
    assert np.linalg.norm(carotid.values[:, :3], axis=1).max() == pytest.approx(22.7, abs=0.05)
    curved = read(data / "vector_fields/StructuredGrid.vts")
    assert covers(curved, curved.points).all()
    assert 0.3 < covers(curved, curved.box @ np.random.default_rng(0).random((999, 3))).mean() < 0.6
