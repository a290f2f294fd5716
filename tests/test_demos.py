import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.data import stereo_motorcycle

import sinr_viewer as sv
from sinr_viewer.data.readers.images.frames import frame_of
from sinr_viewer.demos import locate
from tests.fields import demo
from tests.strategies import similarities


def test_the_demos_are_small_and_hold_no_photographs():
    sizes = [locate(name).stat().st_size for name in sv.DEMOS]
    assert max(sizes) <= 5e6
    assert sum(sizes) <= 12e6
    assert all(demo(name).about.credit and not demo(name).pictures for name in sv.DEMOS)


@given(g=similarities(2, decades=0))
def test_the_flow_is_the_papers_formula_in_any_orientation(g):
    x, y, t = np.random.default_rng(1).uniform([-np.pi, -np.pi, 0], [np.pi, np.pi, 2 * np.pi], (3000, 3)).T
    truth = np.c_[np.sin(t) * (np.sin(x) - np.cos(y)) + 0.5 * np.cos(t), np.cos(t) * (np.cos(x) + np.sin(y))]
    found = (g @ demo("flow"))(g @ np.c_[x, y], time=t)["velocity"]
    assert ((found - truth @ g.matrix.T) ** 2).mean() <= 1e-10


def test_the_flow_has_the_papers_latent():
    assert demo("flow").latent.frame.T.tolist() == [[0, 1], [0.5, 0]]


@pytest.mark.parametrize("pose", [sv.Pose(), sv.Pose(rotate=33, mirror=True)])
def test_dimetrodon_is_the_ground_truth(data, pose):
    flow = cv2.readOpticalFlow(str(data / "optical_flow/middlebury/Dimetrodon/flow10.flo"))
    known, g = (abs(flow) < 1e9).all(axis=2), pose.transform(demo("dimetrodon"))
    found = (g @ demo("dimetrodon"))(g @ np.argwhere(known)[:, ::-1])["flow"]
    assert ((found - flow[known] @ g.matrix.T) ** 2).mean() <= 1e-4
    assert demo("dimetrodon").latent.origin.tolist() == [291.5, 193.5]


def test_the_motorcycles_flow_warps_the_right_picture_onto_the_left():
    left, right = (picture.mean(axis=2) for picture in stereo_motorcycle()[:2])
    pixels = np.argwhere(np.isfinite(stereo_motorcycle()[2]))
    moved = pixels + demo("motorcycle")(pixels[:, ::-1])["flow"][:, ::-1]
    warped = ndimage.map_coordinates(right, moved.T, order=1, mode="nearest")
    assert abs(warped - left[*pixels.T]).mean() < 0.25 * abs(right - left).mean()


def test_the_exported_bunny_is_the_bunny(data, command, tmp_path):
    assert command("export", "bunny", "-o", tmp_path / "bunny.ply", "--resolution", 256)[0] == 0
    truth = trimesh.load_mesh(data / "meshes/bun_zipper.ply")
    assert 0.97 <= trimesh.load_mesh(tmp_path / "bunny.ply").area / truth.area <= 1.03
    errors = sv.errors_against(demo("bunny"), data / "meshes/bun_zipper.ply")
    assert errors["surface"]["chamfer"] <= 1e-4
    assert errors["normal"]["mean"] <= 4
    points, normals = truth.triangles_center, truth.face_normals
    assert (demo("bunny")(points)["occupancy"] > 0.5).mean() > 0.999
    for offset in (-1e-3, 1e-3):
        assert np.median(demo("bunny")(points + offset * normals)["distance"]) == pytest.approx(offset, rel=0.05)


@given(turns=st.integers(0, 3), flip=st.booleans())
def test_a_turned_or_flipped_picture_gives_a_turned_or_flipped_z(turns, flip):
    picture = stereo_motorcycle()[0][::4, ::4]
    g = sv.Pose(rotate=90 * turns, mirror=flip).transform(demo("motorcycle"))
    moved = np.rot90(picture[:, ::-1] if flip else picture, turns)
    np.testing.assert_allclose(frame_of(moved), g.matrix @ frame_of(picture), atol=1e-9)


def test_zs_first_vector_points_at_the_centroid_of_the_first_frame():
    grey = stereo_motorcycle()[0].mean(axis=2)
    centroid = np.array(ndimage.center_of_mass(grey))[::-1] - demo("motorcycle").latent.origin
    np.testing.assert_allclose(demo("motorcycle").latent.frame[:, 0], centroid / np.linalg.norm(centroid), atol=1e-6)


@pytest.mark.parametrize("picture", [np.full((6, 9), 7), np.outer(np.ones(6), np.arange(9)), np.eye(8)])
def test_a_vanishing_moment_gives_the_images_axes(picture):
    assert frame_of(picture).tolist() == [[1, 0], [0, 1]]
