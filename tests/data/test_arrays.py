import subprocess
import sys

import numpy as np
import pytest
import torch
import trimesh

from sinr_viewer.data import read
from sinr_viewer.data.readers.images.rasters import labels_shape
from sinr_viewer.errors import InputError
from sinr_viewer.fields import About
from sinr_viewer.geometry import Transform

LATTICE = np.indices((41, 41)).reshape(2, -1).T / 20 - 1
LAYOUTS = {
    "lattice": LATTICE,
    "rounded": (LATTICE * 1.0123).round(3),
    "rotated": Transform.rotate_degrees(30) @ LATTICE,
    "scattered": np.random.default_rng(0).uniform(-1, 1, (2000, 2)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e7), (1e-6, 0), (1e6, 0)])
def test_a_hole_is_a_gap_and_missing_points_are_not(layout, scale, shift):
    points = LAYOUTS[layout]
    radii, kept = np.linalg.norm(points, axis=1), np.random.default_rng(1).random(len(points)) > 0.1
    samples = read(points * scale + shift, np.where(kept & (radii > 0.4), radii, np.nan))
    covered = samples.as_field().covers(points * scale + shift)
    assert covered[(radii > 0.45) & (kept | (radii < 0.9))].all()
    assert not covered[radii < 0.2].any()
    assert samples.cells == (40, 40) if layout in ("lattice", "rounded") else 40 < min(samples.cells) < 120


def test_tensors_dicts_times_and_names():
    points = torch.tensor(LATTICE, requires_grad=True)
    samples = read(points, {"wind": 2 * points, "heat": points[:, 0]}, times=points[:, 1], name="mine")
    assert np.array_equal(samples.values, np.c_[2 * samples.points, samples.points[:, 0]])
    assert np.array_equal(samples.times, samples.points[:, 1])
    assert (list(samples.channels), samples.about.name, samples.about.time_range) == (
        ["wind", "heat"],
        "mine",
        (-1, 1),
    )
    assert read(samples) is samples
    assert list(read(LATTICE, LATTICE).channels) == ["velocity"]
    assert read(np.ones((4, 5, 2))).cells == (5, 4)


def test_vertices_with_faces_or_normals():
    ball = trimesh.creation.icosphere(1)
    assert len(read(ball.vertices, faces=ball.faces).faces) == 80
    assert np.allclose(read(ball.vertices, normals=-3 * ball.vertices).surface.normals, -ball.vertices)
    assert len(read(trimesh.PointCloud(ball.vertices)).points) == 42


def test_a_function():
    samples = read(lambda x, t: x[:, 0] * t, bounds=[[0, 0, 0], [1, 2, 3]], time_range=(1, 2))
    assert np.array_equal(samples.values[:, 0], samples.points[:, 0] * samples.times)
    assert (samples.nature, samples.latent.origin.tolist()) == ("smooth", [0.5, 1, 1.5])


@pytest.mark.parametrize(
    ("arguments", "keywords", "cause"),
    [
        ((np.sin,), {}, "needs bounds"),
        ((np.sin,), {"bounds": [[0, 1], [1, 1]]}, "low below high"),
        ((LATTICE, [1, 2]), {}, "must be of shape"),
        ((LATTICE * [1, 0], LATTICE), {}, "on one line"),
        ((LATTICE,), {"times": [1]}, "does not apply"),
        ((None,), {}, "real numbers"),
        (([],), {}, "empty"),
        ((__file__,), {}, "unknown kind"),
    ],
)
def test_refusals(arguments, keywords, cause):
    with pytest.raises(InputError, match=cause):
        read(*arguments, **keywords)


@pytest.mark.parametrize("side", [2, -2])
def test_labels_give_a_closed_outward_mesh(side):
    mesh = labels_shape(About("labels"), np.full((10, 10, 10), 7), Transform.scale([side, 1, 1]))
    solid = trimesh.Trimesh(mesh.points, mesh.faces)
    assert solid.is_watertight
    assert solid.volume == pytest.approx(2000, rel=0.02)
    assert mesh.bounds()[:, 1].tolist() == [-0.5, 9.5]


def test_importing_loads_no_reader():
    code = "import sys, sinr_viewer.data; assert not {'scipy', 'trimesh', 'pyvista', 'cv2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
