"""An export holds what the field holds, where it holds it, and nothing where there is no data."""

import nibabel
import numpy as np
import pytest
import pyvista
import torch
import trimesh
import zarr
from PIL import Image

import sinr_viewer as sv
from sinr_viewer.analysis.chamfer import distances_to
from sinr_viewer.fields import Field, Mask, Network, Support
from sinr_viewer.fields.channels import shape_channels
from sinr_viewer.fields.networks.bodies import PaperBody
from tests.fields import demo


def lattice(*lines):
    return np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1).reshape(-1, len(lines))


def fitted(*given, **options):
    return sv.fit(*given, **{"steps": 2, "recipe": "grids"} | options)


def table_of(path):
    return np.genfromtxt(path, delimiter=",", names=True)


@pytest.fixture(scope="module")
def channel():
    points = lattice(np.linspace(0, 1000, 100), np.linspace(0, 1, 17))
    return sv.fit(points, np.c_[4 * points[:, 1] * (1 - points[:, 1]), 0 * points[:, 1]], steps=1, recipe="sines")


def test_a_long_channel_is_resolved_across(channel, tmp_path):
    image = pyvista.read(sv.export(channel, tmp_path / "a.vti"))
    y = image.points[:, 1]
    assert image.dimensions[1] > 16
    np.testing.assert_allclose(image["velocity"][:, 0], 4 * y * (1 - y), atol=0.01)


def test_a_turned_channel_gets_its_own_axes_or_is_refused(channel, tmp_path):
    g = sv.Pose(rotate=30).transform(channel)
    image = pyvista.read(sv.export(g @ channel, tmp_path / "a.vti"))
    y = (g.inverse() @ image.points[:, :2])[:, 1]
    np.testing.assert_allclose(image["velocity"][:, :2], np.outer(4 * y * (1 - y), g.matrix[:, 0]), atol=0.01)
    with pytest.raises(sv.InputError, match="at an angle"):
        sv.export(g @ channel, tmp_path / "a.npy")


@pytest.mark.parametrize("name", ["a.npy", "a.vti", "a.csv", "a.zarr", "a.flo"])
def test_an_export_with_no_values_is_an_error(channel, tmp_path, name):
    with pytest.raises(sv.InputError, match="no value at any point"):
        sv.export(channel, tmp_path / name, resolution=64)
    assert not list(tmp_path.iterdir())


def test_a_flat_slab_is_resolved_in_depth(tmp_path):
    points = lattice(*[np.linspace(0, 590e3, 12)] * 2, np.linspace(0, 2e3, 12))
    image = nibabel.load(sv.export(sv.fit(points, points[:, 2], steps=1, recipe="sines"), tmp_path / "a.nii"))
    assert image.shape[2] > 12
    np.testing.assert_allclose(image.get_fdata()[40, 40], np.linspace(0, 2e3, image.shape[2]), atol=20)


@pytest.fixture(scope="module")
def thin_box():
    """A network of ReLUs that is exactly one wall at x = 0, a 400th of the box thick."""
    body = PaperBody(inputs=3, dim=3, hidden=[2], outputs=5).requires_grad_(False)
    body.mlp[0].weight[:], body.mlp[0].bias[:] = torch.tensor([[1, 0, 0, 0], [-1, 0, 0, 0]]), 0
    body.head.weight[:] = torch.tensor([[0, 0], [1, 1], [1, -1], [0, 0], [0, 0]])
    body.head.bias[:] = torch.tensor([9, -0.0025, 0, 0, 0])
    network = Network(body, sv.Transform.identity(3), sv.Transform.identity(5), shape_channels(""))
    support = Support(Mask(np.ones((64, 8, 8), bool)), sv.Transform.box([-1.0, -0.1, -0.1], [1.0235, 0.1, 0.1]))
    return Field(network, sv.Latent(np.eye(3), np.zeros(3)), support)


def test_thin_walls_are_exported_and_drawn(thin_box, tmp_path):
    assert sv.surface(thin_box, 128).area == 0
    assert trimesh.load_mesh(sv.export(thin_box, tmp_path / "a.ply")).area == pytest.approx(2 * 0.2**2, rel=0.05)
    item = sv.Item.of(thin_box).with_view("z", shown=False).with_view("normals", shown=False).posed(rotate=(0, 45, 0))
    shell = item.parts(sight := sv.Scene([item]).home((400, 300)))[0].draw(sight)
    for each in (shell, *shell.lighter):
        assert trimesh.Trimesh(each.vertices, each.faces).area > 0.04
    assert (np.asarray(Image.open(sv.render(item, tmp_path / "a.png", size=(400, 300)))).min(axis=2) < 250).sum() > 500


@pytest.fixture(scope="module", params=[0, 1, 2])
def section(request):
    """A slice at 2 on one axis, with a velocity that is the position."""
    lines = [np.arange(12.0), np.arange(14.0)]
    lines.insert(request.param, [2.0])
    return request.param, sv.fit(lattice(*lines), lattice(*lines), steps=1, recipe="sines")


@pytest.mark.parametrize("name", ["a.vti", "a.vtk", "a.csv"])
def test_a_slice_is_exported_in_its_plane(section, tmp_path, name):
    across, field = section
    field.save(tmp_path / "a.sinr")
    path = sv.export(sv.load(tmp_path / "a.sinr"), tmp_path / name, resolution=13)
    if name == "a.csv":
        table = table_of(path)
        points = np.c_[table["x"], table["y"], table["z"]]
        vectors = np.stack([table[c] if c in table.dtype.names else 0 * table["x"] for c in "uvw"], axis=1)
    else:
        points, vectors = (image := pyvista.read(path)).points, image["velocity"]
    assert (points[:, across] == 2).all()
    np.testing.assert_allclose(vectors, points * (np.arange(3) != across), atol=0.02)


def test_points_are_taken_in_a_slices_plane_and_nowhere_else(section, tmp_path):
    across, field = section
    points = np.insert([[10.0, 5], [3, 12], [3, 12]], across, [2, 2, 7], axis=1)
    np.savetxt(tmp_path / "at.csv", points, delimiter=",", header="x,y,z", comments="")
    table = table_of(sv.export(field, tmp_path / "a.csv", points=tmp_path / "at.csv"))
    assert table["covered"].tolist() == [1, 1, 0]
    np.testing.assert_allclose(table["v" if across == 2 else "w"], [5, 12, np.nan], atol=0.02)


def test_a_shapes_distance_is_true_or_nan(tmp_path, data):
    image = pyvista.read(sv.export(demo("bunny"), tmp_path / "a.vti", resolution=40))
    truth = trimesh.load_mesh(data / "meshes/bun_zipper.ply")
    known = np.isfinite(image["distance"]) & (image.points[:, 1] > 0.045)  # The base has holes, and so no inside.
    points, found = image.points[known], image["distance"][known]
    assert 0.1 < known.mean() < 0.6
    assert np.quantile(np.abs(np.abs(found) - distances_to(truth.vertices, truth.faces, points)), 0.999) < 3e-4
    signed = pyvista.PolyData(points).compute_implicit_distance(pyvista.wrap(truth))["implicit_distance"]
    assert np.mean(found * signed < -1e-8) < 1e-3
    assert np.isfinite(image["occupancy"]).all()


def test_points_outside_and_times_outside_get_no_values(tmp_path):
    flow = demo("flow")
    values = np.load(sv.export(flow, tmp_path / "a.npy", points=[[0, 0], [9, 0]]))
    assert np.isnan(values).tolist() == [[False, False], [True, True]]
    assert flow.covers([[0, 0]] * 3, time=[-1, 1, 7]).tolist() == [False, True, False]
    for write in (lambda: sv.export(flow, tmp_path / "b.npy", time=7), lambda: sv.lazy_array(flow, time=-1)):
        with pytest.raises(sv.InputError, match="times from 0 to 6"):
            write()
    with pytest.raises(sv.InputError, match="no value at any of these points"):
        sv.export(flow, tmp_path / "b.npy", points=[[9, 9]])


@pytest.mark.parametrize("kind", ["csv", "vti", "scattered"])
def test_a_region_that_one_frame_lacks_is_a_gap_then(tmp_path, kind):
    points, paths = lattice(np.arange(30.0), np.arange(30.0)), []
    for frame in range(4):
        places = points + np.random.default_rng(frame).uniform(-0.3, 0.3, points.shape) * (kind == "scattered")
        values = np.where(
            (np.abs(places - 15).max(axis=1, keepdims=True) < 7) & (frame == 1), np.nan, np.ones((900, 2))
        )
        paths.append(tmp_path / f"f{frame}.{'vti' if kind == 'vti' else 'csv'}")
        if kind == "vti":
            (image := pyvista.ImageData(dimensions=(30, 30, 1)))["U"] = np.c_[values, 0 * values[:, 0]]
            image.save(paths[-1])
        else:
            np.savetxt(paths[-1], np.c_[places, values], delimiter=",", header="x,y,u,v", comments="")
    fitted(paths).save(tmp_path / "a.sinr")
    field = sv.load(tmp_path / "a.sinr")
    assert field.covers([[15, 15]] * 6, time=[0, 0.5, 1, 1.5, 2, 3]).tolist() == [True, False, False, False, True, True]
    assert field.covers([[3, 3]], time=1).all()
    for time, is_gap in ((0, False), (1, True)):
        assert np.isnan(np.load(sv.export(field, tmp_path / "a.npy", resolution=8, time=time))[4, 4, 0]) == is_gap
        item = sv.Item.of(field).at(time)
        arrows = item.parts(sight := sv.Scene([item]).home((400, 400)))[0].draw(sight)
        assert (np.abs(arrows.tails - 15).max(axis=1).min() > 3) == is_gap


@pytest.mark.parametrize("kind", ["cells", "points", "graded lines"])
def test_a_small_cylinder_in_a_large_domain_is_a_gap(tmp_path, kind):
    radius, angle = np.meshgrid(np.geomspace(0.5, 100, 70), np.linspace(0, 2 * np.pi, 65))
    grid = pyvista.StructuredGrid(radius * np.cos(angle), radius * np.sin(angle), 0 * radius)
    grid["p"] = grid.points[:, 0]
    points = lattice(*[np.sinh(np.linspace(-7.6, 7.6, 151)) / 10] * 2) if kind == "graded lines" else grid.points[:, :2]
    points = points[np.hypot(*points.T) > 0.499]
    fitted(*[grid] if kind == "cells" else [points, points[:, 0]]).save(tmp_path / "a.sinr")
    field, ring = sv.load(tmp_path / "a.sinr"), np.c_[np.cos(angle[:, 0] + 0.03), np.sin(angle[:, 0] + 0.03)]
    assert [field.covers(r * ring).mean() for r in (0, 0.2, 0.4, 0.55, 2, 50)] == [0, 0, 0, 1, 1, 1]
    assert field.covers(points).all()


def read_back(path):
    if path.suffix == ".zarr":
        return zarr.open_array(path)[:]
    if path.suffix == ".nii":
        return nibabel.load(path).get_fdata()
    return np.load(path) if path.suffix == ".npy" else pyvista.read(path)["value"]


@pytest.fixture(scope="module")
def far_pressure():
    points = lattice(*[np.arange(11) * 0.03125] * 3)
    return sv.fit(points + 4123453.56, 101325 + points[:, 0] / 16, steps=1, recipe="sines")


@pytest.mark.parametrize("name", ["a.npy", "a.vti", "a.vtk", "a.nii", "a.zarr"])
def test_a_small_variation_of_a_large_value_survives(far_pressure, tmp_path, name):
    values = read_back(sv.export(far_pressure, tmp_path / name, resolution=10))
    np.testing.assert_allclose(np.sort(values.ravel())[::121], 101325 + np.arange(11) / 512, rtol=0, atol=1e-4)
    assert np.load(sv.export(demo("flow"), tmp_path / "plain.npy", resolution=4)).dtype == np.float32


@pytest.mark.parametrize("name", ["a.vti", "a.vtk", "a.nii"])
def test_a_far_origin_keeps_its_digits(far_pressure, tmp_path, name):
    path = sv.export(far_pressure, tmp_path / name, resolution=10)
    origin = nibabel.load(path).affine[1:3, 3] if name == "a.nii" else pyvista.read(path).origin
    np.testing.assert_allclose(origin, 4123453.56, rtol=0, atol=1e-6)


def test_nifti_vectors_have_the_intent_that_means_ras_and_gaps_are_not_zeros(tmp_path):
    points = lattice(*[np.arange(12.0)] * 3)
    points = points[points.sum(axis=1) < 24]
    image = nibabel.load(sv.export(fitted(points, points * 0 + [1, 2, 3]), tmp_path / "a.nii.gz", resolution=11))
    assert image.header["intent_code"] == 1006
    np.testing.assert_allclose(image.get_fdata()[[-1, 0], [0, -1], [0, -1], 0], [[1, 2, 3], [np.nan] * 3], atol=1e-5)


def test_an_export_has_what_is_shown_and_nothing_hidden(tmp_path):
    flow = sv.open_item("flow").with_view("background", shown=True, show="vorticity")
    assert table_of(sv.export(flow, tmp_path / "a.csv", resolution=4)).dtype.names == ("x", "y", "vorticity", "u", "v")
    assert np.load(sv.export(flow.with_view("arrows", shown=False), tmp_path / "a.npy", resolution=4)).shape == (5, 5)
    bunny = sv.open_item("bunny")
    scene = sv.Scene([bunny.posed(move=(1, 0, 0)).with_view("surface", shown=False), bunny])
    assert trimesh.load_mesh(sv.export(scene, tmp_path / "a.ply", resolution=16)).bounds[1, 0] < 0.1
