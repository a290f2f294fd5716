import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given, settings

import sinr_viewer as sv
from sinr_viewer.extract import Lattice
from sinr_viewer.extract.sparse import contour
from tests.fields import demo
from tests.strategies import similarities

CPU = torch.device("cpu")


def mesh_of(level, shape, size, is_distance):
    cubes = np.ones([-(-count // size) for count in shape], dtype=bool)
    found = contour(level, cubes, size, shape, CPU, is_distance=is_distance)
    mesh = trimesh.Trimesh(found.positions(), found.faces, process=False)
    mesh.remove_unreferenced_vertices()
    return mesh


def test_noise_gives_a_closed_surface_that_faces_outward_across_blocks():
    """Noise has every case of marching cubes, the ambiguous ones too."""
    noise = torch.from_numpy(np.pad(np.random.default_rng(0).normal(size=(140, 9, 9)), 1, constant_values=1)).float()
    mesh = mesh_of(lambda index: noise[*index.long().T], noise.shape, 1, is_distance=False)
    assert mesh.is_watertight
    assert mesh.is_winding_consistent
    assert mesh.volume == pytest.approx(int((noise < 0).sum()), rel=0.3)


def test_coarse_to_fine_keeps_a_thin_plate_and_a_speck_and_has_no_seams():
    asked = []

    def distance(index):
        asked.append(len(index))
        ball = (index - torch.tensor([128.0, 128, 70])).norm(dim=1) - 40.3
        speck = (index - torch.tensor([21.0, 37, 11])).norm(dim=1) - 0.4
        beyond = (index - torch.tensor([100.0, 100, 131])).abs() - torch.tensor([50.5, 50.5, 0.3])
        plate = beyond.clamp(min=0).norm(dim=1) + beyond.amax(dim=1).clamp(max=0)
        return torch.stack([ball, speck, plate]).amin(dim=0)

    mesh = mesh_of(distance, (200, 200, 150), 16, is_distance=True)
    assert mesh.is_watertight
    assert mesh.body_count == 3
    assert mesh.volume == pytest.approx(4 / 3 * np.pi * 40.3**3 + 101 * 101 * 0.6, rel=0.005)
    assert sum(asked) < 0.05 * 200 * 200 * 150


def test_the_sparse_bunny_is_the_dense_bunny():
    from skimage.measure import marching_cubes

    bunny = demo("bunny")
    lattice = Lattice.over(bunny.box, 160)
    dense = bunny(lattice.points(), channels=["distance"])["distance"].reshape(lattice.shape)
    vertices, faces, *_ = marching_cubes(dense, 0)
    vertices = lattice.placement @ vertices
    faces = faces[bunny(vertices)["occupancy"][faces].mean(axis=1) > 0.5]
    assert sv.surface(bunny, 160).area == pytest.approx(trimesh.Trimesh(vertices, faces).area, rel=2e-3)


@settings(max_examples=8)
@given(g=similarities(3))
def test_the_mesh_of_the_steered_field_is_the_steered_mesh(g):
    steered, moved = sv.surface(g @ demo("bunny"), 40), g @ sv.surface(demo("bunny"), 40)
    np.testing.assert_array_equal(steered.faces, moved.faces)
    np.testing.assert_allclose(steered.vertices, moved.vertices, atol=1e-6 * g.mean_scale)
    mesh = trimesh.Trimesh(steered.vertices, steered.faces, process=False)
    assert np.median((mesh.face_normals * steered.normals[steered.faces[:, 0]]).sum(axis=1)) > 0.9


@pytest.mark.parametrize("resolution", [24, 64, 128])
def test_a_coarse_bunny_has_no_holes_in_its_skin(resolution):
    mesh = sv.surface(demo("bunny"), resolution)
    edges, uses = np.unique(np.sort(trimesh.geometry.faces_to_edges(mesh.faces)), axis=0, return_counts=True)
    assert mesh.vertices[edges[uses == 1], 1].max() < 0.07  # The scan's own holes are all underneath.


@pytest.mark.parametrize(("resolution", "cause"), [(1, "at least 2"), (10**6, r"largest that would is \d+")])
def test_a_resolution_that_cannot_be_had_is_refused(resolution, cause):
    with pytest.raises(sv.InputError, match=cause):
        sv.surface(demo("bunny"), resolution)
