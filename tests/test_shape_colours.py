"""A shape's colours, from its file through a fit to an export. Each ball is red above and blue below."""

from functools import cache

import numpy as np
import pytest
import trimesh
from PIL import Image

import sinr_viewer as sv

RED, BLUE = [255, 0, 0], [0, 0, 255]


def ball(how):
    mesh = trimesh.creation.icosphere(3)
    if how == "vertices":
        mesh.visual.vertex_colors = np.where(mesh.vertices[:, 2:] > 0, RED, BLUE)
    elif how == "faces":
        mesh.visual.face_colors = np.where(mesh.triangles_center[:, 2:] > 0, RED, BLUE)
    else:
        picture = Image.fromarray(np.repeat(np.uint8([[RED] * 4, [BLUE] * 4]), 32, axis=0))
        material = trimesh.visual.material.SimpleMaterial(picture, diffuse=[255] * 4)
        mesh.visual = trimesh.visual.TextureVisuals(mesh.vertices[:, [0, 2]] * 0.45 + 0.5, material)
    return mesh


@cache
def fitted():
    return sv.fit(ball("vertices"))


@pytest.mark.parametrize(
    ("how", "name"),
    [
        ("vertices", "a.ply"),
        ("vertices", "a.obj"),
        ("vertices", "a.glb"),
        ("faces", "a.ply"),
        ("texture", "a.obj"),
        ("texture", "a.glb"),
    ],
)
def test_colours_are_read_and_fitted(how, name, tmp_path):
    ball(how).export(tmp_path / name)
    data = sv.read(tmp_path / name)
    for field in (data.as_field(), sv.fit(data)):
        turned = sv.Transform.rotate_degrees(180, 0, 0) @ field
        found = turned([[0, 0.6, -0.8], [0, 0.6, 0.8]])["colour"]
        np.testing.assert_allclose(found, np.divide([RED, BLUE], 255), atol=0.05)


@pytest.mark.parametrize("name", ["b.ply", "b.obj", "b.glb"])
def test_colours_are_exported(name, tmp_path):
    path = sv.export(fitted(), tmp_path / name, resolution=32)
    points, colours = (mesh := trimesh.load_mesh(path)).vertices, mesh.visual.vertex_colors[:, :3]
    assert colours[points[:, 2] > 0.3].mean(axis=0) == pytest.approx(RED, abs=12)
    assert colours[points[:, 2] < -0.3].mean(axis=0) == pytest.approx(BLUE, abs=12)


def test_colours_are_drawn(tmp_path):
    item = sv.Item.of(fitted()).posed(rotate=(90, 0, 0)).with_view("z", shown=False)
    red, green, blue = np.array(Image.open(sv.render(item, tmp_path / "a.png", size=(300, 300))))[..., :3].T.astype(int)
    assert min(((one > other + 60) & (green < 90)).mean() for one, other in ((red, blue), (blue, red))) > 0.03
