"""Frames, geodesics and parallel transport on curved surfaces."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

import sinr_viewer as sv

seeds = st.integers(0, 10_000)
BALL = trimesh.creation.icosphere(2)
EGG = sv.Manifold.of_mesh(BALL.vertices * [1, 1.4, 0.8], BALL.faces)
STRIP = sv.Manifold.moebius(40, 5)
CIRCLE = np.array([[np.cos(a), np.sin(a), 0] for a in np.arange(9) % 8 * np.pi / 4 + 0.1])


def turn_of(matrix):
    return abs(np.arctan2(matrix[1, 0], matrix[0, 0]))


def length_of(line):
    return np.linalg.norm(np.diff(line, axis=0), axis=1).sum()


def gauges(rng, count):
    return np.linalg.qr(rng.normal(size=(count, 2, 2)))[0] * rng.choice([-1, 1], (count, 1, 2))


def test_round_an_octant_of_the_sphere_a_vector_turns_by_a_right_angle():
    sphere, octant = sv.Manifold.sphere(2), np.eye(3)[[0, 1, 2, 0]]
    np.testing.assert_allclose(sphere.transport(octant, [0, 1, 0]), [0, 0, 1], atol=1e-12)
    assert length_of(sphere.geodesic(octant)) == pytest.approx(1.5 * np.pi, rel=1e-4)
    # A line field comes back as its opposite, and a cross field as itself.
    for frequency, sign in ((2, -1), (4, 1)):
        moved = sv.FieldType(2, frequency=frequency).apply(sphere.transition(octant), np.array([[1.0, 0]]))
        np.testing.assert_allclose(moved, [[sign, 0]], atol=1e-9)


def test_round_the_strip_it_is_mirrored_and_twice_round_it_is_not():
    assert (STRIP.orientable, EGG.orientable) == (False, True)
    assert np.linalg.det(STRIP.transition(CIRCLE)) == pytest.approx(-1)
    np.testing.assert_allclose(STRIP.transition(np.r_[CIRCLE, CIRCLE[1:]]), np.eye(2), atol=1e-9)


@given(seed=seeds)
def test_the_turn_is_the_curvature_that_is_enclosed(seed):
    from matplotlib.path import Path

    rng = np.random.default_rng(seed)
    angles = (np.arange(4) + rng.uniform(0, 0.6, 4)) * np.pi / 2
    loop = (np.c_[np.cos(angles), np.sin(angles), rng.uniform(0.8, 2, 4)] * [0.7, 0.9, 0.8])[[0, 1, 2, 3, 0]]
    inside = Path(EGG.geodesic(loop)[:, :2]).contains_points(EGG.vertices[:, :2]) & (EGG.vertices[:, 2] > 0)
    assert turn_of(EGG.transition(loop)) == pytest.approx(EGG.curvature[inside].sum(), abs=1e-6)
    assert inside.any()


@given(seed=seeds)
def test_on_a_rolled_sheet_geodesics_are_straight_and_nothing_turns(seed):
    from scipy.spatial import Delaunay

    rng = np.random.default_rng(seed)
    flat = np.c_[np.arange(12).repeat(9), np.tile(np.arange(9.0), 12)]
    flat[:, 1] += rng.uniform(-0.3, 0.3, len(flat)) * (flat[:, 1] % 8 > 0)
    radius = 0.5 / np.sin(0.2)
    rolled = np.c_[radius * np.cos(0.4 * flat[:, 0]), radius * np.sin(0.4 * flat[:, 0]), flat[:, 1]]
    faces = Delaunay(flat * [5, 1]).simplices
    sheet, ends = sv.Manifold.of_mesh(rolled, faces), rng.choice(len(faces), 2)
    path = rolled[faces[ends]].mean(axis=1)
    assert length_of(sheet.geodesic(path)) == pytest.approx(length_of(flat[faces[ends]].mean(axis=1)), abs=1e-5)
    np.testing.assert_allclose(sheet.transport(path, [0, 0, 1]), [0, 0, 1], atol=1e-9)


@given(seed=seeds, surface=st.sampled_from([EGG, STRIP]))
def test_transport_does_not_depend_on_the_frames(seed, surface):
    rng = np.random.default_rng(seed)
    path = surface.vertices[surface.faces[rng.choice(len(surface.faces), 3)]].mean(axis=1)
    first, last = surface.frames_at(path[[0, -1]])
    moved = surface.transport(path, vector := first @ [0.6, 0.8])
    assert np.linalg.norm(moved @ last) == pytest.approx(1)
    other = surface.regauged(gauges(rng, len(surface.vertices)))
    np.testing.assert_allclose(other.transport(path, vector), moved, atol=1e-9)
    first, last = other.frames_at(path[[0, -1]])
    np.testing.assert_allclose(last @ other.transition(path) @ (vector @ first), moved, atol=1e-9)


@given(seed=seeds)
def test_frames_are_tangent_however_the_triangles_are_wound(seed):
    flips = np.random.default_rng(seed).random((len(BALL.faces), 1)) < 0.5
    ball = sv.Manifold.of_mesh(BALL.vertices * 1e-6, np.where(flips, BALL.faces[:, ::-1], BALL.faces))
    assert np.abs((ball.normals * BALL.vertices).sum(axis=1)).min() > 0.999
    np.testing.assert_allclose(ball.frames.swapaxes(1, 2) @ ball.frames - np.eye(2), 0, atol=1e-12)
    assert (ball.orientable, ball.notes) == (True, ())


def test_a_mesh_that_is_no_manifold_is_cut_and_says_so():
    points = [[0, 0, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0], [-1, -1, 0], [9, 9, 9]]
    book = sv.Manifold.of_mesh(points, [[0, 1, 2], [0, 1, 3], [0, 1, 4], [4, 1, 0], [2, 2, 3]])
    assert (len(book.faces), sorted(book.source[6:])) == (3, [0, 0, 1, 1])
    assert all(words in book.summary() for words in ("more than two triangles", "no area", "no triangle"))
    with pytest.raises(sv.InputError, match="not connected"):
        book.transport([[0.5, 0, 0.1], [0, 0.5, 0.1]], [0, 0, 1])


@pytest.mark.parametrize(("name", "euler"), [("spot_quadrangulated.obj", 2), ("fixed_top.ply", -12)])
def test_real_meshes(data, name, euler):
    mesh = trimesh.load_mesh(data / "meshes" / name)
    mesh.merge_vertices(merge_tex=True, merge_norm=True)
    surface = sv.Manifold.of_mesh(mesh.vertices, mesh.faces)
    assert surface.curvature.sum() / (2 * np.pi) == pytest.approx(euler)
    for path in surface.vertices[np.random.default_rng(0).choice(len(surface.vertices), (15, 2))]:
        first, last = surface.frames_at(path)
        assert np.linalg.norm(surface.transport(path, first[:, 0]) @ last) == pytest.approx(1)
        assert length_of(surface.geodesic(path)) >= 0.9999 * length_of(path)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sv.Manifold.of_mesh(np.eye(3), [[0, 1, 3]]), "not one of the 3"),
        (lambda: sv.Manifold.of_mesh(np.eye(3) * np.nan, [[0, 1, 2]]), "finite"),
        (lambda: sv.Manifold.of_mesh(np.zeros((3, 3)), [[0, 1, 2]]), "any area"),
        (lambda: EGG.regauged(np.ones((len(EGG.vertices), 2, 2))), "rotations or mirrors"),
        (lambda: sv.Manifold.sphere(1).transport([[0, 0, 1], [0, 0, -1]], [1, 0, 0]), "Opposite"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(sv.InputError, match=words):
        call()
