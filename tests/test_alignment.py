"""Snapping a field onto a scan, and reading z from a cloud."""

import json
from functools import cache

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from scipy.spatial.transform import Rotation

import sinr_viewer as sv
from sinr_viewer.data import read_points
from sinr_viewer.domains.surface import points_on
from sinr_viewer.fitting.cloud_encoder import with_encoder
from sinr_viewer.fitting.training import Run
from tests.fields import demo, helix
from tests.strategies import similarities

POSE = sv.Transform(Rotation.from_rotvec([1, -2, 0.5]).as_matrix(), [1e5, -3, 7])


@cache
def cloud(field, count, seed=0):
    mesh = sv.surface(field, 96)
    points, faces = points_on(mesh, count, seed)
    return points, mesh.normals[mesh.faces[faces, 0]]


def one_side(field, count=8000):
    points, normals = cloud(field, count)
    seen = normals @ [0.3, 0.4, 0.87] > 0.2
    return points[seen], normals[seen]


def gap(g, h, points):
    return np.sqrt((((g.inverse() @ h) @ points - points) ** 2).sum(axis=1).mean())


@pytest.mark.parametrize(
    ("factors", "options", "clutter"),
    [
        ([1, 1, 1], {}, 0),
        ([1, 1, 1], {}, 10_000),
        ([900, 900, 900], {"scale": True}, 0),
        ([-1, 1, 1], {"mirror": True}, 0),
        ([-0.002, 0.002, 0.002], {"scale": True, "mirror": True}, 0),
    ],
)
def test_a_real_scan_is_put_where_stanford_puts_it(data, factors, options, clutter):
    turn, shift = Rotation.from_quat([-0.441019, 0.213083, 0.00705734, 0.871807]), [0.00435102, 0.0882863, -0.108853]
    true = turn.inv().apply(read_points(data / "scans/chin.ply", 3)) + shift
    g, stray = POSE @ sv.Transform.scale(factors), np.random.default_rng(0).uniform(-0.2, 0.2, (clutter, 3))
    assert gap(sv.align(demo("bunny"), g @ np.r_[true, stray], **options), g, true) < 2e-4


def test_the_pose_is_relative_to_the_field_as_passed_and_the_scan_gets_normals():
    (points, normals), before = one_side(demo("bunny")), sv.Transform.rotate_degrees(90, 0, 30)
    noisy = points + np.random.default_rng(0).normal(0, 3e-4, points.shape)
    found = sv.match(before @ demo("bunny"), POSE @ noisy)
    assert gap(found.g @ before, POSE, points) < 1e-4
    assert found.share > 0.98
    assert found.residual == pytest.approx(3e-4, rel=0.2)
    assert np.median((found.normals * (normals @ POSE.matrix.T)).sum(axis=1)) > 0.99


@pytest.mark.parametrize("name", ["die", "pawn"])
def test_a_symmetric_shape_gets_one_of_its_right_poses(name):
    field = demo("family").member(name)
    found = sv.align(field, POSE @ one_side(field)[0])
    assert abs((found @ field)(POSE @ cloud(field, 8000)[0])["distance"]).mean() < 2e-3


def test_a_shape_needs_no_encoder():
    assert sv.match(helix(), POSE @ one_side(helix())[0]).share > 0.95


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("name", ["teapot.stl", "spot_quadrangulated.obj", "flat", "mirrored"])
def test_a_scan_of_something_else_is_no_match(data, name, scale):
    if name == "mirrored":
        points = one_side(demo("bunny"))[0] * [-1, 1, 1]
    else:
        points = np.random.default_rng(0).random((5000, 3)) * [1, 1, 0]
        points = (
            points
            if name == "flat"
            else trimesh.sample.sample_surface(trimesh.load_mesh(data / "meshes" / name), 5000, seed=0)[0]
        )
        points = points / np.ptp(points, axis=0).max() * 0.156
    with pytest.raises(sv.NoMatch):
        sv.align(demo("bunny"), points, scale=scale)


@pytest.mark.parametrize("use", [sv.align, sv.Field.encode])
@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.eye(3), "3 distinct points"),
        (np.outer(np.arange(99), [1, 2, 3]), "one line"),
        (np.r_[np.random.default_rng(0).random((99, 3)), [[np.nan] * 3]], "NaN"),
        (np.ones((99, 2)), r"\(N, 3\)"),
    ],
)
def test_bad_points_get_a_message(use, points, cause):
    with pytest.raises(sv.InputError, match=cause):
        use(demo("bunny"), points)


def test_the_command_saves_the_posed_field_or_nothing(tmp_path, command):
    points = one_side(demo("bunny"))[0]
    np.savetxt(tmp_path / "scan.xyz", POSE @ points)
    arguments = (tmp_path / "scan.xyz", "-o", tmp_path / "a.sinr", "--json", "--points", tmp_path / "a.csv")
    status, _, said = command("align", "family", *arguments)
    assert (status, "no match" in said, len(list(tmp_path.iterdir()))) == (2, True, 1)
    report = json.loads(command("align", "bunny", *arguments)[1])
    assert gap(sv.Transform(report["matrix"], report["translation"]), POSE, points) < 1e-4
    assert np.median(abs(sv.load(tmp_path / "a.sinr")(POSE @ points)["distance"])) < 2e-4
    assert np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1).shape == (len(points), 7)


@settings(max_examples=10)
@given(g=similarities(3))
def test_the_encoders_z_follows_the_cloud_in_any_order(g):
    points = cloud(demo("bunny"), 1024)[0]
    found, expected = demo("bunny").encode(g @ points[::-1]).latent, g @ demo("bunny").encode(points).latent
    np.testing.assert_allclose(found.frame, expected.frame, atol=1e-7 * g.mean_scale)
    np.testing.assert_allclose(found.origin, expected.origin, atol=1e-7 * g.mean_scale)


def test_the_encoder_finds_the_bunnys_frame(data):
    mesh = trimesh.load_mesh(data / "meshes/bun_zipper.ply")
    latents = [
        demo("bunny").encode(trimesh.sample.sample_surface(mesh, 1024, seed=seed)[0]).latent for seed in range(9)
    ]
    assert np.median([Rotation.from_matrix(z.frame).magnitude() for z in latents]) < np.radians(2)
    assert np.median([np.linalg.norm(z.origin - demo("bunny").latent.origin) for z in latents]) < 2e-3


def test_an_encoder_is_trained_and_stored_and_a_symmetric_shape_is_reported(tmp_path):
    trained = with_encoder(demo("family"), Run(steps=250))
    trained.save(tmp_path / "a.sinr")
    points = cloud(demo("family"), 1024)[0]
    np.testing.assert_allclose(
        sv.load(tmp_path / "a.sinr").encode(points).latent.frame, trained.encode(points).latent.frame
    )
    assert trained.about.fit.encoder.symmetric == ["die", "pawn"]
    with pytest.raises(sv.InputError, match="symmetric"):
        with_encoder(helix(), Run(steps=50)).encode(cloud(helix(), 1024)[0])


@pytest.mark.parametrize("name", ["jack", "die", "pawn"])
def test_a_cloud_picks_its_member_and_the_pose_of_an_asymmetric_one(name):
    member = demo("family").member(name)
    points = cloud(member, 1024)[0]
    found = demo("family").encode(POSE @ points).latent
    assert found.scalars.tolist() == member.latent.scalars.tolist()
    assert (gap(found.to_world, (POSE @ member).latent.to_world, points) < 0.1) == (name == "jack")
